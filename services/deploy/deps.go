package deploy

import (
	"cmp"
	"slices"
	"strings"

	"lok8s.dev/lo/internal/finding"
)

// resolveDeps turns resource_deps into names of resources that exist, since Tilt would wait for any other.
func (d *division) resolveDeps() {
	for _, service := range d.catalog.Services {
		for _, extra := range service.ExtraResources {
			d.absent[extra.Name] = d.absent[extra.Name] || !service.Enabled
		}
	}
	known := d.indexNames()
	for _, g := range d.groups {
		for _, want := range g.wants {
			targets, exists := d.meantBy(want, g, known)
			if !exists {
				pos := cmp.Or(d.owners[g.Service].DepPos[want], g.pos)
				d.findings.Add(finding.Warnf(pos, "resource_deps names %q, which is no service and no workload, so nothing waits for it", want))
			}
			for _, target := range targets {
				if target != g && (target.hook == nil || target.hook.worthWaitingFor(g)) {
					g.Deps = append(g.Deps, target.Name)
				}
			}
		}
		g.Deps, g.Labels = sortedSet(g.Deps), sortedSet(g.Labels)
	}
	d.refuseCycles()
}

// nameIndex finds groups by each thing that resource_deps may call them. Spellings are in lower case.
type nameIndex struct {
	service, name, label, spelling map[string][]*group
}

func (d *division) indexNames() nameIndex {
	known := nameIndex{map[string][]*group{}, map[string][]*group{}, map[string][]*group{}, map[string][]*group{}}
	for _, g := range d.groups {
		known.name[g.Name] = append(known.name[g.Name], g)
		if g.hook == nil {
			known.service[g.Service] = append(known.service[g.Service], g)
			known.label[g.label] = append(known.label[g.label], g)
		}
		if g.Workload != nil {
			for _, spelling := range spellings(g.Workload) {
				known.spelling[strings.ToLower(spelling)] = append(known.spelling[strings.ToLower(spelling)], g)
			}
		}
	}
	return known
}

// meantBy reads a name as a hook, else another service, a resource, a component or a
// workload. What exists may have no group, as when it is switched off.
func (d *division) meantBy(name string, asker *group, known nameIndex) (targets []*group, exists bool) {
	if hook, isHook := hookNamed(name, asker.Service); isHook {
		return known.name[hook.Title()], true // the catalog has checked the name
	}
	if name != asker.Service {
		targets = known.service[name]
	}
	targets = firstFilled(targets, known.name[name], known.label[name], known.spelling[strings.ToLower(name)])
	isKept := slices.ContainsFunc(d.called[strings.ToLower(name)], func(it *item) bool { return it.class.kept() })
	return targets, len(targets) > 0 || d.absent[name] || d.owners[name] != nil || isKept
}

func sortedSet(names []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func (d *division) refuseCycles() {
	byName := map[string]*group{}
	for _, g := range d.groups {
		byName[g.Name] = g
	}
	done := map[string]bool{}
	var visit func(path []string, name string)
	visit = func(path []string, name string) {
		if start := slices.Index(path, name); start >= 0 {
			d.findings.Add(finding.Errorf(byName[name].pos, "resource_deps go in a circle: %s → %s", strings.Join(path[start:], " → "), name).
				WithHint("Remove one of them. The name of a service stands for all its workloads."))
			return
		}
		if done[name] {
			return
		}
		for _, dep := range byName[name].Deps {
			visit(append(path, name), dep)
		}
		done[name] = true
	}
	for _, g := range d.groups {
		visit(nil, g.Name)
	}
}
