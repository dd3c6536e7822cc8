package supervisor

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/clusters/driver"
	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/clusters/provision"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/step"
	"lok8s.dev/lo/services"
	"lok8s.dev/lo/services/tilt"
)

// Up brings the project up and keeps it up. It returns once the operation has begun.
func (s *Supervisor) Up(request api.UpRequest) api.Operation {
	_, operation := s.begin(job{name: "up", kind: api.OperationUp, asked: attended, work: func(ctx context.Context, report step.Reporter) error {
		if err := s.admit(ctx, request); err != nil {
			return err
		}
		if request.Recreate {
			if err := s.makeRoom(ctx, report); err != nil {
				return err
			}
		}
		return s.provision(ctx, attended, report)
	}})
	return operation
}

// makeRoom takes the cluster down if the spec asks for what only a new one can have.
func (s *Supervisor) makeRoom(ctx context.Context, report step.Reporter) error {
	now := s.board.get()
	cluster := provision.Open(s.domain, now.env)
	defer cluster.Close()
	changes, err := cluster.Plan(ctx, now.spec())
	if err != nil || !slices.ContainsFunc(changes, func(change driver.Change) bool { return change.Impact == driver.Destructive }) {
		return err
	}
	return step.Run(ctx, []step.Step{
		// A version that cannot be had must not cost the cluster that runs.
		{Name: "new-image", Title: "New node image", Run: func(ctx context.Context, note step.Note) error {
			engine, err := cluster.Engine(ctx)
			if err != nil {
				return err
			}
			return engine.EnsureImage(ctx, now.spec().Spec.Kubernetes.NodeImage(), note)
		}},
		{Name: "old-cluster", Title: "Delete the old cluster", Needs: []string{"new-image"}, Run: func(ctx context.Context, _ step.Note) error {
			return s.down(ctx, func([]step.Status) {})
		}},
	}, report)
}

// admit takes the request's environment over and reads the files in it. A project that is up keeps its
// environment unless the new one is known to do: a refused up changes nothing.
func (s *Supervisor) admit(ctx context.Context, request api.UpRequest) error {
	env := proc.Env(request.Env)
	s.syncing.Lock()
	defer s.syncing.Unlock()
	if err := s.loadRecord(); err != nil {
		return err
	}
	if now := s.board.get(); now.record.Want == intent.Up && !maps.Equal(now.env, env) {
		moved := !samePlaces(now.env, env)
		now.env = env
		reading, settled := assess(now, attended, nil)
		if settled.Blocked {
			return settled.Findings
		}
		if moved {
			cluster := provision.Open(s.domain, env)
			defer cluster.Close()
			if _, err := cluster.Plan(ctx, reading.Cluster); err != nil {
				return err
			}
		}
	}
	s.setEnv(env)
	if err := s.readFiles(attended); err != nil {
		return err
	}
	if err := s.grant(ctx, request); err != nil {
		return err
	}
	return s.readFiles(attended)
}

// grant records what an up asks for by being run: its services on their present code, their
// hooks as they are written now, and that files which are gone are meant to be.
func (s *Supervisor) grant(ctx context.Context, request api.UpRequest) error {
	now, named := s.board.get(), request.Services
	for _, name := range named {
		if service, err := FindService(describeServices(now), name); err != nil {
			return err
		} else if !service.Listed {
			return finding.Failf("%s is not listed in services.yaml, so it always runs", name)
		}
	}
	wanted := now.good.WithNeeds(named)
	return s.remember(ctx, func(record *intent.Record) {
		record.Files, record.Salt = nil, cmp.Or(record.Salt, rand.Text())
		if request.AsItIs && record.Want == intent.Up {
			return
		}
		if len(named) == 0 || record.Want != intent.Up {
			record.Choices.Only = wanted
		}
		record.Choices, record.Held = now.good.Standing(record.Choices.Switched(true, wanted...)), false
		record.Approved = approve(record.Approved, now.good.Catalog.Services, record.Choices)
	})
}

// unattendedUp follows a saved spec, or the start of the agent. It makes safe changes
// only, and never a new cluster.
func (s *Supervisor) unattendedUp() job {
	return job{name: "update", kind: api.OperationUp, asked: unattended, work: func(ctx context.Context, report step.Reporter) error {
		s.look(ctx)
		now, err := s.board.await(ctx, facts.known)
		if err != nil {
			return err
		}
		if err := whyNotUnattended(now); err != nil {
			s.board.update(func(f *facts) { f.provisionErr = err })
			return err
		}
		return s.provision(ctx, unattended, report)
	}}
}

func whyNotUnattended(now facts) error {
	unknown := slices.DeleteFunc(slices.Clone(now.record.Variables), func(name string) bool {
		_, set := now.env[name]
		return set
	})
	switch {
	case now.observeErr != nil:
		return now.observeErr
	case now.record.Unfinished != "" || now.spec() == nil:
		return finding.Failf("the last up was interrupted").WithHint("Run lo up to finish it.")
	case now.observed.State == driver.Absent:
		return finding.Failf("the cluster is gone").WithHint("Run lo up to make a new one.")
	case now.observed.State == driver.Stopped:
		return finding.Failf("the cluster is stopped").WithHint("Run lo up to start it.")
	case len(unknown) > 0:
		return finding.Failf("builds wait for the value of %s, which is never stored", strings.Join(unknown, ", ")).
			WithHint("The last images keep running. Run lo up to hand it over again.")
	}
	return nil
}

func (s *Supervisor) provision(ctx context.Context, asked attendance, report step.Reporter) error {
	now := s.board.get()
	binary, err := tilt.Find(ctx, now.env)
	if err != nil {
		return err
	}
	s.syncing.Lock()
	s.deployment.spec = now.spec().Spec
	s.syncing.Unlock()

	var provisioned bool
	cluster := provision.Open(s.domain, now.env)
	defer cluster.Close()
	first := provision.StepAPI
	var pulls []step.Step
	if slices.ContainsFunc(now.settled.Services, func(service services.Service) bool { return service.Enabled && service.Source == services.Pulled }) {
		pulls = []step.Step{{Name: "pulls", Title: "Pulled images", Needs: []string{first}, Run: s.awaitPulls}}
		first = "pulls"
	}
	result, err := cluster.Up(ctx, now.spec(), provision.UpOptions{
		Want: intent.Up, SafeOnly: asked == unattended,
		After: slices.Concat(pulls, []step.Step{
			{Name: "tilt", Title: "Tilt", Needs: []string{first}, Timeout: 3 * time.Minute,
				Run: func(ctx context.Context, note step.Note) error { return s.serve(ctx, binary, note) }},
			{Name: "services", Title: "Services", Needs: []string{"tilt", provision.StepReady},
				Run: func(ctx context.Context, note step.Note) error {
					provisioned = true
					return s.awaitServices(ctx, asked, note)
				}},
		}),
	}, report)
	s.board.update(func(f *facts) {
		if provisioned {
			f.pending, f.provisionErr = result.Pending, nil
		} else if ctx.Err() == nil {
			f.provisionErr = err
		}
	})
	return err
}

// serve deploys for the first time, and waits until Tilt has loaded the Tiltfile.
// From here on, saved files reach the cluster.
func (s *Supervisor) serve(ctx context.Context, binary tilt.Binary, note step.Note) error {
	s.look(ctx)
	if err := s.startServing(ctx, binary); err != nil {
		return err
	}
	now, err := s.board.await(ctx, func(f facts) bool { return f.tiltIsCurrent() || f.tiltProblem() != nil })
	if err != nil {
		return err
	}
	note("v" + binary.Version)
	return now.tiltProblem()
}

// tiltProblem says why Tilt does not serve the newest Tiltfile, if there is a reason.
func (f facts) tiltProblem() error {
	if f.process != nil && f.tiltState.LoadError != "" && (f.tiltfile == "" || f.tiltState.Refused == f.tiltfile) {
		return finding.Failf("Tilt refused the Tiltfile: %s", f.tiltState.LoadError).WithHint("lo tilt render prints it.")
	}
	return f.tiltErr
}

// awaitServices waits until each service is live, or until it is clear that one will not be.
func (s *Supervisor) awaitServices(ctx context.Context, asked attendance, note step.Note) error {
	if asked == attended {
		if err := s.retryFailed(ctx); err != nil {
			return err
		}
	}
	s.board.within(ctx, loadPatience, func(f facts) bool { return f.held() || !f.tiltHolds })
	var referee referee
	for {
		now, changed := s.board.watch()
		verdict := referee.judge(describeServices(now), time.Now())
		note(verdict.note)
		switch {
		case now.operation.ID != now.performing:
			return context.Canceled // the up that is queued behind this one does the waiting
		case verdict.over && verdict.failure == nil:
			return s.finishApplying(ctx)
		case verdict.over:
			return errors.Join(verdict.failure, now.applyErr)
		case now.process != nil && now.tiltProblem() != nil:
			return now.tiltProblem()
		}
		select {
		case <-changed:
		case <-time.After(time.Second):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// retryFailed builds again what failed before this operation, since the cause may lie
// outside the files that Tilt watches. It returns when the old failures no longer show.
func (s *Supervisor) retryFailed(ctx context.Context) error {
	now := s.board.get()
	stale := func(resource tilt.Resource) bool {
		return resource.Phase == tilt.Failed && resource.LastUpdate.Started.Before(now.operation.Started)
	}
	for _, resource := range now.tiltState.Resources {
		if now.process == nil || !stale(resource) {
			continue
		}
		if err := now.process.Trigger(ctx, resource.Name); err != nil {
			return fmt.Errorf("rebuilding %s: %w", resource.Name, err)
		}
	}
	s.board.within(ctx, loadPatience, func(f facts) bool { return !slices.ContainsFunc(f.tiltState.Resources, stale) })
	return context.Cause(ctx)
}
