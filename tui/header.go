package tui

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/tui/draw"
)

// header gives up facts from the right, and then cuts the name, to keep the phase, the hold and the lights.
func (m *model) header(s scene) string {
	t := m.theme
	name := t.Join(" › ", draw.Strong.Says(filepath.Base(s.Root)), draw.Plain.Says(s.Domain))
	glyph, word := phaseWords(s.Phase)
	if s.Phase == api.PhaseUnknown && m.link.agent == nil && m.link.failure == nil {
		word = "Connecting"
	}
	state := "  " + s.theme.Join("  ", glyph.Tone.Says(glyph.Text+" "+word), holdNote(s.Hold))
	lights := light(s.theme, "tilt", s.Tilt.Running, s.Tilt.Detail != "") + "  " +
		light(t, "agent", m.link.agent != nil, m.link.failure != nil) + " "
	room := m.width - draw.Width(lights) - 1
	left := draw.Clip(t.Paint(draw.Badge, " lo ")+" "+name, room-draw.Width(state)) + state
	for _, fact := range m.facts(s) {
		if longer := left + "  " + fact; fact != "" && draw.Width(longer) <= room {
			left = longer
		}
	}
	return draw.Spread(left, lights, m.width)
}

func phaseWords(phase api.Phase) (glyph draw.Span, word string) {
	if word = string(phase); word != "" {
		word = strings.ToUpper(word[:1]) + word[1:]
	}
	switch phase {
	case api.PhaseReady:
		return draw.Good.Says("●"), word
	case api.PhaseStarting, api.PhaseStopping, api.PhaseUpdating:
		return draw.Warn.Says("◐"), word
	case api.PhaseDegraded:
		return draw.Warn.Says("▲"), word
	case api.PhaseFailed:
		return draw.Bad.Says("✖"), word
	case api.PhaseUnknown:
		return draw.Muted.Says("◌"), word
	default:
		return draw.Plain.Says("○"), word
	}
}

func holdNote(hold api.Hold) draw.Span {
	switch hold {
	case "":
		return draw.Span{}
	case api.HeldByGit:
		return draw.Warn.Says("■ held by git")
	default:
		return draw.Warn.Says("■ held")
	}
}

// facts come painted. In a narrow window the load goes before what does not change.
func (m *model) facts(s scene) []string {
	t := s.theme
	var still, load []string
	if nodes := s.Cluster.Nodes; len(nodes) > 0 {
		still = []string{t.Paint(draw.Muted, nodes[0].KubeletVersion), t.Join("", nodesNote(s.Cluster))}
	}
	narrow, samples := m.width < sideBySide, headerSamples
	if narrow {
		samples = headerSamples / 2
	}
	for _, g := range gauges(s) {
		load = append(load, g.brief(t, samples))
	}
	last := []string{t.Paint(draw.Muted, m.timing.text)}
	if s.Notify {
		last = append(last, t.Paint(draw.Muted, "notifying"))
	}
	if narrow {
		return slices.Concat(load, still, last)
	}
	return slices.Concat(still, load, last)
}

// timing is how long the last up or down took. An up of what was already up does not count.
type timing struct {
	text string
	// repeat is when the last such up began.
	repeat time.Time
}

func (t *timing) observe(before, now api.Project) {
	op := now.Operation
	fresh := op != nil && (before.Operation == nil || !before.Operation.Started.Equal(op.Started))
	if fresh && op.Kind == api.OperationUp && isUp(before.Phase) && !destructive(before.Pending) {
		t.repeat = op.Started
	}
	switch {
	case op != nil && op.Started.Equal(t.repeat):
	case op == nil || op.Running() || len(op.Failure) > 0:
		t.text = ""
	default:
		t.text = fmt.Sprintf("%s in %s", op.Kind, draw.Duration(op.Finished.Sub(op.Started)))
	}
}

func light(t draw.Theme, name string, on, broken bool) string {
	glyph := draw.Muted.Says("○")
	switch {
	case on:
		glyph = draw.Good.Says("●")
	case broken:
		glyph = draw.Bad.Says("✖")
	}
	return t.Join(" ", draw.Muted.Says(name), glyph)
}
