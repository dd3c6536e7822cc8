package supervisor

import (
	"context"
	"errors"
	"os"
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
	// name is for the log. Asking for the down that is running joins it.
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

// begin starts a job once the one before it has ended. A down cancels an up, and is itself
// always finished. The user's up is not cancelled by another, which would throw a half-made
// cluster away. The agent's own jobs give way to any other.
func (s *Supervisor) begin(next job) (*run, api.Operation) {
	s.beginning.Lock()
	defer s.beginning.Unlock()
	previous, operation := s.latest, s.board.get().operation
	if operation.Running() {
		if next.asked == unattended || next.name == previous.name && next.kind == api.OperationDown {
			return previous, *operation
		}
		if previous.kind == api.OperationUp && (previous.asked == unattended || next.kind == api.OperationDown) {
			previous.cancel()
		}
	}

	begun := api.Operation{ID: 1, Kind: next.kind, Steps: []api.Step{}, Started: time.Now()}
	if operation != nil {
		begun.ID = operation.ID + 1
	}
	if operation.Running() && operation.Kind == next.kind {
		begun.Steps, begun.Started = operation.Steps, operation.Started
	}
	s.board.update(func(f *facts) { f.operation = &begun })
	ctx, cancel := context.WithCancel(s.life)
	current := &run{job: next, cancel: cancel, ended: make(chan struct{})}
	if operation.Running() && previous.kind == api.OperationUp {
		// Cancelling what is queued also cancels the up that it waits for.
		earlier := previous.cancel
		current.cancel = func() { earlier(); cancel() }
	}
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
	post := func(applies func(*api.Operation) bool, change func(*api.Operation)) {
		s.board.update(func(f *facts) {
			if applies(f.operation) {
				changed := *f.operation
				change(&changed)
				f.operation = &changed
			}
		})
	}
	// An operation that is queued behind one of its kind shows that one's steps meanwhile.
	sameKind := func(o *api.Operation) bool { return o.Kind == work.kind }
	itself := func(o *api.Operation) bool { return o.ID == id }

	s.board.update(func(f *facts) { f.performing = id })
	s.say("%s began", work.name)
	err := work.work(ctx, func(steps []step.Status) { post(sameKind, func(o *api.Operation) { o.Steps = steps }) })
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
	post(itself, func(o *api.Operation) { o.Finished, o.Failure = time.Now(), finding.From(err) })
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
	s.board.update(func(f *facts) { f.pending, f.deployed = nil, nil })
	return os.RemoveAll(TiltDir(s.store)) // its manifests hold the values of variables
}
