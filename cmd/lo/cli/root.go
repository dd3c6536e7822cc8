// Package cli is the command line: each file parses one command's flags, calls one function and prints.
package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/internal/version"
)

// The groups of lo --help.
const (
	groupDaily   = "daily"
	groupProject = "project"
	groupCluster = "cluster"
)

// Main runs lo with the process's arguments and returns its exit code.
func Main() int {
	ctx, stop := cancelOnSignal()
	defer stop()
	a := &app{env: proc.CurrentEnv(), stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	err := a.rootCommand().ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](context.Cause(ctx)); ok {
		return int(code)
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	a.printFindings(finding.From(err))
	return 1
}

// exitCode ends a command that has already said all there is to say.
type exitCode int

func (exitCode) Error() string { return "stopped" }

// cancelOnSignal turns the first signal into a cancelled context, with the exit code
// 128+n as its cause. A second signal ends the process at once.
func cancelOnSignal() (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		defer signal.Stop(signals)
		select {
		case received := <-signals:
			number, _ := received.(syscall.Signal)
			cancel(exitCode(128 + number))
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(nil) }
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "lo",
		Short:         "Develop on Kubernetes from one terminal screen",
		Version:       version.Current().Version,
		SilenceErrors: true,
		SilenceUsage:  true,
		Long: "lo runs your services on a local Kubernetes cluster and keeps them following your files.\n" +
			"Start with lo init and lo tui up. lo alone opens the dashboard.",
		RunE: func(cmd *cobra.Command, args []string) error {
			if a.outsideProject() {
				return a.showOverview(cmd)
			}
			return runOn(a.domain, a.showProject)(cmd, args)
		},
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return finding.Failf("%s", err).WithHint("See %s --help.", cmd.CommandPath())
	})
	flags := root.PersistentFlags()
	flags.StringVar(&a.domainFlag, "domain", "", "domain to act on (default: $DOMAIN_NAME, then the one chosen with lo use)")
	_ = root.RegisterFlagCompletionFunc("domain", a.completeDomains)
	flags.BoolVar(&a.noColor, "no-color", false, "print no colours, as $NO_COLOR does")
	root.AddGroup(
		&cobra.Group{ID: groupDaily, Title: "Every day:"},
		&cobra.Group{ID: groupProject, Title: "The project:"},
		&cobra.Group{ID: groupCluster, Title: "The cluster and this machine:"},
	)
	root.AddCommand(a.versionCommand())
	root.AddCommand(a.dailyCommands()...)
	root.AddCommand(a.projectCommands()...)
	root.AddCommand(a.clusterCommands()...)
	return root
}

// runOn makes a command's body of a function that acts on the domain which find returns.
func runOn(find func() (project.Domain, error), act func(context.Context, project.Domain) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, _ []string) error {
		domain, err := find()
		if err != nil {
			return err
		}
		return act(cmd.Context(), domain)
	}
}

// commandGroup is a command that only holds others. An unknown one of them is an error.
func commandGroup(name, group, short string, members ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: name, GroupID: group, Short: short, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(members...)
	return cmd
}
