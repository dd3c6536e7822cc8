// Package tui is the dashboard. One model owns focus and layout, panels turn a scene into rows,
// every key is an entry of the action table, and all talk with the agent happens in commands.
package tui

import (
	"context"
	"errors"
	"fmt"

	tea "charm.land/bubbletea/v2"

	"lok8s.dev/lo/agent/api"
)

// Agent is the agent's side of one project. Its refusals are *api.Error.
type Agent interface {
	// Events blocks until the stream breaks. The first event has the present state, and the log backlog follows.
	Events(ctx context.Context, receive func(api.Event)) error
	// Up and Down return once the operation has begun.
	Up(ctx context.Context) error
	Down(ctx context.Context) error
	Rebuild(ctx context.Context, service string) error
	SetEnabled(ctx context.Context, service string, enabled bool) error
	RunDoctor(ctx context.Context) error
}

// Options says which project to show, and how to reach its agent.
type Options struct {
	// Root and Domain fill the first frame, before any answer.
	Root, Domain string
	// Connect launches the agent if start is set and none runs. It is set for the first
	// connection and when the user asks for up, and not when reconnecting.
	Connect func(ctx context.Context, start bool) (Agent, error)
	// Begin is an operation to start at once. With down, the dashboard asks first if the
	// cluster holds volumes, and leaves when the project is down.
	Begin   api.OperationKind
	NoColor bool
}

// Outcome is what the dashboard knew when it closed.
type Outcome struct {
	// Project is the last state seen. Its phase is unknown if the agent never answered.
	Project api.Project
}

// Run shows the dashboard on the terminal until the user leaves, a signal arrives or ctx ends,
// none of which is an error or stops anything. The terminal is restored on every way out.
func Run(ctx context.Context, opts Options) (Outcome, error) {
	calls, cancel := context.WithCancel(ctx)
	defer cancel()
	m := newModel(calls, opts)
	_, err := tea.NewProgram(m, tea.WithContext(ctx)).Run()
	outcome := Outcome{Project: m.project}
	if err == nil || errors.Is(err, tea.ErrInterrupted) || ctx.Err() != nil {
		return outcome, nil
	}
	return outcome, fmt.Errorf("dashboard: %w", err)
}
