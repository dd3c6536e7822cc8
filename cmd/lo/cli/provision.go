package cli

import (
	"context"

	"github.com/spf13/cobra"

	"lok8s.dev/lo/clusters/driver"
	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/clusters/provision"
	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/project"
)

func (a *app) provisionCommand() *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "provision",
		Short: "Create the cluster alone, without its services",
		Long: "Create the network, the registries and the cluster, or bring them in line with the spec.\n" +
			"It never deletes a cluster, and running it again finishes an interrupted run.",
		GroupID: groupCluster,
		Args:    cobra.NoArgs,
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "print what would change, and change nothing")
	output := outputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if !dryRun && *output != formatText {
			return finding.Failf("-o %s is for the plan", *output).WithHint("Add --dry-run.")
		}
		domain, desired, err := a.desiredCluster()
		if err != nil {
			return err
		}
		cluster := provision.Open(domain, a.env)
		defer cluster.Close()
		if dryRun {
			return a.showPlan(cmd.Context(), cluster, desired, *output)
		}
		return a.provision(cmd.Context(), cluster, desired)
	}
	return cmd
}

// desiredCluster reads the selected domain's spec, and prints its warnings.
func (a *app) desiredCluster() (project.Domain, *spec.Cluster, error) {
	domain, err := a.domain()
	if err != nil {
		return project.Domain{}, nil, err
	}
	desired, findings := spec.Load(domain, nil)
	if desired == nil {
		return project.Domain{}, nil, findings
	}
	a.printFindings(findings)
	return domain, desired, nil
}

func (a *app) showPlan(ctx context.Context, cluster *provision.Cluster, desired *spec.Cluster, as format) error {
	changes, err := cluster.Plan(ctx, desired)
	if err != nil {
		return err
	}
	type plan struct {
		Changes []driver.Change `json:"changes"`
	}
	return show(a, as, plan{Changes: changes}, func(plan) {
		if len(changes) == 0 {
			a.printf("Nothing to change.\n")
		}
		var rows [][]string
		for _, change := range changes {
			rows = append(rows, []string{string(change.Impact), change.Summary})
		}
		a.printTable(rows)
	})
}

func (a *app) provision(ctx context.Context, cluster *provision.Cluster, desired *spec.Cluster) error {
	result, err := cluster.Up(ctx, desired, provision.UpOptions{Want: intent.Provisioned}, a.newProgress())
	if err != nil {
		return err
	}
	var pending finding.List
	for _, change := range result.Pending {
		pending.Add(finding.Warnf(finding.Pos{}, "not applied, because it needs a new cluster: %s", change.Summary))
	}
	if last := len(pending) - 1; last >= 0 {
		pending[last] = pending[last].WithHint("Run lo down and then lo up. That deletes what the cluster holds, and keeps the registries' contents.")
	}
	a.printFindings(pending)
	a.printf("The cluster is ready. To use it: export KUBECONFIG=\"$(lo kubeconfig --path)\"\n")
	return nil
}
