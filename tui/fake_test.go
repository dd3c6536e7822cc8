package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"lok8s.dev/lo/agent/api"
)

// fakeAgent holds one project, changes it when asked, and tells its listener.
type fakeAgent struct {
	mu       sync.Mutex
	project  api.Project
	backlog  []api.LogLine
	listener chan api.Event
	// gone makes connections fail until one asks for a start.
	gone bool
	// refusal answers every request while it is set.
	refusal error
	calls   []string
	dials   []bool
	// oddRoot replaces the root and domain that were asked for.
	oddRoot string
	inventory
}

func (f *fakeAgent) connect(_ context.Context, root, domain string, start bool) (Agent, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.dials = append(f.dials, start)
	if f.gone && !start {
		return nil, errors.New("no agent is running")
	}
	f.gone, f.project.Root, f.project.Domain = false, cmp.Or(f.oddRoot, root), cmp.Or(f.oddRoot, domain)
	return f, nil
}

func (f *fakeAgent) Events(ctx context.Context, receive func(api.Event)) error {
	events := make(chan api.Event, 1024)
	f.change(func(*api.Project) { f.listener = events })
	f.locked(func() { events <- api.Event{Logs: slices.Clone(f.backlog)} })
	for {
		select {
		case event, open := <-events:
			if !open {
				return errors.New("unexpected EOF")
			}
			receive(event)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (f *fakeAgent) locked(do func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	do()
}

func (f *fakeAgent) change(edit func(*api.Project)) {
	f.locked(func() {
		edit(&f.project)
		snapshot := f.project
		snapshot.Services = slices.Clone(snapshot.Services)
		if f.listener != nil {
			f.listener <- api.Event{Project: &snapshot}
		}
	})
}

func (f *fakeAgent) log(service string, source api.LogSource, texts ...string) {
	f.locked(func() {
		from := len(f.backlog)
		for _, text := range texts {
			f.backlog = append(f.backlog, api.LogLine{Time: time.Now(), Service: service, Source: source, Text: text})
		}
		if f.listener != nil {
			f.listener <- api.Event{Logs: slices.Clone(f.backlog[from:])}
		}
	})
}

func (f *fakeAgent) die() {
	f.locked(func() {
		close(f.listener)
		f.listener, f.gone = nil, true
	})
}

func (f *fakeAgent) request(call string, edit func(*api.Project)) (err error) {
	f.locked(func() { f.calls, err = append(f.calls, call), f.refusal })
	if err == nil {
		f.change(edit)
	}
	return err
}

func (f *fakeAgent) Up(_ context.Context, recreate bool) error {
	return f.request("up"+unless(!recreate, " recreate"), func(p *api.Project) {
		p.Phase, p.Operation = api.PhaseStarting, &api.Operation{Kind: api.OperationUp, Started: time.Now(), Steps: []api.Step{
			{Title: "Network", State: api.StepRunning, Started: time.Now()},
		}}
	})
}

func (f *fakeAgent) Down(context.Context) error {
	return f.request("down", func(p *api.Project) {
		p.Phase, p.Operation = api.PhaseStopping, &api.Operation{Kind: api.OperationDown, Started: time.Now(), Steps: []api.Step{
			{Title: "Delete cluster", State: api.StepRunning, Started: time.Now()},
		}}
	})
}

// finish ends the operation under way.
func (f *fakeAgent) finish(phase api.Phase, failure ...api.Problem) {
	f.change(func(p *api.Project) {
		done := *p.Operation
		done.Finished, done.Failure = time.Now(), failure
		p.Phase, p.Operation = phase, &done
	})
}

func (f *fakeAgent) Rebuild(_ context.Context, name string) error {
	return f.request("rebuild "+name, func(p *api.Project) { named(p, name).State = api.ServiceBuilding })
}

func (f *fakeAgent) SetEnabled(_ context.Context, name string, enabled bool) error {
	return f.request(fmt.Sprint("enable ", name, " ", enabled), func(p *api.Project) {
		service := named(p, name)
		service.Enabled, service.State = enabled, api.ServiceOff
		if enabled {
			service.State = api.ServiceLive
		}
	})
}

func (f *fakeAgent) RunDoctor(context.Context) error {
	return f.request("doctor", func(p *api.Project) { p.Checks = []api.Check{{Name: "docker", Status: api.CheckOK}} })
}

func named(p *api.Project, name string) *api.Service {
	return &p.Services[slices.IndexFunc(p.Services, func(s api.Service) bool { return s.Name == name })]
}
