package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/agent/supervisor"
	"lok8s.dev/lo/internal/desktop"
	"lok8s.dev/lo/internal/finding"
)

func (a *app) openCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "open SERVICE|URL",
		Short:   "Open a service's first link or port in the browser",
		GroupID: groupDaily,
		Args:    cobra.ExactArgs(1), ValidArgsFunction: a.completeServices,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			address := args[0]
			if !strings.Contains(address, "://") {
				if address, err = a.addressOf(cmd.Context(), args[0]); err != nil {
					return err
				}
			}
			if err := desktop.Browse(a.env, address); err != nil {
				return err
			}
			a.printf("Opened %s\n", address)
			return nil
		},
	}
}

func (a *app) addressOf(ctx context.Context, name string) (string, error) {
	domain, err := a.domain()
	if err != nil {
		return "", err
	}
	state, err := a.projectState(ctx, domain)
	if err != nil {
		return "", err
	}
	var service api.Service
	switch service, err = supervisor.FindService(state.Services, name); {
	case err != nil:
		return "", err
	case len(service.Links) > 0:
		return service.Links[0].URL, nil
	case len(service.Ports) > 0:
		return fmt.Sprintf("http://localhost:%d", service.Ports[0].Host), nil
	default:
		return "", finding.Failf("%s has no link and no port", name).WithHint("Add links or ports to its lok8s.yaml.")
	}
}
