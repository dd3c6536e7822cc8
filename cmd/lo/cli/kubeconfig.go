package cli

import (
	"os"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"lok8s.dev/lo/clusters/provision"
	"lok8s.dev/lo/internal/finding"
)

func (a *app) kubeconfigCommand() *cobra.Command {
	var pathOnly bool
	cmd := &cobra.Command{
		Use:     "kubeconfig",
		Short:   "Print the cluster's kubeconfig",
		Long:    "Print a kubeconfig that holds this cluster and no other. lo never changes ~/.kube/config.",
		Example: `  export KUBECONFIG="$(lo kubeconfig --path)"`,
		GroupID: groupCluster,
		Args:    cobra.NoArgs,
	}
	cmd.Flags().BoolVar(&pathOnly, "path", false, "print where the file is instead")
	output := outputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		domain, err := a.localClusterDomain()
		if err != nil {
			return err
		}
		cluster := provision.Open(domain, a.env)
		defer cluster.Close()
		if pathOnly {
			return a.showKubeconfigPath(cluster.KubeconfigPath(), domain.Name, *output)
		}
		kubeconfig, err := cluster.Kubeconfig(cmd.Context())
		if err == nil && *output == formatJSON {
			kubeconfig, err = yaml.YAMLToJSON(kubeconfig)
			kubeconfig = append(kubeconfig, '\n')
		}
		if err == nil {
			_, err = a.stdout.Write(kubeconfig)
		}
		return err
	}
	return cmd
}

func (a *app) showKubeconfigPath(path, domain string, as format) error {
	if _, err := os.Stat(path); err != nil {
		return finding.Failf("%s has no kubeconfig yet", domain).WithHint("Run lo up, or lo provision for the cluster alone.")
	}
	type location struct {
		Path string `json:"path"`
	}
	return show(a, as, location{Path: path}, func(location) { a.printf("%s\n", path) })
}
