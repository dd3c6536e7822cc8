package lo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"lok8s.dev/lo/clusters/docker"
	"lok8s.dev/lo/clusters/network"
	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/step"
)

const (
	stepContents = "contents"
	stepShared   = "shared"
)

// removal is one Down or Destroy. It goes by labels alone.
type removal struct {
	*Driver
	begin func(context.Context) error

	// Set by look.
	engine *docker.Engine
	seen   survey
}

// DownSteps keep the registries' volumes, the shared mirrors, and a network to
// which the user has attached a container.
func (d *Driver) DownSteps(begin func(context.Context) error) []step.Step {
	r := &removal{Driver: d, begin: begin}
	return append(r.containerSteps(), step.Step{
		Name: stepNetwork, Title: "Network", Needs: []string{stepNodes, stepRegistries},
		Run: func(ctx context.Context, note step.Note) error {
			err := r.removeNetworks(ctx, note)
			if inUse, ok := errors.AsType[network.InUseError](err); ok {
				note("kept: " + inUse.Message)
				return nil
			}
			return err
		},
	})
}

// DestroySteps fail if a container of the user's keeps the network from going.
func (d *Driver) DestroySteps(begin func(context.Context) error) []step.Step {
	r := &removal{Driver: d, begin: begin}
	containers := []string{stepNodes, stepRegistries}
	return append(r.containerSteps(),
		step.Step{Name: stepNetwork, Title: "Network", Needs: containers, Run: r.removeNetworks},
		step.Step{Name: stepShared, Title: "Shared mirrors", Needs: containers, Run: r.releaseShared},
		step.Step{Name: stepContents, Title: "Volumes", Needs: []string{stepShared}, Run: r.removeVolumes},
		step.Step{Name: stepImages, Title: "Built images", Needs: containers, Run: r.removeImages},
		step.Step{Name: stepFiles, Title: "Generated files", Needs: containers, Run: r.removeFiles},
	)
}

func (r *removal) containerSteps() []step.Step {
	return []step.Step{
		{Name: stepCheck, Title: "Docker", Purpose: step.Check, Run: r.look},
		{Name: stepNodes, Title: "Nodes", Needs: []string{stepCheck}, Run: r.removeNodes},
		{Name: stepRegistries, Title: "Registries", Needs: []string{stepCheck}, Run: r.removeRegistries},
	}
}

func (r *removal) look(ctx context.Context, note step.Note) (err error) {
	if r.engine, r.seen, err = r.survey(ctx); err != nil {
		return err
	}
	note(r.seen.engine.Version)
	return r.begin(ctx)
}

func removed(count int) string {
	if count == 0 {
		return "none"
	}
	return fmt.Sprintf("%d removed", count)
}

func (r *removal) removeNodes(ctx context.Context, note step.Note) error {
	if err := r.engine.Remove(ctx, r.seen.nodes()...); err != nil {
		return err
	}
	note(removed(len(r.seen.nodes())))
	return r.removeKubeconfigs()
}

// removeRegistries asks for both labels: a container that the user runs from an image
// built for this cluster inherits the cluster's label.
func (r *removal) removeRegistries(ctx context.Context, note step.Note) error {
	registries := slices.DeleteFunc(slices.Clone(r.seen.held.Containers), func(c docker.Container) bool {
		return !c.Labels.OwnedBy(r.domain) || c.Labels[docker.LabelRegistry] == ""
	})
	if err := r.engine.Remove(ctx, registries...); err != nil {
		return err
	}
	note(removed(len(registries)))
	return nil
}

func (r *removal) removeNetworks(ctx context.Context, note step.Note) error {
	count := 0
	for _, n := range r.seen.held.Networks {
		if n.Labels.OwnedBy(r.domain) {
			if err := network.Remove(ctx, r.engine, n); err != nil {
				return err
			}
			count++
		}
	}
	note(removed(count))
	return nil
}

func (r *removal) releaseShared(ctx context.Context, _ step.Note) error {
	return r.registries(r.engine, spec.Spec{}).ReleaseShared(ctx)
}

func (r *removal) removeVolumes(ctx context.Context, note step.Note) error {
	count := 0
	for _, v := range r.seen.held.Volumes {
		if v.Labels.OwnedBy(r.domain) {
			if err := r.engine.RemoveVolume(ctx, v.Name); err != nil {
				return err
			}
			count++
		}
	}
	note(removed(count))
	return nil
}

func (r *removal) removeImages(ctx context.Context, note step.Note) error {
	kept, err := r.engine.RemoveImages(ctx, docker.Labels{docker.LabelCluster: r.domain.ID()})
	if kept > 0 {
		note(fmt.Sprintf("kept %d that a container or another image needs", kept))
	}
	return err
}

func (r *removal) removeFiles(context.Context, step.Note) error {
	return r.explainRootOwned(os.RemoveAll(r.containerdDir()))
}
