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
	w := wishes{width: m.width, height: m.height, notices: len(m.noticeRows()), focus: m.focus, zoomed: m.zoomed}
	if s.stepsLead() && !m.zoomed {
		w.steps = len(stepsPage(m, m.width-draw.BoxColumns).lines) + draw.BoxRows
	}
	for i := range m.lists {
		m.lists[i].refresh(s)
		w.lists = append(w.lists, m.lists[i].wish())
	}
	m.layout = arrange(w)
	for i := range m.lists {
		m.lists[i].resize(m.layout.lists[i].height)
	}
	m.detail.refresh(s, m.logs, &m.lists[m.focus], m.width-m.layout.detail.x, m.layout.detail.height)
	if m.dialog != nil {
		m.dialog.refresh(m)
	}
}

// View paints the whole screen.
func (m *model) View() tea.View {
	view := tea.NewView(strings.Join(m.rows(), "\n"))
	view.AltScreen = true
	if !m.mouseOff {
		view.MouseMode = tea.MouseModeCellMotion
	}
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
	var rows []string
	if m.homeless() {
		rows = draw.Centre(nil, m.width, m.height-1)
	} else {
		rows = m.projectRows(m.scene())
	}
	if m.dialog != nil {
		rows = m.theme.Overlay(rows, m.dialog.rows(m.theme), m.dialog.place.x, m.dialog.place.y)
	}
	if m.homeless() {
		rows[0] = draw.Fit(m.theme.Paint(draw.Badge, " lo ")+" "+m.theme.Paint(draw.Muted, "no project in this directory"), m.width)
	}
	return append(rows, m.footer())
}

// projectRows relies on the panes coming in order from left to right.
func (m *model) projectRows(s scene) []string {
	top := append([]string{m.header(s)}, m.noticeRows()...)
	if m.layout.steps > 0 {
		top = append(top, stepsBox(s, m.width, m.layout.steps)...)
	}
	rows := make([]string, m.height-1)
	copy(rows, top)
	put := func(place rect, pane []string) {
		for i, row := range pane {
			rows[place.y+i] += row
		}
	}
	for i, place := range m.layout.lists {
		if place.height > 0 {
			put(place, m.lists[i].rows(s.theme, jumpKey(i), i == m.focus, place.width, place.height))
		}
	}
	if m.layout.detail.height > 0 {
		put(m.layout.detail, m.detail.rows(s.theme, m.zoomed))
	}
	return rows
}
