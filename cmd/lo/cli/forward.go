package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/agent/client"
	"lok8s.dev/lo/internal/finding"
)

func (a *app) forwardCommand() *cobra.Command {
	return commandGroup("forward", groupCluster, "Keep ports of this machine leading to workloads",
		a.forwardAddCommand(), a.forwardListCommand(), a.forwardRemoveCommand())
}

func (a *app) forwardAddCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add TARGET [HOST:]PORT",
		Short: "Forward a port on 127.0.0.1 to a workload, and remember it",
		Long: "Forward port HOST on 127.0.0.1 to PORT in a ready pod, whenever the project is up.\n" +
			"Without HOST, it takes the first free port from PORT up; 8080 stands in for 80, and so on below 1024.\n" + targetHelp,
		Example:           "  lo forward add postgres 5432\n  lo forward add monitoring/deploy/grafana 8300:3000",
		Args:              takes(2),
		ValidArgsFunction: a.completeTarget,
	}
	as := outputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		port, err := parseForwardPorts(args[1])
		if err != nil {
			return err
		}
		return a.onTarget(func(ctx context.Context, handle *client.Project, ref api.WorkloadRef) error {
			forward, err := handle.AddForward(ctx, api.Forward{Workload: ref, Port: port})
			if err != nil {
				return err
			}
			return show(a, *as, forward, func(api.Forward) {
				a.printf("127.0.0.1:%d leads to port %d of %s.\n", forward.Host, forward.Container, ref)
			})
		})(cmd, args)
	}
	return cmd
}

// parseForwardPorts leaves Host 0 where the agent is to choose it.
func parseForwardPorts(text string) (port api.Port, err error) {
	host, container, both := strings.Cut(text, ":")
	if !both {
		host, container = "", text
	}
	if port.Container, err = parsePortNumber(container); err != nil || host == "" {
		return port, err
	}
	port.Host, err = parsePortNumber(host)
	return port, err
}

func parsePortNumber(text string) (int, error) {
	number, err := strconv.ParseUint(text, 10, 16)
	if err != nil || number == 0 {
		return 0, finding.Failf("%q is not a port", text).WithHint("Use a number from 1 to 65535.")
	}
	return int(number), nil
}

func (a *app) forwardListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the remembered forwards, and whether they work", Args: cobra.NoArgs}
	as := outputFlag(cmd)
	cmd.RunE = a.throughAgent(func(ctx context.Context, handle *client.Project) error {
		state, err := handle.State(ctx)
		if err != nil {
			return err
		}
		return show(a, *as, append([]api.Forward{}, state.Forwards...), a.printForwards)
	})
	return cmd
}

func (a *app) printForwards(forwards []api.Forward) {
	if len(forwards) == 0 {
		a.printf("No forwards. Add one with lo forward add TARGET PORT.\n")
		return
	}
	rows := [][]string{{"ADDRESS", "WORKLOAD", "PORT", "STATE"}}
	for _, forward := range forwards {
		rows = append(rows, []string{
			fmt.Sprintf("127.0.0.1:%d", forward.Host), forward.Workload.String(), strconv.Itoa(forward.Container), cmp.Or(forward.Detail, "open"),
		})
	}
	a.printTable(rows)
}

func (a *app) forwardRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "remove PORT",
		Short:             "Close and forget the forward from a port of this machine",
		Args:              takes(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			port, err := parsePortNumber(args[0])
			if err != nil {
				return err
			}
			return a.throughAgent(func(ctx context.Context, handle *client.Project) error {
				if err := handle.RemoveForward(ctx, port); err != nil {
					return err
				}
				a.printf("Port %d is no longer forwarded.\n", port)
				return nil
			})(cmd, args)
		},
	}
}
