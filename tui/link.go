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
	// eventBatch is how many events may share a frame.
	eventBatch = 256
)

// link is the connection to the agent.
type link struct {
	dial func(ctx context.Context, start bool) (Agent, error)
	// attempt numbers the connections; news of an earlier one is dropped.
	attempt int
	// agent is nil unless its events are arriving.
	agent Agent
	// failure is why there is no contact; nil before the first attempt has ended.
	failure error
	// lostAt is when the last working connection ended; zero if none has.
	lostAt  time.Time
	backoff time.Duration
	// hangUp ends the latest stream; nil before the first.
	hangUp context.CancelFunc
}

// linkMsg brings one of the four kinds of news below.
type linkMsg struct {
	attempt int
	news    tea.Msg
}

type (
	dialled  struct{ agent Agent }
	received struct {
		stream *stream
		events []api.Event
	}
	broken   struct{ err error }
	retryDue struct{}
)

// stream carries events from the command that reads them to the one that delivers them.
type stream struct {
	agent  Agent
	events chan api.Event
	err    error // set before events is closed
}

// stale reports whether what is on screen came from a connection that has ended.
func (l *link) stale() bool { return l.agent == nil && !l.lostAt.IsZero() }

func (l *link) command(work func() tea.Msg) tea.Cmd {
	attempt := l.attempt
	return func() tea.Msg { return linkMsg{attempt, work()} }
}

func (l *link) connect(ctx context.Context, start bool) tea.Cmd {
	if l.hangUp != nil {
		l.hangUp()
	}
	l.attempt++
	dial := l.dial
	return l.command(func() tea.Msg {
		agent, err := dial(ctx, start)
		if err != nil {
			return broken{err}
		}
		return dialled{agent}
	})
}

func (l *link) retry(err error, now time.Time) tea.Cmd {
	if l.agent != nil {
		l.agent, l.lostAt = nil, now
	}
	// The first cause says most: later attempts only find that no agent runs.
	if l.failure == nil {
		l.failure = err
	}
	l.backoff = min(max(2*l.backoff, firstRetry), lastRetry)
	due := linkMsg{l.attempt, retryDue{}}
	return tea.Tick(l.backoff, func(time.Time) tea.Msg { return due })
}

func (m *model) handleLink(news tea.Msg) tea.Cmd {
	switch news := news.(type) {
	case dialled:
		s := &stream{agent: news.agent, events: make(chan api.Event, eventBatch)}
		ctx, stop := context.WithCancel(m.ctx)
		m.link.hangUp = stop
		// Reading is a command and not a goroutine of ours, so that a panic in it restores the terminal.
		return tea.Batch(func() tea.Msg { s.read(ctx); return nil }, m.link.command(s.next))
	case received:
		if m.link.agent == nil {
			m.joined(news.stream.agent)
		}
		for _, event := range news.events {
			if event.Project != nil {
				m.observe(*event.Project)
			}
			m.logs.Add(event.Logs)
		}
		return m.link.command(news.stream.next)
	case broken:
		return m.link.retry(news.err, m.clock.now)
	case retryDue:
		return m.link.connect(m.ctx, false)
	}
	return nil
}

// joined starts on a new connection, whose backlog replaces the logs.
func (m *model) joined(agent Agent) {
	if m.link.stale() {
		m.say("Back in contact with the agent")
	}
	m.link.agent, m.link.failure, m.link.backoff = agent, nil, 0
	m.logs, m.detail.log = logs.Store{}, logs.Window{}
}

func (s *stream) read(ctx context.Context) {
	defer close(s.events)
	s.err = s.agent.Events(ctx, func(event api.Event) {
		select {
		case s.events <- event:
		case <-ctx.Done():
		}
	})
	if s.err == nil {
		s.err = errors.New("the agent closed the connection")
	}
}

// next waits for an event, and takes along those that have queued up behind it.
func (s *stream) next() tea.Msg {
	first, open := <-s.events
	if !open {
		return broken{s.err}
	}
	events := []api.Event{first}
	for range len(s.events) {
		events = append(events, <-s.events)
	}
	return received{s, events}
}
