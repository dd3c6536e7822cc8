package cli

import "github.com/spf13/cobra"

func (a *app) projectCommands() []*cobra.Command {
	return []*cobra.Command{a.useCommand(), a.specCommand()}
}
