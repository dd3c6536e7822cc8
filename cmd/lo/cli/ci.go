package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"lok8s.dev/lo/agent"
	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/agent/client"
	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/internal/termtext"
)

const (
	ciTimeout = 30 * time.Minute
	// ciLines is how much of an unwell service's log is printed.
	ciLines = 40
	// ciFarewell bounds what is done after the wait, which may have used all of its own time.
	ciFarewell = time.Minute
)

// upOnce is lo up --ci. It leaves the cluster for the tests that follow, and no process
// that was not there before.
func (a *app) upOnce(ctx context.Context, domain project.Domain, flags upFlags) error {
	_, noAgent := agent.Probe(ctx, a.env)
	before, err := intent.For(domain, a.env).Read()
	if err != nil {
		return err
	}
	if flags.timeout == 0 {
		flags.timeout = ciTimeout
	}
	result := a.up(ctx, domain, flags)

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), ciFarewell)
	defer cancel()
	handle, err := a.openProject(ctx, domain)
	if err != nil {
		return cmp.Or(result, err)
	}
	if result != nil {
		a.printUnwell(ctx, handle)
	}
	if before.Want != intent.Up {
		err = handle.Release(ctx)
	}
	if errors.Is(noAgent, client.ErrNotRunning) && err == nil {
		projects, _ := a.agentClient().Projects(ctx)
		if !slices.ContainsFunc(projects, func(p api.Project) bool { return p.Tilt.Running || p.Operation.Running() }) {
			err = a.agentClient().Stop(ctx, api.StopRequest{})
		}
	}
	return cmp.Or(result, err)
}

// printUnwell prints the newest output of each service that is not live, since nobody can ask for it later.
func (a *app) printUnwell(ctx context.Context, handle *client.Project) {
	state, err := handle.State(ctx)
	if err != nil {
		return
	}
	for _, service := range state.Services {
		if slices.Contains([]api.ServiceState{api.ServiceLive, api.ServiceOff, api.ServiceDown}, service.State) {
			continue
		}
		fmt.Fprintln(a.stderr, termtext.Line(fmt.Sprintf("--- %s is %s", service.Name, withDetail(string(service.State), service.Detail))))
		lines, _ := handle.Logs(ctx, client.LogFilter{Services: []string{service.Name}, Tail: ciLines})
		for _, line := range lines {
			fmt.Fprintln(a.stderr, " ", termtext.WithoutColour(line.Text))
		}
	}
}
