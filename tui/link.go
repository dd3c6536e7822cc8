package tui

import (
	"context"
	"errors"
	"time"

	tea "charm.land/bubbletea/v2"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/tui/logs"
)

const (
	firstRetry = 250 * time.Millisecond
	lastRetry  = 5 * time.Second
	// streamBatch is how many items of a stream may share a frame.
	streamBatch = 256
)

// link is the connection to the agent.
type link struct {
	dial func(ctx context.Context, start bool) (Agent, error)
	// agent is nil unless its events are arriving.
	agent Agent
	// failure is why there is no contact; nil before the first attempt has ended.
	failure error
	// lostAt is when the last working connection ended; zero if none has.
	lostAt  time.Time
	backoff time.Duration
	// hangUp ends the latest attempt, and drops its news; nil before the first.
	hangUp context.CancelFunc
}

// stale reports whether what is on screen came from a connection that has ended.
func (l *link) stale() bool { return l.agent == nil && !l.lostAt.IsZero() }

func (m *model) connect(start bool) tea.Cmd {
	if m.link.hangUp != nil {
		m.link.hangUp()
	}
	ctx, hangUp := context.WithCancel(m.ctx)
	m.link.hangUp = hangUp
	dial, broken := m.link.dial, func(err error) tea.Cmd { return m.retry(ctx, err) }
	return func() tea.Msg {
		agent, err := dial(ctx, start)
		return resultMsg{ctx, func() tea.Cmd {
			if err != nil {
				return broken(err)
			}
			return stream(ctx, agent.Events, func(event api.Event) { m.receive(agent, event) }, broken)
		}}
	}
}

func (m *model) retry(attempt context.Context, err error) tea.Cmd {
	l := &m.link
	if l.agent != nil {
		l.agent, l.lostAt = nil, m.clock.now
	}
	// The first cause says most: later attempts only find that no agent runs.
	if l.failure == nil {
		l.failure = err
	}
	l.backoff = min(max(2*l.backoff, firstRetry), lastRetry)
	return after(attempt, l.backoff, func() tea.Cmd { return m.connect(false) })
}

func (m *model) receive(from Agent, event api.Event) {
	if m.link.agent == nil {
		m.joined(from)
	}
	if event.Project != nil {
		m.observe(*event.Project)
	}
	m.logs.Add(event.Logs)
}

// joined starts on a new connection, whose backlog replaces the logs.
func (m *model) joined(agent Agent) {
	if m.link.stale() {
		m.say("Back in contact with the agent")
	}
	m.link.agent, m.link.failure, m.link.backoff = agent, nil, 0
	m.logs = &logs.Store{}
}

// stream runs read in a command, and calls take and broken in Update, until ctx ends.
// Items that have queued up share a frame.
func stream[T any](ctx context.Context, read func(context.Context, func(T)) error, take func(T), broken func(error) tea.Cmd) tea.Cmd {
	queue := make(chan T, streamBatch)
	var err error // set before queue is closed
	// Reading is a command and not a goroutine of ours, so that a panic in it restores the terminal.
	fill := func() tea.Msg {
		defer close(queue)
		err = read(ctx, func(item T) {
			select {
			case queue <- item:
			case <-ctx.Done():
			}
		})
		if err == nil {
			err = errors.New("the agent closed the connection")
		}
		return nil
	}
	var next tea.Cmd
	next = func() tea.Msg {
		first, open := <-queue
		if !open {
			return resultMsg{ctx, func() tea.Cmd { return broken(err) }}
		}
		items := []T{first}
		for range len(queue) {
			items = append(items, <-queue)
		}
		return resultMsg{ctx, func() tea.Cmd {
			for _, item := range items {
				take(item)
			}
			return next
		}}
	}
	return tea.Batch(fill, next)
}
