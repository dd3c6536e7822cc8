package supervisor

import (
	"context"
	"errors"
	"slices"
	"strings"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/agent/inspect"
	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/services/deploy"
)

// Rebuild builds a service and deploys it again; its volumes stay. A failed pull is
// tried again, and a hook is run.
func (s *Supervisor) Rebuild(ctx context.Context, name string) error {
	now, err := s.findServed(ctx, name)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(now.unapprovedHooks(), func(hook deploy.Hook) bool { return hook.Title() == name }) {
		return finding.Failf("%s is new or has changed, and runs on this machine", name).WithHint("Read it, and run lo up to approve it.")
	}
	for _, service := range now.settled.Services {
		if service.Name == name && now.uncached(service) {
			s.forgetPulls(func(key pullKey) bool { return key == keyOf(service) })
			return nil
		}
	}
	if fault, faulty := now.settled.Faults[name]; faulty {
		return fault
	}
	s.sayOf(name, "rebuilding")
	for _, resource := range now.partsOf(name) {
		err = errors.Join(err, now.process.Trigger(ctx, resource.Name))
	}
	return err
}

// Restart replaces the pods of a service's long-running workloads, and builds nothing.
func (s *Supervisor) Restart(ctx context.Context, name string) error {
	now, err := s.findServed(ctx, name)
	if err != nil {
		return err
	}
	running := slices.DeleteFunc(now.partsOf(name), func(resource deploy.Resource) bool { return resource.Lifetime() != deploy.Runs })
	if len(running) == 0 {
		return finding.Failf("%s has nothing that keeps running", name).WithHint("lo service rebuild runs it again.")
	}
	s.sayOf(name, "restarting")
	client, err := s.Kube(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	for _, resource := range running {
		err = errors.Join(err, inspect.Restart(ctx, client, workloadOf(resource)))
	}
	return err
}

// SetEnabled switches a service on or off for this user. It works from the last good
// state, so also while a file is broken.
func (s *Supervisor) SetEnabled(ctx context.Context, name string, enabled bool) error {
	_, service, err := s.findService(ctx, name)
	if err != nil {
		return err
	}
	if !service.Listed {
		return finding.Failf("%s is not listed in services.yaml, so it has no switch", name)
	}
	told := "switched off"
	if enabled {
		told = "switched on"
	}
	return s.choose(ctx, name, told, func(choices intent.Choices) intent.Choices { return choices.Switched(enabled, name) })
}

// SetSource has a service built or pulled for this user.
func (s *Supervisor) SetSource(ctx context.Context, name string, source api.ServiceSource) error {
	_, service, err := s.findService(ctx, name)
	switch {
	case err != nil || source == service.Source && source != "":
		return err
	case source != api.SourceBuilt && source != api.SourcePulled:
		return finding.Failf("a service can be built or pulled, not %q", source)
	case !service.Listed || service.Source == api.SourcePinned:
		return finding.Failf("the image of %s is fixed by its manifest or by services.yaml", name)
	case source != service.OtherSource && source == api.SourceBuilt:
		return finding.Failf("%s has no lok8s.yaml to be built from", name)
	case source != service.OtherSource:
		return finding.Failf("%s has no registry to be pulled from", name).WithHint("Set registry.endpoint in services.yaml.")
	}
	return s.choose(ctx, name, "to be "+string(source)+" from now on", func(choices intent.Choices) intent.Choices {
		return choices.Building(name, source == api.SourceBuilt)
	})
}

// choose stores a choice, which shows when it returns and is deployed a moment later.
func (s *Supervisor) choose(ctx context.Context, service, told string, change func(intent.Choices) intent.Choices) error {
	s.syncing.Lock()
	defer s.syncing.Unlock()
	if err := s.remember(ctx, func(record *intent.Record) { record.Choices = change(record.Choices) }); err != nil {
		return err
	}
	s.sayOf(service, told)
	defer s.reread.send()
	if s.readFiles(unattended) != nil {
		return nil // the last good state has taken what it can of the choice
	}
	good := s.board.get().good
	return s.remember(ctx, func(record *intent.Record) { record.Choices = good.Standing(record.Choices) })
}

// RunDoctor runs the checks again.
func (s *Supervisor) RunDoctor() { s.runChecks.send() }

// findServed is findService for an action that needs the service to be on, and Tilt to run.
func (s *Supervisor) findServed(ctx context.Context, name string) (facts, error) {
	now, service, err := s.findService(ctx, name)
	switch {
	case err != nil:
		return now, err
	case !service.Enabled:
		return now, finding.Failf("%s is off", name).WithHint("Switch it on first.")
	case now.process == nil:
		return now, finding.Failf("%s is not up", name).WithHint("Run lo up.")
	}
	return now, nil
}

func (s *Supervisor) findService(ctx context.Context, name string) (facts, api.Service, error) {
	now, err := s.board.await(ctx, facts.known)
	if err != nil {
		return now, api.Service{}, err
	}
	service, err := FindService(describeServices(now), name)
	return now, service, err
}

// FindService returns the named service, or an error that lists the others.
func FindService(known []api.Service, name string) (api.Service, error) {
	var names []string
	for _, service := range known {
		if service.Name == name {
			return service, nil
		}
		names = append(names, service.Name)
	}
	unknown := finding.Failf("there is no service %q", name)
	if len(known) == 0 {
		return api.Service{}, unknown
	}
	return api.Service{}, unknown.WithHint("The services are: %s.", strings.Join(names, ", "))
}
