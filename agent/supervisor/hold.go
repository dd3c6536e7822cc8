package supervisor

import (
	"context"
	"time"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/services/tilt"
	"lok8s.dev/lo/watch"
)

const (
	// gitBlip is longer than the lock of a git status, and shorter than the hold for any command that rewrites files.
	gitBlip = 250 * time.Millisecond
	// loadPatience bounds the wait for Tilt to take up what git has left, before rebuilds are released.
	loadPatience = 10 * time.Second
)

// held is what Tilt must be told. It also covers a blip, which hold does not show.
func (f facts) held() bool { return f.hold() != "" || f.gitBusy }

func (f facts) hold() api.Hold {
	switch {
	case f.record.Held:
		return api.HeldByUser
	case f.gitSettling:
		return api.HeldByGit
	default:
		return ""
	}
}

// SetHold holds rebuilds back until the user releases them, also across a restart of the agent.
func (s *Supervisor) SetHold(ctx context.Context, held bool) error {
	if err := s.remember(ctx, func(record *intent.Record) { record.Held = held }); err != nil {
		return err
	}
	if held {
		// Whatever the caller saves next must find the hold in place.
		s.board.within(ctx, loadPatience, func(f facts) bool { return f.process == nil || f.tiltHolds })
		s.say("holding rebuilds")
	} else {
		s.say("released rebuilds")
	}
	return nil
}

// passHold keeps one Tilt told. It runs beside the rest, because a hold must arrive within Tilt's 200 ms.
func (s *Supervisor) passHold(ctx context.Context, process *tilt.Process) {
	for ctx.Err() == nil {
		held := s.board.get().held()
		if err := process.SetHeld(ctx, held); err != nil && ctx.Err() == nil {
			s.say("%s", err)
			sleep(ctx, troubledPeriod)
			continue
		}
		s.board.update(func(f *facts) { f.tiltHolds = held })
		_, _ = s.board.await(ctx, func(f facts) bool { return f.held() != held })
	}
}

// followGit holds rebuilds while git rewrites the work tree, so that all of it is one change.
func (s *Supervisor) followGit(ctx context.Context) {
	s.workers.Go(func() {
		watch.Git(ctx, s.domain.Root, func(busy bool) { s.board.update(func(f *facts) { f.gitBusy = busy }) })
	})
	calm := func(f facts) bool { return !f.gitBusy }
	for {
		if _, err := s.board.await(ctx, func(f facts) bool { return f.gitBusy }); err != nil {
			return
		}
		if s.board.within(ctx, gitBlip, calm) {
			continue
		}
		s.board.update(func(f *facts) { f.gitSettling = true })
		if _, err := s.board.await(ctx, calm); err != nil {
			return
		}
		// The new settings come first, or a service would be built once with the old and once with the new.
		s.sync(ctx)
		s.board.within(ctx, loadPatience, func(f facts) bool { return f.process == nil || f.tiltIsCurrent() || f.tiltProblem() != nil })
		s.board.update(func(f *facts) { f.gitSettling = false })
		s.reread.send() // the set of files to watch may be another now
	}
}
