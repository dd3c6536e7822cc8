package tui

import (
	"cmp"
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

// footer lists the keys that work now. The pinned ones always keep their place.
func (m *model) footer() string {
	var left, right []string
	for _, a := range m.actionsIn(m.scope()) {
		if a.label == "" || a.relevant != nil && !a.relevant(m) || a.whyNot(m) != "" {
			continue
		}
		if a.relabel != nil {
			a.label = cmp.Or(a.relabel(m), a.label)
		}
		if hint := keyHint(m.theme, a.keyNames()[0], a.label); a.pinned {
			right = append(right, hint)
		} else {
			left = append(left, hint)
		}
	}
	always := strings.Join(right, "  ") + " "
	room := m.width - draw.Width(always) - 3
	for len(left) > 0 && draw.Width(strings.Join(left, "  ")) > room {
		left = left[:len(left)-1]
	}
	switch log := m.detail.log; {
	case log.typing:
		left = []string{field(m.theme, "/", log.query, "search the log", room)}
	case m.flash.showing(m.clock.now):
		left = []string{m.theme.Join("", m.flash.text)}
		if draw.Width(left[0]) > room {
			always = ""
		}
	}
	return draw.Spread(" "+strings.Join(left, "  "), always, m.width)
}
