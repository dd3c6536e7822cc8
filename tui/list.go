package tui

import (
	"slices"

	"lok8s.dev/lo/tui/draw"
)

// panel is one subject of the screen. It keeps no state.
type panel interface {
	title() string
	listing(s scene) listing
	// detail describes the row with this key, in lines of at most width cells.
	detail(s scene, key string, width int) detail
}

type listing struct {
	table draw.Table
	// trail follows the title with what has been entered.
	trail string
	// note sums the rows up in the border, where it stays when the panel is folded.
	note draw.Span
	// empty stands in for the rows when there are none.
	empty string
	// partial is set while rows are yet to be fetched, so the cursor waits for its own.
	partial bool
	// quiet is set when no row needs attention.
	quiet bool
}

// cursor belongs to a row's key, so a refresh leaves it on its row.
type cursor struct {
	key   string
	index int
}

// follow finds the cursor's row again, and reports whether it is still there.
func (c *cursor) follow(rows []draw.Row) bool {
	if c.index < len(rows) && rows[c.index].Key == c.key {
		return true
	}
	i := slices.IndexFunc(rows, func(row draw.Row) bool { return row.Key == c.key })
	if i >= 0 {
		c.index = i
	}
	return i >= 0
}

func (c *cursor) moveTo(rows []draw.Row, index int) {
	c.index, c.key = max(min(index, len(rows)-1), 0), ""
	if len(rows) > 0 {
		c.key = rows[c.index].Key
	}
}

// paint gives the rows that the pager shows, in width cells after the cursor's own.
func (c cursor) paint(t draw.Theme, table draw.Table, p pager, shown bool, width int) []string {
	grid := table.Fit(width)
	var lines []string
	for i := p.top; i < p.end(); i++ {
		mark, row := " ", table.Rows[i]
		if shown && i == c.index {
			mark, row = t.Paint(draw.Focus, "▸"), highlighted(row)
		}
		lines = append(lines, mark+grid.Row(t, row))
	}
	return lines
}

// list shows a panel with a cursor.
type list struct {
	cursor
	panel   panel
	listing listing
	pager   pager
}

func (l *list) refresh(s scene) {
	l.listing = l.panel.listing(s)
	if !l.follow(l.listing.table.Rows) && !l.listing.partial {
		l.move(0)
	}
}

func (l *list) move(by int) { l.moveTo(l.listing.table.Rows, l.index+by) }

func (l *list) wish() listWish {
	return listWish{height: max(len(l.listing.table.Rows), 1) + draw.BoxRows, labelWidth: draw.Width(l.panel.title() + l.listing.note.Text), quiet: l.listing.quiet}
}

func (l *list) resize(height int) {
	if rows := len(l.listing.table.Rows); height > draw.BoxRows {
		l.pager.resize(rows, height-draw.BoxRows)
		if l.index < rows {
			l.pager.reveal(l.index, l.index+1)
		}
	}
}

func (l *list) rows(t draw.Theme, jumpKey string, focused bool, width, height int) []string {
	box := draw.Box{Border: draw.Muted, Flush: true, Note: t.Join("", l.listing.note), Status: l.pager.status(t)}
	box.Title = t.Join(" ", draw.Accent.Says(jumpKey), draw.Plain.Says(l.panel.title()))
	if focused {
		box.Border, box.Title = draw.Accent, t.Join(" › ", draw.Focus.Says(jumpKey+" "+l.panel.title()), draw.Strong.Says(l.listing.trail))
	}
	if len(l.listing.table.Rows) == 0 || height == 1 {
		return t.Box(box, []string{" " + t.Paint(draw.Muted, l.listing.empty)}, width, height)
	}
	return t.Box(box, l.paint(t, l.listing.table, l.pager, focused, width-draw.BoxColumns), width, height)
}

func highlighted(row draw.Row) draw.Row {
	row.Cells = slices.Clone(row.Cells)
	row.Cells[0].Tone = draw.Focus
	return row
}

// tableLines paints a whole table under its headings; nothing if it has no rows.
func tableLines(t draw.Theme, table draw.Table, width int) []string {
	if len(table.Rows) == 0 {
		return nil
	}
	table.Headed = true
	grid := table.Fit(width)
	lines := []string{grid.Heading(t)}
	for _, row := range table.Rows {
		lines = append(lines, grid.Row(t, row))
	}
	return lines
}
