package services

import (
	"maps"
	"slices"
	"strings"

	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/yamldoc"
)

// checkTogether applies the rules that span services. A clash is the problem of the
// service that comes later, so that the first one goes on working.
func checkTogether(drafts []*draft) {
	checkNames(drafts)
	checkPorts(drafts)
	checkDependencies(drafts)
}

// checkNames counts disabled services too: a name decides whose an object is.
func checkNames(drafts []*draft) {
	owners := map[string]finding.Pos{}
	for _, d := range drafts {
		owners[d.Name] = d.Pos
	}
	for _, d := range drafts {
		// One of a service's components may have the service's name.
		ownNameFree := slices.ContainsFunc(d.Components, func(c Component) bool { return c.Name == d.Name }) &&
			len(d.names) > len(d.ExtraResources)
		for _, name := range d.names {
			first, taken := owners[name.value]
			switch {
			case name.value == "":
			case name.value == d.Name && ownNameFree:
				owners[name.value], ownNameFree = name.pos, false
			case taken:
				d.findings.Add(finding.Errorf(name.pos, "the name %s is already used at %s", yamldoc.Quote(name.value), first).
					WithHint("Services, components and extra resources each need a name of their own."))
				if name.value != d.Name {
					// Even a broken service must not take another one's objects.
					d.Components = slices.DeleteFunc(d.Components, func(c Component) bool { return c.Name == name.value })
				}
			default:
				owners[name.value] = name.pos
			}
		}
	}
}

// checkPorts lets a disabled service share a port, as a stand-in for another does.
func checkPorts(drafts []*draft) {
	shared := map[int]located[string]{}
	for _, d := range drafts {
		owners := shared
		if !d.Enabled {
			owners = map[int]located[string]{}
		}
		for _, port := range d.ports {
			if first, taken := owners[port.value]; taken && port.value != 0 {
				d.findings.Add(finding.Errorf(port.pos, "host port %d is already forwarded to %s at %s", port.value, first.value, first.pos).
					WithHint("Choose another port for from."))
				continue
			}
			owners[port.value] = located[string]{d.Name, port.pos}
		}
	}
}

// dependencies is the graph of resource_deps. A service is one node, whichever of
// its components or workloads is named, because its dependencies apply to all.
type dependencies struct {
	owners   map[string]*draft
	nodes    map[string]string
	finished map[string]bool
}

func checkDependencies(drafts []*draft) {
	graph := dependencies{owners: map[string]*draft{}, nodes: map[string]string{}, finished: map[string]bool{}}
	for _, d := range drafts {
		graph.add(d)
	}
	for _, d := range drafts {
		for _, node := range slices.Sorted(maps.Keys(d.needs)) {
			graph.checkHooksExist(d, d.needs[node])
			graph.visit([]string{node})
		}
	}
}

func (g dependencies) add(d *draft) {
	own := []string{d.Name}
	for _, component := range d.Components {
		for _, name := range append([]string{component.Name}, component.Workloads...) {
			if _, taken := g.nodes[name]; !taken {
				g.nodes[name] = d.Name
			}
		}
	}
	for _, extra := range d.ExtraResources {
		own = append(own, extra.Name)
	}
	for _, hook := range d.Hooks {
		own = append(own, hookID(d.Name, hook.Name))
	}
	for _, node := range own {
		g.nodes[node], g.owners[node] = node, d
	}
}

// checkHooksExist covers hooks only: any other name may be a workload in the manifests.
func (g dependencies) checkHooksExist(d *draft, needs []located[string]) {
	for _, need := range needs {
		rest, isHook := strings.CutPrefix(need.value, hookPrefix)
		service, name, _ := strings.Cut(rest, ":")
		// The hooks of another service are unknown while its file is broken.
		if owner := g.owners[service]; !isHook || owner != nil && owner != d && owner.findings.HasErrors() {
			continue
		}
		if g.owners[need.value] == nil {
			d.findings.Add(finding.Errorf(need.pos, "%s has no hook %s", yamldoc.Quote(service), yamldoc.Quote(name)).
				WithHint("Write hook:<name> for a hook of this service, or hook:<service>:<name>."))
		}
	}
}

// visit walks on from the end of path, and reports each dependency that leads back into it.
func (g dependencies) visit(path []string) {
	node := path[len(path)-1]
	owner := g.owners[node]
	if owner == nil || g.finished[node] {
		return
	}
	for _, need := range owner.needs[node] {
		next := g.nodes[need.value]
		switch start := slices.Index(path, next); {
		case next == "":
		case next == node:
			owner.findings.Add(finding.Errorf(need.pos, "%s depends on itself", yamldoc.Quote(node)).
				WithHint("Remove %s from resource_deps: it would wait for ever.", yamldoc.Quote(need.value)))
		case start >= 0:
			owner.findings.Add(finding.Errorf(need.pos, "resource_deps form a cycle: %s → %s", strings.Join(path[start:], " → "), next).
				WithHint("Remove one of these dependencies: none of them could start."))
		default:
			g.visit(append(path, next))
		}
	}
	g.finished[node] = true
}
