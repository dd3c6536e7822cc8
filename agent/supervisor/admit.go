package supervisor

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/clusters/provision"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/proc"
)

// admit takes the request's environment over and reads the files in it. A project that is up keeps its
// environment unless the new one is known to do: a refused up changes nothing.
func (s *Supervisor) admit(ctx context.Context, request api.UpRequest) error {
	env := proc.Env(request.Env)
	s.syncing.Lock()
	defer s.syncing.Unlock()
	if err := s.loadRecord(); err != nil {
		return err
	}
	if now := s.board.get(); now.record.Want == intent.Up && !maps.Equal(now.env, env) {
		moved := !samePlaces(now.env, env)
		now.env = env
		reading, settled := assess(now, attended, nil)
		if settled.Blocked {
			return settled.Findings
		}
		if moved {
			cluster := provision.Open(s.domain, env)
			defer cluster.Close()
			if _, err := cluster.Plan(ctx, reading.Cluster); err != nil {
				return err
			}
		}
	}
	s.setEnv(env)
	if err := s.readFiles(attended); err != nil {
		return err
	}
	if err := s.grant(ctx, request); err != nil {
		return err
	}
	return s.readFiles(attended)
}

// grant records what an up asks for by being run: its services on their present code, their
// hooks as they are written now, and that files which are gone are meant to be.
func (s *Supervisor) grant(ctx context.Context, request api.UpRequest) error {
	now, named := s.board.get(), request.Services
	for _, name := range named {
		if service, err := FindService(describeServices(now), name); err != nil {
			return err
		} else if !service.Listed {
			return finding.Failf("%s is not listed in services.yaml, so it always runs", name)
		}
	}
	wanted := now.good.WithNeeds(named)
	return s.remember(ctx, func(record *intent.Record) {
		record.Files, record.Salt = nil, cmp.Or(record.Salt, rand.Text())
		if request.AsItIs && record.Want == intent.Up {
			return
		}
		if len(named) == 0 || record.Want != intent.Up {
			record.Choices.Only = wanted
		}
		record.Choices, record.Held = now.good.Standing(record.Choices.Switched(true, wanted...)), false
		record.Approved = approve(record.Approved, now.good.Catalog.Services, record.Choices)
	})
}
