package cli

import (
	"context"
	"errors"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/agent/client"
	"lok8s.dev/lo/internal/project"
)

func (a *app) agentClient() *client.Client { return client.New(client.Socket(a.env)) }

// openProject introduces the domain to the agent, if one is running.
func (a *app) openProject(ctx context.Context, domain project.Domain) (*client.Project, error) {
	return a.agentClient().Open(ctx, api.OpenRequest{Root: domain.Root, Domain: domain.Name, Env: a.env})
}

// releaseProject makes sure that no Tilt works on the domain's cluster any more.
func (a *app) releaseProject(ctx context.Context, domain project.Domain) error {
	handle, err := a.openProject(ctx, domain)
	if errors.Is(err, client.ErrNotRunning) {
		return nil
	}
	if err != nil {
		return err
	}
	return handle.Release(ctx)
}
