package tui

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"lok8s.dev/lo/agent/api"
)

// inventory is what the fake agent answers to questions.
type inventory struct {
	workloads    []api.Workload
	events       []api.KubeEvent
	description  []string
	history      []api.Update
	repositories []api.Repository
	projects     []api.Project
	// delay and fault apply to every question.
	delay time.Duration
	fault error
	// questions has each that was put, and following counts the open log streams.
	questions []string
	following int
}

var postgres = api.WorkloadRef{Namespace: "db", Kind: "StatefulSet", Name: "postgres"}

func deployment(name string) api.WorkloadRef {
	return api.WorkloadRef{Namespace: "default", Kind: "Deployment", Name: name}
}

func shopInventory() inventory {
	running := func(ref api.WorkloadRef, ports ...int) api.Workload {
		return api.Workload{WorkloadRef: ref, System: ref.Namespace == "kube-system", Ready: 1, Desired: 1, Well: true, Ports: ports, Pods: []api.Pod{{
			Name: ref.Name + "-6d4f9c7b8-x2k9p", Status: "Running", Ready: true, Node: "shop-control-plane", IP: "10.244.0.7", Created: ago(300),
			Containers: []api.Container{{Name: ref.Name, Image: "lok8s.local/" + ref.Name + ":tilt-9f31c2", Ready: true, State: "running"}},
		}}}
	}
	blog := shop()
	blog.Root = "/home/ada/ブログ"
	takenDown(&blog)
	return inventory{
		workloads: []api.Workload{
			running(deployment("api"), 8080), running(deployment("web"), 80),
			{WorkloadRef: deployment("worker"), Desired: 1, Detail: "exit 1: DATABASE_URL is not set"}, running(postgres, 5432, 9187),
			running(api.WorkloadRef{Namespace: "kube-system", Kind: "Deployment", Name: "coredns"}),
			running(api.WorkloadRef{Namespace: "kube-system", Kind: "DaemonSet", Name: "kube-proxy"}),
		},
		events: []api.KubeEvent{
			{Time: ago(300), Object: "Pod/api-6d4f9c7b8-x2k9p", Reason: "Started", Message: "Started container api", Count: 1},
			{Time: ago(40), Warning: true, Object: "Pod/api-6d4f9c7b8-x2k9p", Reason: "Unhealthy", Message: "Readiness probe failed: connection refused", Count: 3},
		},
		description: []string{"StatefulSet db/postgres", "Replicas: 1 of 1 ready", "", "Container postgres", "  Image: postgres:17", "  Ports: 5432, 9187"},
		history: []api.Update{
			{Kind: api.UpdateSync, Started: ago(12.4), Finished: ago(12), Reason: "src/orders.js changed"},
			{Kind: api.UpdateBuild, Started: ago(130), Finished: ago(122), Reason: "package.json changed", Error: "npm ci exited with 1: no such package"},
			{Kind: api.UpdateBuild, Started: ago(330), Finished: ago(303), Reason: "first build"},
		},
		repositories: []api.Repository{
			{Name: "api", Tags: []api.Tag{
				{Name: "tilt-9f31c2", Digest: "sha256:9f31c2a7d0e45b6c8812f3a9b7c6d5e4f3a2b1c09f31c2a7d0e45b6c8812f3a9", SizeBytes: 48 << 20, Created: ago(303), InUse: true},
				{Name: "tilt-07be55", SizeBytes: 47 << 20, Created: ago(90000)},
			}},
			{Name: "web", Tags: []api.Tag{{Name: "tilt-c41d08", SizeBytes: 9 << 20, Created: ago(300), InUse: true}}},
		},
		projects: []api.Project{shop(), blog},
	}
}

func answer[T any](f *fakeAgent, question string, get func() T) (value T, err error) {
	var delay time.Duration
	f.locked(func() { f.questions, value, err, delay = append(f.questions, question), get(), f.fault, f.delay })
	time.Sleep(delay)
	return value, err
}

func (f *fakeAgent) listProjects(context.Context) ([]api.Project, error) {
	return answer(f, "projects", func() []api.Project { return f.projects })
}

func (f *fakeAgent) Workloads(context.Context) ([]api.Workload, error) {
	return answer(f, "workloads", func() []api.Workload { return f.workloads })
}

func (f *fakeAgent) WorkloadEvents(_ context.Context, ref api.WorkloadRef) ([]api.KubeEvent, error) {
	return answer(f, "events "+ref.Name, func() []api.KubeEvent { return f.events })
}

func (f *fakeAgent) Describe(_ context.Context, ref api.WorkloadRef) (api.Description, error) {
	return answer(f, "describe "+ref.Name, func() api.Description { return api.Description{Lines: f.description} })
}

func (f *fakeAgent) History(_ context.Context, service string) ([]api.Update, error) {
	return answer(f, "history "+service, func() []api.Update {
		if service == "web" {
			return nil
		}
		return f.history
	})
}

func (f *fakeAgent) Repositories(_ context.Context, registry string) ([]api.Repository, error) {
	return answer(f, "repositories "+registry, func() []api.Repository { return f.repositories })
}

func podLog(ref api.WorkloadRef, texts ...string) (lines []api.LogLine) {
	for _, text := range texts {
		lines = append(lines, api.LogLine{Time: time.Now(), Service: ref.Name + "-0/" + ref.Name, Source: api.LogPod, Text: text})
	}
	return lines
}

func (f *fakeAgent) WorkloadLogsOnce(_ context.Context, ref api.WorkloadRef, _ int, previous bool) ([]api.LogLine, error) {
	return answer(f, fmt.Sprint("logs ", ref.Name, " ", previous), func() []api.LogLine {
		return podLog(ref, "reading the settings", "FATAL DATABASE_URL is not set")
	})
}

func (f *fakeAgent) WorkloadLogs(ctx context.Context, ref api.WorkloadRef, _ int, receive func([]api.LogLine)) error {
	lines, err := answer(f, "follow "+ref.Name, func() []api.LogLine { return podLog(ref, ref.Name+" is listening") })
	if err != nil {
		return err
	}
	f.locked(func() { f.following++ })
	defer f.locked(func() { f.following-- })
	receive(lines)
	<-ctx.Done()
	return ctx.Err()
}

func (f *fakeAgent) note(call ...any) error {
	return f.request(strings.TrimSpace(fmt.Sprintln(call...)), func(*api.Project) {})
}

func (f *fakeAgent) Restart(_ context.Context, service string) error {
	return f.note("restart", service)
}

func (f *fakeAgent) RestartWorkload(_ context.Context, ref api.WorkloadRef) error {
	return f.note("restart", ref)
}

func (f *fakeAgent) SetSource(_ context.Context, service string, source api.ServiceSource) error {
	return f.note("source", service, source)
}

func (f *fakeAgent) DeleteTag(_ context.Context, registry, repository, tag string) error {
	return f.note("delete", registry, repository, tag)
}

func (f *fakeAgent) SetHold(_ context.Context, held bool) error {
	return f.request(fmt.Sprint("hold ", held), func(p *api.Project) { p.Hold = api.Hold(unless(!held, string(api.HeldByUser))) })
}

func (f *fakeAgent) SetNotify(_ context.Context, on bool) error {
	return f.request(fmt.Sprint("notify ", on), func(p *api.Project) { p.Notify = on })
}

func (f *fakeAgent) AddForward(_ context.Context, forward api.Forward) (api.Forward, error) {
	call := fmt.Sprint("forward ", forward.Workload.Name, " ", forward.Port)
	if forward.Host == 0 {
		forward.Host = 40001
	}
	return forward, f.request(call, func(p *api.Project) { p.Forwards = append(slices.Clip(p.Forwards), forward) })
}

func (f *fakeAgent) RemoveForward(_ context.Context, hostPort int) error {
	return f.note("unforward", hostPort)
}
