package deploy

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"lok8s.dev/lo/clusters/build"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/services"
)

// item is a private copy of a rendered object.
type item struct {
	build.Object
	class class
	// label is the value of NameLabel, and service the one that it leads to, if any.
	label   string
	service *services.Service
}

func (it *item) String() string { return fmt.Sprintf("%s %q", it.GetKind(), it.GetName()) }

// division is the state of one call of Divide.
type division struct {
	catalog *services.Catalog
	// owners maps the name of each service and component to the service.
	owners map[string]*services.Service
	items  []*item
	// owned and called find the items that stay, by service and by each spelling in lower case.
	owned  map[*services.Service][]*item
	called map[string][]*item
	// absent holds the names of workloads and groups that were left out on purpose.
	absent   map[string]bool
	groups   []*group
	findings finding.List
}

// Divide decides what is applied, and by whom. Objects without a namespace get the given
// one. It changes none of its arguments. A plan that comes with errors must not be applied.
//
// Salt keys the digest that restarts pods when their configuration changes, and must be
// private and lasting. Without one, Secrets do not count.
func Divide(catalog *services.Catalog, objects []build.Object, namespace string, salt []byte) (Plan, finding.List) {
	d := &division{catalog: cmp.Or(catalog, &services.Catalog{}), owners: map[string]*services.Service{}, absent: map[string]bool{}}
	d.indexServices()
	for _, object := range objects {
		object.Unstructured = object.DeepCopy()
		label := object.GetLabels()[NameLabel]
		d.items = append(d.items, &item{Object: object, class: classOf(object), label: label, service: d.owners[label]})
	}
	d.placeInNamespaces(cmp.Or(namespace, "default"))
	// Namespaces come first, so that they do not change when a service is switched off.
	plan := Plan{Kept: d.missingNamespaces()}
	d.leaveOut()
	d.refuseDuplicates()
	plan.Builds = d.resolveImages()
	for _, it := range d.items {
		d.retainClaims(it)
		if it.class == durable && it.GetKind() == "ConfigMap" {
			delete(it.Unstructured.Object, "immutable") // the cluster would refuse the next edit
		}
		if it.class.kept() {
			plan.Kept = append(plan.Kept, it.Unstructured)
		}
	}
	d.indexItems()
	d.formGroups()
	d.findUses(salt)
	d.groupHooks()
	d.resolveDeps()
	for _, g := range d.groups {
		if g.hook != nil {
			g.hook.After = g.Deps
			plan.Hooks = append(plan.Hooks, *g.hook)
		} else {
			plan.Resources = append(plan.Resources, g.Resource)
		}
	}
	return plan, d.findings.Sorted()
}

func (d *division) indexServices() {
	for i := range d.catalog.Services {
		d.owners[d.catalog.Services[i].Name] = &d.catalog.Services[i]
	}
	for i := range d.catalog.Services {
		service := &d.catalog.Services[i]
		for _, component := range service.Components {
			if other, taken := d.owners[component.Name]; taken && other != service {
				d.findings.Add(finding.Errorf(component.Pos, "the name %q already belongs to service %q", component.Name, other.Name).
					WithHint("Names of services and components must be unique in the project: labels and images carry them."))
				continue
			}
			d.owners[component.Name] = service
		}
	}
}

func (d *division) indexItems() {
	d.owned, d.called = map[*services.Service][]*item{}, map[string][]*item{}
	for _, it := range d.items {
		d.owned[it.service] = append(d.owned[it.service], it)
		for _, spelling := range spellings(it.Unstructured) {
			d.called[strings.ToLower(spelling)] = append(d.called[strings.ToLower(spelling)], it)
		}
	}
}

// leaveOut drops what must not run. Whatever may hold data stays, except custom
// resources, for which an operator would start pods.
func (d *division) leaveOut() {
	var rest []*item
	for _, it := range d.items {
		off := it.service != nil && !it.service.Enabled
		switch {
		case off && it.class != durable && it.class != passive:
			d.absent[it.GetName()] = true
		case it.service == nil && it.class == workload && it.label != "" && usesImage(it, d.imageOf(it.label)):
			d.absent[it.GetName()], d.absent[it.label] = true, true
			d.findings.Add(finding.Warnf(it.Pos, "%s is left out: services.yaml does not list %q, so nothing builds its image", it, it.label).
				WithHint("Add `%s: {}` under services.", it.label))
		default:
			if off {
				it.service = nil
			}
			rest = append(rest, it)
		}
	}
	d.items = rest
}

// refuseDuplicates finds objects that became one when they got their namespace.
func (d *division) refuseDuplicates() {
	seen := map[[3]string]*item{}
	for _, it := range d.items {
		id := [3]string{it.GroupVersionKind().GroupKind().String(), it.GetNamespace(), it.GetName()}
		if first, taken := seen[id]; taken {
			d.findings.Add(finding.Errorf(it.Pos, "%s is defined twice in namespace %q", it, it.GetNamespace()).
				WithHint("The other is at %s. Rename one, or give it a namespace of its own.", first.Pos))
		}
		seen[id] = it
	}
}

// retainClaims keeps a StatefulSet from taking its claims along when Tilt deletes it.
func (d *division) retainClaims(it *item) {
	path := []string{"spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted"}
	if policy, _, _ := unstructured.NestedString(it.Unstructured.Object, path...); it.class != workload || policy != "Delete" {
		return
	}
	_ = unstructured.SetNestedField(it.Unstructured.Object, "Retain", path...) // the path was just read
	d.findings.Add(finding.Warnf(it.Pos, "%s runs with whenDeleted: Retain, because a rebuild would otherwise delete its volumes", it))
}
