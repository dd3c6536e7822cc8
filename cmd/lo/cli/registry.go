package cli

import (
	"cmp"
	"strconv"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"lok8s.dev/lo/clusters/provision"
	"lok8s.dev/lo/clusters/registry"
	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/finding"
)

// registryReport is the output of lo registry status.
type registryReport struct {
	Domain     string            `json:"domain"`
	Registries []registry.Status `json:"registries"`
}

func (a *app) registryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "registry",
		Short:   "Look at the cluster's registries",
		GroupID: groupCluster,
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.registryStatusCommand())
	return cmd
}

func (a *app) registryStatusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show each registry's address, health and contents",
		Args:  cobra.NoArgs,
	}
	cmd.Flags().BoolP("shared", "S", false, "accepted for scripts; shared mirrors are always listed")
	output := outputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		domain, desired, err := a.desiredCluster()
		if err != nil {
			return err
		}
		if desired.Kind != spec.KindLo {
			return finding.Failf("%s is of kind %s, and only kind Lo has registries", domain.Name, desired.Kind)
		}
		cluster := provision.Open(domain, a.env)
		defer cluster.Close()
		statuses, err := cluster.Registries(cmd.Context(), desired)
		if err != nil {
			return err
		}
		return show(a, *output, registryReport{Domain: domain.Name, Registries: statuses}, a.printRegistryReport)
	}
	return cmd
}

func (a *app) printRegistryReport(report registryReport) {
	rows := [][]string{{"NAME", "STATE", "SCOPE", "ENDPOINT", "LOOPBACK", "HOST", "UPSTREAM", "REPOSITORIES", "SIZE"}}
	var problems finding.List
	for _, r := range report.Registries {
		repositories, size := "-", "-"
		if r.Reachable {
			repositories, size = strconv.Itoa(r.Repositories), humanize.IBytes(uint64(r.SizeBytes))
		}
		rows = append(rows, []string{
			r.Name, string(r.State), string(r.Scope), r.Endpoint, cmp.Or(r.Loopback, "-"), r.Host, cmp.Or(r.Upstream, "-"), repositories, size,
		})
		if r.Detail != "" {
			problems.Add(finding.Warnf(finding.Pos{}, "%s does not answer: %s", r.Name, r.Detail))
		}
	}
	a.printTable(rows)
	a.printFindings(problems)
}
