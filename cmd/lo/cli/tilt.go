package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"lok8s.dev/lo/agent/supervisor"
	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/internal/step"
	"lok8s.dev/lo/services/tilt"
)

func (a *app) tiltCommand() *cobra.Command {
	return commandGroup("tilt", groupProject, "Look at what Tilt is given", &cobra.Command{
		Use:   "render",
		Short: "Print the Tiltfile that the agent generates",
		Args:  cobra.NoArgs,
		RunE:  runOn(a.domain, a.renderTiltfile),
	})
}

func (a *app) renderTiltfile(_ context.Context, domain project.Domain) error {
	config, findings := supervisor.TiltConfig(domain, a.env)
	if config == nil {
		return findings
	}
	a.printFindings(findings)
	a.printf("%s", config.Tiltfile)
	return nil
}

func downloadFlag(cmd *cobra.Command, yes *bool) {
	cmd.Flags().BoolVarP(yes, "yes", "y", false, "download Tilt without asking, if it is not installed")
}

// offerTilt downloads Tilt if it is missing and the user agrees. Otherwise up itself says that it is missing.
func (a *app) offerTilt(ctx context.Context, yes bool) error {
	if _, err := tilt.Find(ctx, a.env); !errors.Is(err, tilt.ErrNotInstalled) {
		return nil
	}
	question := fmt.Sprintf("Tilt is not installed. Download %s from github.com/tilt-dev/tilt?", tilt.PinnedVersion)
	if !yes && (!a.canAsk() || !a.confirm(ctx, question)) {
		return nil
	}
	return step.Run(ctx, []step.Step{{Name: "download", Title: "Download Tilt", Run: func(ctx context.Context, note step.Note) error {
		_, err := tilt.Download(ctx, a.env, func(done, _ int64) { note(humanize.Bytes(uint64(done))) })
		return err
	}}}, a.newProgress())
}
