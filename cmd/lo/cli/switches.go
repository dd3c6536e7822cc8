package cli

import (
	"context"

	"github.com/spf13/cobra"

	"lok8s.dev/lo/agent/client"
)

func (a *app) holdCommand() *cobra.Command {
	cmd := a.switchCommand("hold", (*client.Project).SetHold, map[string]string{
		"on":  "Rebuilds are held. lo hold off catches up with what changes meanwhile.",
		"off": "Rebuilds are released.",
	})
	cmd.Short, cmd.GroupID = "Hold rebuilds back, or release them", groupDaily
	return cmd
}

func (a *app) notifyCommand() *cobra.Command {
	cmd := a.switchCommand("notify", (*client.Project).SetNotify, map[string]string{
		"on":  "The desktop is told when a service of this project breaks or recovers.",
		"off": "The desktop is not told.",
	})
	cmd.Short, cmd.GroupID = "Tell the desktop when a service breaks or recovers", groupProject
	return cmd
}

func (a *app) switchCommand(name string, set func(*client.Project, context.Context, bool) error, answers map[string]string) *cobra.Command {
	return &cobra.Command{
		Use:       name + " on|off",
		ValidArgs: []cobra.Completion{"on", "off"},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: a.withAgent(func(ctx context.Context, handle *client.Project, args []string) error {
			if err := set(handle, ctx, args[0] == "on"); err != nil {
				return err
			}
			a.printf("%s\n", answers[args[0]])
			return nil
		}),
	}
}
