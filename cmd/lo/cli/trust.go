package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/clusters/trust"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/termtext"
)

func (a *app) trustCommand() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:   "trust",
		Short: "Make this machine, its browsers and Docker trust the development CA",
		Long: "Install the development CA in the system's store and the browsers', and give it to Docker for the\n" +
			"project's registries. Commands that need root are shown first. lo up works without any of this.",
		GroupID: groupCluster,
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.installTrust(cmd.Context(), yes) },
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "run the sudo commands without asking")
	return cmd
}

func (a *app) installTrust(ctx context.Context, yes bool) error {
	if user := a.env["SUDO_USER"]; os.Geteuid() == 0 && user != "" && user != "root" && a.env["CAROOT"] == "" {
		return finding.Failf("under sudo, lo trust would install root's CA, not that of %s", user).
			WithHint("Run it without sudo: it asks for root where it needs it. To name a CA yourself, set CAROOT.")
	}
	cluster, err := a.clusterToTrust()
	if err != nil {
		return err
	}
	ca, err := trust.EnsureCA(ctx, a.env)
	if err != nil {
		return err
	}
	a.printf("CA: %s\n", ca.Path())
	outcomes, err := ca.Install(ctx, trust.Installation{Env: a.env, Cluster: cluster, AllowSudo: a.allowSudo(ctx, yes)})
	if err != nil {
		return err
	}
	return a.reportTrust(outcomes)
}

// allowSudo shows commands that need root, and asks for leave unless yes has given it.
func (a *app) allowSudo(ctx context.Context, yes bool) func(commandLines []string) bool {
	return func(lines []string) bool {
		fmt.Fprintf(a.stderr, "These commands need root:\n  %s\n", termtext.Plain(strings.Join(lines, "\n  ")))
		return yes || a.canAsk() && a.confirm(ctx, "Run them?")
	}
}

// clusterToTrust is nil outside a project, and for a cluster that does not run in Docker.
func (a *app) clusterToTrust() (*spec.Spec, error) {
	if a.outsideProject() {
		return nil, nil
	}
	domain, err := a.domain()
	if err != nil {
		return nil, err
	}
	cluster, findings := spec.Load(domain, nil)
	if err := findings.Err(); err != nil || cluster.Kind != spec.KindLo {
		return nil, err
	}
	return &cluster.Spec, nil
}

func (a *app) reportTrust(outcomes []trust.Outcome) error {
	var rows [][]string
	var err error
	for _, outcome := range outcomes {
		mark, said := "✓", string(outcome.State)
		switch outcome.State {
		case trust.Skipped:
			mark = "·"
		case trust.Declined:
			mark, err = "✗", finding.Failf("the CA is not in the stores that need root").
				WithHint("Run the commands above yourself, or lo trust --yes.")
		case trust.Failed:
			mark, err = "✗", finding.Failf("the CA could not be installed in %s", outcome.Store).
				WithHint("Deal with the cause above, and run lo trust again.")
		}
		if outcome.Note != "" {
			said += ": " + outcome.Note
		}
		rows = append(rows, []string{mark + " " + outcome.Store, said})
	}
	a.printTable(rows)
	return err
}
