package tui

import (
	"fmt"
	"path/filepath"
	"strings"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/tui/draw"
)

// header gives up the cluster's facts from the right, and then cuts the name, to keep the phase and the lights.
func (m *model) header(s scene) string {
	t := m.theme
	name := t.Join(" › ", draw.Strong.Says(filepath.Base(s.Root)), draw.Plain.Says(s.Domain))
	phase := "  " + s.theme.Join("", m.phase(s))
	lights := light(s.theme, "tilt", s.Tilt.Running, s.Tilt.Detail != "") + "  " +
		light(t, "agent", m.link.agent != nil, m.link.failure != nil) + " "
	room := m.width - draw.Width(lights) - 1
	left := draw.Clip(t.Paint(draw.Badge, " lo ")+" "+name, room-draw.Width(phase)) + phase
	for _, fact := range clusterFacts(s) {
		if longer := left + "  " + s.theme.Join("", fact); draw.Width(longer) <= room {
			left = longer
		}
	}
	return draw.Spread(left, lights, m.width)
}

func (m *model) phase(s scene) draw.Span {
	word := string(s.Phase)
	if word != "" {
		word = strings.ToUpper(word[:1]) + word[1:]
	}
	switch s.Phase {
	case api.PhaseReady:
		return draw.Good.Says("● " + word)
	case api.PhaseStarting, api.PhaseStopping, api.PhaseUpdating:
		return draw.Warn.Says("◐ " + word)
	case api.PhaseDegraded:
		return draw.Warn.Says("▲ " + word)
	case api.PhaseFailed:
		return draw.Bad.Says("✖ " + word)
	case api.PhaseUnknown:
		if m.link.agent == nil && m.link.failure == nil {
			word = "Connecting"
		}
		return draw.Muted.Says("◌ " + word)
	default:
		return draw.Plain.Says("○ " + word)
	}
}

func clusterFacts(s scene) []draw.Span {
	var facts []draw.Span
	if nodes := s.Cluster.Nodes; len(nodes) > 0 {
		ready := 0
		for _, node := range nodes {
			if node.Ready {
				ready++
			}
		}
		count := draw.Muted.Says(draw.Count(len(nodes), "node", "nodes"))
		if ready < len(nodes) {
			count = draw.Warn.Says(fmt.Sprintf("%d/%d nodes", ready, len(nodes)))
		}
		if version := nodes[0].KubeletVersion; version != "" {
			facts = append(facts, draw.Muted.Says(version))
		}
		facts = append(facts, count)
	}
	if s.Operation != nil && !s.Operation.Running() && len(s.Operation.Failure) == 0 {
		facts = append(facts, draw.Muted.Says(fmt.Sprintf("%s in %s", s.Operation.Kind, draw.Duration(s.operationTime()))))
	}
	return facts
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
