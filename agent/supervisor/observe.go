package supervisor

import (
	"context"
	"os"
	"time"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/clusters/driver"
	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/clusters/kube"
	"lok8s.dev/lo/clusters/provision"
	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/services/tilt"
)

// Events say when to look; these periods catch what sends none.
const (
	calmPeriod     = time.Minute
	troubledPeriod = 2 * time.Second
	// lookSpacing keeps a burst of events from causing a look each.
	lookSpacing = 200 * time.Millisecond
	lookLimit   = 15 * time.Second
)

// Inspect describes a domain without a supervisor, for when no agent is running.
func Inspect(ctx context.Context, domain project.Domain, env proc.Env) api.Project {
	s := newSupervisor(domain, env)
	s.workers.Go(func() { s.look(ctx) })
	_ = s.readFiles(unattended) // its problems are part of the description
	s.workers.Wait()
	state, _ := s.State()
	if pid, running := tilt.Running(TiltDir(s.store)); running {
		state.Tilt = api.Tilt{Running: true, PID: pid}
	}
	if s.board.get().record.Want == intent.Up {
		state.Tilt.Detail = "the agent is not running, and lo up starts it"
	}
	return state
}

// look observes the cluster once.
func (s *Supervisor) look(ctx context.Context) {
	s.observing.Lock()
	defer s.observing.Unlock()
	limited, cancel := context.WithTimeout(ctx, lookLimit)
	defer cancel()
	env := s.board.get().env
	cluster := provision.Open(s.domain, env)
	defer cluster.Close()
	observed, err := cluster.Observe(limited)
	if ctx.Err() != nil {
		return
	}
	_ = s.loadRecord() // lo provision and lo destroy write it too; readFiles reports a damaged one
	s.board.update(func(f *facts) {
		if samePlaces(f.env, env) { // else setEnv has asked for another look
			f.observed, f.observeErr, f.observedAt = observed, err, time.Now()
		}
	})
}

func (s *Supervisor) followCluster(ctx context.Context) {
	for period := time.Duration(0); s.observe.wait(ctx, period); sleep(ctx, lookSpacing) {
		s.look(ctx)
		period = calmPeriod
		if now := s.board.get(); now.observeErr != nil || now.observed.State == driver.Unreachable {
			period = troubledPeriod
		}
	}
}

// followDocker turns the engine's events into looks.
func (s *Supervisor) followDocker(ctx context.Context) {
	changed := func() {
		s.observe.send()
		s.probeRegistries.send()
	}
	for ctx.Err() == nil {
		env := s.board.get().env
		sameEngine, cancel := s.board.while(ctx, func(f facts) bool { return samePlaces(f.env, env) })
		cluster := provision.Open(s.domain, env)
		_ = cluster.Watch(sameEngine, changed) // the look that follows says what is wrong
		cluster.Close()
		changed()
		sleep(sameEngine, troubledPeriod)
		cancel()
	}
}

// followKind turns changes to the cluster's objects of one kind into looks.
func (s *Supervisor) followKind(kind string) func(context.Context) {
	return func(ctx context.Context) {
		for {
			if _, err := s.board.await(ctx, facts.clusterRuns); err != nil {
				return
			}
			if client, err := s.connect(); err == nil {
				_ = client.Watch(ctx, "v1", kind, s.observe.send) // the look that follows says what is wrong
				client.Close()
			}
			s.observe.send()
			sleep(ctx, troubledPeriod)
		}
	}
}

func (s *Supervisor) kubeconfigPath() string {
	return provision.Open(s.domain, s.board.get().env).KubeconfigPath()
}

// Kube connects to the cluster, or says why there is none to ask. The caller closes the client.
func (s *Supervisor) Kube(ctx context.Context) (*kube.Client, error) {
	now, err := s.board.await(ctx, facts.known)
	switch {
	case err != nil:
		return nil, err
	case now.observeErr != nil:
		return nil, now.observeErr
	case now.observed.State == driver.Absent || now.observed.State == driver.Stopped:
		return nil, finding.Failf("the cluster is not running").WithHint("Run lo up.")
	}
	return s.connect()
}

func (s *Supervisor) connect() (*kube.Client, error) {
	kubeconfig, err := os.ReadFile(s.kubeconfigPath())
	if err != nil {
		return nil, err
	}
	return kube.Connect(kubeconfig)
}

// spec is the best knowledge of what the cluster should be, or nil.
func (f facts) spec() *spec.Cluster {
	if f.good != nil {
		return f.good.Cluster
	}
	return f.record.Spec
}
