package registry

import (
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"

	"github.com/distribution/reference"

	"lok8s.dev/lo/clusters/docker"
	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/internal/userdirs"
)

// Cache is the registry that holds the images of services that are not built. It is found
// by its labels, so it needs no spec.
type Cache struct {
	Engine *docker.Engine
	Domain project.Domain
	Env    proc.Env
}

// container is zero if there is none.
func (c Cache) container(ctx context.Context) (docker.Container, error) {
	found, err := c.Engine.Containers(ctx, docker.Labels{docker.LabelCluster: c.Domain.ID(), docker.LabelRegistry: spec.CacheRegistry})
	if err != nil || len(found) == 0 {
		return docker.Container{}, err
	}
	return found[0], nil
}

// Fetch copies remote into the cache as cached. If the cache has that tag and force is not
// set, it asks nobody else. After a failure the cache holds what it held before.
func (c Cache) Fetch(ctx context.Context, remote, cached string, force bool, progress func(string)) (pulled bool, err error) {
	from, err := parseTagged(remote)
	if err != nil {
		return false, err
	}
	to, err := parseTagged(cached)
	if err != nil {
		return false, err
	}
	if reference.Domain(to) != spec.CacheHost {
		return false, fmt.Errorf("%s is not a name in %s", to, spec.CacheHost)
	}
	// Every project's pull of this image goes through one tag in the engine.
	unlock, err := intent.Lock(ctx, filepath.Join(userdirs.State(c.Env), "pulls", digest(from.String())[:12]+".lock"), func() {
		progress("waiting for another pull of it")
	})
	if err != nil {
		return false, err
	}
	defer unlock()
	server, err := c.container(ctx)
	if err != nil {
		return false, err
	}
	if !server.Running() {
		return false, notRunning(spec.CacheRegistry)
	}
	held, err := askAboutTag(ctx, c.Env, server, http.MethodHead, reference.Path(to), to.Tag())
	if err != nil || held && !force {
		return false, err
	}
	err = c.Engine.Relay(ctx, from, fmt.Sprintf("localhost:%d/%s:%s", loopbackPort(server), reference.Path(to), to.Tag()), progress)
	return err == nil, err
}

func parseTagged(image string) (reference.NamedTagged, error) {
	named, err := reference.ParseDockerRef(image)
	if tagged, ok := named.(reference.NamedTagged); err == nil && ok {
		return tagged, nil
	}
	if at := strings.LastIndex(image, "@"); at >= 0 {
		image = "…" + image[at:] // what comes before may be a password
	}
	return nil, finding.Failf("%q is not an image name with a tag", image).
		WithHint("Check registry.endpoint, branch and tag. Names are in lower case, and credentials belong in docker login.")
}

// Empty removes all images and frees their space.
func (c Cache) Empty(ctx context.Context) error {
	switch server, err := c.container(ctx); {
	case err != nil:
		return err
	case server.Running():
		// The registry keeps nothing in memory, so it needs no restart.
		_, err := c.Engine.Exec(ctx, server, nil, "rm", "-rf", storageDir)
		return err
	case server.ID != "":
		return notRunning(spec.CacheRegistry)
	}
	held, err := c.Engine.Inventory(ctx)
	if err != nil {
		return err
	}
	for _, v := range held.Volumes {
		if v.Labels.OwnedBy(c.Domain) && v.Labels[labelUses] == "" && strings.HasSuffix(v.Name, "-registry-"+spec.CacheRegistry) {
			if err := c.Engine.RemoveVolume(ctx, v.Name); err != nil {
				return err
			}
		}
	}
	return nil
}
