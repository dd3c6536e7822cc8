package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/agent/client"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/project"
)

type upFlags struct {
	timeout time.Duration
	yes     bool
}

func (a *app) upCommand() *cobra.Command {
	var flags upFlags
	cmd := &cobra.Command{
		Use:     "up",
		Short:   "Bring the project up and keep it up",
		GroupID: groupDaily,
		Long: "Bring up the cluster, its registries and the services, and wait until the services are ready.\n" +
			"The agent then keeps them following your files, also after this terminal is closed.",
		Args: cobra.NoArgs,
		RunE: runOn(a.domain, func(ctx context.Context, domain project.Domain) error { return a.up(ctx, domain, flags) }),
	}
	cmd.Flags().DurationVarP(&flags.timeout, "timeout", "t", 0, "stop waiting after this long, such as 5m; the work goes on")
	downloadFlag(cmd, &flags.yes)
	return cmd
}

func (a *app) up(ctx context.Context, domain project.Domain, flags upFlags) error {
	if err := a.offerTilt(ctx, flags.yes); err != nil {
		return err
	}
	if flags.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, flags.timeout, finding.Failf("not ready after %s", flags.timeout).
			WithHint("The agent goes on. lo status shows how far it is, and lo down stops it."))
		defer cancel()
	}
	started := time.Now()
	state, err := a.operate(ctx, domain, func(handle *client.Project) (api.Operation, error) {
		return handle.Up(ctx, api.UpRequest{Env: a.env})
	})
	if err != nil {
		return err
	}
	a.printFindings(state.Problems)
	a.printPending(state.Pending)
	a.printf("\n%s is up (%.1fs).\n", state.Cluster.Name, time.Since(started).Seconds())
	a.printServices(state.Services)
	return nil
}

// operate has the agent begin an operation, and prints its steps until it ends.
func (a *app) operate(ctx context.Context, domain project.Domain, begin func(*client.Project) (api.Operation, error)) (api.Project, error) {
	handle, err := a.startAndOpen(ctx, domain)
	if err != nil {
		return api.Project{}, err
	}
	operation, err := begin(handle)
	if err != nil {
		return api.Project{}, err
	}
	report := a.newProgress()
	state, err := handle.Await(ctx, operation, func(state api.Project) { report(state.Operation.Steps) })
	if _, interrupted := errors.AsType[exitCode](err); interrupted {
		a.printFindings(finding.List{finding.Warnf(finding.Pos{}, "no longer waiting; the agent goes on with %s", operation.Kind)})
	}
	switch {
	case errors.Is(err, client.ErrLost), errors.Is(err, client.ErrNotRunning):
		return state, finding.Failf("%s", client.ErrLost).WithHint("Run lo %s again to finish the job.", operation.Kind)
	case err != nil:
		return state, err
	case state.Operation.Kind != operation.Kind:
		return state, finding.Failf("%s was overtaken by %s from another terminal", operation.Kind, state.Operation.Kind)
	default:
		return state, finding.List(state.Operation.Failure).Err()
	}
}

func (a *app) printPending(pending []api.Change) {
	for _, change := range pending {
		way := "Run lo up to apply it."
		if change.Destructive {
			way = "It needs a new cluster: lo down deletes this one with its volumes, and lo up makes the new one."
		}
		a.printFindings(finding.List{finding.Warnf(finding.Pos{}, "not applied: %s", change.Summary).WithHint("%s", way)})
	}
}
