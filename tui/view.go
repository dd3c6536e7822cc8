package tui

import (
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	"lok8s.dev/lo/tui/draw"
)

func (m *model) tooSmall() bool { return m.width < minWidth || m.height < minHeight }

// arrange gives every pane its content and its room, so that View has only to paint.
func (m *model) arrange() {
	if m.tooSmall() {
		return
	}
	s := m.scene()
	w := wishes{width: m.width, height: m.height, notices: len(m.shownNotices()), focus: m.focus, zoomed: m.zoomed}
	if s.stepsLead() && !m.zoomed {
		w.steps = len(stepsPage(m, m.width-draw.BoxColumns).lines) + draw.BoxRows
	}
	for i := range m.lists {
		m.lists[i].refresh(s)
		w.lists = append(w.lists, m.lists[i].wantedHeight())
	}
	m.layout = arrange(w)
	for i := range m.lists {
		m.lists[i].resize(m.layout.lists[i])
	}
	m.detail.refresh(s, &m.logs, &m.lists[m.focus], m.layout.detailWidth, m.layout.detailHeight)
	if m.dialog != nil {
		m.dialog.refresh(m)
	}
}

// View paints the whole screen. The mouse is left to the terminal, so that text can be selected.
func (m *model) View() tea.View {
	view := tea.NewView(strings.Join(m.rows(), "\n"))
	view.AltScreen = true
	return view
}

func (m *model) rows() []string {
	if m.tooSmall() {
		return draw.Centre([]string{
			m.theme.Paint(draw.Strong, "The window is too small"),
			fmt.Sprintf("%d×%d now, %d×%d needed", m.width, m.height, minWidth, minHeight),
			m.theme.Paint(draw.Muted, "q leaves"),
		}, m.width, m.height)
	}
	s := m.scene()
	rows := []string{m.header(s)}
	rows = append(rows, m.noticeRows()...)
	if m.layout.steps > 0 {
		rows = append(rows, stepsBox(s, m.width, m.layout.steps)...)
	}
	rows = append(rows, m.body(s)...)
	if m.dialog != nil {
		rows = m.theme.Overlay(rows, m.dialog.rows(m.theme))
	}
	return append(rows, m.footer())
}

func (m *model) body(s scene) []string {
	rows := m.detail.rows(s.theme, m.zoomed)
	if m.zoomed {
		return rows
	}
	y := 0
	for i := range m.lists {
		for _, row := range m.lists[i].rows(s.theme, jumpKey(i), i == m.focus, m.layout.listWidth, m.layout.lists[i]) {
			rows[y] = row + rows[y]
			y++
		}
	}
	return rows
}
