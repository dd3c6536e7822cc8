package deploy

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
)

// Select narrows the plan to the objects that have all the labels. The result has the
// matching Kept objects, and each resource with a match: its Name, its Service, the matching
// Objects, and its Workload if that matches. No labels select nothing.
func (p Plan) Select(wanted map[string]string) Plan {
	selector := labels.SelectorFromValidatedSet(wanted)
	matches := func(object *unstructured.Unstructured) bool {
		return object != nil && len(wanted) > 0 && selector.Matches(labels.Set(object.GetLabels()))
	}
	selected := Plan{Kept: where(p.Kept, matches)}
	for _, resource := range p.Resources {
		part := Resource{Name: resource.Name, Service: resource.Service, Objects: where(resource.Objects, matches)}
		if matches(resource.Workload) {
			part.Workload = resource.Workload
		}
		if part.Workload != nil || len(part.Objects) > 0 {
			selected.Resources = append(selected.Resources, part)
		}
	}
	return selected
}

// Needs lists, sorted, the other services that a service's resources and hooks wait for,
// directly or not. Services that are off are not in the plan, and so not in the list.
func (p Plan) Needs(service string) []string {
	owners, awaited := map[string]string{}, map[string][]string{}
	for _, resource := range p.Resources {
		owners[resource.Name] = resource.Service
		awaited[resource.Service] = append(awaited[resource.Service], resource.Deps...)
	}
	for _, hook := range p.Hooks {
		owners[hook.Title()] = hook.Service
		awaited[hook.Service] = append(awaited[hook.Service], hook.After...)
	}
	needed := map[string]bool{}
	for queue := []string{service}; len(queue) > 0; queue = queue[1:] {
		for _, name := range awaited[queue[0]] {
			if owner := owners[name]; owner != "" && owner != service && !needed[owner] {
				needed[owner] = true
				queue = append(queue, owner)
			}
		}
	}
	return slices.Sorted(maps.Keys(needed))
}
