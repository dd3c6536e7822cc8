package tilt

import (
	"context"
	"encoding/json"
	"regexp"
	"strings"
	"time"

	"github.com/coder/websocket"

	"lok8s.dev/lo/internal/termtext"
)

// Source says who wrote a line. The values are those of the agent's API.
type Source string

// The sources.
const (
	FromPod   Source = "pod"
	FromBuild Source = "build"
	FromSync  Source = "sync"
	FromEvent Source = "event"
	FromTilt  Source = "tilt"
)

// LogLine is one whole line of output.
type LogLine struct {
	Time time.Time
	// Resource names a resource of the plan, and is empty for Tilt's own lines.
	Resource string
	Source   Source
	// Text holds no control characters except colour codes.
	Text string
}

// Logs calls deliver with what Tilt remembers and then with each new batch of lines,
// until ctx is done or Tilt ends (ErrEnded). One call delivers no line twice.
func (p *Process) Logs(ctx context.Context, deliver func([]LogLine)) error {
	ctx, cancel := p.whileRunning(ctx)
	defer cancel()
	plan, lines := indexCache{dir: p.dir}, newAssembler()
	lines.notes = &p.notes
	for {
		_ = p.readFrames(ctx, func(frame view) { // every break has the same cure
			plan.refresh()
			if batch := lines.add(frame, plan.owners); len(batch) > 0 {
				deliver(batch)
			}
		})
		if err := pause(ctx, reconnectDelay); err != nil {
			return err
		}
	}
}

func (p *Process) readFrames(ctx context.Context, handle func(view)) error {
	const largestFrame = 64 << 20 // the first holds the whole backlog
	//nolint:bodyclose // the connection takes the body over
	socket, _, err := websocket.Dial(ctx, p.webURL("/ws/view"), &websocket.DialOptions{HTTPClient: p.web, HTTPHeader: p.webHeader()})
	if err != nil {
		return err
	}
	defer func() { _ = socket.CloseNow() }()
	socket.SetReadLimit(largestFrame)
	for {
		_, content, err := socket.Read(ctx)
		if err != nil {
			return err
		}
		var frame view
		if err := json.Unmarshal(content, &frame); err != nil {
			return err
		}
		handle(frame)
	}
}

// assembler joins segments into lines, and skips those that a reconnect replays. Tilt
// renumbers its segments when it drops old ones, so each span's progress is kept by time.
type assembler struct {
	spans map[string]*span
	notes *noteBoard
}

type span struct {
	partial string
	// latest is the time of the newest segment, and taken counts the segments of just that time.
	latest time.Time
	taken  int
}

func newAssembler() *assembler { return &assembler{spans: map[string]*span{}, notes: &noteBoard{}} }

// restartNotice starts the one message that Tilt puts into a pod's output without ending its line.
const restartNotice = "Detected container restart."

// longestLine is where output that never ends its line is broken.
const longestLine = 64 << 10

func (a *assembler) add(frame view, owners map[string]string) []LogLine {
	var lines []LogLine
	replayed := map[string]int{}
	for _, piece := range frame.LogList.Segments {
		if strings.HasPrefix(piece.SpanID, "monitor:") {
			continue // a table of each rollout, drawn again at every step; the service's state says as much
		}
		state := a.spans[piece.SpanID]
		if state == nil {
			state = &span{}
			a.spans[piece.SpanID] = state
		}
		if piece.Time.Equal(state.latest) {
			replayed[piece.SpanID]++
		}
		if frame.IsComplete && (piece.Time.Before(state.latest) || piece.Time.Equal(state.latest) && replayed[piece.SpanID] <= state.taken) {
			continue
		}
		if piece.Time.After(state.latest) {
			state.latest, state.taken, replayed[piece.SpanID] = piece.Time, 0, 1
		}
		if piece.Time.Equal(state.latest) {
			state.taken++
		}
		line := LogLine{Time: piece.Time, Resource: owners[frame.LogList.Spans[piece.SpanID].ManifestName], Source: sourceOf(piece.SpanID)}
		if strings.HasPrefix(piece.Text, restartNotice) && !strings.HasSuffix(piece.Text, "\n") {
			piece.Text += "\n"
		}
		for _, text := range state.extend(piece.Text) {
			if line.Text = termtext.LogLine(a.notes.read(piece, text)); line.tidy() {
				lines = append(lines, line)
			}
		}
	}
	return lines
}

var (
	// chatter is what Tilt says at every build and sync, whatever the outcome. A build's own
	// output stands behind an arrow or further in, so it cannot be mistaken for this.
	chatter = regexp.MustCompile(`^(?:     (?:Pushing with Docker client|Authenticating to image repo: \S+|Sending image data|` +
		`[0-9a-f]{12}: (?:Pushing|Pushed|Mounted from|Layer already exists)\b.*|\[background\] read source files.*|` +
		`Applying YAML to cluster|Objects applied to cluster:|Building image|Step \d+ - [\d.]+s \(.*\))|` +
		`Will copy \d+ file\(s\) to container: \S+)$`)
	eventPrefix = regexp.MustCompile(`^\[event: (\w+ \S+)\] `)
)

// tidy shortens a line of Tilt's own, and reports whether it is worth keeping. Tilt spaces
// its output with empty lines, which mean nothing once lines are merged.
func (l *LogLine) tidy() (keep bool) {
	if l.Source == FromPod {
		return true
	}
	plain := strings.TrimRight(termtext.WithoutColour(l.Text), " ")
	if l.Source == FromEvent {
		l.Text = eventPrefix.ReplaceAllString(plain, "$1: ")
	}
	return plain != "" && !chatter.MatchString(plain)
}

// extend adds text, and returns the lines that it completes.
func (s *span) extend(text string) []string {
	lines := strings.Split(s.partial+text, "\n")
	last := len(lines) - 1
	if s.partial = lines[last]; len(s.partial) > longestLine {
		s.partial = ""
		return lines
	}
	return lines[:last]
}

func sourceOf(spanID string) Source {
	switch kind, _, _ := strings.Cut(spanID, ":"); kind {
	case "pod":
		return FromPod
	case "build", "kubernetesapply", "dockerimage", "cmd", "localserve":
		return FromBuild
	case "liveupdate":
		return FromSync
	case "events":
		return FromEvent
	default:
		return FromTilt
	}
}
