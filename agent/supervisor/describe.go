package supervisor

import (
	"errors"
	"slices"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/clusters/driver"
	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/internal/finding"
)

// describe turns facts into what clients see. No list in the result is nil.
func describe(f facts) api.Project {
	project := api.Project{
		ID: f.domain.ID(), Root: f.domain.Root, Domain: f.domain.Name, Operation: f.operation,
		Cluster: describeCluster(f), Services: describeServices(f),
		Registries: orEmpty(f.registries), Checks: orEmpty(f.checks),
		Problems: orEmpty(slices.Concat(f.problems, finding.From(f.servingProblem())).Sorted()), Pending: []api.Change{},
		Hold: f.hold(), Notify: f.record.Notify, Forwards: describeForwards(f), Domains: orEmpty(f.domains),
	}
	if f.process != nil {
		project.Tilt = api.Tilt{Running: true, PID: f.process.PID()}
	} else if f.tiltErr != nil {
		project.Tilt.Detail = finding.OneLine(f.tiltErr)
	}
	for _, change := range f.pending {
		project.Pending = append(project.Pending, api.Change{Destructive: change.Impact == driver.Destructive, Summary: change.Summary})
	}
	for _, hook := range f.unapprovedHooks() {
		if f.process != nil {
			project.Problems = append(project.Problems, finding.Warnf(hook.Pos, "the hook %q is new or has changed, and does not run", hook.Name).
				WithHint("It would run on this machine. Read it, and run lo up to approve it."))
		}
	}
	project.Phase = phaseOf(f, project.Services)
	return project
}

// Recorded describes a project that is not open, from its record alone.
func Recorded(record intent.Record) api.Project {
	project := describe(facts{domain: record.Target(), record: record})
	if project.Phase = api.PhaseDown; record.Want != intent.Down {
		project.Phase = api.PhaseProvisioned
	}
	return project
}

// servingProblem is why a project whose Tilt runs does not follow its files. Without
// a Tilt, the failed operation says it.
func (f facts) servingProblem() error {
	if f.process == nil {
		return nil
	}
	return errors.Join(f.provisionErr, f.applyErr, f.deployErr, f.tiltProblem())
}

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

func phaseOf(f facts, services []api.Service) api.Phase {
	operation := f.operation
	switch {
	case operation.Running() && operation.Kind == api.OperationDown:
		return api.PhaseStopping
	case operation.Running():
		return api.PhaseStarting
	case !f.known():
		return api.PhaseUnknown
	case operation != nil && len(operation.Failure) > 0 && f.process == nil:
		return api.PhaseFailed
	case f.record.Want == intent.Up:
		return phaseWhileUp(f, services)
	case f.observeErr == nil && f.observed.State != driver.Absent:
		return api.PhaseProvisioned
	default:
		return api.PhaseDown
	}
}

func phaseWhileUp(f facts, services []api.Service) api.Phase {
	some := func(states ...api.ServiceState) bool {
		return slices.ContainsFunc(services, func(service api.Service) bool { return slices.Contains(states, service.State) })
	}
	switch {
	case !f.clusterRuns(), f.process == nil, f.servingProblem() != nil, some(api.ServiceFailed, api.ServiceCrashing):
		return api.PhaseDegraded
	case !f.tiltIsCurrent(), some(api.ServiceWaiting, api.ServiceBuilding, api.ServiceStarting):
		return api.PhaseUpdating
	default:
		return api.PhaseReady
	}
}

var clusterStates = map[driver.State]api.ClusterState{
	driver.Absent: api.ClusterAbsent, driver.Stopped: api.ClusterStopped,
	driver.Unreachable: api.ClusterUnreachable, driver.Running: api.ClusterRunning,
}

func describeCluster(f facts) api.Cluster {
	cluster := api.Cluster{Name: f.domain.Name, Driver: "?", State: api.ClusterUnknown, Nodes: []api.Node{}, Volumes: []string{}, Usage: orEmpty(f.usage)}
	if known := f.spec(); known != nil {
		cluster.Name, cluster.Driver = known.Metadata.Name, string(known.Kind)
	}
	switch {
	case f.observeErr != nil:
		cluster.Detail = f.observeErr.Error()
	case !f.observedAt.IsZero():
		cluster.State, cluster.Detail = clusterStates[f.observed.State], f.observed.Detail
		if f.operation.Running() {
			cluster.Detail = "" // halfway up or down, silence is no trouble
		}
		cluster.Kubeconfig, cluster.Volumes = f.observed.Kubeconfig, orEmpty(f.observed.Claims)
		for _, node := range f.observed.Nodes {
			cluster.Nodes = append(cluster.Nodes, api.Node{
				Name: node.Name, Ready: node.Ready, Roles: orEmpty(node.Roles), KubeletVersion: node.KubeletVersion, InternalIP: node.InternalIP,
			})
		}
	}
	return cluster
}
