package inspect

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/fields"

	"lok8s.dev/lo/clusters/kube"
)

// crashTail is enough lines to reach above most stack traces.
const crashTail = 60

// Diagnose says in one short line why a pod is not well. It returns "" for a pod that is
// well, gone, or starting with nothing wrong so far.
func Diagnose(ctx context.Context, client *kube.Client, namespace, name string) (string, error) {
	pods, err := list[pod](ctx, client, kindPod, namespace, fields.OneTermEqualSelector("metadata.name", name).String())
	if err != nil || len(pods) == 0 {
		return "", err
	}
	return diagnose(ctx, client, pods[0]), nil
}

// diagnose adds to a pod's trouble what its events, output and claims say. What cannot be
// read leaves the line as the status gave it.
func diagnose(ctx context.Context, client *kube.Client, p pod) string {
	t := troubleOf(p)
	if t.symptom == explained {
		return t.String()
	}
	all, _ := listEvents(ctx, client, p.Metadata.Namespace)
	slices.Reverse(all)
	events := slices.DeleteFunc(slices.Clone(all), func(e event) bool {
		about := e.InvolvedObject
		return about.UID != p.Metadata.UID || t.container.Name != "" && !strings.HasSuffix(about.FieldPath, "{"+t.container.Name+"}")
	})
	var better string
	switch t.symptom {
	case crashed:
		better = crashCause(ctx, client, p, t, events)
	case notPulled:
		if e, ok := newest(events, "Failed", "Failed to pull"); ok {
			better = t.line + ": " + pullReason(e.Message)
		}
	case notReady:
		probe, _, _ := strings.Cut(t.line, " ")
		better = probeFailure(events, probe)
	case notPlaced:
		better = unboundClaim(ctx, client, p, t, all)
	case notPrepared:
		better = preparationFailure(p, events)
	}
	if better != "" {
		t.line = better
	}
	return t.String()
}

// newest takes events with the newest first.
func newest(events []event, reason, words string) (event, bool) {
	return first(events, func(e event) bool {
		return e.Reason == reason && strings.Contains(strings.ToLower(e.Message), strings.ToLower(words))
	})
}

func crashCause(ctx context.Context, client *kube.Client, p pod, t trouble, events []event) string {
	for _, probe := range []string{"liveness", "startup"} {
		// An exit after a probe's verdict is the kubelet's doing, whatever the code.
		if kill, ok := newest(events, "Killing", "failed "+probe+" probe"); ok && !kill.time().Before(t.run.StartedAt) {
			if failure := probeFailure(events, probe); failure != "" {
				return failure
			}
			return probe + " probe failed"
		}
	}
	if t.run.Message != "" {
		return ""
	}
	lines, _ := readLog(ctx, client, p.source(t.container.Name), kube.LogOptions{Tail: crashTail, Previous: t.previous})
	texts := make([]string, len(lines))
	for i, line := range lines {
		texts[i] = line.Text
	}
	if words := lastWords(texts); words != "" {
		return t.line + ": " + words
	}
	return ""
}

// probeWrapping is the pod's address, which a probe's error gives twice.
var probeWrapping = regexp.MustCompile(`Get "[^"]*": |HTTP probe failed with `)

func probeFailure(events []event, probe string) string {
	e, ok := newest(events, "Unhealthy", probe+" probe")
	if !ok {
		return ""
	}
	_, message, _ := strings.Cut(e.Message, ":")
	message = strings.Replace(probeWrapping.ReplaceAllString(message, ""), "statuscode:", "HTTP", 1)
	return strings.TrimSuffix(probe+" probe failed: "+strings.TrimSpace(message), ": ")
}

func unboundClaim(ctx context.Context, client *kube.Client, p pod, t trouble, events []event) string {
	// A claim that waits for its first consumer is unbound because the pod has no node, not the reverse.
	if len(p.Spec.claims()) == 0 || t.line != "" && !strings.Contains(strings.ToLower(t.line), "volume") {
		return ""
	}
	claims, _ := list[claim](ctx, client, kindClaim, p.Metadata.Namespace, "")
	for _, c := range claims {
		if c.Status.Phase == "Bound" || !slices.Contains(p.Spec.claims(), c.Metadata.Name) {
			continue
		}
		line := "unschedulable: claim " + c.Metadata.Name + " is not bound"
		if e, ok := first(events, func(e event) bool {
			return e.InvolvedObject.UID == c.Metadata.UID && (e.Type == "Warning" || e.Reason == "FailedBinding")
		}); ok {
			return line + ": " + strings.Replace(e.Message, "storageclass.storage.k8s.io", "StorageClass", 1)
		}
		if t.line != "" {
			return line
		}
	}
	return ""
}

var mountFailure = regexp.MustCompile(`^\S+ failed for volume "([^"]+)" ?: `)

func preparationFailure(p pod, events []event) string {
	if p.Status.Conditions.get("PodReadyToStartContainers").holds() { // whatever failed has since worked
		return ""
	}
	for _, e := range events {
		switch e.Reason {
		case "FailedMount", "FailedAttachVolume":
			if match := mountFailure.FindStringSubmatch(e.Message); match != nil {
				return fmt.Sprintf("volume %s does not mount: %s", match[1], missingObject(e.Message[len(match[0]):]))
			}
			return e.Message
		case "FailedCreatePodSandBox":
			return e.Message
		}
	}
	return ""
}
