package supervisor

import (
	"context"
	"slices"
	"time"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/agent/inspect"
	"lok8s.dev/lo/clusters/docker"
	"lok8s.dev/lo/clusters/provision"
)

const (
	usagePeriod  = 3 * time.Second
	usageSamples = 60
)

// followUsage samples the nodes while somebody is watching.
func (s *Supervisor) followUsage(ctx context.Context) {
	wanted := func(f facts) bool { return f.attended() && f.clusterRuns() }
	for ; ; sleep(ctx, usagePeriod) {
		if _, err := s.board.await(ctx, wanted); err != nil {
			return
		}
		watched, cancel := s.board.while(ctx, wanted)
		_ = s.sampleUsage(watched) // an engine that does not answer shows in the cluster's state
		cancel()
		// A graph with a gap in it would mislead.
		s.board.update(func(f *facts) { f.usage = nil })
	}
}

func (s *Supervisor) sampleUsage(ctx context.Context) error {
	cluster := provision.Open(s.domain, s.board.get().env)
	defer cluster.Close()
	engine, err := cluster.Engine(ctx)
	if err != nil {
		return err
	}
	info, err := engine.Info(ctx)
	if err != nil {
		return err
	}
	return s.meter(ctx, info, engine.Usage)
}

// meter posts a sample at each period until ctx ends or take fails. Taking one of no containers never fails.
func (s *Supervisor) meter(ctx context.Context, info docker.Info, take func(context.Context, []string) (docker.Usage, error)) error {
	var meter inspect.Meter
	// The first rate comes sooner than the others, so that a new dashboard does not wait for it.
	for pause := time.Second / 2; ctx.Err() == nil; pause = usagePeriod {
		var containers []string
		for _, node := range s.board.get().observed.Nodes {
			containers = append(containers, node.Name)
		}
		sample, err := take(ctx, containers)
		if err != nil {
			return err
		}
		if usage, known := meter.Add(sample, info); known {
			s.board.update(func(f *facts) {
				f.usage = slices.Concat(f.usage[max(0, len(f.usage)+1-usageSamples):], []api.Usage{usage})
			})
		}
		sleep(ctx, pause)
	}
	return nil
}
