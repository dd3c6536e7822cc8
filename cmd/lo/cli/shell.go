package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/agent/inspect"
	"lok8s.dev/lo/clusters/kube"
	"lok8s.dev/lo/clusters/provision"
	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/internal/termtext"
)

func (a *app) shellCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "shell TARGET [-- COMMAND...]",
		Short:   "Open a shell in a container, or run a command there",
		Long:    "Run bash, or else sh, or COMMAND, in one of a workload's pods. lo exits with its exit code.\n" + targetHelp,
		Example: "  lo shell api\n  lo shell sts/postgres -- psql -U app <dump.sql",
		GroupID: groupDaily,
		Args: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash != 1 && (dash >= 0 || len(args) != 1) {
				return usageError(cmd)
			}
			return nil
		},
		ValidArgsFunction: a.completeTarget,
	}
	container := cmd.Flags().StringP("container", "c", "", "container to enter (default: the pod's main one)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return runOn(a.localClusterDomain, func(ctx context.Context, domain project.Domain) error {
			return a.shell(ctx, domain, args[0], *container, args[1:])
		})(cmd, args)
	}
	return cmd
}

func (a *app) shell(ctx context.Context, domain project.Domain, target, containerName string, command []string) error {
	cluster := provision.Open(domain, a.env)
	defer cluster.Close()
	kubeconfig, err := cluster.Kubeconfig(ctx)
	if err != nil {
		return err
	}
	client, err := kube.Connect(kubeconfig)
	if err != nil {
		return err
	}
	defer client.Close()
	state, err := a.projectState(ctx, domain)
	if err != nil {
		return err
	}
	ref, err := resolveTarget(ctx, target, state.Services, func(ctx context.Context) ([]api.Workload, error) { return inspect.Workloads(ctx, client) })
	if err != nil {
		return err
	}
	container, err := inspect.ChooseContainer(ctx, client, ref, containerName)
	if err != nil {
		return err
	}
	if len(command) == 0 && a.canAsk() {
		fmt.Fprintln(a.stderr, termtext.Line(fmt.Sprintf("A shell in %s, container %s. exit leaves it.", container.Pod, container.Name)))
	}
	return a.enter(ctx, client, container, command)
}

// enter gives the command a terminal only if both input and output are one, so that pipes
// carry their bytes unchanged.
func (a *app) enter(ctx context.Context, client *kube.Client, container kube.Container, command []string) error {
	streams := kube.Streams{Stdin: a.stdin, Stdout: a.stdout, Stderr: a.stderr}
	if isTerminal(a.stdin) && isTerminal(a.stdout) {
		before, err := term.MakeRaw(int(a.stdin.Fd()))
		if err != nil {
			return err
		}
		defer func() { _ = term.Restore(int(a.stdin.Fd()), before) }()
		streams.Terminal = watchSize(ctx, a.stdout)
	}
	code, err := inspect.Shell(ctx, client, container, command, streams)
	if err == nil && code != 0 {
		return exitCode(code)
	}
	return err
}

// watchSize delivers a terminal's size now and after each change, until ctx ends.
func watchSize(ctx context.Context, terminal *os.File) <-chan kube.TerminalSize {
	sizes := make(chan kube.TerminalSize)
	changes := make(chan os.Signal, 1)
	changes <- syscall.SIGWINCH
	signal.Notify(changes, syscall.SIGWINCH)
	go func() {
		defer signal.Stop(changes)
		for {
			select {
			case <-changes:
			case <-ctx.Done():
				return
			}
			if width, height, err := term.GetSize(int(terminal.Fd())); err == nil {
				select {
				case sizes <- kube.TerminalSize{Width: width, Height: height}:
				case <-ctx.Done():
				}
			}
		}
	}()
	return sizes
}
