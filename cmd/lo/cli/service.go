package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/agent/client"
	"lok8s.dev/lo/agent/supervisor"
	"lok8s.dev/lo/internal/project"
)

// serviceAction is a command that does one thing to each service that it is given.
type serviceAction struct {
	name, short, done string
	act               func(*client.Project, context.Context, string) error
}

func switchTo(on bool) func(*client.Project, context.Context, string) error {
	return func(p *client.Project, ctx context.Context, name string) error { return p.SetEnabled(ctx, name, on) }
}

func sourceFrom(source api.ServiceSource) func(*client.Project, context.Context, string) error {
	return func(p *client.Project, ctx context.Context, name string) error { return p.SetSource(ctx, name, source) }
}

var serviceActions = []serviceAction{
	{"enable", "Switch services on, for you alone", "is on", switchTo(true)},
	{"disable", "Switch services off, for you alone; their volumes stay", "is off", switchTo(false)},
	{"build", "Have services built from the working tree, for you alone", "is built from now on", sourceFrom(api.SourceBuilt)},
	{"pull", "Have services pulled from their registry, for you alone", "is pulled from now on", sourceFrom(api.SourcePulled)},
	{"rebuild", "Build and deploy services again", "is being rebuilt", (*client.Project).Rebuild},
	{"restart", "Replace the pods of services", "is being restarted", (*client.Project).Restart},
}

func (a *app) serviceCommand() *cobra.Command {
	cmd := commandGroup("service", groupDaily, "List, switch, rebuild or restart services", a.serviceListCommand(), a.serviceHistoryCommand())
	for _, action := range serviceActions {
		cmd.AddCommand(&cobra.Command{
			Use: action.name + " SERVICE...", Short: action.short,
			Args: cobra.MinimumNArgs(1), ValidArgsFunction: a.completeServices,
			RunE: a.withAgent(func(ctx context.Context, handle *client.Project, names []string) error {
				state, err := handle.State(ctx)
				if err != nil {
					return err
				}
				if err := checkServices(state, names); err != nil {
					return err
				}
				for _, name := range names {
					if err := action.act(handle, ctx, name); err != nil {
						return err
					}
					a.printf("%s %s.\n", name, action.done)
				}
				return nil
			}),
		})
	}
	return cmd
}

func (a *app) serviceListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the services", Args: cobra.NoArgs}
	as := outputFlag(cmd)
	cmd.RunE = runOn(a.domain, func(ctx context.Context, domain project.Domain) error {
		state, err := a.projectState(ctx, domain)
		if err != nil {
			return err
		}
		a.printFindings(state.Problems)
		return show(a, *as, state.Services, func(services []api.Service) {
			rows := [][]string{{"NAME", "STATE", "SOURCE", "RESTARTS", "PORTS", "DETAIL"}}
			for _, service := range services {
				rows = append(rows, []string{
					service.Name, string(service.State), string(service.Source), strconv.Itoa(service.Restarts), addresses(service), service.Detail,
				})
			}
			a.printTable(rows)
		})
	})
	return cmd
}

func addresses(service api.Service) string {
	var all []string
	for _, port := range service.Ports {
		all = append(all, fmt.Sprintf("localhost:%d", port.Host))
	}
	return strings.Join(all, " ")
}

func (a *app) serviceHistoryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "history SERVICE", Short: "List a service's builds, syncs and pulls",
		Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeServices,
	}
	as := outputFlag(cmd)
	cmd.RunE = a.withAgent(func(ctx context.Context, handle *client.Project, args []string) error {
		updates, err := handle.History(ctx, args[0])
		if err != nil {
			return err
		}
		return show(a, *as, updates, func(updates []api.Update) {
			rows := [][]string{{"STARTED", "KIND", "TOOK", "REASON", "ERROR"}}
			for _, update := range updates {
				took := "running"
				if !update.Finished.IsZero() {
					took = fmt.Sprintf("%.1fs", update.Finished.Sub(update.Started).Seconds())
				}
				rows = append(rows, []string{update.Started.Local().Format(time.TimeOnly), string(update.Kind), took, update.Reason, update.Error})
			}
			a.printTable(rows)
		})
	})
	return cmd
}

// checkServices refuses a list with an unknown name before any of it is acted on.
func checkServices(state api.Project, names []string) error {
	for _, name := range names {
		if _, err := supervisor.FindService(state.Services, name); err != nil {
			return err
		}
	}
	return nil
}
