package inspect

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/clusters/kube"
	"lok8s.dev/lo/internal/termtext"
)

// Events returns what Kubernetes reported about a workload, its ReplicaSets or Jobs, its
// pods, past ones too, and their volume claims. The oldest comes first.
func Events(ctx context.Context, client *kube.Client, ref api.WorkloadRef) ([]api.KubeEvent, error) {
	w, err := find(ctx, client, ref)
	if err != nil {
		return nil, err
	}
	all, err := listEvents(ctx, client, ref.Namespace)
	if err != nil {
		return nil, err
	}
	events := []api.KubeEvent{}
	for _, e := range all {
		if about := e.InvolvedObject; w.includes(about.Kind, about.Name) {
			events = append(events, api.KubeEvent{
				Time: e.time(), Warning: e.Type == "Warning", Object: termtext.Line(about.Kind + "/" + about.Name),
				Reason: termtext.Line(e.Reason), Message: termtext.Line(strings.TrimSpace(e.Message)), Count: max(e.Count, e.Series.Count, 1),
			})
		}
	}
	return events, nil
}

// listEvents puts the oldest first. Times have whole seconds; names end in a finer clock.
func listEvents(ctx context.Context, client *kube.Client, namespace string) ([]event, error) {
	events, err := list[event](ctx, client, "Event", namespace, "")
	clock := func(e event) string { return e.Metadata.Name[strings.LastIndex(e.Metadata.Name, ".")+1:] }
	slices.SortStableFunc(events, func(a, b event) int {
		return cmp.Or(cmp.Compare(a.time().Unix(), b.time().Unix()), cmp.Compare(clock(a), clock(b)))
	})
	return events, err
}

func (w *workload) includes(kind, name string) bool {
	hasPart := func(name string) bool {
		return slices.ContainsFunc(w.parts, func(p part) bool { return p.Metadata.Name == name })
	}
	switch kind {
	case kindPod:
		// A pod that is gone is known by its name: that of its maker, a dash and a suffix.
		maker := name[:max(strings.LastIndex(name, "-"), 0)]
		makesPods := w.object != nil && w.ref.Kind != kindDeployment && w.ref.Kind != kindCronJob
		return hasPart(maker) || makesPods && maker == w.ref.Name ||
			slices.ContainsFunc(w.pods, func(p pod) bool { return p.Metadata.Name == name })
	case kindClaim:
		return slices.ContainsFunc(w.pods, func(p pod) bool { return slices.Contains(p.Spec.claims(), name) })
	case w.ref.Kind:
		return name == w.ref.Name
	default:
		return (kind == kindReplicaSet || kind == kindJob) && hasPart(name)
	}
}
