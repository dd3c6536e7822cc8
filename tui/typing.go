package tui

import (
	"strings"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"

	"lok8s.dev/lo/internal/termtext"
	"lok8s.dev/lo/tui/draw"
)

// maxTyped keeps a stray paste from slowing every match.
const maxTyped = 200

// field paints a line of typing. Of a long one, the end shows.
func field(t draw.Theme, mark, text, prompt string, width int) string {
	for draw.Width(text) > width-3 {
		_, size := utf8.DecodeRuneInString(text)
		text = text[size:]
	}
	if text != "" {
		prompt = ""
	}
	return t.Paint(draw.Focus, mark) + " " + t.Paint(draw.Plain, text) + t.Paint(draw.Accent, "▏") + t.Paint(draw.Muted, prompt)
}

// retype changes the text that is being typed, if any is.
func (m *model) retype(change func(string) string) {
	switch d := m.dialog; {
	case m.scope() != inField:
	case d != nil:
		d.query, d.cursor, d.pager.top = change(d.query), cursor{}, 0
	default:
		m.detail.log.search(change(m.detail.log.query))
	}
}

func (m *model) write(text string) {
	text = termtext.Line(strings.TrimRight(text, "\r\n"))
	m.retype(func(old string) string {
		typed := []rune(old + text)
		return string(typed[:min(len(typed), maxTyped)])
	})
}

func withoutLastRune(text string) string {
	_, size := utf8.DecodeLastRuneInString(text)
	return text[:len(text)-size]
}

// accept ends typing, or takes a menu's row.
func (m *model) accept() tea.Cmd {
	if m.dialog != nil {
		return m.pick()
	}
	m.detail.log.typing = false
	return nil
}
