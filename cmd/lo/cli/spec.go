package cli

import (
	"github.com/spf13/cobra"

	"lok8s.dev/lo/clusters/spec"
)

func (a *app) specCommand() *cobra.Command {
	return commandGroup("spec", groupProject, "Look at the cluster spec", a.specShowCommand())
}

func (a *app) specShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show",
		Short: "Print the spec with every default filled in",
		Args:  cobra.NoArgs,
	}
	output := outputFlag(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		domain, err := a.domain()
		if err != nil {
			return err
		}
		cluster, findings := spec.Load(domain, nil)
		if cluster == nil {
			return findings
		}
		a.printFindings(findings)
		if *output == formatText {
			*output = formatYAML // a spec's text is YAML
		}
		return show(a, *output, cluster.FileFields(), nil)
	}
	return cmd
}
