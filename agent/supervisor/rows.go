package supervisor

import (
	"cmp"
	"slices"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/services/deploy"
	"lok8s.dev/lo/services/tilt"
)

// resources is the plan's, or without a good reading those that Tilt still has from before.
func (f facts) resources() []deploy.Resource {
	if f.good != nil {
		return f.plan.Resources
	}
	var resources []deploy.Resource
	for _, running := range f.tiltState.Resources {
		resources = append(resources, deploy.Resource{Name: running.Name})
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

func (f facts) resourcesOf(row string) []string {
	var names []string
	for _, resource := range f.resources() {
		if rowOf(resource) == row {
			names = append(names, resource.Name)
		}
	}
	return names
}

// describeServices gives a row to each entry of services.yaml, and to each workload outside them.
func describeServices(f facts) []api.Service {
	rows := []api.Service{}
	if f.good != nil {
		for _, service := range f.good.Services(f.record.Toggles) {
			rows = append(rows, api.Service{Name: service.Name, Listed: true, Enabled: service.Enabled, Source: api.ServiceSource(service.Source)})
		}
	}
	parts := map[string][]deploy.Resource{}
	for _, resource := range f.resources() {
		if resource.Service == "" {
			rows = append(rows, api.Service{Name: resource.Name, Enabled: true})
		}
		parts[rowOf(resource)] = append(parts[rowOf(resource)], resource)
	}
	running := map[string]tilt.Resource{}
	for _, resource := range f.tiltState.Resources {
		running[resource.Name] = resource
	}
	for i := range rows {
		fillRow(&rows[i], f, parts[rows[i].Name], running)
	}
	// Objects that belong to no workload get a row only when they need the user.
	return slices.DeleteFunc(rows, func(row api.Service) bool { return row.Name == deploy.Shared && row.State != api.ServiceFailed })
}

// byConcern orders states so that a service shows the worst among its resources.
var byConcern = []api.ServiceState{
	api.ServiceLive, api.ServiceWaiting, api.ServiceStarting, api.ServiceBuilding, api.ServiceCrashing, api.ServiceFailed,
}

func fillRow(row *api.Service, f facts, parts []deploy.Resource, running map[string]tilt.Resource) {
	row.Ports, row.Links = []api.Port{}, []api.Link{}
	for _, part := range parts {
		for _, port := range part.Ports {
			row.Ports = append(row.Ports, api.Port(port))
		}
		for _, link := range part.Links {
			if !slices.Contains(row.Links, api.Link(link)) {
				row.Links = append(row.Links, api.Link(link))
			}
		}
	}
	comingUp := f.operation.Running() && f.operation.Kind == api.OperationUp
	switch {
	case !row.Enabled:
		row.State = api.ServiceOff
		if _, toggled := f.record.Toggles[row.Name]; toggled {
			row.Detail = "by your switch, not services.yaml"
		}
	case len(parts) == 0:
		row.State, row.Detail = api.ServiceDown, "no manifest is labelled with its name"
	case f.process == nil && !comingUp && f.record.Want != intent.Up, f.process == nil && f.operation.Running() && !comingUp:
		row.State = api.ServiceDown
	case f.process == nil && !f.clusterRuns():
		row.State, row.Detail = api.ServiceWaiting, "for the cluster"
	case f.process == nil:
		row.State, row.Detail = api.ServiceWaiting, "for Tilt"
	default:
		for _, part := range parts {
			mergeResource(row, running[part.Name], len(parts) > 1)
		}
	}
}

// mergeResource adds one of Tilt's resources to its row. The zero resource is one that Tilt has yet to load.
func mergeResource(row *api.Service, resource tilt.Resource, named bool) {
	state := cmp.Or(api.ServiceState(resource.Phase), api.ServiceWaiting)
	if slices.Index(byConcern, state) > slices.Index(byConcern, row.State) {
		row.State, row.Detail = state, resource.Detail
		if named && resource.Detail != "" && resource.Name != row.Name {
			row.Detail = resource.Name + ": " + resource.Detail
		}
	}
	row.Restarts += resource.Restarts
	if update := resource.LastUpdate; !update.Started.IsZero() && (row.LastUpdate == nil || update.Started.After(row.LastUpdate.Started)) {
		row.LastUpdate = &api.Update{Kind: api.UpdateBuild, Started: update.Started, Finished: update.Finished}
		if update.Sync {
			row.LastUpdate.Kind = api.UpdateSync
		}
	}
}
