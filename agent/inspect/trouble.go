package inspect

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"lok8s.dev/lo/internal/termtext"
)

const (
	// causeWidth keeps a cause to one line of a wide terminal.
	causeWidth = 200
	// exitKilled is the exit code after SIGKILL.
	exitKilled = 137
)

// symptom says where more about a trouble can be found.
type symptom int

const (
	explained   symptom = iota // the pod's status says it all
	crashed                    // in its output, or in the events of a probe that killed it
	notPulled                  // in the events, once the status only says that it backs off
	notReady                   // in the events of its probes
	notPlaced                  // in its volume claims
	notPrepared                // in the events about its volumes and sandbox
)

// trouble is what a pod's own status says about why it is not well.
type trouble struct {
	symptom symptom
	// line is empty when the status shows nothing wrong.
	line string
	// container is the one at fault, and label names it where the pod has several.
	container container
	label     string
	// run is how a crashed container ended, and previous is set if another run has begun since.
	run      termination
	previous bool
}

func (t trouble) String() string {
	if t.line == "" {
		return ""
	}
	return shortLine(t.label + t.line)
}

func shortLine(text string) string {
	words := strings.Fields(termtext.WithoutColour(text))
	return ansi.Truncate(termtext.Line(strings.Join(words, " ")), causeWidth, "…")
}

func troubleOf(p pod) trouble {
	switch scheduled := p.Status.Conditions.get("PodScheduled"); {
	case p.ready(), p.finished(), p.leaving():
		return trouble{}
	case p.Status.Reason != "": // the node evicted or rejected it
		return trouble{line: strings.TrimSuffix(strings.ToLower(p.Status.Reason)+": "+p.Status.Message, ": ")}
	case scheduled.Status == "False":
		return trouble{symptom: notPlaced, line: "unschedulable: " + schedulerReason(cmp.Or(scheduled.Message, scheduled.Reason))}
	case p.Spec.NodeName == "":
		return trouble{symptom: notPlaced}
	}
	// A container that is merely not ready often waits for one that is broken.
	mildest := trouble{symptom: notPrepared}
	for _, c := range p.Spec.all() {
		t := containerTrouble(c, p.statusOf(c.Name))
		t.container = c
		if p.Spec.isInit(c.Name) {
			t.label = "init container " + c.Name + ": "
		} else if len(p.Spec.Containers) > 1 {
			t.label = c.Name + ": "
		}
		switch {
		case t.line == "":
		case t.symptom != notReady:
			return t
		case mildest.line == "":
			mildest = t
		}
	}
	return mildest
}

func containerTrouble(c container, status containerStatus) trouble {
	state, last := status.State, status.LastState.Terminated
	switch {
	case status.Ready:
		return trouble{}
	case state.Terminated != nil && (state.Terminated.ExitCode != 0 || last != nil):
		return crash(c, *state.Terminated, false)
	case state.Waiting != nil && state.Waiting.Reason == "CrashLoopBackOff" && last != nil:
		return crash(c, *last, false)
	case state.Waiting != nil:
		return waitingTrouble(c, state.Waiting.Reason, state.Waiting.Message)
	case state.Running == nil:
		return trouble{}
	case last != nil && last.ExitCode != 0 && last.Reason != "Unknown": // Unknown follows a restart of the node
		return crash(c, *last, true)
	case c.StartupProbe != nil && !status.Started:
		return trouble{symptom: notReady, line: "startup probe has not passed"}
	case c.ReadinessProbe != nil:
		return trouble{symptom: notReady, line: "readiness probe has not passed"}
	default:
		return trouble{}
	}
}

func crash(c container, run termination, previous bool) trouble {
	switch limit := c.Resources.Limits["memory"]; {
	case run.Reason == "OOMKilled" && limit != "":
		return trouble{line: "out of memory (limit " + limit + ")"}
	case run.Reason == "OOMKilled":
		return trouble{line: "out of memory (no limit; the node ran out)"}
	case run.Reason == "StartError" || run.Reason == "ContainerCannotRun":
		return trouble{line: "cannot start: " + runtimeReason(run.Message)}
	}
	t := trouble{symptom: crashed, line: fmt.Sprintf("exit %d", run.ExitCode), run: run, previous: previous}
	// The runtime can miss that memory was the reason, above all in a container's first moments.
	if limit := c.Resources.Limits["memory"]; run.ExitCode == exitKilled && limit != "" {
		t.line += " (killed; memory limit " + limit + ")"
	}
	if words := lastWords(strings.Split(run.Message, "\n")); words != "" {
		t.line += ": " + words
	}
	return t
}

func waitingTrouble(c container, reason, message string) trouble {
	switch reason {
	case "", "ContainerCreating", "PodInitializing":
		return trouble{}
	case "ErrImagePull", "ImagePullBackOff":
		if why := pullReason(message); why != "" {
			return trouble{line: "cannot pull " + c.Image + ": " + why}
		}
		return trouble{symptom: notPulled, line: "cannot pull " + c.Image}
	case "InvalidImageName":
		return trouble{line: fmt.Sprintf("%q is not an image name", c.Image)}
	case "ErrImageNeverPull":
		return trouble{line: c.Image + " is not on the node, and imagePullPolicy is Never"}
	case "CreateContainerConfigError":
		return trouble{line: missingObject(message)}
	case "RunContainerError", "CreateContainerError":
		return trouble{line: "cannot start: " + runtimeReason(message)}
	default:
		return trouble{line: strings.TrimSuffix(reason+": "+message, ": ")}
	}
}

var (
	// pullWrapping is what the kubelet and containerd put around a registry's answer.
	pullWrapping = regexp.MustCompile(`^((Back-off pulling|Failed to pull|failed to pull and unpack) image "[^"]*"(: |$)|` +
		`ErrImagePull: |rpc error: code = \w+ desc = |failed to resolve (reference "[^"]*"|image): |failed to do request: |` +
		`(Head|Get) "[^"]*": |unexpected status from \w+ request to \S+: |\S+[:@]\S+: )+`)
	schedulerWrapping = regexp.MustCompile(`^0/\d+ nodes are available: |\.? ?(no new claims to deallocate|preemption:).*$|\.( not found)?$`)
	runtimeWrapping   = regexp.MustCompile(`^.*(unable to start container process|starting container process caused): (error during container init: )?|: unknown$`)
	notFound          = regexp.MustCompile(`(configmap|secret) "([^"]+)" not found`)
	// failureWords mark the line of a program's last output that says why it gave up.
	failureWords = regexp.MustCompile(`(?i)^panic:|(error|exception)\b|\bfatal\b`)
	// stackLine matches the lines that runtimes print around the reason.
	stackLine = regexp.MustCompile(`^(\s|goroutine \d|created by |exit status \d|Node\.js v\d|[}\])]+$|[\w./*()\[\]-]+\(.*\)$)`)
)

func pullReason(message string) string { return pullWrapping.ReplaceAllString(message, "") }

func schedulerReason(message string) string { return schedulerWrapping.ReplaceAllString(message, "") }

func runtimeReason(message string) string {
	return runtimeWrapping.ReplaceAllString(strings.TrimSpace(message), "")
}

// missingObject rewords a message about an absent ConfigMap or Secret, and keeps any other.
func missingObject(message string) string {
	switch match := notFound.FindStringSubmatch(message); {
	case match == nil:
		return message
	case match[1] == "secret":
		return "Secret " + match[2] + " does not exist"
	default:
		return "ConfigMap " + match[2] + " does not exist"
	}
}

// lastWords picks the line of a dead program's output that is most likely to say why:
// the last one, unless that belongs to a stack trace.
func lastWords(lines []string) string {
	var last, lastProse string
	for i := len(lines) - 1; i >= 0; i-- {
		line := termtext.WithoutColour(lines[i])
		if strings.TrimSpace(line) == "" {
			continue
		}
		if !stackLine.MatchString(line) {
			if last == "" || failureWords.MatchString(line) {
				return line
			}
			lastProse = cmp.Or(lastProse, line)
		}
		last = cmp.Or(last, line)
	}
	return cmp.Or(lastProse, last)
}
