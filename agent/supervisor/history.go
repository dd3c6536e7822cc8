package supervisor

import (
	"context"
	"slices"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/services/tilt"
)

// updatesKept bounds each service's history.
const updatesKept = 50

// history holds each row's updates, newest first. Tilt itself remembers only the last two.
type history map[string][]api.Update

// with adds an update, or replaces the one that started at the same time. It copies only if that changes something.
func (h history) with(row string, update api.Update) history {
	updates := h[row]
	i, known := slices.BinarySearchFunc(updates, update, func(a, b api.Update) int { return b.Started.Compare(a.Started) })
	switch {
	case known && updates[i] == update, i >= updatesKept:
		return h
	case known:
		updates = slices.Replace(slices.Clone(updates), i, i+1, update)
	default:
		updates = slices.Insert(slices.Clone(updates), i, update)
	}
	return withEntry(h, row, updates[:min(len(updates), updatesKept)])
}

func describeUpdate(update tilt.Update) api.Update {
	described := api.Update{Kind: api.UpdateBuild, Started: update.Started, Finished: update.Finished, Reason: update.Reason, Error: update.Error}
	if update.Sync {
		described.Kind = api.UpdateSync
	}
	return described
}

// postTiltState is called with each state that Tilt reports.
func (s *Supervisor) postTiltState(state tilt.State) {
	s.board.update(func(f *facts) {
		f.tiltState = state
		owners := f.owners()
		for _, resource := range state.Resources {
			for _, update := range resource.Updates {
				f.history = f.history.with(owners[resource.Name], describeUpdate(update))
			}
		}
	})
}

// History returns a service's builds, syncs and pulls since the agent started, newest first.
func (s *Supervisor) History(ctx context.Context, name string) ([]api.Update, error) {
	now, _, err := s.findService(ctx, name)
	return orEmpty(now.history[name]), err
}
