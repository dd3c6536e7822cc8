package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/agent/client"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/project"
)

func (a *app) workloadCommand() *cobra.Command {
	cmd := commandGroup("workload", groupCluster, "Look at anything that runs in the cluster",
		a.workloadListCommand(), a.workloadDescribeCommand(), a.workloadEventsCommand(), a.workloadLogsCommand(), a.workloadRestartCommand())
	cmd.Long = cmd.Short + ".\n" + targetHelp
	return cmd
}

// throughAgent makes a command's body of a function that acts on the project in the agent.
func (a *app) throughAgent(act func(context.Context, *client.Project) error) func(*cobra.Command, []string) error {
	return runOn(a.domain, func(ctx context.Context, domain project.Domain) error {
		handle, err := a.startAndOpen(ctx, domain)
		if err != nil {
			return err
		}
		return act(ctx, handle)
	})
}

// onTarget is throughAgent for a command whose first argument is a TARGET.
func (a *app) onTarget(act func(context.Context, *client.Project, api.WorkloadRef) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		return a.throughAgent(func(ctx context.Context, handle *client.Project) error {
			state, err := handle.State(ctx)
			if err != nil {
				return err
			}
			ref, err := resolveTarget(ctx, args[0], state.Services, handle.Workloads)
			if err != nil {
				return err
			}
			return act(ctx, handle, ref)
		})(cmd, args)
	}
}

func (a *app) targetCommand(name, short string) *cobra.Command {
	return &cobra.Command{Use: name + " TARGET", Short: short, Long: short + ".\n" + targetHelp, Args: takes(1), ValidArgsFunction: a.completeTarget}
}

func (a *app) workloadListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the workloads, with the cause where one is not well", Args: cobra.NoArgs}
	all := cmd.Flags().BoolP("all", "A", false, "include those of Kubernetes itself")
	as := outputFlag(cmd)
	cmd.RunE = a.throughAgent(func(ctx context.Context, handle *client.Project) error {
		workloads, err := handle.Workloads(ctx)
		if err != nil {
			return err
		}
		workloads = slices.DeleteFunc(workloads, func(workload api.Workload) bool { return workload.System && !*all })
		return show(a, *as, workloads, a.printWorkloads)
	})
	return cmd
}

func (a *app) printWorkloads(workloads []api.Workload) {
	if len(workloads) == 0 {
		a.printf("Nothing of yours runs in the cluster. --all shows what Kubernetes itself runs.\n")
		return
	}
	rows := [][]string{{"NAMESPACE", "KIND", "NAME", "READY", "RESTARTS", "PORTS", "STATE"}}
	for _, workload := range workloads {
		restarts := 0
		for _, pod := range workload.Pods {
			restarts += pod.Restarts
		}
		var ports []string
		for _, port := range workload.Ports {
			ports = append(ports, strconv.Itoa(port))
		}
		state := workload.Detail
		if state == "" {
			state = "ready"
		}
		rows = append(rows, []string{
			workload.Namespace, workload.Kind, workload.Name, fmt.Sprintf("%d/%d", workload.Ready, workload.Desired),
			strconv.Itoa(restarts), strings.Join(ports, ","), state,
		})
	}
	a.printTable(rows)
}

func (a *app) workloadDescribeCommand() *cobra.Command {
	cmd := a.targetCommand("describe", "Show a workload's containers, volumes, Services and pods")
	as := outputFlag(cmd)
	cmd.RunE = a.onTarget(func(ctx context.Context, handle *client.Project, ref api.WorkloadRef) error {
		description, err := handle.Describe(ctx, ref)
		if err != nil {
			return err
		}
		return show(a, *as, description, func(api.Description) { a.printf("%s\n", strings.Join(description.Lines, "\n")) })
	})
	return cmd
}

func (a *app) workloadEventsCommand() *cobra.Command {
	cmd := a.targetCommand("events", "Show what Kubernetes reported about a workload and its pods")
	as := outputFlag(cmd)
	cmd.RunE = a.onTarget(func(ctx context.Context, handle *client.Project, ref api.WorkloadRef) error {
		events, err := handle.WorkloadEvents(ctx, ref)
		if err != nil {
			return err
		}
		return show(a, *as, events, a.printKubeEvents)
	})
	return cmd
}

func (a *app) printKubeEvents(events []api.KubeEvent) {
	if len(events) == 0 {
		a.printf("No events. Kubernetes keeps them for an hour.\n")
		return
	}
	rows := [][]string{{"TIME", "TYPE", "OBJECT", "REASON", "MESSAGE"}}
	for _, event := range events {
		severity := "normal"
		if event.Warning {
			severity = "warning"
		}
		if event.Count > 1 {
			event.Message += fmt.Sprintf(" (×%d)", event.Count)
		}
		rows = append(rows, []string{event.Time.Local().Format(time.TimeOnly), severity, event.Object, event.Reason, event.Message})
	}
	a.printTable(rows)
}

func (a *app) workloadLogsCommand() *cobra.Command {
	cmd := a.targetCommand("logs", "Print the output of a workload's pods")
	follow := cmd.Flags().BoolP("follow", "f", false, "keep printing new lines, from new pods too")
	previous := cmd.Flags().BoolP("previous", "p", false, "print what the containers wrote before their last restart")
	tail := cmd.Flags().UintP("tail", "n", 0, "print only this many of the earlier lines (default: up to 10000)")
	as := outputFlag(cmd)
	cmd.PreRunE = func(*cobra.Command, []string) error {
		switch {
		case *as == formatYAML:
			return finding.Failf("logs come as text or json")
		case *follow && *previous:
			return finding.Failf("--previous cannot be followed, because that run has ended").WithHint("Leave out one of the two.")
		default:
			return nil
		}
	}
	cmd.RunE = a.onTarget(func(ctx context.Context, handle *client.Project, ref api.WorkloadRef) error {
		width := 0
		printLines := func(lines []api.LogLine) {
			for _, line := range lines {
				width = max(width, len(line.Service))
			}
			a.printLogs(lines, width, *as)
		}
		if *follow {
			return handle.WorkloadLogs(ctx, ref, int(*tail), printLines)
		}
		lines, err := handle.WorkloadLogsOnce(ctx, ref, int(*tail), *previous)
		if err == nil && len(lines) == 0 && *previous {
			a.printFindings(finding.List{finding.Warnf(finding.Pos{}, "%s has no output from before a restart", ref)})
		}
		printLines(lines)
		return err
	})
	return cmd
}

func (a *app) workloadRestartCommand() *cobra.Command {
	cmd := a.targetCommand("restart", "Replace a workload's pods")
	cmd.RunE = a.onTarget(func(ctx context.Context, handle *client.Project, ref api.WorkloadRef) error {
		if err := handle.RestartWorkload(ctx, ref); err != nil {
			return err
		}
		a.printf("Restarting %s.\n", ref)
		return nil
	})
	return cmd
}
