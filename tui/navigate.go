package tui

import (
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
	if m.dialog != nil || m.zoomed {
		m.scroll(motion{rows: rows})
		return
	}
	m.lists[m.focus].move(rows)
}

func (m *model) scroll(by motion) {
	if m.dialog != nil {
		m.dialog.pager.scroll(by)
		return
	}
	m.detail.scroll(by)
}

func (m *model) focusOn(panel int) { m.focus = (panel + len(m.lists)) % len(m.lists) }

// back undoes the innermost thing.
func (m *model) back() {
	switch {
	case m.dialog != nil:
		if m.dialog.scope() == inQuestion {
			m.exit = stay
			m.say("Nothing was changed")
		}
		m.dialog = nil
	case m.zoomed:
		m.zoomed = false
	case m.refusal != nil:
		m.refusal = nil
	case m.detail.content.hasLog:
		m.detail.scroll(motion{edge: 1})
	}
}

func (m *model) leave() tea.Cmd {
	if m.dialog == nil || m.tooSmall() {
		return tea.Quit
	}
	m.back()
	return nil
}
