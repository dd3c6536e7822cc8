package provision

import (
	"context"

	"lok8s.dev/lo/clusters/registry"
	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/step"
)

// Registries reports on each registry that desired lists.
func (c *Cluster) Registries(ctx context.Context, desired *spec.Cluster) ([]registry.Status, error) {
	set, err := c.local.Registries(ctx, desired)
	if err != nil {
		return nil, err
	}
	return set.Status(ctx)
}

// Repositories lists what a running registry holds, by name. A mirror's upstream is not asked.
func (c *Cluster) Repositories(ctx context.Context, desired *spec.Cluster, registryName string) ([]registry.Repository, error) {
	set, err := c.local.Registries(ctx, desired)
	if err != nil {
		return nil, err
	}
	return set.Repositories(ctx, registryName)
}

// DeleteTag removes one tag from the build or the cache registry, whether or not a pod uses it.
func (c *Cluster) DeleteTag(ctx context.Context, desired *spec.Cluster, registryName, repository, tag string) error {
	set, err := c.local.Registries(ctx, desired)
	if err != nil {
		return err
	}
	return set.DeleteTag(ctx, registryName, repository, tag)
}

// CacheImage copies remote into the cache registry as cached (lok8s.cache/...), unless that
// tag is there and force is not set. After a pull, the next pod to start gets the new image.
// It needs the registries to run, and takes no operation lock, so it may be a step of Up.
// progress may be nil.
func (c *Cluster) CacheImage(ctx context.Context, remote, cached string, force bool, progress func(string)) (pulled bool, err error) {
	if progress == nil {
		progress = func(string) {}
	}
	cache, err := c.local.Cache(ctx)
	if err != nil {
		return false, err
	}
	if pulled, err = cache.Fetch(ctx, remote, cached, force, progress); !pulled {
		return false, err
	}
	// Without force this is a precaution, for a cache that was emptied, and a node may still be starting.
	if err := c.local.ForgetImage(ctx, cached); err != nil && force {
		return true, err
	}
	return true, nil
}

// CleanCache removes every image from the cache registry and frees their space,
// also while the cluster is down. report may be nil.
func (c *Cluster) CleanCache(ctx context.Context, report step.Reporter) error {
	unlock, err := c.lock(ctx, report)
	if err != nil {
		return err
	}
	defer unlock()
	cache, err := c.local.Cache(ctx)
	if err != nil {
		return err
	}
	return cache.Empty(ctx)
}
