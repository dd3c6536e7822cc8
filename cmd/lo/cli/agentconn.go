package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"lok8s.dev/lo/agent"
	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/agent/client"
	"lok8s.dev/lo/agent/supervisor"
	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/services/tilt"
)

func (a *app) agentClient() *client.Client { return client.New(client.Socket(a.env)) }

// openProject introduces the domain to the agent, if one is running.
func (a *app) openProject(ctx context.Context, domain project.Domain) (*client.Project, error) {
	return a.agentClient().Open(ctx, api.OpenRequest{Root: domain.Root, Domain: domain.Name, Env: a.env})
}

// startAndOpen is openProject, after starting the agent if need be.
func (a *app) startAndOpen(ctx context.Context, domain project.Domain) (*client.Project, error) {
	if err := agent.Ensure(ctx, a.env); err != nil {
		return nil, err
	}
	return a.openProject(ctx, domain)
}

// withAgent makes a command's body of a function that needs the agent, which it starts if need be.
func (a *app) withAgent(act func(context.Context, *client.Project, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		domain, err := a.domain()
		if err != nil {
			return err
		}
		handle, err := a.startAndOpen(cmd.Context(), domain)
		if err != nil {
			return err
		}
		return act(cmd.Context(), handle, args)
	}
}

// releaseProject makes sure that no Tilt works on the domain's cluster any more.
func (a *app) releaseProject(ctx context.Context, domain project.Domain) error {
	handle, err := a.openProject(ctx, domain)
	if errors.Is(err, client.ErrNotRunning) {
		return tilt.StopOrphan(ctx, supervisor.TiltDir(intent.For(domain, a.env)))
	}
	if err != nil {
		return err
	}
	return handle.Release(ctx)
}
