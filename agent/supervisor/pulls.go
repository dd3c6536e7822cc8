package supervisor

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/clusters/provision"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/step"
	"lok8s.dev/lo/services"
)

// pull is the fetching of one service's image into the cache registry.
type pull struct {
	ended bool
	note  string
	err   error
}

// pullKey changes with either end of the pull.
type pullKey struct{ remote, cached string }

func keyOf(service services.Service) pullKey { return pullKey{service.RemoteImage, service.Image} }

// uncached reports a pulled service that is on, and whose image is not known to be in the cache.
func (f facts) uncached(service services.Service) bool {
	pull := f.pulls[keyOf(service)]
	return service.Enabled && service.Source == services.Pulled && (!pull.ended || pull.err != nil)
}

// nextPull is a service whose pull may begin, within registry.parallel.
func (f facts) nextPull() (next services.Service, found bool) {
	if !f.pulling || f.good == nil {
		return next, false
	}
	running := 0
	for _, pull := range f.pulls {
		if !pull.ended {
			running++
		}
	}
	limit := f.good.Catalog.ParallelPulls
	i := slices.IndexFunc(f.settled.Services, func(service services.Service) bool {
		_, begun := f.pulls[keyOf(service)]
		return !begun && f.uncached(service)
	})
	if i < 0 || limit > 0 && running >= limit {
		return next, false
	}
	return f.settled.Services[i], true
}

func (s *Supervisor) followPulls(ctx context.Context) {
	for {
		now, err := s.board.await(ctx, func(f facts) bool { _, found := f.nextPull(); return found })
		if err != nil {
			return
		}
		service, _ := now.nextPull()
		s.postPull(service, pull{note: "pulling " + service.RemoteImage})
		s.workers.Go(func() { s.pull(ctx, now, service) })
	}
}

func (s *Supervisor) postPull(service services.Service, state pull) {
	s.board.update(func(f *facts) { f.pulls = withEntry(f.pulls, keyOf(service), state) })
}

func (s *Supervisor) pull(ctx context.Context, now facts, service services.Service) {
	ctx, cancel := s.board.while(ctx, func(f facts) bool { return f.pulling })
	defer cancel()
	cluster := provision.Open(s.domain, now.env)
	defer cluster.Close()
	update := api.Update{Kind: api.UpdatePull, Started: time.Now(), Reason: service.RemoteImage}
	fetched, err := cluster.CacheImage(ctx, service.RemoteImage, service.Image, false, func(note string) { s.postPull(service, pull{note: note}) })
	if err != nil {
		update.Error = finding.OneLine(err)
	}
	if update.Finished = time.Now(); ctx.Err() == nil && (fetched || err != nil) {
		s.board.update(func(f *facts) { f.history = f.history.with(service.Name, update) })
		text := "pulled " + service.RemoteImage
		if err != nil {
			text = err.Error()
		}
		s.sayOf(service.Name, text)
	}
	s.postPull(service, pull{ended: true, err: err})
	s.reread.send()
}

// forgetPulls makes the pulls that have ended begin again, which costs a look at the cache for those that succeeded.
func (s *Supervisor) forgetPulls(which func(pullKey) bool) {
	s.board.update(func(f *facts) {
		f.pulls = maps.Clone(f.pulls)
		maps.DeleteFunc(f.pulls, func(key pullKey, pull pull) bool { return pull.ended && which(key) })
	})
}

// awaitPulls is a step of up. A pull that fails is its service's fault, and stops no other.
func (s *Supervisor) awaitPulls(ctx context.Context, note step.Note) error {
	s.forgetPulls(func(pullKey) bool { return true })
	s.board.update(func(f *facts) { f.pulling = true })
	for {
		now, changed := s.board.watch()
		open := slices.IndexFunc(now.settled.Services, func(service services.Service) bool {
			return now.uncached(service) && !now.pulls[keyOf(service)].ended
		})
		if open < 0 {
			note(english.Plural(len(now.pulls), "image", ""))
			return nil
		}
		note(now.pulls[keyOf(now.settled.Services[open])].note)
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
