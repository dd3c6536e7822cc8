package supervisor

import (
	"context"
	"slices"
	"time"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/agent/inspect"
	"lok8s.dev/lo/clusters/driver"
	"lok8s.dev/lo/clusters/provision"
	"lok8s.dev/lo/clusters/registry"
	"lok8s.dev/lo/internal/finding"
)

const registryPeriod = 30 * time.Second

func (s *Supervisor) followRegistries(ctx context.Context) {
	for ; ; sleep(ctx, time.Second) {
		now, err := s.board.await(ctx, func(f facts) bool { return f.attended() && f.spec() != nil })
		if err != nil {
			return
		}
		limited, cancel := context.WithTimeout(ctx, lookLimit)
		cluster := provision.Open(s.domain, now.env)
		statuses, err := cluster.Registries(limited, now.spec())
		cluster.Close()
		cancel()
		// While Docker does not answer, the last answer stands.
		if err == nil {
			s.board.update(func(f *facts) { f.registries = describeRegistries(statuses) })
		}
		s.probeRegistries.wait(ctx, registryPeriod)
	}
}

func describeRegistries(statuses []registry.Status) []api.Registry {
	registries := make([]api.Registry, len(statuses))
	for i, status := range statuses {
		registries[i] = api.Registry{
			Name: status.Name, IP: status.IP.String(), Host: status.Host, Upstream: status.Upstream, TLS: status.TLS,
			Shared: status.Scope == registry.ScopeShared, State: api.RegistryState(status.State),
			Repositories: status.Repositories, SizeBytes: status.SizeBytes,
		}
	}
	return registries
}

// Repositories lists what a registry holds.
func (s *Supervisor) Repositories(ctx context.Context, name string) ([]api.Repository, error) {
	now, err := s.board.await(ctx, facts.known)
	if err != nil {
		return nil, err
	}
	if now.spec() == nil {
		return nil, now.problems
	}
	source, err := registry.Named(now.spec().Spec, name)
	if err != nil {
		return nil, err
	}
	cluster := provision.Open(s.domain, now.env)
	defer cluster.Close()
	held, err := cluster.Repositories(ctx, now.spec(), name)
	if err != nil {
		return nil, err
	}
	images, _ := s.imagesInUse(ctx) // a cluster that cannot be asked shows none in use, and DeleteTag refuses
	repositories := []api.Repository{}
	for _, repository := range held {
		described := api.Repository{Name: repository.Name, Tags: []api.Tag{}}
		for _, tag := range repository.Tags {
			described.Tags = append(described.Tags, api.Tag{
				Name: tag.Name, Digest: tag.Digest, SizeBytes: tag.SizeBytes, Created: tag.Created,
				InUse: registry.InUse(source, now.spec().Spec.Registries.Prefix, repository.Name, tag, images),
			})
		}
		repositories = append(repositories, described)
	}
	return repositories, nil
}

func (s *Supervisor) imagesInUse(ctx context.Context) ([]string, error) {
	if now := s.board.get(); now.observeErr == nil && now.observed.State == driver.Absent {
		return nil, nil
	}
	client, err := s.Kube(ctx)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	return inspect.ImagesInUse(ctx, client)
}

// DeleteTag removes a tag that no workload uses.
func (s *Supervisor) DeleteTag(ctx context.Context, name, repository, tag string) error {
	repositories, err := s.Repositories(ctx, name)
	if err != nil {
		return err
	}
	if _, err := s.imagesInUse(ctx); err != nil {
		return err
	}
	for _, held := range repositories {
		if held.Name == repository && slices.ContainsFunc(held.Tags, func(t api.Tag) bool { return t.Name == tag && t.InUse }) {
			return finding.Failf("%s:%s is in use", repository, tag).WithHint("Its pods could not start again without it.")
		}
	}
	now := s.board.get()
	cluster := provision.Open(s.domain, now.env)
	defer cluster.Close()
	if err := cluster.DeleteTag(ctx, now.spec(), name, repository, tag); err != nil {
		return err
	}
	s.say("deleted %s:%s from the registry %s", repository, tag, name)
	s.probeRegistries.send()
	return nil
}
