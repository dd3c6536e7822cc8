package tui

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"lok8s.dev/lo/tui/draw"
)

// motion is a way to scroll: by rows, by pages, or to the first (-1) or last (1) row.
type motion struct{ rows, pages, edge int }

// distance leaves one row of the old page in view.
func (by motion) distance(height int) int { return by.rows + by.pages*max(height-1, 1) }

// pager is a position in lines that are all at hand.
type pager struct{ top, total, height int }

func (p *pager) resize(total, height int) {
	p.total, p.height = total, height
	p.scroll(motion{})
}

func (p *pager) scroll(by motion) {
	p.top = max(min(p.top+by.distance(p.height)+by.edge*p.total, p.total-p.height), 0)
}

// reveal scrolls as little as it takes to show the lines from first up to end.
func (p *pager) reveal(first, end int) { p.top = min(max(p.top, end-p.height), first) }

func (p pager) end() int { return min(p.top+p.height, p.total) }

// status tells of the lines that are out of sight.
func (p pager) status(t draw.Theme) string {
	var above, below draw.Span
	if p.top > 0 {
		above = draw.Muted.Says("↑ " + draw.Count(p.top, "more", "more"))
	}
	if p.end() < p.total {
		below = draw.Muted.Says("↓ " + draw.Count(p.total-p.end(), "more", "more"))
	}
	return t.Join("  ", above, below)
}

// step moves the cursor, or scrolls where there is none.
func (m *model) step(rows int) {
	if m.scope() != onScreen || m.zoomed {
		m.scroll(motion{rows: rows})
		return
	}
	m.lists[m.focus].move(rows)
	m.previous = false
}

func (m *model) scroll(by motion) {
	if m.dialog != nil {
		m.dialog.scroll(by)
		return
	}
	m.detail.scroll(by)
}

// focusOn leaves the registry that was entered, so that its panel shows the registries' health again.
func (m *model) focusOn(panel int) {
	m.focus, m.previous = (panel+len(m.lists))%len(m.lists), false
	for m.focus != registriesList && m.registry != "" {
		m.ascend()
	}
}

// opener is what entering the selected row does; nil if it has nothing inside.
func (m *model) opener() func(*model) {
	switch key := m.lists[m.focus].key; {
	case m.zoomed:
	case m.focus == registriesList && m.repository == "" && key != "":
		return (*model).descend
	case m.focus == clusterList && key == systemKey:
		return func(m *model) { m.showSystem = !m.showSystem }
	}
	return nil
}

func (m *model) enter() {
	if open := m.opener(); open != nil {
		open(m)
	} else {
		m.zoomed = !m.zoomed
	}
}

// wayBack undoes the innermost thing; nil if there is none.
func (m *model) wayBack() func() {
	log := &m.detail.log
	switch {
	case m.homeless():
	case m.dialog != nil:
		return m.closeDialog
	case log.typing || log.query != "" && m.detail.content.log != noLog:
		return log.endSearch
	case m.zoomed:
		return func() { m.zoomed = false }
	case m.refusal != nil:
		return func() { m.refusal = nil }
	case m.registry != "":
		return m.ascend
	case m.previous:
		return m.togglePrevious
	case !log.empty() && !log.view.Following():
		return func() { log.scroll(motion{edge: 1}) }
	case len(m.marked) > 0 && m.focus == servicesList:
		return func() { m.marked = nil }
	}
	return nil
}

func (m *model) back() {
	if undo := m.wayBack(); undo != nil {
		undo()
	}
}

func (m *model) closeDialog() {
	if m.dialog.scope() == inQuestion {
		m.exit = stay
		m.say("Nothing was changed")
	}
	m.dialog = nil
}

func (m *model) leave() tea.Cmd {
	if leaves(m) || m.tooSmall() {
		return tea.Quit
	}
	m.back()
	return nil
}

func (m *model) toggleMark() {
	service, _ := m.selectedService()
	if i := slices.Index(m.marked, service.Name); i >= 0 {
		m.marked = slices.Delete(slices.Clone(m.marked), i, i+1)
	} else {
		m.marked = append(slices.Clip(m.marked), service.Name)
	}
	m.tab, m.previous = tabLogs, false
}

func (m *model) togglePrevious() { m.previous, m.tab = m.detail.content.log != previousLog, tabLogs }
