package tui

import (
	"slices"
	"strings"
	"time"

	"lok8s.dev/lo/tui/draw"
)

const flashTime = 3 * time.Second

// flash is a passing word in the footer. Failures are notices instead, and stay.
type flash struct {
	text  draw.Span
	until time.Time
}

func (f flash) showing(now time.Time) bool { return f.text.Text != "" && now.Before(f.until) }

func (m *model) say(text string) { m.flash = flash{draw.Accent.Says(text), m.clock.now.Add(flashTime)} }

func (m *model) warn(text string) { m.flash = flash{draw.Warn.Says(text), m.clock.now.Add(flashTime)} }

func keyHint(t draw.Theme, key, label string) string {
	return t.Paint(draw.Focus, key) + " " + t.Paint(draw.Muted, label)
}

// footer lists the keys that work now. Those for backing out, help and leaving always keep their place.
func (m *model) footer() string {
	var left, right []string
	general := generalActions()
	for _, a := range m.heard() {
		if a.label == "" || a.whyNot(m) != "" || a.relevant != nil && !a.relevant(m) {
			continue
		}
		hint := keyHint(m.theme, a.keyNames()[0], a.label)
		if slices.ContainsFunc(general, func(g action) bool { return g.title == a.title }) {
			right = append(right, hint)
		} else {
			left = append(left, hint)
		}
	}
	always := strings.Join(right, "  ") + " "
	for len(left) > 0 && draw.Width(strings.Join(left, "  ")+always)+3 > m.width {
		left = left[:len(left)-1]
	}
	if m.flash.showing(m.clock.now) {
		left = []string{m.theme.Join("", m.flash.text)}
	}
	return draw.Spread(" "+strings.Join(left, "  "), always, m.width)
}
