package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/clusters/provision"
	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/project"
)

func (a *app) destroyCommand() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:   "destroy",
		Short: "Delete the cluster and all that lo made for it",
		Long: "Delete the cluster, its registries with their contents, its network, the images built for it\n" +
			"and its generated files. To keep the registries' contents, use lo down.",
		GroupID: groupCluster,
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.destroy(cmd.Context(), yes) },
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return cmd
}

func (a *app) destroy(ctx context.Context, yes bool) error {
	domain, err := a.localClusterDomain()
	if err != nil {
		return err
	}
	cluster := provision.Open(domain, a.env)
	defer cluster.Close()
	// Before the agent is told anything: without Docker, Tilt would be stopped for nothing.
	observed, err := cluster.Observe(ctx)
	if err != nil {
		return err
	}
	question := fmt.Sprintf("Delete the cluster of %s and its registries' contents?", domain.Name)
	if len(observed.Claims) > 0 {
		question = fmt.Sprintf("The cluster holds the volumes %s.\n%s", strings.Join(observed.Claims, ", "), question)
	}
	if !yes && a.canAsk() && !a.confirm(ctx, question) {
		return finding.Failf("nothing was deleted")
	}
	if err := a.releaseProject(ctx, domain); err != nil {
		return err
	}
	if err := cluster.Destroy(ctx, a.newProgress()); err != nil {
		return err
	}
	a.printf("Destroyed %s.\n", domain.Name)
	return nil
}

// localClusterDomain is the selected domain, for a command that finds its cluster by
// label. The spec may be faulty, or even gone if the cluster is on record.
func (a *app) localClusterDomain() (project.Domain, error) {
	domain, err := a.selectedDomain()
	if err != nil {
		return project.Domain{}, err
	}
	header, err := spec.Peek(domain)
	if errors.Is(err, spec.ErrSeveralDocuments) {
		return project.Domain{}, err
	}
	if record, _ := intent.For(domain, a.env).Read(); record.Spec == nil && errors.Is(err, fs.ErrNotExist) {
		return project.Domain{}, err
	}
	if header.Kind != "" && header.Kind != spec.KindLo {
		return project.Domain{}, finding.Failf("%s is of kind %s, and this works only for kind Lo so far", domain.Name, header.Kind).
			WithHint("If it had a local cluster before, set kind back to Lo for this command.")
	}
	return domain, nil
}
