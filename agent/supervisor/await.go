package supervisor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"lok8s.dev/lo/internal/step"
	"lok8s.dev/lo/services/tilt"
)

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
