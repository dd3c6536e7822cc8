// Package inspect answers questions about what runs in a cluster, whoever put it there,
// and reaches into its pods. Every string that it returns is safe to show in a terminal.
package inspect

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/clusters/kube"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/termtext"
)

// readLimit ends a question to a cluster that is frozen, and so neither answers nor refuses.
const readLimit = 15 * time.Second

const (
	kindPod         = "Pod"
	kindService     = "Service"
	kindReplicaSet  = "ReplicaSet"
	kindDeployment  = "Deployment"
	kindStatefulSet = "StatefulSet"
	kindDaemonSet   = "DaemonSet"
	kindJob         = "Job"
	kindCronJob     = "CronJob"
	kindClaim       = "PersistentVolumeClaim"
)

// workload is a top-level owner with all that belongs to it.
type workload struct {
	ref api.WorkloadRef
	// object is nil for a lone pod, and for an owner of a kind that is not built in.
	object *controller
	// parts are the ReplicaSets or Jobs between it and its pods.
	parts []part
	// pods has the newest first.
	pods []pod
	// services are those that select its pods, if they were asked for.
	services []service
}

type part struct {
	kind string
	controller
}

// template is what its pods are made from, or else the newest of them.
func (w *workload) template() template {
	switch {
	case w.object == nil:
		return template{Metadata: w.pods[0].Metadata, Spec: w.pods[0].Spec}
	case w.ref.Kind == kindCronJob:
		return w.object.Spec.JobTemplate.Spec.Template
	default:
		return w.object.Spec.Template
	}
}

func list[T any](ctx context.Context, client *kube.Client, kind, namespace, fields string) ([]T, error) {
	query := kube.Query{APIVersion: versionOf(kind), Kind: kind, Namespace: namespace, Fields: fields}
	query.MetadataOnly = kind == kindReplicaSet // each old revision holds a whole template
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	return kube.List[T](ctx, client, query)
}

func versionOf(kind string) string {
	switch kind {
	case kindDeployment, kindStatefulSet, kindDaemonSet, kindReplicaSet:
		return "apps/v1"
	case kindJob, kindCronJob:
		return "batch/v1"
	default:
		return "v1"
	}
}

// surveyAll reads every workload in the cluster.
func surveyAll(ctx context.Context, client *kube.Client) ([]*workload, error) {
	return survey(ctx, client, "", kindDeployment, kindStatefulSet, kindDaemonSet, kindReplicaSet, kindJob, kindCronJob, kindService)
}

// find reads one workload, with as few lists as its kind allows and those of the extra kinds.
func find(ctx context.Context, client *kube.Client, ref api.WorkloadRef, extra ...string) (*workload, error) {
	var kinds []string
	switch ref.Kind {
	case kindPod:
	case kindStatefulSet, kindDaemonSet, kindJob:
		kinds = []string{ref.Kind}
	case kindDeployment:
		kinds = []string{kindDeployment, kindReplicaSet}
	case kindCronJob:
		kinds = []string{kindCronJob, kindJob}
	default:
		kinds = []string{kindReplicaSet}
	}
	all, err := survey(ctx, client, ref.Namespace, append(kinds, extra...)...)
	if err != nil {
		return nil, err
	}
	if found, ok := first(all, func(w *workload) bool { return w.ref == ref }); ok {
		return found, nil
	}
	return nil, finding.Failf("the cluster has no %s", termtext.Line(ref.String())).WithHint("See lo workload list --all.")
}

// survey lists the pods and the given kinds at once, and sorts them into workloads.
func survey(ctx context.Context, client *kube.Client, namespace string, kinds ...string) ([]*workload, error) {
	var pods []pod
	var services []service
	controllers := make([][]controller, len(kinds))
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		pods, err = list[pod](ctx, client, kindPod, namespace, "")
		return err
	})
	for i, kind := range kinds {
		group.Go(func() (err error) {
			if kind == kindService {
				services, err = list[service](ctx, client, kind, namespace, "")
			} else {
				controllers[i], err = list[controller](ctx, client, kind, namespace, "")
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	tree := family{workloads: map[api.WorkloadRef]*workload{}, above: map[api.WorkloadRef]api.WorkloadRef{}}
	for i, kind := range kinds {
		for _, object := range controllers[i] {
			tree.addController(kind, object)
		}
	}
	slices.SortFunc(pods, func(a, b pod) int { return newestFirst(a.Metadata, b.Metadata) })
	for _, p := range pods {
		w := tree.at(tree.ownerOf(p))
		w.pods = append(w.pods, p)
	}
	return tree.sorted(services), nil
}

func newestFirst(a, b metadata) int {
	return cmp.Or(b.CreationTimestamp.Compare(a.CreationTimestamp), cmp.Compare(a.Name, b.Name))
}

// family sorts objects under their top-level owners.
type family struct {
	workloads map[api.WorkloadRef]*workload
	// above leads from a ReplicaSet or a Job to the workload that its pods count for.
	above map[api.WorkloadRef]api.WorkloadRef
}

func (f family) at(ref api.WorkloadRef) *workload {
	if f.workloads[ref] == nil {
		f.workloads[ref] = &workload{ref: ref}
	}
	return f.workloads[ref]
}

func (f family) addController(kind string, object controller) {
	ref := api.WorkloadRef{Namespace: object.Metadata.Namespace, Kind: kind, Name: object.Metadata.Name}
	parent, owned := object.Metadata.controller()
	switch {
	case owned && (kind == kindReplicaSet || kind == kindJob && parent.Kind == kindCronJob):
		f.above[ref] = api.WorkloadRef{Namespace: ref.Namespace, Kind: parent.Kind, Name: parent.Name}
		w := f.at(f.above[ref])
		w.parts = append(w.parts, part{kind, object})
	case kind == kindReplicaSet:
		f.above[ref] = ref
	default:
		f.at(ref).object = &object
	}
}

func (f family) ownerOf(p pod) api.WorkloadRef {
	parent, owned := p.Metadata.controller()
	if !owned || parent.Kind == "Node" { // a node owns its static pods
		return api.WorkloadRef{Namespace: p.Metadata.Namespace, Kind: kindPod, Name: p.Metadata.Name}
	}
	ref := api.WorkloadRef{Namespace: p.Metadata.Namespace, Kind: parent.Kind, Name: parent.Name}
	if top, known := f.above[ref]; known {
		return top
	}
	// The ReplicaSet is newer than its list, or was deleted before its pods.
	if name, ok := strings.CutSuffix(ref.Name, "-"+p.Metadata.Labels["pod-template-hash"]); ok && ref.Kind == kindReplicaSet {
		ref.Kind, ref.Name = kindDeployment, name
	}
	return ref
}

func (f family) sorted(services []service) []*workload {
	maps.DeleteFunc(f.workloads, func(_ api.WorkloadRef, w *workload) bool { return w.object == nil && len(w.pods) == 0 })
	for _, w := range f.workloads {
		slices.SortFunc(w.parts, func(a, b part) int { return newestFirst(a.Metadata, b.Metadata) })
		for _, s := range services {
			if s.Metadata.Namespace == w.ref.Namespace && w.selectedBy(s) {
				w.services = append(w.services, s)
			}
		}
	}
	return slices.SortedFunc(maps.Values(f.workloads), func(a, b *workload) int {
		return cmp.Or(cmp.Compare(a.ref.Namespace, b.ref.Namespace), cmp.Compare(a.ref.Name, b.ref.Name), cmp.Compare(a.ref.Kind, b.ref.Kind))
	})
}

func (w *workload) selectedBy(s service) bool {
	selects := func(labels map[string]string) bool {
		for key, wanted := range s.Spec.Selector {
			if value, ok := labels[key]; !ok || value != wanted {
				return false
			}
		}
		return len(s.Spec.Selector) > 0
	}
	return selects(w.template().Metadata.Labels) || slices.ContainsFunc(w.pods, func(p pod) bool { return selects(p.Metadata.Labels) })
}
