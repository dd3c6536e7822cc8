package inspect

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/clusters/kube"
	"lok8s.dev/lo/internal/finding"
)

// ChooseContainer finds a running container to enter: the named one, or else the pod's
// default. It prefers a ready pod, but takes another, since that is when a shell is needed most.
func ChooseContainer(ctx context.Context, client *kube.Client, ref api.WorkloadRef, name string) (kube.Container, error) {
	w, err := find(ctx, client, ref)
	if err != nil {
		return kube.Container{}, err
	}
	ready := slices.DeleteFunc(slices.Clone(w.pods), func(p pod) bool { return !p.ready() })
	for _, p := range slices.Concat(ready, w.pods) {
		wanted := cmp.Or(name, p.Metadata.Annotations.DefaultContainer, p.Spec.Containers[0].Name)
		if p.statusOf(wanted).State.Running != nil && !p.leaving() {
			return p.source(wanted).Container, nil
		}
	}
	var names []string
	for _, c := range w.template().Spec.all() {
		names = append(names, c.Name)
	}
	if name != "" && !slices.Contains(names, name) {
		return kube.Container{}, finding.Failf("%s has no container %q", ref, name).WithHint("It has %s.", strings.Join(names, ", "))
	}
	why := w.summary().Detail
	if len(w.pods) > 0 {
		why = cmp.Or(diagnose(ctx, client, w.pods[0]), why)
	}
	return kube.Container{}, finding.Failf("%s has no running container to enter: %s", ref, cmp.Or(why, name+" is not running")).
		WithHint("See lo workload describe %s.", ref)
}

// Shell runs command in a container and returns its exit code. Without a command it runs
// bash, or else sh.
func Shell(ctx context.Context, client *kube.Client, container kube.Container, command []string, streams kube.Streams) (int, error) {
	run := command
	if len(command) == 0 {
		run = []string{"sh", "-c", "if command -v bash >/dev/null 2>&1; then exec bash; fi; exec sh"}
	}
	code, err := client.Exec(ctx, container, run, streams)
	if err == nil {
		return code, nil
	}
	absent := strings.Contains(err.Error(), "executable file not found") || strings.Contains(err.Error(), "no such file or directory")
	switch {
	case absent && len(command) == 0:
		return 0, finding.Failf("the image of container %s has no shell", container.Name).
			WithHint("Name a program that it has after --, or build on a base with sh, such as busybox.")
	case absent:
		return 0, finding.Failf("container %s has no program %q", container.Name, command[0])
	default:
		return 0, finding.Failf("%s", shortLine(runtimeReason(err.Error())))
	}
}
