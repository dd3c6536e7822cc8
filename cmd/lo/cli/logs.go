package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/agent/client"
	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/internal/termtext"
	"lok8s.dev/lo/services"
)

func (a *app) logsCommand() *cobra.Command {
	var filter client.LogFilter
	var follow bool
	cmd := &cobra.Command{
		Use:               "logs [SERVICE...]",
		Short:             "Print the output of services and their builds",
		GroupID:           groupDaily,
		ValidArgsFunction: a.completeServices,
	}
	as := outputFlag(cmd)
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "keep printing new lines")
	cmd.Flags().IntVarP(&filter.Tail, "tail", "n", 0, "print only this many of the earlier lines (default: all)")
	cmd.RunE = func(cmd *cobra.Command, services []string) error {
		filter.Services = services
		return runOn(a.domain, func(ctx context.Context, domain project.Domain) error {
			return a.logs(ctx, domain, filter, follow, *as)
		})(cmd, nil)
	}
	return cmd
}

func (a *app) logs(ctx context.Context, domain project.Domain, filter client.LogFilter, follow bool, as format) error {
	if as == formatYAML {
		return finding.Failf("logs come as text or json")
	}
	handle, err := a.openProject(ctx, domain)
	if errors.Is(err, client.ErrNotRunning) {
		return finding.Failf("there are no logs, because %s", err).WithHint("Run lo up.")
	}
	if err != nil {
		return err
	}
	state, err := handle.State(ctx)
	if err != nil {
		return err
	}
	width := len(api.LogTilt)
	for _, service := range state.Services {
		width = max(width, len(service.Name))
	}
	if err := checkServices(state, filter.Services); err != nil {
		return err
	}
	if follow {
		return handle.Events(ctx, &filter, func(event api.Event) { a.printLogs(event.Logs, width, as) })
	}
	lines, err := handle.Logs(ctx, filter)
	a.printLogs(lines, width, as)
	return err
}

// printLogs writes JSON as an object a line, which suits following.
func (a *app) printLogs(lines []api.LogLine, nameWidth int, as format) {
	colours := as == formatText && isTerminal(a.stdout) && !a.noColor && a.env["NO_COLOR"] == ""
	for _, line := range lines {
		plain := termtext.WithoutColour(line.Text)
		if colours && plain != line.Text {
			line.Text += "\x1b[m"
		} else {
			line.Text = plain
		}
		if as == formatJSON {
			_ = json.NewEncoder(a.stdout).Encode(line) // a closed pipe ends the process
			continue
		}
		name := termtext.Line(line.Service)
		if name == "" {
			name = string(line.Source)
		}
		fmt.Fprintf(a.stdout, "%s %-*s  %s\n", line.Time.Local().Format(time.TimeOnly), nameWidth, name, line.Text)
	}
}

func (a *app) completeServices(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	found, err := a.project()
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	var names []cobra.Completion
	if catalog, _ := services.Load(found, spec.BuildHost, a.env, nil); catalog != nil {
		for _, service := range catalog.Services {
			names = append(names, service.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
