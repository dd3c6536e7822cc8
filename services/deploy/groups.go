package deploy

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/services"
)

// group is a Resource in the making.
type group struct {
	Resource
	// label is the NameLabel of its objects.
	label string
	// extra is set when extra_resources made it.
	extra bool
	// hook is set when the group stands for one, and not for a resource.
	hook *Hook
	// wants holds resource_deps as written, and pos the place to blame for them.
	wants []string
	pos   finding.Pos
}

// formGroups puts every stateless object in exactly one group.
func (d *division) formGroups() {
	placed := map[*item]bool{}
	for i := range d.catalog.Services {
		if service := &d.catalog.Services[i]; service.Enabled {
			d.groupService(service, placed)
		}
	}
	for _, it := range d.items {
		if it.class == workload && !placed[it] {
			d.groups = append(d.groups, &group{Resource: Resource{Workload: it.Unstructured}, label: it.label, pos: it.Pos})
		}
	}
	for _, it := range d.items {
		if it.class != workload && !it.class.kept() && !placed[it] {
			home := d.homeOf(it)
			home.Objects = append(home.Objects, it.Unstructured)
		}
	}
	d.nameGroups()
}

func (d *division) groupService(service *services.Service, placed map[*item]bool) {
	owned := d.owned[service]
	if !slices.ContainsFunc(owned, func(it *item) bool { return it.class == workload || it.class == custom }) {
		d.findings.Add(finding.Warnf(service.Pos, "service %q has no workload", service.Name).
			WithHint("Label one `%s: %s`, and include it in the domain's kustomization.", NameLabel, labelFor(service)))
	}
	if len(owned) == 0 {
		return // what its lok8s.yaml says about objects would only repeat the warning
	}
	first := len(d.groups)
	for _, it := range owned {
		if it.class == workload && !placed[it] {
			placed[it] = true
			d.groups = append(d.groups, &group{Resource: Resource{Service: service.Name, Workload: it.Unstructured}, label: it.label, pos: service.Pos})
		}
	}
	for _, extra := range service.ExtraResources {
		d.groupExtra(service, extra, placed)
	}
	for _, component := range service.Components {
		d.configure(service, component, where(d.groups[first:], func(g *group) bool { return g.label == component.Name && g.Workload != nil }))
	}
}

func labelFor(service *services.Service) string {
	if len(service.Components) > 0 {
		return service.Components[0].Name
	}
	return service.Name
}

// configure hands a component's ports, links, labels and dependencies to its workloads.
func (d *division) configure(service *services.Service, component services.Component, workloads []*group) {
	named := func(name string) []*group {
		return where(workloads, func(g *group) bool { return isCalled(g.Workload, name) || g.extra && g.Name == name })
	}
	var listed []*group
	for _, name := range component.Workloads {
		matches := named(name)
		if len(matches) == 0 {
			d.findings.Add(finding.Errorf(component.Pos, "workloads names %q, but no such workload is labelled %s: %s", name, NameLabel, component.Name).
				WithHint("%s", choices(workloads)))
		}
		listed = append(listed, matches...)
	}
	running := where(workloads, func(g *group) bool { return g.Lifetime() == Runs })
	namesakes := named(component.Name)
	if alive := where(namesakes, func(g *group) bool { return g.Lifetime() == Runs }); len(alive) > 0 {
		namesakes = alive // a Job may share the name of the Deployment that waits for it
	}
	for _, g := range firstFilled(listed, namesakes, running, where(workloads, func(g *group) bool { return !g.extra })) {
		g.Links, g.pos = component.Links, component.Pos
		g.Labels = append(g.Labels, service.Labels...)
		g.wants = append(g.wants, service.ResourceDeps...)
	}
	if len(running) > 1 {
		running = nil
	}
	if targets := firstFilled(namesakes, listed, running); len(targets) > 0 {
		targets[0].Ports = component.Ports
	} else if len(component.Ports) > 0 && len(workloads) > 0 {
		d.findings.Add(finding.Warnf(component.Pos, "the ports of %q are not forwarded: it is not clear to which workload", component.Name).
			WithHint("Name it first under workloads. %s", choices(workloads)))
	}
}

func choices(workloads []*group) string {
	if len(workloads) == 0 {
		return "No workload has that label."
	}
	names := make([]string, len(workloads))
	for i, g := range workloads {
		names[i] = g.Workload.GetName()
	}
	return "The labelled workloads are: " + strings.Join(names, ", ") + "."
}

// groupExtra makes the group of one extra_resources entry. A workload among its objects,
// as a rule a Job, gives up its own group.
func (d *division) groupExtra(service *services.Service, extra services.ExtraResource, placed map[*item]bool) {
	g := &group{Resource: Resource{Name: extra.Name, Service: service.Name, Labels: slices.Clone(extra.Labels)}, extra: true, wants: slices.Clone(extra.ResourceDeps), pos: extra.Pos}
	for _, selector := range extra.Objects {
		it := d.selectObject(service, extra, selector)
		switch {
		case it == nil || it.class.kept(): // kept objects are applied before any resource
		case d.inExtra(it) || g.holds(it):
			d.findings.Add(finding.Errorf(extra.Pos, "%s is listed twice under extra_resources", it))
		case it.class != workload:
			placed[it] = true
			g.Objects = append(g.Objects, it.Unstructured)
		case g.Workload != nil:
			d.findings.Add(finding.Errorf(extra.Pos, "extra resource %q holds more than one workload", extra.Name).
				WithHint("Give %s an entry of its own.", it))
		default:
			placed[it] = true
			g.Workload, g.label = it.Unstructured, it.label
			d.groups = slices.DeleteFunc(d.groups, func(other *group) bool { return other.holds(it) })
		}
	}
	if len(extra.Objects) == 0 {
		// Without objects, the entry adds to the workload of its name.
		for _, other := range d.groups {
			if other.Service == service.Name && other.Workload != nil && other.Workload.GetName() == extra.Name {
				other.Labels, other.wants = append(other.Labels, g.Labels...), append(other.wants, g.wants...)
			}
		}
	}
	if g.Workload == nil && len(g.Objects) == 0 {
		d.absent[extra.Name] = true
		return
	}
	d.groups = append(d.groups, g)
}

// selectObject finds the one object that a selector means, among the service's own and then the unowned.
func (d *division) selectObject(service *services.Service, extra services.ExtraResource, selector string) *item {
	called := d.called[strings.ToLower(selector)]
	matches := firstFilled(
		where(called, func(it *item) bool { return it.service == service }),
		where(called, func(it *item) bool { return it.service == nil }))
	switch len(matches) {
	case 1:
		return matches[0]
	case 0:
		d.findings.Add(finding.Errorf(extra.Pos, "extra resource %q: service %q has no object %q", extra.Name, service.Name, selector).
			WithHint("Write name:kind, as the domain's kustomization renders them."))
	default:
		d.findings.Add(finding.Errorf(extra.Pos, "extra resource %q: %q fits %d objects", extra.Name, selector, len(matches)).
			WithHint("Write name:kind:namespace."))
	}
	return nil
}

func (d *division) inExtra(it *item) bool {
	return slices.ContainsFunc(d.groups, func(g *group) bool { return g.extra && g.holds(it) })
}

func (g *group) holds(it *item) bool {
	return g.Workload == it.Unstructured || slices.Contains(g.Objects, it.Unstructured)
}

// homeOf picks the group for a plain object: beside the workload of its name, else of its label.
func (d *division) homeOf(it *item) *group {
	service, fallback := "", Shared
	if it.service != nil {
		service, fallback = it.service.Name, it.service.Name
	}
	siblings := where(d.groups, func(g *group) bool { return g.Service == service && !g.extra })
	labelled := where(siblings, func(g *group) bool { return it.label != "" && g.label == it.label })
	homes := firstFilled(
		where(siblings, func(g *group) bool { return g.Workload != nil && g.Workload.GetName() == it.GetName() }),
		where(labelled, func(g *group) bool { return g.Lifetime() == Runs }),
		labelled,
		where(siblings, func(g *group) bool { return service != "" || g.Workload == nil }))
	if len(homes) > 0 {
		return homes[0]
	}
	home := &group{Resource: Resource{Name: fallback, Service: service}, pos: it.Pos}
	d.groups = append(d.groups, home)
	return home
}

// spellings gives the ways to name an object, from the shortest to the one that is unique.
func spellings(object *unstructured.Unstructured) []string {
	withKind := object.GetName() + ":" + strings.ToLower(object.GetKind())
	return []string{object.GetName(), withKind, withKind + ":" + object.GetNamespace()}
}

func isCalled(object *unstructured.Unstructured, name string) bool {
	return slices.ContainsFunc(spellings(object), func(spelling string) bool { return strings.EqualFold(spelling, name) })
}

// nameGroups names each workload's group with the shortest spelling that is its alone.
func (d *division) nameGroups() {
	unnamed := where(d.groups, func(g *group) bool { return g.Name == "" })
	uses := map[string]int{}
	for _, g := range unnamed {
		for _, spelling := range spellings(g.Workload) {
			uses[spelling]++
		}
	}
	for _, g := range unnamed {
		for _, g.Name = range spellings(g.Workload) {
			if owner := d.owners[g.Name]; uses[g.Name] == 1 && (owner == nil || owner.Name == g.Service) {
				break
			}
		}
	}
	for _, g := range where(d.groups, func(g *group) bool { return g.extra }) {
		owner := d.owners[g.Name]
		if owner != nil && owner.Name != g.Service || slices.ContainsFunc(d.groups, func(other *group) bool { return other != g && other.Name == g.Name }) {
			d.findings.Add(finding.Errorf(g.pos, "the name of extra resource %q is taken", g.Name).
				WithHint("Choose one that no service, workload or other extra resource has."))
		}
	}
}

func where[T any](all []T, keep func(T) bool) []T {
	var kept []T
	for _, one := range all {
		if keep(one) {
			kept = append(kept, one)
		}
	}
	return kept
}

func firstFilled[T any](lists ...[]T) []T {
	for _, list := range lists {
		if len(list) > 0 {
			return list
		}
	}
	return nil
}
