package tilt

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"lok8s.dev/lo/internal/termtext"
	"lok8s.dev/lo/services/deploy"
)

// observation is all that is known at one moment. Its maps come from separate
// streams, so one may be a little ahead of another.
type observation struct {
	index       index
	written     time.Time
	now         time.Time
	resources   map[string]uiResource
	applies     map[string]kubernetesApply
	discoveries map[string]kubernetesDiscovery
	forwards    map[string]portForward
	watches     map[string]fileWatch
	notes       map[noteKey]note
}

// judge turns observations into states.
type judge struct {
	observation
	// provisional is set when the passing of time alone can change the state.
	provisional bool
	// finished holds, by unit, the apply whose Job was seen to succeed. Its pod may be cleaned up later.
	finished map[string]time.Time
	// past holds, by unit, the builds of the last observation.
	past  map[string][]pastBuild
	heard map[noteKey]heardNote
}

func newJudge() *judge {
	return &judge{finished: map[string]time.Time{}, past: map[string][]pastBuild{}, heard: map[noteKey]heardNote{}}
}

// urgency orders the phases for a resource of several units, which shows the first that applies.
var urgency = []Phase{Failed, Crashing, Building, Waiting, Starting, Live}

func (j *judge) state(seen observation) (state State, provisional bool) {
	j.observation, j.provisional = seen, false
	state.Loaded = j.resources[markerName].digest()
	if j.refused() {
		state.LoadError, state.Refused = loadCause(j.resources[tiltfileResource].Status.BuildHistory[0].Error), j.index.Hash
	}
	// The units of a resource are adjacent, with the workload last.
	for _, u := range j.index.Units {
		part := j.unit(u)
		if last := len(state.Resources) - 1; last >= 0 && state.Resources[last].Name == u.Resource {
			if before := state.Resources[last]; slices.Index(urgency, before.Phase) < slices.Index(urgency, part.Phase) {
				part.Phase, part.Detail = before.Phase, before.Detail
			}
			state.Resources = state.Resources[:last]
		}
		state.Resources = append(state.Resources, part)
	}
	return state, j.provisional
}

// refused reports that Tilt has tried the Tiltfile that was written last, and failed.
func (j *judge) refused() bool {
	loads := j.resources[tiltfileResource].Status.BuildHistory
	return len(loads) > 0 && loads[0].Error != "" && !loads[0].StartTime.Before(j.written)
}

func (r uiResource) digest() string {
	for _, link := range slices.Backward(r.Status.EndpointLinks) {
		if found, marked := strings.CutPrefix(link.URL, markerLink); marked {
			return found
		}
	}
	return ""
}

func (j *judge) unit(u unit) Resource {
	status := j.resources[u.Name].Status
	result := Resource{Name: u.Resource, Updates: j.updates(u), Changed: status.HasPendingChanges && status.TriggerMode.held()}
	newest := status.CurrentBuild
	if newest.StartTime.IsZero() && len(status.BuildHistory) > 0 {
		newest = status.BuildHistory[0]
	}
	if len(result.Updates) > 0 {
		result.LastUpdate = result.Updates[0]
	}
	if u.Workload {
		result.Namespace = u.Object.Namespace
	}
	switch {
	case (u.Workload || u.Hook) && j.resources[u.Name].digest() != u.Digest && !j.refused():
		result.Phase = Waiting
	case status.DisableStatus.State == "Disabled":
		result.Phase, result.Detail = Failed, "it was disabled in Tilt's own web page"
	case !status.CurrentBuild.StartTime.IsZero() && !newest.isSync():
		result.Phase = Building
	case u.Hook && newest.StartTime.IsZero() && status.UpdateStatus != "pending" && !status.Queued:
		result.Phase, result.Detail = Live, "waits for a change"
	case status.UpdateStatus == "pending", status.Queued, newest.StartTime.IsZero():
		result.Phase, result.Detail = Waiting, j.awaited(u)
	case newest.Error != "":
		result.Phase, result.Detail = Failed, buildCause(newest.Error)
		if !u.Workload && !u.Hook {
			result.Detail = fmt.Sprintf("%s %s: %s", u.Object.Kind, u.Object.Name, result.Detail)
		}
	case u.Hook && status.RuntimeStatus == "error":
		result.Phase, result.Detail = Failed, "its serve_cmd has ended"
	case u.Lifetime == deploy.Exists:
		result.Phase = Live
	default:
		j.runtime(u, &result)
		j.applyNotes(u, &result)
	}
	if result.Pod == "" && u.Workload {
		if pods := j.currentPods(u); len(pods) > 0 {
			result.Pod, result.Restarts = pods[0].Name, pods[0].restarts()
		}
	}
	result.Detail = termtext.Line(result.Detail)
	return result
}

func (b buildRecord) isSync() bool { return strings.HasPrefix(b.SpanID, "liveupdate:") }

func (j *judge) awaited(u unit) string {
	waiting := j.resources[u.Name].Status.Waiting
	switch waiting.Reason {
	case "waiting-for-cluster":
		return "waits for the cluster"
	case "waiting-for-dep":
		var names []string
		for _, other := range j.index.Units {
			awaited := slices.ContainsFunc(waiting.On, func(on struct{ Name string }) bool { return on.Name == other.Name })
			if awaited && other.Resource != u.Resource && other.Resource != deploy.Shared {
				names = append(names, other.Resource)
			}
		}
		if len(names) > 0 {
			return "waits for " + strings.Join(slices.Compact(names), ", ")
		}
	}
	return ""
}

// wrapping matches what Tilt, Docker and Kubernetes put in front of a cause.
var wrapping = regexp.MustCompile(`^(ImageBuild|Build Failed|docker build|failed to solve|rpc error: code = \w+ desc =|` +
	`Command "(?:[^"\\]|\\.)*" failed:|` + // a hook's, which may be long enough to hide the cause
	`failed to solve with frontend [\w.]+|failed to (build LLB|create LLB definition|compute cache key)|` +
	`failed to calculate checksum of ref \S+|failed to walk \S+|kubernetes apply|Error response from daemon|(Updating pod|executing on container) \S+):? `)

func buildCause(message string) string {
	cause := strings.Join(strings.Fields(termtext.WithoutColour(withoutScript(message))), " ")
	for wrapping.MatchString(cause) {
		cause = wrapping.ReplaceAllString(cause, "")
	}
	return cause
}

// loadCause drops the Starlark traceback, which points into a file that the user did not write.
func loadCause(message string) string {
	if strings.HasPrefix(message, "Traceback") {
		if _, cause, found := strings.Cut(message, "\nError"); found {
			_, message, _ = strings.Cut(cause, ": ")
		}
	}
	return termtext.Line(strings.TrimSpace(message))
}
