package tui

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"

	"lok8s.dev/lo/tui/draw"
)

const (
	pollPace    = 2 * time.Second
	pollTimeout = 15 * time.Second
)

// remote is an answer of the agent that is kept fresh for as long as it is on screen.
type remote[T any] struct {
	// subject names the question; "" while there is none.
	subject string
	value   T
	loaded  bool
	// err is that of the last attempt. The value from before it stays.
	err error

	due    bool
	ctx    context.Context
	cancel context.CancelFunc
}

// turnTo drops all that belongs to another subject, answers on their way included, and reports whether it did.
func (r *remote[T]) turnTo(ctx context.Context, subject string) bool {
	if subject == r.subject {
		return false
	}
	if r.cancel != nil {
		r.cancel()
	}
	*r = remote[T]{subject: subject}
	if subject != "" {
		r.due = true
		r.ctx, r.cancel = context.WithCancel(ctx)
	}
	return true
}

// poll asks if it is time to. The pause starts with the answer, so a slow agent is never asked twice at once.
func (r *remote[T]) poll(fetch func(context.Context) (T, error)) tea.Cmd {
	if !r.due {
		return nil
	}
	r.due = false
	wanted := r.ctx
	return func() tea.Msg {
		ctx, cancel := context.WithTimeout(wanted, pollTimeout)
		defer cancel()
		value, err := fetch(ctx)
		return resultMsg{wanted, func() tea.Cmd {
			if err == nil {
				r.value, r.loaded = value, true
			}
			return r.rest(err)
		}}
	}
}

func (r *remote[T]) rest(err error) tea.Cmd {
	r.err = err
	return after(r.ctx, pollPace, func() tea.Cmd {
		r.due = true
		return nil
	})
}

// lines shows an answer so that waiting, failing and having nothing look different.
func (r *remote[T]) lines(t draw.Theme, width int, empty string, body []string) []string {
	switch {
	case r.err != nil:
		return append(problemLines(t, problemsOf(r.err), width), body...)
	case !r.loaded:
		return t.Wrap(draw.Muted, "Asking the agent…", width)
	case len(body) == 0:
		return t.Wrap(draw.Muted, empty, width)
	}
	return body
}

// placeholder is the same for a list, in one line.
func (r *remote[T]) placeholder(empty string) string {
	switch {
	case r.err != nil:
		return problemsOf(r.err)[0].Summary()
	case !r.loaded:
		return "asking the agent…"
	}
	return empty
}
