package inspect

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/clusters/kube"
)

const (
	// followInterval is how soon a new pod or a restarted container is noticed.
	followInterval = 500 * time.Millisecond
	// maxBatch is also how many lines may wait for a slow receiver before reading stops.
	maxBatch = 512
)

// FollowLogs passes what Logs returns to receive, even if that is nothing, and then each new
// line, from new pods and restarted containers too. It outlasts the loss of the workload or
// the API server, and returns nil when ctx ends. Only its own goroutine calls receive.
func FollowLogs(ctx context.Context, client *kube.Client, ref api.WorkloadRef, tail int, receive func([]api.LogLine)) error {
	w, err := find(ctx, client, ref)
	if err != nil {
		return err
	}
	f := follower{client: client, ref: ref, cursors: map[source]*cursor{}, lines: make(chan api.LogLine, maxBatch)}
	receive(f.begin(ctx, w, tail))
	defer f.running.Wait()
	f.running.Go(func() { f.watch(ctx, w) })
	for {
		select {
		case <-ctx.Done():
			return nil
		case line := <-f.lines:
			batch := []api.LogLine{line}
			for range len(f.lines) {
				batch = append(batch, <-f.lines)
			}
			receive(batch)
		}
	}
}

type follower struct {
	client  *kube.Client
	ref     api.WorkloadRef
	cursors map[source]*cursor
	lines   chan api.LogLine
	running sync.WaitGroup
}

// cursor is how far a source has been read. Whoever sets busy owns the other fields.
type cursor struct {
	busy atomic.Bool
	// last is the time of the newest line passed on.
	last time.Time
	// restarts is the count at the last reading, and drained is set if that run had ended.
	restarts int
	drained  bool
}

// begin reads the past. A source that fails here is read again from its start.
func (f *follower) begin(ctx context.Context, w *workload, tail int) []api.LogLine {
	statuses := w.sources()
	sources := slices.Collect(maps.Keys(statuses))
	logs, _ := readLogs(ctx, f.client, sources, kube.LogOptions{Tail: boundTail(tail)})
	for i, from := range sources {
		at := &cursor{restarts: statuses[from].RestartCount}
		for _, line := range logs[i] {
			at.advance(line.Time)
		}
		f.cursors[from] = at
	}
	return merge(logs, tail)
}

func (c *cursor) advance(to time.Time) {
	if to.After(c.last) {
		c.last = to
	}
}

func (f *follower) watch(ctx context.Context, w *workload) {
	for {
		if w != nil {
			f.attach(ctx, w.sources())
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(followInterval):
		}
		w, _ = find(ctx, f.client, f.ref) // it may be back by the next round
	}
}

// attach starts a reader for each source that has none and may have more to say.
func (f *follower) attach(ctx context.Context, sources map[source]containerStatus) {
	maps.DeleteFunc(f.cursors, func(from source, at *cursor) bool {
		_, present := sources[from]
		return !present && !at.busy.Load()
	})
	for from, status := range sources {
		if f.cursors[from] == nil {
			f.cursors[from] = &cursor{}
		}
		at := f.cursors[from]
		if at.busy.Load() || at.drained && at.restarts == status.RestartCount && status.State.Running == nil {
			continue
		}
		at.busy.Store(true)
		f.running.Go(func() {
			defer at.busy.Store(false)
			if status.RestartCount > at.restarts { // a whole run may have passed between two rounds
				_ = f.read(ctx, from, at, kube.LogOptions{Previous: true})
			}
			err := f.read(ctx, from, at, kube.LogOptions{Follow: true})
			at.restarts, at.drained = status.RestartCount, err == nil && status.State.Running == nil
		})
	}
}

func (f *follower) read(ctx context.Context, from source, at *cursor, options kube.LogOptions) error {
	options.Since, options.Tail = at.last, maxTail
	seen := at.last
	return streamLog(ctx, f.client, from, options, func(line api.LogLine) {
		if !line.Time.After(seen) {
			return
		}
		at.advance(line.Time)
		select {
		case f.lines <- line:
		case <-ctx.Done():
		}
	})
}
