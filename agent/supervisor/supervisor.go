// Package supervisor looks after one domain of one project: it follows the files,
// observes the cluster, runs operations one at a time and keeps Tilt running.
package supervisor

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"strings"
	"sync"
	"time"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/agent/logstore"
	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/project"
)

// Supervisor is safe for concurrent use.
type Supervisor struct {
	Logs logstore.Store

	domain project.Domain
	store  intent.Store
	log    *slog.Logger
	board  *board

	// life ends at Close, and with it every goroutine in workers.
	life    context.Context
	end     context.CancelFunc
	workers sync.WaitGroup

	reread, observe, probeRegistries, runChecks nudge

	// observing keeps an old look at the cluster from overwriting a newer one.
	observing sync.Mutex

	// syncing is held from reading the files until the cluster has been told of them.
	syncing    sync.Mutex
	deployment deployment

	beginning sync.Mutex
	latest    *run // guarded by beginning
}

// newSupervisor starts no worker.
func newSupervisor(domain project.Domain, env proc.Env) *Supervisor {
	store := intent.For(domain, env)
	return &Supervisor{
		domain: domain, store: store, board: newBoard(facts{domain: domain, env: env, deployed: readDeployed(store)}),
		reread: newNudge(), observe: newNudge(), probeRegistries: newNudge(), runChecks: newNudge(),
	}
}

// Open starts to watch a domain for a client. It changes nothing until Up is called.
func Open(domain project.Domain, env proc.Env, log *slog.Logger) *Supervisor {
	s := newSupervisor(domain, env)
	s.log = log.With("root", domain.Root, "domain", domain.Name)
	s.life, s.end = context.WithCancel(context.Background())
	for _, work := range []func(context.Context){
		s.followFiles, s.followCluster, s.followDocker, s.followKind("Node"), s.followKind("PersistentVolumeClaim"),
		s.followRegistries, s.followChecks, s.followUsage, s.followGit, s.followPulls, s.followCauses, s.followForwards, s.followHealth,
	} {
		s.workers.Go(func() { work(s.life) })
	}
	return s
}

// Resume is Open for a domain that was left up: it takes up the work again with the
// remembered part of the client's environment.
func Resume(domain project.Domain, remembered proc.Env, log *slog.Logger) *Supervisor {
	s := Open(domain, remembered, log)
	s.begin(s.unattendedUp())
	return s
}

// Offer hands over a client's environment. A project that is up keeps the one of its last Up.
func (s *Supervisor) Offer(env proc.Env) {
	if now := s.board.get(); now.record.Want != intent.Up && !now.operation.Running() {
		s.setEnv(env)
	}
}

func (s *Supervisor) setEnv(env proc.Env) {
	s.board.update(func(f *facts) {
		if !samePlaces(f.env, env) {
			f.observedAt = time.Time{} // it may have been another engine's cluster
		}
		f.env = env
	})
	s.reread.send()
	s.observe.send()
}

func samePlaces(a, b proc.Env) bool { return maps.Equal(intent.Remembered(a), intent.Remembered(b)) }

// State is the project as it is now, and a channel that is closed when that may have changed.
func (s *Supervisor) State() (api.Project, <-chan struct{}) {
	now, changed := s.board.watch()
	return describe(now), changed
}

// Look is State, after a fresh look at the cluster: a caller may delete it on the strength of the answer.
func (s *Supervisor) Look(ctx context.Context) (api.Project, error) {
	s.look(ctx)
	now, err := s.board.await(ctx, facts.known)
	return describe(now), err
}

// Attend says that somebody is watching, until leave is called. Registries are probed
// and checks are run only then, so that an agent on its own stays idle.
func (s *Supervisor) Attend() (leave func()) {
	s.board.update(func(f *facts) { f.watchers++ })
	s.probeRegistries.send()
	s.runChecks.send()
	return func() { s.board.update(func(f *facts) { f.watchers-- }) }
}

// Busy reports whether the project needs its supervisor even with no client.
func (s *Supervisor) Busy() bool {
	now := s.board.get()
	return now.record.Want == intent.Up || now.operation.Running() || len(now.keptForwards) > 0
}

// Close cancels the operation under way and leaves the cluster running.
func (s *Supervisor) Close(keepTilt bool) {
	s.beginning.Lock()
	s.end()
	s.beginning.Unlock()
	s.workers.Wait()
	if keepTilt {
		return
	}
	if err := s.stopTilt(context.Background()); err != nil {
		s.log.Error("cannot stop Tilt", "error", err)
	}
}

// say tells of something that the agent did, in the project's log and in its own.
func (s *Supervisor) say(format string, args ...any) {
	s.sayOf("", fmt.Sprintf(format, args...))
}

// sayOf is say about one service.
func (s *Supervisor) sayOf(service, text string) {
	if service == "" {
		s.log.Info(text)
	} else {
		s.log.Info(service + ": " + text)
	}
	for line := range strings.Lines(text) {
		s.Logs.Append(api.LogLine{Time: time.Now(), Service: service, Source: api.LogAgent, Text: line})
	}
}

// remember changes the stored record, and the board's copy of it.
func (s *Supervisor) remember(ctx context.Context, change func(*intent.Record)) error {
	if err := s.store.Update(ctx, change); err != nil {
		return err
	}
	return s.loadRecord()
}

// loadRecord reads inside the update, so that an older record cannot replace a newer one.
func (s *Supervisor) loadRecord() (err error) {
	s.board.update(func(f *facts) {
		var record intent.Record
		if record, err = s.store.Read(); err == nil {
			f.record = record
		}
	})
	return err
}
