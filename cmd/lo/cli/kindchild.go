package cli

import (
	"github.com/spf13/cobra"

	"lok8s.dev/lo/clusters/driver/lo"
)

// kindChildCommand is how lo runs kind in a process of its own.
func (a *app) kindChildCommand() *cobra.Command {
	return &cobra.Command{
		Use:    lo.KindCommand,
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE:   func(cmd *cobra.Command, _ []string) error { return lo.ServeKind(cmd.Context(), a.stdin, a.stdout) },
	}
}
