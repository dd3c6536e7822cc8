package supervisor

import (
	"context"
	"maps"
	"sync"
	"time"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/clusters/driver"
	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/services"
	"lok8s.dev/lo/services/desired"
	"lok8s.dev/lo/services/tilt"
)

// facts is all that a supervisor knows. Whatever a field points to is replaced whole
// and never changed in place, so a copy can be read without a lock.
type facts struct {
	domain   project.Domain
	env      proc.Env
	record   intent.Record
	watchers int

	// The files. good and settled are from the last reading that was not blocked; problems is from the last of all.
	read, blocked bool
	good          *desired.Reading
	settled       desired.Settlement
	problems      finding.List
	inputs        inputs
	domains       []string
	// gitSettling lasts from when git is seen to be at real work until Tilt has been told of the result.
	gitBusy, gitSettling bool

	// The services. deployed has each as it last ran without a fault, and pulling is set while the cache registry is there to fill.
	deployed map[string]services.Service
	pulling  bool
	pulls    map[pullKey]pull
	history  history
	causes   map[podID]string

	// The forwards that have a keeper, and what each that listens last reported.
	keptForwards map[intent.Forward]bool
	forwarding   map[intent.Forward]string

	// The cluster. observeErr is set while Docker does not answer.
	observed   driver.Observed
	observedAt time.Time
	observeErr error
	registries []api.Registry
	checks     []api.Check
	usage      []api.Usage
	pending    []driver.Change
	operation  *api.Operation
	// performing is the ID of the operation that is being worked on; a later one may be queued.
	performing int

	// What the cluster has not taken: the spec, the kept objects, and the rest of a deploy.
	provisionErr, applyErr, deployErr error

	// Tilt. tiltfile is the hash of the Tiltfile last written; tiltErr says why no process runs.
	launch    tilt.Launch
	process   *tilt.Process
	tiltState tilt.State
	tiltErr   error
	tiltfile  string
	tiltHolds bool
}

// inputs is what a reading looked at, and when it began.
type inputs struct {
	paths []string
	since time.Time
}

func (f facts) known() bool { return f.read && !f.observedAt.IsZero() }

func (f facts) attended() bool { return f.watchers > 0 && f.known() }

func (f facts) clusterRuns() bool { return f.observeErr == nil && f.observed.State == driver.Running }

// tiltIsCurrent reports whether Tilt's resources come from the newest Tiltfile.
func (f facts) tiltIsCurrent() bool {
	return f.process != nil && f.tiltState.Loaded != "" && (f.tiltfile == "" || f.tiltState.Loaded == f.tiltfile)
}

// board is where a supervisor's workers post facts and wait for each other's.
type board struct {
	mu      sync.Mutex
	now     facts
	changed chan struct{}
}

func newBoard(first facts) *board { return &board{now: first, changed: make(chan struct{})} }

func (b *board) update(change func(*facts)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change(&b.now)
	close(b.changed)
	b.changed = make(chan struct{})
}

func (b *board) watch() (now facts, changed <-chan struct{}) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.now, b.changed
}

func (b *board) get() facts {
	now, _ := b.watch()
	return now
}

// await returns the first facts that meet the condition.
func (b *board) await(ctx context.Context, condition func(facts) bool) (facts, error) {
	for {
		now, changed := b.watch()
		if ctx.Err() != nil || condition(now) {
			return now, context.Cause(ctx)
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// within waits for the condition up to limit, and reports whether it was met.
func (b *board) within(ctx context.Context, limit time.Duration, condition func(facts) bool) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	_, err := b.await(ctx, condition)
	return err == nil
}

// while returns a context that ends when the condition stops holding.
func (b *board) while(ctx context.Context, condition func(facts) bool) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		_, _ = b.await(ctx, func(f facts) bool { return !condition(f) })
	}()
	return ctx, cancel
}

// withEntry returns a changed copy, since a map on the board is never changed in place.
func withEntry[K comparable, V any](entries map[K]V, key K, value V) map[K]V {
	changed := make(map[K]V, len(entries)+1)
	maps.Copy(changed, entries)
	changed[key] = value
	return changed
}

func withoutEntry[K comparable, V any](entries map[K]V, key K) map[K]V {
	rest := maps.Clone(entries)
	delete(rest, key)
	return rest
}

// nudge asks a worker to do its job once more. Requests merge while it is busy.
type nudge chan struct{}

func newNudge() nudge { return make(nudge, 1) }

func (n nudge) send() {
	select {
	case n <- struct{}{}:
	default:
	}
}

// wait returns after a request or at the latest after limit, and reports whether ctx is still alive.
// A nil nudge just sleeps.
func (n nudge) wait(ctx context.Context, limit time.Duration) bool {
	select {
	case <-n:
	case <-time.After(limit):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

func sleep(ctx context.Context, duration time.Duration) { nudge(nil).wait(ctx, duration) }
