package cli

import "github.com/spf13/cobra"

func (a *app) clusterCommands() []*cobra.Command {
	return []*cobra.Command{
		a.provisionCommand(), a.destroyCommand(), a.kubeconfigCommand(), a.registryCommand(),
		a.trustCommand(), a.doctorCommand(), a.agentCommand(), a.kindChildCommand(),
	}
}
