package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/agent/client"
	"lok8s.dev/lo/agent/supervisor"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/project"
)

// statusReport is the JSON of lo status.
type statusReport struct {
	Domain   string           `json:"domain"`
	Driver   string           `json:"driver"`
	Phase    api.Phase        `json:"phase"`
	Cluster  api.ClusterState `json:"cluster"`
	Nodes    []api.Node       `json:"nodes"`
	Tilt     api.Tilt         `json:"tilt"`
	Services []api.Service    `json:"services"`
	Problems []api.Problem    `json:"problems"`
	Pending  []api.Change     `json:"pending"`
	Hold     api.Hold         `json:"hold,omitempty"`
}

func (a *app) statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Show the cluster and the services",
		GroupID: groupDaily,
		Args:    cobra.NoArgs,
	}
	as := outputFlag(cmd)
	cmd.RunE = runOn(a.domain, func(ctx context.Context, domain project.Domain) error { return a.status(ctx, domain, *as) })
	return cmd
}

// projectState asks the agent if there is one, and otherwise looks for itself: a question starts no daemon.
func (a *app) projectState(ctx context.Context, domain project.Domain) (api.Project, error) {
	handle, err := a.openProject(ctx, domain)
	if errors.Is(err, client.ErrNotRunning) {
		return supervisor.Inspect(ctx, domain, a.env), nil
	}
	if err != nil {
		return api.Project{}, err
	}
	return handle.State(ctx)
}

func (a *app) status(ctx context.Context, domain project.Domain, as format) error {
	state, err := a.projectState(ctx, domain)
	if err != nil {
		return err
	}
	report := statusReport{
		Domain: state.Domain, Driver: state.Cluster.Driver, Phase: state.Phase, Cluster: state.Cluster.State,
		Nodes: state.Cluster.Nodes, Tilt: state.Tilt, Services: state.Services, Problems: state.Problems, Pending: state.Pending,
		Hold: state.Hold,
	}
	return show(a, as, report, func(statusReport) { a.printStatus(state) })
}

func (a *app) printStatus(state api.Project) {
	a.printf("=== Domain: %s (%s) ===\n\n--- Cluster ---\n%s\n", state.Domain, state.Phase,
		withDetail(string(state.Cluster.State), state.Cluster.Detail))
	problems := state.Problems
	if state.Phase == api.PhaseFailed {
		problems = append(problems, state.Operation.Failure...)
	}
	writeFindings(a.stdout, finding.List(problems).Sorted())
	a.printPending(state.Pending)

	if len(state.Cluster.Nodes) > 0 {
		a.printf("\n--- Nodes ---\n")
		var rows [][]string
		for _, node := range state.Cluster.Nodes {
			readiness := "NotReady"
			if node.Ready {
				readiness = "Ready"
			}
			rows = append(rows, []string{node.Name, readiness, cmp.Or(strings.Join(node.Roles, ","), "worker"), node.KubeletVersion, node.InternalIP})
		}
		a.printTable(rows)
	}
	if len(state.Services) > 0 {
		a.printf("\n--- Services ---\n")
		a.printServices(state.Services)
	}
	tilt := withDetail("Not running", state.Tilt.Detail)
	if state.Tilt.Running {
		tilt = withDetail(fmt.Sprintf("Running (pid %d)", state.Tilt.PID), state.Tilt.Detail)
	}
	if state.Hold != "" {
		tilt += "\nRebuilds are held by " + map[api.Hold]string{api.HeldByUser: "you; lo hold off releases them.", api.HeldByGit: "git, until it is done."}[state.Hold]
	}
	a.printf("\n--- Tilt ---\n%s\n", tilt)
}

func withDetail(state, detail string) string {
	if detail == "" {
		return state
	}
	return state + ": " + detail
}

func (a *app) printServices(services []api.Service) {
	var rows [][]string
	for _, service := range services {
		rows = append(rows, []string{service.Name, string(service.State), addresses(service), service.Detail})
	}
	a.printTable(rows)
}
