package tilt

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Tilt knows nothing of a step that went on in the background, or of a supervised process.
// The scripts report on those in the pod's log, and these are their words.
const notePrefix = "[lo] "

var (
	stepNote    = regexp.MustCompile(`^(run step (".*"|\d+)|` + restartName + `) (runs in the background|has finished|failed with .*|was ended after .*)$`)
	processNote = regexp.MustCompile(`^the process (?:starts again|ended with (exit code \d+), .*)$`)
)

// note is the last word from a pod on its steps, or on its process.
type note struct {
	// phase is Live when all is well again.
	phase  Phase
	detail string
	time   time.Time
}

type noteKey struct {
	span    string
	process bool
}

// noteBoard carries notes from Logs to Watch. The zero value is ready.
type noteBoard struct {
	mu    sync.Mutex
	notes map[noteKey]note
	// changed is closed at the next change.
	changed chan struct{}
}

func (b *noteBoard) snapshot() (map[noteKey]note, <-chan struct{}) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.changed == nil {
		b.changed = make(chan struct{})
	}
	return maps.Clone(b.notes), b.changed
}

// read takes note of a line of the log, and returns the text to show for it.
func (b *noteBoard) read(piece segment, text string) string {
	if sourceOf(piece.SpanID) != FromPod {
		return withoutScript(text)
	}
	// The process may have left a line unfinished.
	if _, words, found := strings.Cut(text, notePrefix); found {
		if news, process := parseNote(strings.TrimSpace(words)); news.phase != "" {
			news.time = piece.Time
			b.post(noteKey{piece.SpanID, process}, news)
		}
	}
	return text
}

func (b *noteBoard) post(key noteKey, news note) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.notes == nil {
		b.notes = map[noteKey]note{}
	}
	if b.notes[key] = news; news.phase == Live {
		delete(b.notes, key)
	}
	if b.changed != nil {
		close(b.changed)
		b.changed = nil
	}
}

func parseNote(words string) (news note, process bool) {
	if match := processNote.FindStringSubmatch(words); match != nil {
		if match[1] == "" {
			return note{phase: Live}, true
		}
		return note{phase: Crashing, detail: match[1]}, true
	}
	match := stepNote.FindStringSubmatch(words)
	switch {
	case match == nil:
		return note{}, false
	case match[3] == "has finished":
		return note{phase: Live}, false
	case match[3] != "runs in the background":
		return note{phase: Failed, detail: words}, false
	case match[1] == restartName:
		return note{phase: Building, detail: "waits for the process to end"}, false
	}
	command, err := strconv.Unquote(match[2])
	if err != nil {
		command = "step " + match[2]
	}
	return note{phase: Building, detail: "run: " + strings.Join(strings.Fields(command), " ")}, false
}

// heardNote is a note with the restarts that its pod had when it came. A new container makes it void.
type heardNote struct {
	time     time.Time
	restarts int
}

// applyNotes corrects a result that is not unwell for another reason.
func (j *judge) applyNotes(u unit, result *Resource) {
	if len(j.notes) == 0 || result.Phase != Live && result.Phase != Starting {
		return
	}
	// A step under way comes before a crash, which it may be about to mend.
	order := []Phase{Failed, Building, Crashing, result.Phase}
	for _, candidate := range j.currentPods(u) {
		for _, process := range []bool{false, true} {
			key := noteKey{"pod:" + u.Name + ":" + candidate.Name, process}
			news, found := j.notes[key]
			if !found {
				continue
			}
			if !j.heard[key].time.Equal(news.time) {
				j.heard[key] = heardNote{news.time, candidate.restarts()}
			}
			void := j.heard[key].restarts != candidate.restarts() || news.phase == Failed && result.LastUpdate.Started.After(news.time)
			if !void && slices.Index(order, news.phase) < slices.Index(order, result.Phase) {
				result.Phase, result.Detail = news.phase, news.detail
				result.Pod, result.Restarts = candidate.Name, candidate.restarts()
			}
		}
	}
}

var (
	failedCommand = regexp.MustCompile(`command ("sh -c .*") failed with exit code: (\d+)`)
	nameArgument  = regexp.MustCompile(`" ` + runProgram + ` ("(?:[^"\\]|\\.)*") `)
)

// withoutScript names the step where Tilt's message about its failure quotes all of run.sh.
func withoutScript(message string) string {
	if !strings.Contains(message, runProgram) {
		return message
	}
	return failedCommand.ReplaceAllStringFunc(message, func(found string) string {
		parts := failedCommand.FindStringSubmatch(found)
		command, _ := strconv.Unquote(parts[1])
		argument := nameArgument.FindStringSubmatch(command)
		if argument == nil {
			return found
		}
		name, _ := strconv.Unquote(argument[1])
		return name + " failed with exit code " + parts[2]
	})
}
