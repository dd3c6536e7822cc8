package tilt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"lok8s.dev/lo/services/deploy"
)

// currentPods lists, newest first, the pods that the last apply made. A pod from before
// has another template hash or, after a trigger, a workload with another uid.
func (j *judge) currentPods(u unit) []pod {
	applied := j.applies[u.Name].Status
	if j.applyLags(u) {
		return nil
	}
	var current []pod
	for _, candidate := range j.discoveries[u.Name].Status.Pods {
		if !candidate.Deleting && candidate.AncestorUID != "" && strings.Contains(applied.ResultYAML, candidate.AncestorUID) &&
			strings.Contains(applied.ResultYAML, candidate.PodTemplateSpecHash) {
			current = append(current, candidate)
		}
	}
	slices.SortFunc(current, func(a, b pod) int { return cmp.Or(b.CreatedAt.Compare(a.CreatedAt), cmp.Compare(a.Name, b.Name)) })
	return current
}

// applyLags reports that a build has succeeded, and the news of its apply is still on the way.
func (j *judge) applyLags(u unit) bool {
	for _, build := range j.resources[u.Name].Status.BuildHistory {
		if !build.isSync() {
			return build.Error == "" && j.applies[u.Name].Status.LastApplyTime.Before(build.StartTime)
		}
	}
	return false
}

// runtime judges a workload that was deployed without error.
func (j *judge) runtime(u unit, result *Resource) {
	pods := j.currentPods(u)
	if u.Lifetime == deploy.Finishes && j.hasFinished(u, pods) {
		result.Phase, result.Detail = Live, "finished"
		return
	}
	if len(pods) == 0 {
		result.Phase, result.Detail = Starting, "waits for a pod"
		return
	}
	if u.Lifetime == deploy.Finishes {
		pods = pods[:1] // the others are earlier attempts
	}
	// Pods that the node evicted stay around, and count only while nothing replaces them.
	if alive := slices.DeleteFunc(slices.Clone(pods), func(p pod) bool { return p.Phase == "Failed" }); len(alive) > 0 {
		pods = alive
	}
	for _, candidate := range pods {
		if trouble := candidate.trouble(); trouble != "" {
			result.Phase, result.Detail = Crashing, trouble
			result.Pod, result.Restarts = candidate.Name, candidate.restarts()
			return
		}
	}
	ready := slices.DeleteFunc(slices.Clone(pods), func(p pod) bool { return !p.ready() })
	switch {
	case len(ready) == 0:
		result.Phase, result.Detail = Starting, pods[0].progress()
	case u.Lifetime == deploy.Finishes:
		result.Phase, result.Detail = Starting, "runs"
	default:
		result.Phase, result.Detail = j.forwarding(u, ready)
		result.Pod, result.Restarts = ready[0].Name, ready[0].restarts()
	}
}

func (j *judge) hasFinished(u unit, pods []pod) bool {
	applied := j.applies[u.Name].Status
	if j.applyLags(u) {
		return false
	}
	complete := slices.ContainsFunc(applied.Conditions, func(c condition) bool { return c.Type == "JobComplete" && c.Status == "True" })
	succeeded := slices.ContainsFunc(pods, func(p pod) bool { return p.Phase == "Succeeded" })
	busy := slices.ContainsFunc(pods, func(p pod) bool { return p.Phase == "Pending" || p.Phase == "Running" })
	if complete || succeeded && !busy {
		j.finished[u.Name] = applied.LastApplyTime
	}
	seen, known := j.finished[u.Name]
	return known && !busy && seen.Equal(applied.LastApplyTime)
}

// portGrace is how long a host port may be taken before that is a failure: the forward to
// the previous pod holds it for a moment. Tilt's creation times are in whole seconds.
const portGrace = 3 * time.Second

func (j *judge) forwarding(u unit, ready []pod) (Phase, string) {
	listening := map[int]bool{}
	for _, forward := range j.forwards {
		if forward.Metadata.Annotations[resourceAnnotation] != u.Name ||
			!slices.ContainsFunc(ready, func(p pod) bool { return p.Name == forward.Spec.PodName }) {
			continue
		}
		for _, status := range forward.Status.ForwardStatuses {
			listening[status.LocalPort] = status.Error == "" && !status.StartedAt.IsZero()
			if problem := listenProblem(status); problem != "" {
				if j.now.Sub(forward.Metadata.CreationTimestamp) > portGrace {
					return Failed, problem
				}
				j.provisional = true
			}
		}
	}
	for _, port := range u.Ports {
		if !listening[port] {
			return Starting, fmt.Sprintf("waits for the forward of port %d", port)
		}
	}
	return Live, ""
}

func listenProblem(status forwardStatus) string {
	switch message := strings.ToLower(status.Error); {
	case strings.Contains(message, "permission denied"):
		return fmt.Sprintf("port %d on this machine needs root: forward from one above 1023", status.LocalPort)
	case strings.Contains(message, "address already in use"), strings.Contains(message, "unable to listen"):
		return fmt.Sprintf("port %d on this machine is taken by another program", status.LocalPort)
	default:
		return ""
	}
}

func (p pod) restarts() (sum int) {
	for _, c := range slices.Concat(p.InitContainers, p.Containers) {
		sum += c.Restarts
	}
	return sum
}

func (p pod) ready() bool {
	return p.Phase == "Running" && len(p.Containers) > 0 && !slices.ContainsFunc(p.Containers, func(c container) bool { return !c.Ready })
}

// trouble says why the pod does not run, or is empty while it may yet.
func (p pod) trouble() string {
	for _, c := range slices.Concat(p.InitContainers, p.Containers) {
		trouble := c.trouble()
		if trouble == "" {
			continue
		}
		if len(p.InitContainers)+len(p.Containers) > 1 {
			return c.Name + ": " + trouble
		}
		return trouble
	}
	if p.Phase == "Failed" {
		return cmp.Or(strings.Join(p.Errors, "; "), "the pod failed")
	}
	return ""
}

func (c container) trouble() string {
	if ended := c.State.Terminated; ended != nil {
		switch {
		// A node that was stopped reports its containers like this, and then starts them.
		case ended.ExitCode == 0, strings.HasSuffix(ended.Reason, "Unknown"):
			return ""
		case ended.Reason == "OOMKilled":
			return "OOMKilled: out of memory"
		default:
			return fmt.Sprintf("exit code %d", ended.ExitCode)
		}
	}
	if waiting := c.State.Waiting; waiting != nil {
		switch reason := waiting.Reason; {
		case strings.Contains(reason, "Image"):
			return reason + ": " + c.Image
		case strings.HasSuffix(reason, "BackOff"), strings.HasSuffix(reason, "Error"):
			return reason
		}
	}
	return ""
}

// progress says what a pod that is not ready is waiting for.
func (p pod) progress() string {
	for _, c := range p.Conditions {
		if c.Type == "PodScheduled" && c.Status == "False" {
			return "not scheduled: " + cmp.Or(c.Message, c.Reason)
		}
	}
	for _, c := range p.InitContainers {
		if c.State.Terminated == nil && c.State.Waiting == nil && !c.Ready {
			return "waits for init container " + c.Name
		}
	}
	if p.Phase == "Running" {
		return "waits for the pod to be ready"
	}
	return "the pod is starting"
}
