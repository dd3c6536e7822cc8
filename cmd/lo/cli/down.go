package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/agent/client"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/project"
)

func (a *app) downCommand() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:     "down",
		Short:   "Stop Tilt and delete the local cluster",
		GroupID: groupDaily,
		Long: "Stop Tilt and delete the cluster with its volumes. The registries' contents stay, so the next up is quick.\n" +
			"On a terminal, it asks first if the cluster holds volumes.",
		Args: cobra.NoArgs,
		RunE: runOn(a.localClusterDomain, func(ctx context.Context, domain project.Domain) error { return a.down(ctx, domain, yes) }),
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return cmd
}

func (a *app) down(ctx context.Context, domain project.Domain, yes bool) error {
	_, err := a.operate(ctx, domain, func(handle *client.Project) (api.Operation, error) {
		if !yes {
			if err := a.confirmLoss(ctx, handle); err != nil {
				return api.Operation{}, err
			}
		}
		return handle.Down(ctx)
	})
	if err == nil {
		a.printf("\n%s is down.\n", domain.Name)
	}
	return err
}

// confirmLoss asks, on a terminal, before a cluster that may hold data is deleted.
func (a *app) confirmLoss(ctx context.Context, handle *client.Project) error {
	if !a.canAsk() {
		return nil
	}
	state, err := handle.State(ctx)
	if err != nil {
		return err
	}
	// The agent keeps a project open while somebody reads its events, however long the question stands.
	asking, answered := context.WithCancel(ctx)
	defer answered()
	go func() { _ = handle.Events(asking, nil, func(api.Event) {}) }()
	if question := downQuestion(state.Cluster); question != "" && !a.confirm(ctx, question) {
		return finding.Failf("not confirmed").WithHint("Nothing was changed.")
	}
	return nil
}

// downQuestion is empty when deleting the cluster is known to lose no data.
func downQuestion(cluster api.Cluster) string {
	switch {
	case len(cluster.Volumes) > 0:
		return fmt.Sprintf("This deletes the data in %s. Go on?", strings.Join(cluster.Volumes, ", "))
	case !cluster.VolumesKnown():
		return "The cluster does not answer, so lo cannot see whether it holds volumes. Delete it?"
	default:
		return ""
	}
}
