package supervisor

import (
	"context"
	"errors"
	"slices"
	"time"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/clusters/provision"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/step"
)

// job is an operation that has not begun.
type job struct {
	// name tells apart jobs of one kind. Asking for the running job again joins it.
	name  string
	kind  api.OperationKind
	asked attendance
	work  func(context.Context, step.Reporter) error
}

// run is a job that has begun.
type run struct {
	job
	cancel context.CancelFunc
	ended  chan struct{}
	err    error // set before ended is closed
}

// begin starts a job once the one before it has ended. What the user asks for cancels
// an up under way; a down is always finished; the agent's own jobs give way to any other.
func (s *Supervisor) begin(next job) (*run, api.Operation) {
	s.beginning.Lock()
	defer s.beginning.Unlock()
	previous, operation := s.latest, s.board.get().operation
	if operation.Running() {
		if next.asked == unattended || next.name == previous.name {
			return previous, *operation
		}
		if previous.kind == api.OperationUp {
			previous.cancel()
		}
	}

	begun := api.Operation{ID: 1, Kind: next.kind, Steps: []api.Step{}, Started: time.Now()}
	if operation != nil {
		begun.ID = operation.ID + 1
	}
	s.board.update(func(f *facts) { f.operation = &begun })
	ctx, cancel := context.WithCancel(s.life)
	current := &run{job: next, cancel: cancel, ended: make(chan struct{})}
	s.latest = current
	if ctx.Err() != nil { // Close is already waiting for the workers
		current.err = ctx.Err()
		close(current.ended)
		return current, begun
	}
	s.workers.Go(func() {
		defer close(current.ended)
		defer cancel()
		if previous != nil {
			<-previous.ended
		}
		current.err = s.perform(ctx, next, begun.ID)
	})
	return current, begun
}

func (s *Supervisor) perform(ctx context.Context, work job, id int) error {
	post := func(change func(*api.Operation)) {
		s.board.update(func(f *facts) {
			if f.operation.ID == id {
				changed := *f.operation
				change(&changed)
				f.operation = &changed
			}
		})
	}
	s.say("%s began", work.name)
	err := work.work(ctx, func(steps []step.Status) { post(func(o *api.Operation) { o.Steps = steps }) })
	switch {
	case errors.Is(err, context.Canceled):
		s.say("%s was cancelled", work.name)
	case err != nil:
		s.say("%s failed: %s", work.name, err)
	default:
		s.say("%s finished", work.name)
	}

	// Whoever waits for the operation must see the cluster as the operation left it.
	s.look(s.life)
	post(func(o *api.Operation) { o.Finished, o.Failure = time.Now(), finding.From(err) })
	s.reread.send()
	s.probeRegistries.send()
	s.runChecks.send()
	return err
}

// Down stops Tilt and deletes the cluster. Registry contents stay.
func (s *Supervisor) Down() api.Operation {
	_, operation := s.begin(job{name: "down", kind: api.OperationDown, asked: attended, work: s.down})
	return operation
}

// Release stops Tilt and leaves the cluster to whoever asked, such as lo destroy.
func (s *Supervisor) Release(ctx context.Context) error {
	released, _ := s.begin(job{name: "release", kind: api.OperationDown, asked: attended, work: s.release})
	select {
	case <-released.ended:
		return released.err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s *Supervisor) release(ctx context.Context, report step.Reporter) error {
	return step.Run(ctx, []step.Step{{Name: "stop-tilt", Title: "Stop Tilt", Run: func(ctx context.Context, _ step.Note) error {
		// A record that cannot be read is not up either: no agent would resume it.
		if record, err := s.store.Read(); err == nil && record.Want == intent.Up {
			if err := s.remember(ctx, func(record *intent.Record) { record.Want = intent.Provisioned }); err != nil {
				return err
			}
		}
		return s.stopTilt(ctx)
	}}}, report)
}

func (s *Supervisor) down(ctx context.Context, report step.Reporter) error {
	var released []step.Status
	err := s.release(ctx, func(steps []step.Status) {
		released = steps
		report(steps)
	})
	if err != nil {
		return err
	}
	cluster := provision.Open(s.domain, s.board.get().env)
	defer cluster.Close()
	if err := cluster.Down(ctx, func(steps []step.Status) { report(slices.Concat(released, steps)) }); err != nil {
		return err
	}
	s.board.update(func(f *facts) { f.pending = nil })
	return nil
}
