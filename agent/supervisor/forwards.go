package supervisor

import (
	"context"
	"slices"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/agent/inspect"
	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/clusters/network"
	"lok8s.dev/lo/internal/finding"
)

const (
	highestPort = 65535
	// privilegedShift moves a port that needs root to where its number is still recognised: 80 becomes 8080.
	firstUnprivileged, privilegedShift = 1024, 8000
)

// AddForward remembers a port-forward. Without a host port it takes the first free one from the container's on.
func (s *Supervisor) AddForward(ctx context.Context, asked api.Forward) (api.Forward, error) {
	if asked.Container < 1 || asked.Container > highestPort || asked.Host < 0 || asked.Host > highestPort {
		return asked, finding.Failf("a port is a number from 1 to %d", highestPort)
	}
	client, err := s.Kube(ctx)
	if err != nil {
		return asked, err
	}
	defer client.Close()
	if _, err := inspect.Get(ctx, client, asked.Workload); err != nil {
		return asked, err
	}
	now := s.board.get()
	for _, known := range describeForwards(now) {
		if known.Workload == asked.Workload && known.Container == asked.Container && (asked.Host == 0 || asked.Host == known.Host) {
			return known, nil
		}
	}
	if asked.Host == 0 {
		if asked.Host = asked.Container; asked.Host < firstUnprivileged {
			asked.Host += privilegedShift
		}
		for asked.Host < highestPort && now.portTaken(asked.Host) {
			asked.Host++
		}
	}
	if now.portTaken(asked.Host) {
		return asked, finding.Failf("port %d is taken", asked.Host).WithHint("Choose another, or leave it out for any free one.")
	}
	added := intent.Forward{
		Namespace: asked.Workload.Namespace, Kind: asked.Workload.Kind, Name: asked.Workload.Name,
		HostPort: asked.Host, ContainerPort: asked.Container,
	}
	if err := s.remember(ctx, func(record *intent.Record) { record.Forwards = append(record.Forwards, added) }); err != nil {
		return asked, err
	}
	// The caller will want to connect at once.
	s.board.within(ctx, lookLimit, func(f facts) bool { _, told := f.forwarding[added]; return told })
	return describeForward(s.board.get(), added), nil
}

// portTaken also counts the ports of services that are off.
func (f facts) portTaken(port int) bool {
	for _, service := range f.settled.Services {
		if slices.Contains(service.HostPorts(), port) {
			return true
		}
	}
	return slices.ContainsFunc(f.record.Forwards, func(known intent.Forward) bool { return known.HostPort == port }) || network.PortInUse(port)
}

// RemoveForward closes and forgets the forward from a host port.
func (s *Supervisor) RemoveForward(ctx context.Context, hostPort int) error {
	matches := func(known intent.Forward) bool { return known.HostPort == hostPort }
	if now, err := s.board.await(ctx, facts.known); err != nil {
		return err
	} else if !slices.ContainsFunc(now.record.Forwards, matches) {
		return finding.Failf("there is no forward from port %d", hostPort).WithHint("lo forward list shows them.")
	}
	return s.remember(ctx, func(record *intent.Record) { record.Forwards = slices.DeleteFunc(record.Forwards, matches) })
}

// followForwards starts a keeper for each remembered forward. A keeper ends by itself when its forward is no longer wanted.
func (s *Supervisor) followForwards(ctx context.Context) {
	unkept := func(f facts) int {
		return slices.IndexFunc(f.record.Forwards, func(forward intent.Forward) bool { return f.clusterRuns() && !f.keptForwards[forward] })
	}
	for {
		now, err := s.board.await(ctx, func(f facts) bool { return unkept(f) >= 0 })
		if err != nil {
			return
		}
		forward := now.record.Forwards[unkept(now)]
		s.board.update(func(f *facts) { f.keptForwards = withEntry(f.keptForwards, forward, true) })
		s.workers.Go(func() { s.keepForward(ctx, forward) })
	}
}

func (s *Supervisor) keepForward(ctx context.Context, forward intent.Forward) {
	ctx, cancel := s.board.while(ctx, func(f facts) bool { return f.clusterRuns() && slices.Contains(f.record.Forwards, forward) })
	defer cancel()
	defer s.board.update(func(f *facts) {
		f.keptForwards, f.forwarding = withoutEntry(f.keptForwards, forward), withoutEntry(f.forwarding, forward)
	})
	report := func(detail string) {
		s.board.update(func(f *facts) { f.forwarding = withEntry(f.forwarding, forward, detail) })
	}
	described := describeForward(facts{}, forward)
	for ; ctx.Err() == nil; sleep(ctx, troubledPeriod) {
		client, err := s.connect()
		if err == nil {
			err = inspect.Forward(ctx, client, described.Workload, described.Port, report)
			client.Close()
		}
		if err != nil && ctx.Err() == nil {
			report(finding.OneLine(err))
		}
	}
}

func describeForwards(f facts) []api.Forward {
	forwards := []api.Forward{}
	for _, forward := range f.record.Forwards {
		forwards = append(forwards, describeForward(f, forward))
	}
	return forwards
}

func describeForward(f facts, forward intent.Forward) api.Forward {
	detail, open := f.forwarding[forward]
	if !open {
		detail = "waits for the cluster"
	}
	return api.Forward{
		Workload: api.WorkloadRef{Namespace: forward.Namespace, Kind: forward.Kind, Name: forward.Name},
		Port:     api.Port{Host: forward.HostPort, Container: forward.ContainerPort}, Detail: detail,
	}
}
