package inspect

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/clusters/kube"
	"lok8s.dev/lo/internal/termtext"
)

// Workloads lists all that runs pods, by namespace and name. Pods of a controller that is
// not built in, such as an operator's database, come under that controller's kind and name.
func Workloads(ctx context.Context, client *kube.Client) ([]api.Workload, error) {
	all, err := surveyAll(ctx, client)
	if err != nil {
		return nil, err
	}
	summaries := make([]api.Workload, len(all))
	for i, w := range all {
		summaries[i] = w.summary()
	}
	return summaries, nil
}

// Get reads one workload.
func Get(ctx context.Context, client *kube.Client, ref api.WorkloadRef) (api.Workload, error) {
	w, err := find(ctx, client, ref, kindService)
	if err != nil {
		return api.Workload{}, err
	}
	return w.summary(), nil
}

// ImagesInUse lists, sorted, the image references in all pods and workload templates.
func ImagesInUse(ctx context.Context, client *kube.Client) ([]string, error) {
	all, err := surveyAll(ctx, client)
	var images []string
	for _, w := range all {
		containers := w.template().Spec.all()
		for _, job := range w.parts {
			containers = append(containers, job.Spec.Template.Spec.all()...)
		}
		for _, p := range w.pods {
			containers = append(containers, p.Spec.all()...)
		}
		for _, c := range containers {
			images = append(images, termtext.Line(c.Image))
		}
	}
	slices.Sort(images)
	return slices.Compact(images), err
}

func (w *workload) summary() api.Workload {
	summary := api.Workload{
		WorkloadRef: api.WorkloadRef{Namespace: w.ref.Namespace, Kind: termtext.Line(w.ref.Kind), Name: termtext.Line(w.ref.Name)},
		System:      slices.Contains([]string{"kube-system", "kube-public", "kube-node-lease", "local-path-storage"}, w.ref.Namespace),
		Desired:     w.desired(),
		Ports:       w.ports(),
		Pods:        make([]api.Pod, len(w.pods)),
	}
	for i, p := range w.pods {
		summary.Pods[i] = p.summary()
		summary.Created = p.Metadata.CreationTimestamp
		if p.ready() {
			summary.Ready++
		}
	}
	if w.object != nil {
		summary.Created = w.object.Metadata.CreationTimestamp
	}
	well, detail := w.health(summary.Ready, summary.Desired)
	summary.Well, summary.Detail = well, shortLine(detail)
	return summary
}

// desired counts the pods that should be ready now.
func (w *workload) desired() int {
	switch {
	case w.object != nil && w.object.Spec.Replicas != nil:
		return *w.object.Spec.Replicas
	case w.object != nil && w.ref.Kind == kindDaemonSet:
		return w.object.Status.DesiredNumberScheduled
	}
	count := 0
	for _, p := range w.pods {
		if !p.ended() && !p.leaving() {
			count++
		}
	}
	return count
}

func (w *workload) health(ready, desired int) (well bool, detail string) {
	switch {
	case w.object == nil:
		return w.podsHealth(ready, desired)
	case w.ref.Kind == kindJob:
		return jobHealth(*w.object, w.pods)
	case w.ref.Kind == kindCronJob:
		return w.cronHealth()
	}
	// An evicted pod lingers beside its replacement, and says nothing about the present.
	if cause := firstCause(slices.DeleteFunc(slices.Clone(w.pods), pod.ended)); cause != "" {
		return false, cause
	}
	switch failure := w.object.Status.Conditions.get("ReplicaFailure"); {
	case failure.holds():
		return false, failure.Message
	case ready < desired:
		return false, fmt.Sprintf("%d of %d pods ready", ready, desired)
	case desired == 0:
		return true, "no pods wanted"
	default:
		return true, ""
	}
}

// podsHealth judges a workload of which only the pods are known.
func (w *workload) podsHealth(ready, desired int) (well bool, detail string) {
	current := w.pods
	if desired > 0 {
		current = slices.DeleteFunc(slices.Clone(w.pods), pod.ended)
	}
	switch cause := firstCause(current); {
	case cause != "":
		return false, cause
	case ready < desired:
		return false, "starting"
	case desired > 0:
		return true, ""
	case w.pods[0].finished():
		return true, "finished"
	default:
		return true, "terminating"
	}
}

func jobHealth(job controller, pods []pod) (well bool, detail string) {
	switch failure := job.Status.Conditions.get("Failed"); {
	case job.Status.Conditions.get("Complete").holds():
		return true, "finished"
	case failure.holds():
		return false, "failed: " + cmp.Or(firstCause(pods), failure.Message, failure.Reason)
	case job.Spec.Suspend:
		return true, "suspended"
	case slices.ContainsFunc(pods, pod.ready), len(pods) > 0 && pods[0].finished():
		return true, "running"
	default:
		return false, cmp.Or(firstCause(pods), "starting")
	}
}

// cronHealth goes by the newest run.
func (w *workload) cronHealth() (well bool, detail string) {
	if w.object.Spec.Suspend {
		return true, "suspended"
	}
	if len(w.parts) > 0 {
		job := w.parts[0].controller
		pods := slices.DeleteFunc(slices.Clone(w.pods), func(p pod) bool {
			parent, _ := p.Metadata.controller()
			return parent.Name != job.Metadata.Name
		})
		if !job.Status.Conditions.get("Complete").holds() {
			return jobHealth(job, pods)
		}
	}
	return true, "scheduled " + w.object.Spec.Schedule
}

func firstCause(pods []pod) string {
	for _, p := range pods {
		if cause := troubleOf(p).String(); cause != "" {
			return cause
		}
	}
	return ""
}

func (w *workload) ports() []int {
	ports := []int{}
	for _, c := range w.template().Spec.all() {
		for _, port := range c.Ports {
			if isTCP(port.Protocol) {
				ports = append(ports, port.ContainerPort)
			}
		}
	}
	for _, s := range w.services {
		for _, port := range s.Spec.Ports {
			// A target given by name is one of the containers' ports.
			if number := int(port.TargetPort.IntVal); number > 0 && isTCP(port.Protocol) {
				ports = append(ports, number)
			}
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}

func isTCP(protocol string) bool { return protocol == "" || protocol == "TCP" }

func (p pod) summary() api.Pod {
	summary := api.Pod{
		Name: p.Metadata.Name, Status: termtext.Line(p.statusWord()), Ready: p.ready(),
		Node: termtext.Line(p.Spec.NodeName), IP: termtext.Line(p.Status.PodIP), Created: p.Metadata.CreationTimestamp,
	}
	for _, c := range p.Spec.all() {
		status := p.statusOf(c.Name)
		summary.Restarts += status.RestartCount
		summary.Containers = append(summary.Containers, api.Container{
			Name: c.Name, Image: termtext.Line(c.Image), Init: p.Spec.isInit(c.Name),
			Ready: status.Ready, Restarts: status.RestartCount, State: termtext.Line(status.State.String()),
		})
	}
	return summary
}

func (p pod) statusWord() string {
	switch {
	case p.leaving():
		return "Terminating"
	case p.finished():
		return "Completed"
	case p.Status.Reason != "":
		return p.Status.Reason
	}
	for _, c := range p.Spec.all() {
		prefix := ""
		if p.Spec.isInit(c.Name) {
			prefix = "Init:"
		}
		switch state := p.statusOf(c.Name).State; {
		case state.Waiting != nil && state.Waiting.Reason != "":
			return prefix + state.Waiting.Reason
		case state.Terminated != nil && state.Terminated.ExitCode != 0:
			return prefix + cmp.Or(state.Terminated.Reason, "Error")
		case state.Running != nil && prefix != "" && c.RestartPolicy != "Always":
			return "Init:Running"
		}
	}
	return cmp.Or(p.Status.Phase, "Pending")
}

func (s containerState) String() string {
	switch {
	case s.Running != nil:
		return "running"
	case s.Terminated != nil && s.Terminated.Reason == "OOMKilled":
		return "out of memory"
	case s.Terminated != nil:
		return fmt.Sprintf("exit %d", s.Terminated.ExitCode)
	case s.Waiting != nil && s.Waiting.Reason != "":
		return "waiting: " + s.Waiting.Reason
	default:
		return "waiting"
	}
}
