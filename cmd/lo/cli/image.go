package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/semaphore"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/agent/client"
	"lok8s.dev/lo/agent/supervisor"
	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/clusters/provision"
	"lok8s.dev/lo/clusters/registry"
	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/internal/step"
	"lok8s.dev/lo/services"
)

func (a *app) imageCommand() *cobra.Command {
	return commandGroup("image", groupCluster, "Manage the images of services that are not built",
		a.imageCacheCommand(), a.imageListCommand(), a.imageCleanCommand())
}

// cacheReport is the output of lo image cache.
type cacheReport struct {
	Images []cachedImage `json:"images"`
}

type cachedImage struct {
	Service string `json:"service"`
	Image   string `json:"image"`
	Remote  string `json:"remote"`
	Pulled  bool   `json:"pulled"`
}

func (a *app) imageCacheCommand() *cobra.Command {
	var all, force bool
	cmd := &cobra.Command{
		Use:   "cache SERVICE... | --all",
		Short: "Pull services' images into the cache registry",
		Long: "Pull the images of services with build: false, using your Docker credentials. A tag that the cache\n" +
			"has is left alone unless you give --force. A running service is restarted with its new image.",
	}
	cmd.Flags().BoolVar(&all, "all", false, "every service that is on and has build: false")
	cmd.Flags().BoolVar(&force, "force", false, "pull a tag again, in case it has moved")
	output := outputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		if all == (len(names) > 0) {
			return finding.Failf("name some services, or give --all").WithHint("See lo image cache --help.")
		}
		domain, wanted, err := a.clusterWithRegistries()
		if err != nil {
			return err
		}
		record, err := intent.For(domain, a.env).Read()
		if err != nil {
			return err
		}
		catalog, findings := services.LoadChosen(domain.Project, wanted.Spec.Registries.Prefix, a.env, record.Choices.Built, nil)
		if catalog == nil {
			return findings
		}
		images, err := imagesToCache(catalog.Services, record.Choices, names)
		if err != nil {
			return err
		}
		if err := a.aside(*output).cacheImages(cmd.Context(), domain, images, catalog.ParallelPulls, force); err != nil {
			return err
		}
		return show(a, *output, cacheReport{Images: images}, func(cacheReport) {
			if len(images) == 0 {
				a.printf("No service that is on has an image to pull.\n")
			}
		})
	}
	return cmd
}

// imagesToCache picks the named services, or without names all that are on and pulled.
func imagesToCache(all []services.Service, choices intent.Choices, names []string) ([]cachedImage, error) {
	images := []cachedImage{}
	var problems finding.List
	var known []string
	for _, s := range all {
		known = append(known, s.Name)
		switch named := slices.Contains(names, s.Name); {
		case s.Source == services.Pulled && (named || len(names) == 0 && choices.Runs(s.Name, s.Enabled)):
			images = append(images, cachedImage{Service: s.Name, Image: s.Image, Remote: s.RemoteImage})
		case named && s.Source == services.Unresolved:
			problems.Add(finding.Errorf(s.Pos, "service %q has no registry to pull its image from", s.Name).
				WithHint("Set registry.endpoint or $DOCKER_REGISTRY."))
		case named:
			problems.Add(finding.Errorf(s.Pos, "service %q is %s, so it has no image to cache", s.Name, s.Source).
				WithHint("The cache is for services with build: false and no image."))
		}
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			problems.Add(finding.Failf("there is no service %q", name).WithHint("The project has %s.", cmp.Or(strings.Join(known, ", "), "none")))
		}
	}
	return images, problems.Err()
}

// cacheImages sets each image's Pulled. One failure stops no other image.
func (a *app) cacheImages(ctx context.Context, domain project.Domain, images []cachedImage, parallel int, force bool) error {
	cluster := provision.Open(domain, a.env)
	defer cluster.Close()
	turns := semaphore.NewWeighted(int64(cmp.Or(parallel, len(images))))
	steps := make([]step.Step, len(images))
	for i := range images {
		image := &images[i]
		steps[i] = step.Step{Name: image.Service, Title: image.Service, Run: func(ctx context.Context, note step.Note) (err error) {
			if err := turns.Acquire(ctx, 1); err != nil {
				return err
			}
			defer turns.Release(1)
			if image.Pulled, err = cluster.CacheImage(ctx, image.Remote, image.Image, force, note); !image.Pulled || err != nil {
				note("the cache has " + image.Image)
				return err
			}
			note("pulled " + image.Remote)
			restarted, err := a.restartIfUp(ctx, domain, image.Service)
			if restarted {
				note("pulled " + image.Remote + ", and restarted the service")
			}
			return err
		}}
	}
	// Docker's silence would otherwise be told once for each image.
	return finding.From(step.Run(ctx, steps, a.newProgress())).Sorted().Err()
}

// restartIfUp starts no agent: without one, the service gets the image when its pods next start.
func (a *app) restartIfUp(ctx context.Context, domain project.Domain, service string) (restarted bool, err error) {
	handle, err := a.openProject(ctx, domain)
	if errors.Is(err, client.ErrNotRunning) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	state, err := handle.State(ctx)
	if err != nil || !slices.Contains([]api.Phase{api.PhaseReady, api.PhaseUpdating, api.PhaseDegraded}, state.Phase) {
		return false, err
	}
	row, err := supervisor.FindService(state.Services, service)
	if err == nil && row.State == api.ServiceFailed {
		return false, handle.Rebuild(ctx, service) // the agent's own pull has failed, and now finds the image
	}
	if !row.Enabled || len(row.Workloads) == 0 {
		return false, nil
	}
	if err := handle.Restart(ctx, service); err != nil {
		return false, finding.Failf("the image of %s is in the cache, but the service was not restarted: %s", service, finding.OneLine(err)).
			WithHint("Run lo service restart %s.", service)
	}
	return true, nil
}

// imageReport is the output of lo image list.
type imageReport struct {
	Repositories []registry.Repository `json:"repositories"`
}

func (a *app) imageListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the images in the cache registry", Args: cobra.NoArgs}
	output := outputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		domain, wanted, err := a.clusterWithRegistries()
		if err != nil {
			return err
		}
		cluster := provision.Open(domain, a.env)
		defer cluster.Close()
		repositories, err := cluster.Repositories(cmd.Context(), wanted, spec.CacheRegistry)
		if err != nil {
			return err
		}
		return show(a, *output, imageReport{Repositories: repositories}, a.printImageReport)
	}
	return cmd
}

func (a *app) printImageReport(report imageReport) {
	rows := [][]string{{"IMAGE", "DIGEST", "SIZE", "CREATED"}}
	for _, repository := range report.Repositories {
		for _, tag := range repository.Tags {
			rows = append(rows, tagRow(spec.CacheHost+"/"+repository.Name+":"+tag.Name, tag.Digest, tag.SizeBytes, tag.Created))
		}
	}
	if len(rows) == 1 {
		a.printf("The cache has no images.\n")
		return
	}
	a.printTable(rows)
}

func (a *app) imageCleanCommand() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:   "clean",
		Short: "Remove all images from the cache registry",
		Long:  "Remove all images from the cache registry and free their space. Pods that run are not disturbed.",
		Args:  cobra.NoArgs,
		RunE: runOn(a.localClusterDomain, func(ctx context.Context, domain project.Domain) error {
			if !yes && a.canAsk() && !a.confirm(ctx, "Remove all images from the cache registry of "+domain.Name+"?") {
				return finding.Failf("nothing was removed")
			}
			cluster := provision.Open(domain, a.env)
			defer cluster.Close()
			if err := cluster.CleanCache(ctx, a.newProgress()); err != nil {
				return err
			}
			a.printf("The cache is empty. lo image cache --all fills it again.\n")
			return nil
		}),
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return cmd
}
