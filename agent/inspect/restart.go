package inspect

import (
	"context"
	"fmt"
	"time"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/clusters/kube"
	"lok8s.dev/lo/internal/finding"
)

// Restart has a workload's pods replaced, and does not wait for the new ones. Where there is
// no rollout to start, as under an operator, it deletes the pods for their owner to make again.
func Restart(ctx context.Context, client *kube.Client, ref api.WorkloadRef) error {
	w, err := find(ctx, client, ref)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	switch {
	case ref.Kind == kindPod:
		return finding.Failf("pod %s cannot be restarted: no controller would make it again", ref.Name).
			WithHint("Run it in a Deployment, or delete it and apply its manifest again.")
	case ref.Kind == kindJob:
		return finding.Failf("Job %s cannot be restarted: a Job runs once", ref.Name).
			WithHint("If it belongs to a service, lo service rebuild runs it again.")
	case ref.Kind == kindCronJob:
		return finding.Failf("CronJob %s cannot be restarted: each of its runs gets new pods anyway", ref.Name)
	case w.object == nil || w.object.Spec.UpdateStrategy.Type == "OnDelete":
		return deletePods(ctx, client, w.pods)
	case w.object.Spec.Paused:
		return finding.Failf("Deployment %s cannot be restarted while its rollout is paused", ref.Name).
			WithHint("Remove spec.paused from it.")
	}
	patch := fmt.Appendf(nil, `{"spec":{"template":{"metadata":{"annotations":{"kubectl.kubernetes.io/restartedAt":%q}}}}}`,
		time.Now().UTC().Format(time.RFC3339Nano))
	return client.Patch(ctx, kube.Ref{APIVersion: versionOf(ref.Kind), Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name}, patch)
}

func deletePods(ctx context.Context, client *kube.Client, pods []pod) error {
	for _, p := range pods {
		if p.ended() {
			continue
		}
		err := client.Delete(ctx, kube.Ref{APIVersion: "v1", Kind: kindPod, Namespace: p.Metadata.Namespace, Name: p.Metadata.Name})
		if err != nil && !kube.IsNotFound(err) {
			return err
		}
	}
	return nil
}
