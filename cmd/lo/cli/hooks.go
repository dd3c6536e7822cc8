package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/agent/client"
	"lok8s.dev/lo/internal/finding"
)

// hooksCommand is what a hook with do and targets runs.
func (a *app) hooksCommand() *cobra.Command {
	var request api.HookRequest
	cmd := &cobra.Command{
		Use:       "hooks recreate|restart|apply --selector KEY=VALUE,...",
		Short:     "Act on the project's objects that carry some labels",
		Hidden:    true,
		ValidArgs: []cobra.Completion{"recreate", "restart", "apply"},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: a.withAgent(func(ctx context.Context, handle *client.Project, args []string) error {
			request.Action = args[0]
			objects, err := handle.RunHookAction(ctx, request)
			if err == nil && len(objects) == 0 {
				a.printFindings(finding.List{finding.Warnf(finding.Pos{}, "nothing to %s has these labels", request.Action)})
			} else if err == nil {
				a.printf("%s: %s\n", request.Action, strings.Join(objects, ", "))
			}
			return err
		}),
	}
	cmd.Flags().StringToStringVar(&request.Selector, "selector", nil, "the labels")
	return cmd
}
