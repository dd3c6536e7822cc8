package cli

import (
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"time"

	"github.com/spf13/cobra"

	"lok8s.dev/lo/agent"
	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/agent/client"
)

func (a *app) agentCommand() *cobra.Command {
	return commandGroup("agent", groupCluster, "Look at or stop the background agent", a.agentStatusCommand(), &cobra.Command{
		Use:   "stop",
		Short: "Stop the agent and Tilt; clusters keep running",
		Args:  cobra.NoArgs,
		RunE:  a.stopAgent,
	}, &cobra.Command{
		Use:   "logs",
		Short: "Print the agent's own log",
		Args:  cobra.NoArgs,
		RunE:  a.printAgentLog,
	}, &cobra.Command{
		Use:   "run",
		Short: "Run the agent in the foreground",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return agent.Run(cmd.Context(), a.env, slog.New(slog.NewTextHandler(a.stderr, nil)))
		},
	})
}

// agentReport is the JSON of lo agent status.
type agentReport struct {
	Running bool `json:"running"`
	*api.Agent
	Projects []projectSummary `json:"projects"`
}

type projectSummary struct {
	Root   string    `json:"root"`
	Domain string    `json:"domain"`
	Phase  api.Phase `json:"phase"`
}

func (a *app) agentStatusCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "status", Short: "Show the agent and its projects", Args: cobra.NoArgs}
	as := outputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		report := agentReport{Projects: []projectSummary{}}
		about, err := agent.Probe(cmd.Context(), a.env)
		if errors.Is(err, client.ErrNotRunning) {
			return show(a, *as, report, a.printAgent)
		}
		if err != nil {
			return err
		}
		projects, err := a.agentClient().Projects(cmd.Context())
		if err != nil {
			return err
		}
		report.Running, report.Agent = true, &about
		for _, each := range projects {
			report.Projects = append(report.Projects, projectSummary{Root: each.Root, Domain: each.Domain, Phase: each.Phase})
		}
		return show(a, *as, report, a.printAgent)
	}
	return cmd
}

func (a *app) printAgent(report agentReport) {
	if !report.Running {
		a.printf("The agent is not running. lo up and the dashboard start it.\n")
		return
	}
	a.printf("The agent has been running for %s (pid %d, version %s).\n",
		time.Since(report.Started).Round(time.Second), report.PID, report.Version)
	var rows [][]string
	for _, each := range report.Projects {
		rows = append(rows, []string{string(each.Phase), each.Domain, each.Root})
	}
	a.printTable(rows)
}

func (a *app) stopAgent(cmd *cobra.Command, _ []string) error {
	err := a.agentClient().Stop(cmd.Context(), api.StopRequest{})
	switch {
	case errors.Is(err, client.ErrNotRunning):
		a.printf("The agent is not running.\n")
		return agent.StopOrphans(cmd.Context(), a.env)
	case err != nil:
		return err
	default:
		a.printf("Stopped the agent and Tilt, which closes the forwarded ports. Clusters keep running, and lo up takes them up again.\n")
	}
	return nil
}

func (a *app) printAgentLog(*cobra.Command, []string) error {
	log, err := os.ReadFile(agent.LogPath(a.env))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	a.printf("%s", log)
	return err
}
