package supervisor

import (
	"context"
	"slices"
	"strings"
	"time"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/clusters/driver"
	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/clusters/provision"
	"lok8s.dev/lo/internal/finding"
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
	// A Tilt or a version that cannot be had must not cost the cluster that runs.
	if _, err := tilt.Find(ctx, now.env); err != nil {
		return err
	}
	return step.Run(ctx, []step.Step{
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
