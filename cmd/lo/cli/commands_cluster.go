package cli

import "github.com/spf13/cobra"

func (a *app) clusterCommands() []*cobra.Command {
	return []*cobra.Command{
		a.provisionCommand(), a.destroyCommand(), a.kubeconfigCommand(), a.workloadCommand(), a.forwardCommand(), a.registryCommand(), a.imageCommand(),
		a.trustCommand(), a.doctorCommand(), a.agentCommand(), a.kindChildCommand(),
	}
}
