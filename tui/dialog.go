package tui

import (
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"lok8s.dev/lo/tui/draw"
)

const (
	pageWidth  = 104
	smallWidth = 64
	// fieldRows is a dialog's line of typing and the rule below it.
	fieldRows = 2
)

// page writes a dialog's content for width cells. It is called after every change, so it stays current.
type page func(m *model, width int) sheet

// sheet has rows to choose from, or else lines to read.
type sheet struct {
	title draw.Span
	note  string
	lines []string
	menu  draw.Table
	// picks has what each row of the menu does.
	picks []func(*model) tea.Cmd
	// prompt stands in the field until something is typed.
	prompt string
}

func (s *sheet) offer(row draw.Row, pick func(*model) tea.Cmd) {
	s.menu.Rows, s.picks = append(s.menu.Rows, row), append(s.picks, pick)
}

// dialog is a page over the screen: something to read or choose from, or a question if it has a yes.
type dialog struct {
	page      page
	yes       func(*model) tea.Cmd
	deafUntil time.Time
	small     bool
	// typing gives it a field, which holds query.
	typing bool
	query  string
	// filters lets a key open the field.
	filters       bool
	listsProjects bool

	cursor
	sheet sheet
	place rect
	pager pager
}

func (d *dialog) scope() scope {
	switch {
	case d.yes != nil:
		return inQuestion
	case d.typing:
		return inField
	case len(d.sheet.picks) > 0:
		return inMenu
	}
	return inPage
}

// chrome is the number of rows above the content.
func (d *dialog) chrome() int {
	if d.typing {
		return 1 + fieldRows
	}
	return 1
}

func (d *dialog) refresh(m *model) {
	width := min(m.width-6, pageWidth)
	if d.small {
		width = smallWidth
	}
	d.sheet = d.page(m, width-draw.BoxColumns)
	rows, total := d.sheet.menu.Rows, len(d.sheet.lines)
	if len(rows) > 0 {
		total = len(rows)
	}
	d.pager.resize(total, min(total, m.height-4-d.chrome()))
	if len(rows) > 0 {
		d.follow(rows)
		d.moveTo(rows, d.index)
		d.pager.reveal(d.index, d.index+1)
	}
	height := d.chrome() + d.pager.height + 1
	y := (m.height - 1 - height) / 2
	if d.query != "" { // the field stays where it is while the matches become fewer
		y = min(d.place.y, m.height-1-height)
	}
	d.place = rect{x: (m.width - width) / 2, y: y, width: width, height: height}
}

func (d *dialog) scroll(by motion) {
	if rows := d.sheet.menu.Rows; len(rows) > 0 {
		d.moveTo(rows, d.index+by.distance(d.pager.height)+by.edge*len(rows))
		return
	}
	d.pager.scroll(by)
}

func (d *dialog) rows(t draw.Theme) []string {
	box := draw.Box{Border: draw.Accent, Flush: true, Title: t.Join("", d.sheet.title), Note: d.sheet.note, Status: d.pager.status(t)}
	if d.scope() == inQuestion {
		box.Border = draw.Warn
		box.Status = strings.TrimLeft(box.Status+"  "+keyHint(t, "y", "yes")+"  "+keyHint(t, "n", "no"), " ")
	}
	var lines []string
	inner := d.place.width - draw.BoxColumns
	if d.typing {
		lines = []string{" " + field(t, "›", d.query, d.sheet.prompt, inner), " " + t.Rule(inner)}
	}
	if len(d.sheet.picks) > 0 {
		lines = append(lines, d.paint(t, d.sheet.menu, d.pager, true, inner)...)
	} else {
		for _, line := range d.sheet.lines[d.pager.top:d.pager.end()] {
			lines = append(lines, " "+line)
		}
	}
	return t.Box(box, lines, d.place.width, d.place.height)
}

func (m *model) ask(question page, yes func(*model) tea.Cmd) {
	m.dialog = &dialog{page: question, yes: yes, small: true}
}

func (m *model) agree() tea.Cmd {
	yes := m.dialog.yes
	m.dialog = nil
	return yes(m)
}

// pick does what the row under a menu's cursor offers.
func (m *model) pick() tea.Cmd {
	d := m.dialog
	if len(d.sheet.picks) == 0 {
		return nil
	}
	m.dialog = nil
	return d.sheet.picks[d.index](m)
}
