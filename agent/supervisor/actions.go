package supervisor

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/internal/finding"
)

// Rebuild builds a service and deploys it again. Its volumes stay.
func (s *Supervisor) Rebuild(ctx context.Context, name string) error {
	now, service, err := s.findService(ctx, name)
	switch {
	case err != nil:
		return err
	case !service.Enabled:
		return finding.Failf("%s is off", name).WithHint("Switch it on first.")
	case now.process == nil:
		return finding.Failf("%s is not up", name).WithHint("Run lo up.")
	}
	s.say("rebuilding %s", name)
	for _, resource := range now.resourcesOf(name) {
		err = errors.Join(err, now.process.Trigger(ctx, resource))
	}
	return err
}

// SetEnabled switches a service on or off for this user. It works from the last good
// state, so also while a file is broken.
func (s *Supervisor) SetEnabled(ctx context.Context, name string, enabled bool) error {
	if _, service, err := s.findService(ctx, name); err != nil {
		return err
	} else if !service.Listed {
		return finding.Failf("%s is not listed in services.yaml, so it has no switch", name)
	}
	s.syncing.Lock()
	defer s.syncing.Unlock()
	now := s.board.get()
	toggles := map[string]bool{}
	maps.Copy(toggles, now.record.Toggles)
	toggles[name] = enabled
	now.record.Toggles = liveToggles(toggles, now.good.Catalog)
	plan, problems := planFor(now.good.State, now)
	if err := problems.Err(); err != nil {
		return err
	}
	if err := s.remember(ctx, func(record *intent.Record) { record.Toggles = now.record.Toggles }); err != nil {
		return err
	}
	s.board.update(func(f *facts) { f.plan = plan })
	s.say("switched %s %s", name, map[bool]string{true: "on", false: "off"}[enabled])
	s.reread.send()
	return nil
}

// RunDoctor runs the checks again.
func (s *Supervisor) RunDoctor() { s.runChecks.send() }

func (s *Supervisor) findService(ctx context.Context, name string) (facts, api.Service, error) {
	now, err := s.board.await(ctx, facts.known)
	if err != nil {
		return now, api.Service{}, err
	}
	all := describeServices(now)
	if i := slices.IndexFunc(all, func(service api.Service) bool { return service.Name == name }); i >= 0 {
		return now, all[i], nil
	}
	return now, api.Service{}, UnknownService(name, all)
}

// UnknownService is the error for a name that is none of the known services.
func UnknownService(name string, known []api.Service) error {
	unknown := finding.Failf("there is no service %q", name)
	if len(known) == 0 {
		return unknown
	}
	names := make([]string, len(known))
	for i, service := range known {
		names[i] = service.Name
	}
	return unknown.WithHint("The services are: %s.", strings.Join(names, ", "))
}
