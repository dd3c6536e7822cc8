package cli

import "github.com/spf13/cobra"

func (a *app) projectCommands() []*cobra.Command {
	return []*cobra.Command{
		a.initCommand(), a.useCommand(), a.lintCommand(), a.specCommand(), a.tiltCommand(),
		a.notifyCommand(), a.hooksCommand(),
	}
}
