package supervisor

import (
	"cmp"
	"slices"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/services"
	"lok8s.dev/lo/services/deploy"
	"lok8s.dev/lo/services/tilt"
)

// resources is the plan's and its hooks, or without a good reading those that Tilt still has from before.
func (f facts) resources() []deploy.Resource {
	resources := slices.Clip(f.settled.Plan.Resources)
	for _, hook := range f.settled.Plan.Hooks {
		resources = append(resources, deploy.Resource{Name: hook.Title()})
	}
	if f.good == nil {
		for _, running := range f.tiltState.Resources {
			resources = append(resources, deploy.Resource{Name: running.Name})
		}
	}
	return resources
}

// rowOf names the service that a resource is shown under: its own, or else the resource itself.
func rowOf(resource deploy.Resource) string { return cmp.Or(resource.Service, resource.Name) }

// owners maps each resource's name to its row.
func (f facts) owners() map[string]string {
	owners := map[string]string{}
	for _, resource := range f.resources() {
		owners[resource.Name] = rowOf(resource)
	}
	return owners
}

func (f facts) partsOf(row string) []deploy.Resource {
	return slices.DeleteFunc(slices.Clone(f.resources()), func(resource deploy.Resource) bool { return rowOf(resource) != row })
}

func workloadOf(resource deploy.Resource) api.WorkloadRef {
	return api.WorkloadRef{Namespace: resource.Workload.GetNamespace(), Kind: resource.Workload.GetKind(), Name: resource.Workload.GetName()}
}

// describeServices gives a row to each entry of services.yaml, and to each workload and hook outside them.
func describeServices(f facts) []api.Service {
	parts := map[string][]deploy.Resource{}
	var unlisted []string
	for _, resource := range f.resources() {
		if resource.Service == "" {
			unlisted = append(unlisted, resource.Name)
		}
		parts[rowOf(resource)] = append(parts[rowOf(resource)], resource)
	}
	maker := rowMaker{facts: f, parts: parts, running: map[string]tilt.Resource{}}
	for _, resource := range f.tiltState.Resources {
		maker.running[resource.Name] = resource
	}
	rows := []api.Service{}
	for i, service := range f.settled.Services {
		rows = append(rows, maker.listed(service, f.good.Catalog.Services[i].Enabled))
	}
	for _, name := range unlisted {
		// Objects that belong to no workload get a row only when they need the user.
		if row := maker.unlisted(name); name != deploy.Shared || row.State == api.ServiceFailed {
			rows = append(rows, row)
		}
	}
	return rows
}

type rowMaker struct {
	facts
	parts   map[string][]deploy.Resource
	running map[string]tilt.Resource
}

func (m rowMaker) listed(service services.Service, onInFile bool) api.Service {
	row := m.row(service.Name, service.Enabled)
	row.Listed, row.Source, row.OtherSource = true, api.ServiceSource(service.Source), api.ServiceSource(service.OtherSource)
	row.Personal, row.Config = service.Enabled != onInFile || service.SourceChosen, service.Components[0].Pos
	fault, faulty := m.settled.Faults[service.Name]
	if faulty {
		row.Config = fault.Pos
	}
	switch pull := m.pulls[keyOf(service)]; {
	case !service.Enabled && onInFile:
		row.Detail = "by your choice, not services.yaml"
	case !service.Enabled:
	case faulty:
		row.State, row.Detail = api.ServiceFailed, fault.Summary()
	case m.settled.Waiting[service.Name] != "" && m.process != nil:
		row.State, row.Detail = api.ServiceWaiting, "waits for "+m.settled.Waiting[service.Name]
	case !m.pulling || service.Source != services.Pulled:
	case !m.uncached(service):
		if !slices.ContainsFunc(m.settled.Taken, func(taken services.Service) bool { return taken.Name == service.Name }) {
			row.State, row.Detail = api.ServiceWaiting, "" // its image has just arrived, and the plan is about to have it
		}
	case pull.err != nil:
		row.State, row.Detail = api.ServiceFailed, finding.OneLine(pull.err)
	default:
		row.State, row.Detail = api.ServiceWaiting, "for its image"
		if pull.note != "" {
			row.State, row.Detail = api.ServiceBuilding, pull.note
		}
	}
	return row
}

func (m rowMaker) unlisted(name string) api.Service {
	row := m.row(name, true)
	for _, hook := range m.settled.Plan.Hooks {
		if hook.Title() != name {
			continue
		}
		if row.Config = hook.Pos; m.process != nil && !m.approves(hook) {
			row.State, row.Detail = api.ServiceDown, "new or changed; lo up approves it"
		}
	}
	return row
}

func (m rowMaker) row(name string, enabled bool) api.Service {
	row := api.Service{Name: name, Enabled: enabled, Ports: []api.Port{}, Links: []api.Link{}, Labels: []string{}, Workloads: []api.WorkloadRef{}}
	parts := m.parts[name]
	slices.SortStableFunc(parts, func(a, b deploy.Resource) int { return prominence(a) - prominence(b) })
	for _, part := range parts {
		addPart(&row, part)
	}
	if updates := m.history[name]; len(updates) > 0 {
		row.LastUpdate = &updates[0]
	}
	comingUp := m.operation.Running() && m.operation.Kind == api.OperationUp
	switch {
	case !enabled:
		row.State = api.ServiceOff
	case len(parts) == 0:
		row.State, row.Detail = api.ServiceDown, "no workload is labelled with its name"
	case m.process != nil:
		for _, part := range parts {
			m.addState(&row, m.running[part.Name], len(parts) > 1)
		}
	case !comingUp && (m.record.Want != intent.Up || m.operation.Running()):
		row.State = api.ServiceDown
	case !m.clusterRuns():
		row.State, row.Detail = api.ServiceWaiting, "for the cluster"
	default:
		row.State, row.Detail = api.ServiceWaiting, "for Tilt"
	}
	return row
}

func addPart(row *api.Service, part deploy.Resource) {
	for _, port := range part.Ports {
		row.Ports = append(row.Ports, api.Port(port))
	}
	for _, link := range part.Links {
		row.Links = appendNew(row.Links, api.Link(link))
	}
	for _, label := range part.Labels {
		row.Labels = appendNew(row.Labels, label)
	}
	if part.Workload != nil {
		row.Workloads = append(row.Workloads, workloadOf(part))
	}
}

// prominence puts first the workload that has the ports, and then those that keep running.
func prominence(part deploy.Resource) int {
	switch {
	case len(part.Ports) > 0:
		return 0
	case part.Lifetime() == deploy.Runs:
		return 1
	default:
		return 2
	}
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// byConcern orders states so that a service shows the worst among its resources.
var byConcern = []api.ServiceState{
	api.ServiceLive, api.ServiceWaiting, api.ServiceStarting, api.ServiceBuilding, api.ServiceCrashing, api.ServiceFailed,
}

// addState adds one of Tilt's resources to its row. The zero resource is one that Tilt has yet to load.
func (m rowMaker) addState(row *api.Service, resource tilt.Resource, named bool) {
	row.Restarts, row.Changed = row.Restarts+resource.Restarts, row.Changed || resource.Changed
	state := cmp.Or(api.ServiceState(resource.Phase), api.ServiceWaiting)
	if state == api.ServiceLive && resource.Changed && !m.held() {
		state = api.ServiceWaiting // just released, and about to catch up
	}
	if slices.Index(byConcern, state) <= slices.Index(byConcern, row.State) {
		return
	}
	row.State, row.Detail = state, resource.Detail
	if pod, unwell := unwellPod(resource); unwell {
		row.Detail = cmp.Or(m.causes[pod], row.Detail)
	}
	if named && state == api.ServiceLive {
		row.Detail = "" // such as "finished", which is not true of the whole
	} else if named && row.Detail != "" && resource.Name != row.Name {
		row.Detail = resource.Name + ": " + row.Detail
	}
}
