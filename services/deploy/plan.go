// Package deploy divides a domain's rendered objects between lo's own applier, which
// never deletes, and Tilt, which deletes whatever it rebuilds or switches off.
package deploy

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"lok8s.dev/lo/services"
)

// NameLabel ties an object to the service or component of that name.
const NameLabel = "lok8s.dev/name"

// Shared names the resource of the stateless objects that belong to no service and no workload.
const Shared = "(shared)"

// Plan says who applies what.
type Plan struct {
	// Kept may hold data, or is configuration that pods read when they start. It must be
	// applied before Tilt gets the resources, and Tilt never sees it.
	Kept []*unstructured.Unstructured
	// Resources go to Tilt: those of the services in the catalog's order, then the others.
	Resources []Resource
	// Builds lists the images that are made from the working tree.
	Builds []Build
	// Hooks are those of the services that are on. Any may be removed: nothing then waits for it.
	Hooks []Hook
}

// Resource is one workload with the objects around it. It is deployed, watched and
// rebuilt under its name.
type Resource struct {
	// Name is unique in the plan. A resource without a service never has a service's name.
	Name string
	// Service is empty for a workload that no service owns, and for Shared.
	Service string
	// Workload runs the pods. It is nil for Shared and other groups of plain objects.
	Workload *unstructured.Unstructured
	// Objects are the others: Services, accounts and the like.
	Objects []*unstructured.Unstructured
	// Uses lists the objects, of any resource, that must exist before the workload's pods start.
	Uses   []*unstructured.Unstructured
	Ports  []services.Port
	Links  []services.Link
	Labels []string
	// Deps names the resources, and the hooks by title, that must have been ready once before this one is first deployed.
	Deps []string
}

// Build is one image. Manifests name it Image, with or without a tag.
type Build struct {
	Image   string
	Service string
	services.Build
}

// Lifetime says what "ready" means for a resource.
type Lifetime string

// The lifetimes.
const (
	// Runs is ready while a pod is.
	Runs Lifetime = "runs"
	// Finishes is ready once its pod has succeeded.
	Finishes Lifetime = "finishes"
	// Exists is ready once applied: it starts no pod now.
	Exists Lifetime = "exists"
)

// Lifetime follows from the workload.
func (r Resource) Lifetime() Lifetime {
	if r.Workload == nil {
		return Exists
	}
	fields := r.Workload.Object
	replicas, scaled, _ := unstructured.NestedInt64(fields, "spec", "replicas")
	suspended, _, _ := unstructured.NestedBool(fields, "spec", "suspend")
	restart, _, _ := unstructured.NestedString(fields, "spec", "restartPolicy")
	switch kind := r.Workload.GetKind(); {
	case kind == "CronJob", suspended, scaled && replicas == 0:
		return Exists
	case kind == "Job", restart == "Never", restart == "OnFailure":
		return Finishes
	default:
		return Runs
	}
}
