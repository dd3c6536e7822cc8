package tui

import (
	"time"

	"lok8s.dev/lo/agent/api"
)

func ago(seconds float64) time.Time {
	return time.Now().Add(-time.Duration(seconds * float64(time.Second)))
}

func failure(message, hint string) api.Problem {
	return api.Problem{Severity: api.SeverityError, Message: message, Hint: hint}
}

// shop is a project that is up and well.
func shop() api.Project {
	return api.Project{
		Root: "/home/ada/shop", Domain: "lok8s.dev", Phase: api.PhaseReady, Tilt: api.Tilt{Running: true},
		Operation: &api.Operation{Kind: api.OperationUp, Started: ago(342), Finished: ago(300), Steps: []api.Step{
			{Title: "Network", State: api.StepDone, Note: "10.125.125.0/24", Started: ago(342), Finished: ago(341.5)},
			{Title: "Cluster", State: api.StepDone, Note: "1 node", Started: ago(341.5), Finished: ago(300)},
		}},
		Cluster: api.Cluster{State: api.ClusterRunning, Volumes: []string{"default/orders"},
			Usage: load(),
			Nodes: []api.Node{{Name: "shop-control-plane", Ready: true, Roles: []string{"control-plane"}, KubeletVersion: "v1.34.3", InternalIP: "10.125.125.2"}}},
		Domains:  []string{"lok8s.dev", "staging.example.com"},
		Forwards: []api.Forward{{Workload: postgres, Port: api.Port{Host: 15432, Container: 5432}}},
		Services: []api.Service{
			{Name: "api", Source: api.SourceBuilt, OtherSource: api.SourcePulled, Workloads: []api.WorkloadRef{deployment("api")},
				Config: api.Place{File: "api/lok8s.yaml"}, Links: []api.Link{{Name: "docs", URL: "http://localhost:3000/docs"}},
				Listed: true, Enabled: true, State: api.ServiceLive, Ports: []api.Port{{Host: 3000, Container: 8080}},
				LastUpdate: &api.Update{Kind: api.UpdateSync, Started: ago(12.4), Finished: ago(12)}},
			{Name: "web", Source: api.SourceBuilt, Workloads: []api.WorkloadRef{deployment("web")},
				Listed: true, Enabled: true, State: api.ServiceLive, Ports: []api.Port{{Host: 5173, Container: 80}},
				LastUpdate: &api.Update{Kind: api.UpdateBuild, Started: ago(303), Finished: ago(300)}},
			{Name: "billing", Listed: true, State: api.ServiceOff},
			{Name: "postgres", Workloads: []api.WorkloadRef{postgres}, Enabled: true, State: api.ServiceLive},
		},
		Registries: []api.Registry{
			{Name: "build", IP: "10.125.125.101", Host: "lok8s.local", TLS: true, State: api.RegistryHealthy, Repositories: 4, SizeBytes: 212 << 20},
			{Name: "cache", IP: "10.125.125.102", Host: "lok8s.cache", TLS: true, State: api.RegistryHealthy},
			{Name: "io-docker", IP: "10.125.125.103", Host: "docker.io", Upstream: "https://registry-1.docker.io", TLS: true,
				State: api.RegistryHealthy, Repositories: 12, SizeBytes: 1130 << 20},
			{Name: "io-quay", IP: "10.125.125.104", Host: "quay.io", Upstream: "https://quay.io", TLS: true, State: api.RegistryHealthy},
		},
		Checks: []api.Check{
			{Name: "docker", Status: api.CheckOK, Message: "Docker 28.5"},
			{Name: "trust", Status: api.CheckWarn, Fixable: true, Message: "browsers do not trust the local CA yet", Remedy: "Run lo trust, which asks for sudo once."},
			{Name: "ports", Status: api.CheckOK, Message: "ports available: 3000, 5173"},
			{Name: "tilt", Status: api.CheckOK, Message: "Tilt 0.35"},
		},
	}
}

func takenDown(p *api.Project) {
	p.Phase, p.Operation, p.Tilt, p.Cluster = api.PhaseDown, nil, api.Tilt{}, api.Cluster{State: api.ClusterAbsent}
	for i := range p.Services {
		if p.Services[i].Enabled {
			p.Services[i].State, p.Services[i].LastUpdate = api.ServiceDown, nil
		}
	}
	p.Registries = append([]api.Registry(nil), p.Registries...)
	for i := range p.Registries {
		registry := &p.Registries[i]
		registry.State, registry.Repositories, registry.SizeBytes = api.RegistryAbsent, 0, 0
	}
}

func comingUp(p *api.Project) {
	takenDown(p)
	p.Phase, p.Operation = api.PhaseStarting, &api.Operation{Kind: api.OperationUp, Started: ago(21), Steps: []api.Step{
		{Title: "Read the project", State: api.StepDone, Note: "4 services", Started: ago(21), Finished: ago(20.9)},
		{Title: "Network", State: api.StepDone, Note: "10.125.125.0/24", Started: ago(20.9), Finished: ago(20.2)},
		{Title: "Certificates", State: api.StepDone, Note: "issued", Started: ago(20.9), Finished: ago(19.5)},
		{Title: "Registries", State: api.StepDone, Note: "4 running", Started: ago(19.5), Finished: ago(15)},
		{Title: "Cluster", State: api.StepRunning, Note: "starting the control plane", Started: ago(19.5)},
		{Title: "Cluster DNS", State: api.StepWaiting},
		{Title: "Volumes and secrets", State: api.StepWaiting},
		{Title: "Tilt", State: api.StepWaiting},
		{Title: "Services", State: api.StepWaiting},
	}}
}

func failedUp(p *api.Project) {
	comingUp(p)
	p.Phase, p.Operation.Finished = api.PhaseFailed, ago(0)
	p.Operation.Failure = []api.Problem{failure("port 443 of this machine is taken, so the node shop-control-plane could not be started",
		"Stop what listens there, or choose another port in the cluster spec.")}
	steps := p.Operation.Steps
	steps[4].State, steps[4].Finished, steps[4].Note = api.StepFailed, ago(0), p.Operation.Failure[0].Message
	for i := 5; i < len(steps); i++ {
		steps[i].State = api.StepSkipped
	}
}

func troubled(p *api.Project) {
	p.Phase = api.PhaseDegraded
	web := named(p, "web")
	web.State, web.LastUpdate = api.ServiceBuilding, &api.Update{Kind: api.UpdateBuild, Started: ago(4.2)}
	p.Services = append(p.Services, api.Service{Name: "注文-worker", Listed: true, Enabled: true,
		State: api.ServiceCrashing, Restarts: 3, Workloads: []api.WorkloadRef{deployment("worker")},
		Detail: "exit 1: DATABASE_URL is not set"})
	problem := failure(`unknown key "enbled"`, `Did you mean "enabled"?`)
	problem.File, problem.Line, problem.Column = "services.yaml", 7, 5
	p.Problems = []api.Problem{problem}
	p.Pending = []api.Change{{Destructive: true, Summary: "add 1 worker node"}}
}

func chatter(f *fakeAgent) {
	f.log("", api.LogAgent, "services.yaml changed")
	f.log("web", api.LogBuild, "step 3/3: COPY site /srv", "pushed lok8s.local/web")
	f.log("postgres", api.LogPod, "ready to accept connections")
	f.log("api", api.LogSync, "2 files → /app/src")
	f.log("api", api.LogPod, "\x1b[32mINFO\x1b[0m listening on :8080",
		"\x1b[33mWARN slow query took=212ms sql=\"select id, total from orders where customer = $1 order by placed desc\"")
	f.log("web", api.LogPod, "GET /cart 200 4ms")
	f.log("api", api.LogPod, `{"level":"error","msg":"card declined","order":1042}`)
}

// personal has every mark that a row can carry.
func personal(p *api.Project) {
	p.Hold, p.Notify = api.HeldByUser, true
	named(p, "api").Changed = true
	web := named(p, "web")
	web.Source, web.Personal, web.LastUpdate.Kind = api.SourcePulled, true, api.UpdatePull
	named(p, "billing").Personal = true
	p.Services = append(p.Services,
		api.Service{Name: "search", Listed: true, Enabled: true, Source: api.SourcePinned, State: api.ServiceLive},
		api.Service{Name: "» api:migrate", Enabled: true, State: api.ServiceFailed, Detail: "exit 2: relation orders exists"})
}

func longError(p *api.Project) {
	problem := failure(`live_update.sync[0].local_path "../shared/templates" lies outside the build context`, "Move it, or widen the context.")
	problem.File, problem.Line, problem.Column = "services/api/lok8s.yaml", 12, 21
	p.Problems = []api.Problem{problem}
}

func load() []api.Usage {
	var usage []api.Usage
	for i := range 60 {
		usage = append(usage, api.Usage{CPU: float64(i*i%17)/30 + 0.05, MemoryBytes: int64(900+i*9) << 20, MemoryLimit: 4 << 30})
	}
	return usage
}
