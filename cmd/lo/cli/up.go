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
	// services and recreate are those of api.UpRequest.
	services []string
	recreate bool
}

func (a *app) upCommand() *cobra.Command {
	var flags upFlags
	var once bool
	cmd := &cobra.Command{
		Use:     "up [SERVICE...]",
		Short:   "Bring the project up and keep it up",
		GroupID: groupDaily,
		Long: "Bring up the cluster, its registries and the services, and wait until the services are ready.\n" +
			"The agent then keeps them following your files, also after this terminal is closed.\n\n" +
			"With names, bring up those services and what they depend on, and leave the others as they are.",
		ValidArgsFunction: a.completeServices,
		RunE: func(cmd *cobra.Command, services []string) error {
			flags.services = services
			return runOn(a.domain, func(ctx context.Context, domain project.Domain) error {
				if once {
					return a.upOnce(ctx, domain, flags)
				}
				return a.up(ctx, domain, flags)
			})(cmd, nil)
		},
	}
	cmd.Flags().BoolVar(&once, "ci", false, "build, deploy, wait and stop following; print the output of what fails")
	cmd.Flags().BoolVar(&flags.recreate, "recreate", false, "if the spec needs a new cluster, delete this one with its volumes first")
	cmd.Flags().DurationVarP(&flags.timeout, "timeout", "t", 0, "stop waiting after this long, such as 5m (default: no limit, or 30m with --ci)")
	cmd.Flags().BoolVarP(&flags.yes, "yes", "y", false, "do not ask before downloading Tilt, or before --recreate deletes volumes")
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
		if flags.recreate && !flags.yes {
			if err := a.confirmLoss(ctx, handle); err != nil {
				return api.Operation{}, err
			}
		}
		return handle.Up(ctx, api.UpRequest{Env: a.env, Services: flags.services, Recreate: flags.recreate})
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
			way = "It needs a new cluster: lo up --recreate deletes this one with its volumes, and makes it."
		}
		a.printFindings(finding.List{finding.Warnf(finding.Pos{}, "not applied: %s", change.Summary).WithHint("%s", way)})
	}
}
