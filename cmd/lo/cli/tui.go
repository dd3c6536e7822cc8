package cli

import (
	"context"
	"os"
	"os/exec"

	"github.com/spf13/cobra"

	"lok8s.dev/lo/agent"
	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/agent/client"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/tui"
)

// dashboardBacklog is how many earlier log lines a dashboard asks for when it connects.
const dashboardBacklog = 20_000

func (a *app) tuiCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "tui",
		Short:   "Open the dashboard (as lo alone does)",
		GroupID: groupDaily,
		Long:    "Open the dashboard. Leaving it stops nothing. Without a terminal, print the status.",
		Args:    cobra.NoArgs,
		RunE:    runOn(a.domain, a.showProject),
	}
	var flags upFlags
	up := &cobra.Command{
		Use:   "up",
		Short: "Bring the project up, with the dashboard",
		Args:  cobra.NoArgs,
		RunE: runOn(a.domain, func(ctx context.Context, domain project.Domain) error {
			if !a.hasScreen() {
				return a.up(ctx, domain, flags)
			}
			if err := a.offerTilt(ctx, flags.yes); err != nil {
				return err
			}
			return a.dashboard(ctx, domain, api.OperationUp)
		}),
	}
	downloadFlag(up, &flags.yes)
	down := &cobra.Command{
		Use:   "down",
		Short: "Take the project down, with the dashboard",
		Args:  cobra.NoArgs,
		RunE: runOn(a.localClusterDomain, func(ctx context.Context, domain project.Domain) error {
			if !a.hasScreen() {
				return a.down(ctx, domain, false)
			}
			return a.dashboard(ctx, domain, api.OperationDown)
		}),
	}
	cmd.AddCommand(up, down)
	return cmd
}

func (a *app) hasScreen() bool {
	return isTerminal(a.stdin) && isTerminal(a.stdout) && a.env["TERM"] != "dumb"
}

func (a *app) showProject(ctx context.Context, domain project.Domain) error {
	if !a.hasScreen() {
		return a.status(ctx, domain, formatText)
	}
	return a.dashboard(ctx, domain, "")
}

// showOverview is lo outside any project: the projects that the agent knows, or how to start one.
func (a *app) showOverview(cmd *cobra.Command) error {
	if !a.hasScreen() {
		return cmd.Help()
	}
	if err := agent.Ensure(cmd.Context(), a.env); err != nil {
		return err
	}
	return a.dashboard(cmd.Context(), project.Domain{}, "")
}

func (a *app) dashboard(ctx context.Context, domain project.Domain, begin api.OperationKind) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	host := dashboardHost{app: a, self: self, root: domain.Root}
	outcome, err := tui.Run(ctx, tui.Options{
		Root: domain.Root, Domain: domain.Name, Begin: begin, NoColor: a.noColor || a.env["NO_COLOR"] != "",
		Connect: host.connect, Projects: a.agentClient().Projects, Command: host.command,
	})
	if err != nil {
		return err
	}
	switch last := outcome.Project; last.Phase {
	case api.PhaseDown:
		a.printf("%s is down.\n", last.Domain)
	case api.PhaseStarting, api.PhaseReady, api.PhaseUpdating, api.PhaseDegraded:
		a.printf("%s keeps running. lo shows it again, and lo down stops it.\n", last.Cluster.Name)
	case api.PhaseFailed:
		if begin != "" {
			return &api.Error{Problems: last.Operation.Failure}
		}
	}
	return nil
}

// dashboardHost gives the dashboard its way to any project.
type dashboardHost struct {
	app *app
	// self is this program, and root the project that it was started in.
	self, root string
}

// env keeps the variables that locate this project from pointing another one here.
func (h dashboardHost) env(root string) proc.Env {
	if root == h.root {
		return h.app.env
	}
	return h.app.env.Without("PATH_BASE", "PATH_CLUSTERS", "DOMAIN_NAME")
}

func (h dashboardHost) connect(ctx context.Context, root, domain string, start bool) (tui.Agent, error) {
	if start {
		if err := agent.Ensure(ctx, h.app.env); err != nil {
			return nil, err
		}
	}
	handle, err := h.app.agentClient().Open(ctx, api.OpenRequest{Root: root, Domain: domain, Env: h.env(root)})
	if err != nil {
		return nil, err
	}
	return dashboardAgent{Project: handle, env: h.env(root)}, nil
}

func (h dashboardHost) command(root, domain string, args ...string) *exec.Cmd {
	flags := []string{"--domain=" + domain}
	if h.app.noColor {
		flags = append(flags, "--no-color")
	}
	cmd := exec.Command(h.self, append(flags, args...)...)
	cmd.Dir, cmd.Env = root, h.env(root).Pairs()
	return cmd
}

// dashboardAgent binds the client's calls to this process's environment.
type dashboardAgent struct {
	*client.Project
	env proc.Env
}

func (d dashboardAgent) Events(ctx context.Context, receive func(api.Event)) error {
	return d.Project.Events(ctx, &client.LogFilter{Tail: dashboardBacklog}, receive)
}

func (d dashboardAgent) Up(ctx context.Context, recreate bool) error {
	_, err := d.Project.Up(ctx, api.UpRequest{Env: d.env, AsItIs: true, Recreate: recreate})
	return err
}

func (d dashboardAgent) Down(ctx context.Context) error {
	_, err := d.Project.Down(ctx)
	return err
}
