// Package tui is the dashboard. One model owns focus and layout, panels turn a scene into rows,
// every key is an entry of the action table, and all talk with the agent happens in commands.
package tui

import (
	"context"
	"errors"
	"fmt"
	"os/exec"

	tea "charm.land/bubbletea/v2"

	"lok8s.dev/lo/agent/api"
)

// Agent is the agent's side of one project. Its refusals are *api.Error.
type Agent interface {
	// Events blocks until the stream breaks. The first event has the present state, and the log backlog follows.
	Events(ctx context.Context, receive func(api.Event)) error
	// Up and Down return once the operation has begun. With recreate, Up may delete the cluster first.
	Up(ctx context.Context, recreate bool) error
	Down(ctx context.Context) error
	RunDoctor(ctx context.Context) error
	SetHold(ctx context.Context, held bool) error
	SetNotify(ctx context.Context, on bool) error

	Rebuild(ctx context.Context, service string) error
	Restart(ctx context.Context, service string) error
	SetEnabled(ctx context.Context, service string, enabled bool) error
	SetSource(ctx context.Context, service string, source api.ServiceSource) error
	History(ctx context.Context, service string) ([]api.Update, error)

	Workloads(ctx context.Context) ([]api.Workload, error)
	WorkloadEvents(ctx context.Context, ref api.WorkloadRef) ([]api.KubeEvent, error)
	Describe(ctx context.Context, ref api.WorkloadRef) (api.Description, error)
	// WorkloadLogs blocks until ctx ends or the stream breaks.
	WorkloadLogs(ctx context.Context, ref api.WorkloadRef, tail int, receive func([]api.LogLine)) error
	WorkloadLogsOnce(ctx context.Context, ref api.WorkloadRef, tail int, previous bool) ([]api.LogLine, error)
	RestartWorkload(ctx context.Context, ref api.WorkloadRef) error
	AddForward(ctx context.Context, forward api.Forward) (api.Forward, error)
	RemoveForward(ctx context.Context, hostPort int) error

	Repositories(ctx context.Context, registry string) ([]api.Repository, error)
	DeleteTag(ctx context.Context, registry, repository, tag string) error
}

// Options says which project to show, and how to reach its agent.
type Options struct {
	// Root and Domain name the project to open. Without a root, the dashboard opens on the overview.
	Root, Domain string
	// Connect launches the agent if start is set and none runs. It is set when a project
	// is opened and when the user asks for up, and not when reconnecting.
	Connect func(ctx context.Context, root, domain string, start bool) (Agent, error)
	// Projects lists all that the agent knows.
	Projects func(ctx context.Context) ([]api.Project, error)
	// Command prepares lo itself to run with args on a domain. That is how the dashboard
	// gets a shell, an editor, a browser or sudo.
	Command func(root, domain string, args ...string) *exec.Cmd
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
