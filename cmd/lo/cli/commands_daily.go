package cli

import "github.com/spf13/cobra"

func (a *app) dailyCommands() []*cobra.Command {
	return []*cobra.Command{
		a.tuiCommand(), a.upCommand(), a.downCommand(), a.statusCommand(), a.logsCommand(),
		a.serviceCommand(), a.holdCommand(), a.openCommand(), a.editCommand(), a.shellCommand(),
	}
}
