package deploy

import (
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
	for _, g := range d.groups {
		for _, want := range g.wants {
			targets := d.meantBy(want, g)
			if len(targets) == 0 && !d.absent[want] && d.owners[want] == nil && !d.isKept(want) && !strings.HasPrefix(want, "hook:") {
				d.findings.Add(finding.Warnf(g.pos, "resource_deps names %q, which is no service and no workload, so nothing waits for it", want))
			}
			for _, target := range targets {
				if target != g {
					g.Deps = append(g.Deps, target.Name)
				}
			}
		}
		g.Deps, g.Labels = sortedSet(g.Deps), sortedSet(g.Labels)
	}
	d.refuseCycles()
}

// meantBy reads a name as another service, else a resource, a component or a workload.
func (d *division) meantBy(name string, asker *group) []*group {
	return firstFilled(
		where(d.groups, func(g *group) bool { return g.Service == name && name != asker.Service }),
		where(d.groups, func(g *group) bool { return g.Name == name }),
		where(d.groups, func(g *group) bool { return g.label == name }),
		where(d.groups, func(g *group) bool { return g.Workload != nil && isCalled(g.Workload, name) }))
}

func (d *division) isKept(name string) bool {
	return slices.ContainsFunc(d.items, func(it *item) bool { return it.class.kept() && isCalled(it.Unstructured, name) })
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

// findUses gives each workload the passive objects that it names or shares a label with.
func (d *division) findUses() {
	passives := where(d.items, func(it *item) bool { return it.class == passive })
	for _, g := range d.groups {
		if g.Workload == nil {
			continue
		}
		named := map[string]bool{}
		collectNames(g.Workload.Object["spec"], "", named)
		for _, it := range passives {
			reachable := it.GetNamespace() == "" || it.GetNamespace() == g.Workload.GetNamespace()
			grants := strings.Contains(it.GetKind(), "Role") && it.label != "" && it.label == g.label
			if grants || reachable && named[it.GetKind()+"/"+it.GetName()] {
				g.Uses = append(g.Uses, it.Unstructured)
			}
		}
	}
}

// collectNames notes, as Kind/name, the passive objects that a workload's spec refers to.
func collectNames(value any, key string, named map[string]bool) {
	switch value := value.(type) {
	case string:
		switch key {
		case "serviceAccountName", "serviceAccount":
			named["ServiceAccount/"+value] = true
		case "priorityClassName":
			named["PriorityClass/"+value] = true
		}
	case []any:
		for _, inner := range value {
			collectNames(inner, key, named)
		}
	case map[string]any:
		if name, isText := value["name"].(string); isText && strings.HasPrefix(key, "configMap") {
			named["ConfigMap/"+name] = true
		}
		for innerKey, inner := range value {
			collectNames(inner, innerKey, named)
		}
	}
}
