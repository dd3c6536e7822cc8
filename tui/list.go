package tui

import (
	"slices"

	"lok8s.dev/lo/tui/draw"
)

// panel is one subject on the left of the screen. It keeps no state.
type panel interface {
	title() string
	listing(s scene) listing
	// detail describes the row with this key, in lines of at most width cells.
	detail(s scene, key string, width int) detail
}

type listing struct {
	table draw.Table
	// note sums the rows up in the border, where it stays when the panel is folded.
	note draw.Span
	// empty stands in for the rows when there are none.
	empty string
}

// list shows a panel with a cursor. The cursor belongs to a row's key, so a refresh leaves it on its row.
type list struct {
	panel   panel
	listing listing
	key     string
	index   int
	pager   pager
}

func (l *list) refresh(s scene) {
	l.listing = l.panel.listing(s)
	rows := l.listing.table.Rows
	if l.index >= len(rows) || rows[l.index].Key != l.key {
		if i := slices.IndexFunc(rows, func(row draw.Row) bool { return row.Key == l.key }); i >= 0 {
			l.index = i
		}
	}
	l.move(0)
}

func (l *list) move(by int) {
	rows := l.listing.table.Rows
	l.index, l.key = max(min(l.index+by, len(rows)-1), 0), ""
	if len(rows) > 0 {
		l.key = rows[l.index].Key
	}
}

func (l *list) wantedHeight() int { return max(len(l.listing.table.Rows), 1) + draw.BoxRows }

func (l *list) resize(height int) {
	if height > draw.BoxRows {
		l.pager.resize(len(l.listing.table.Rows), height-draw.BoxRows)
		l.pager.reveal(l.index, l.index+1)
	}
}

func (l *list) rows(t draw.Theme, jumpKey string, focused bool, width, height int) []string {
	box := draw.Box{Border: draw.Muted, Flush: true, Note: t.Join("", l.listing.note), Status: l.pager.status(t)}
	box.Title = t.Join(" ", draw.Accent.Says(jumpKey), draw.Plain.Says(l.panel.title()))
	if focused {
		box.Border, box.Title = draw.Accent, t.Paint(draw.Focus, jumpKey+" "+l.panel.title())
	}
	table := l.listing.table
	if len(table.Rows) == 0 || height == 1 {
		return t.Box(box, []string{" " + t.Paint(draw.Muted, l.listing.empty)}, width, height)
	}
	grid := table.Fit(width - draw.BoxColumns)
	var lines []string
	for i := l.pager.top; i < l.pager.end(); i++ {
		cursor, row := " ", table.Rows[i]
		if focused && i == l.index {
			cursor, row = t.Paint(draw.Focus, "▸"), highlighted(row)
		}
		lines = append(lines, cursor+grid.Row(t, row))
	}
	return t.Box(box, lines, width, height)
}

func highlighted(row draw.Row) draw.Row {
	row.Cells = slices.Clone(row.Cells)
	row.Cells[0].Tone = draw.Focus
	return row
}
