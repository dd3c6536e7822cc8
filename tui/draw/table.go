package draw

import (
	"strings"

	"lok8s.dev/lo/internal/termtext"
)

const columnGap = 2

// Column says how one column of a table gives way when room is short.
type Column struct {
	Title string
	Right bool
	// Drop orders the minor columns: the highest goes first, and 0 never.
	Drop int
	// Min is how narrow the column may be cut; 0 keeps it whole.
	Min int
	// Grow takes the room that is left over, and in each row that of the empty cells to its right.
	Grow bool
}

// Row is one line of a table.
type Row struct {
	// Key names the row across refreshes.
	Key   string
	Glyph Span
	Cells []Span
}

// Table is rows that never wrap. A column with no text in any row takes no room.
type Table struct {
	Columns []Column
	Rows    []Row
	Headed  bool
}

// Grid is a table with its column widths settled, so that only visible rows need painting.
type Grid struct {
	columns []Column
	widths  []int // 0 for a column that is left out
}

// Fit settles the widths for width cells: it drops minor columns, then cuts those that allow it.
func (t Table) Fit(width int) Grid {
	g := Grid{columns: t.Columns, widths: t.naturalWidths()}
	for changed := true; changed && g.total(true) > width; {
		changed = g.dropOne()
	}
	for changed := true; changed && g.total(false) > width; {
		changed = g.cutOne()
	}
	for i, column := range g.columns {
		if column.Grow {
			g.widths[i] = max(g.widths[i], 1)
			g.widths[i] = max(g.widths[i]+width-g.total(false), 0)
		}
	}
	return g
}

// Split keeps every column whole by dealing them out over as many grids as it takes.
// Each grid repeats the first column.
func (t Table) Split(width int) []Grid {
	natural := t.naturalWidths()
	var grids []Grid
	for i := 1; i < len(natural); i++ {
		if natural[i] == 0 {
			continue
		}
		if len(grids) == 0 || grids[len(grids)-1].total(false)+columnGap+natural[i] > width {
			widths := make([]int, len(natural))
			widths[0] = natural[0]
			grids = append(grids, Grid{columns: t.Columns, widths: widths})
		}
		grids[len(grids)-1].widths[i] = natural[i]
	}
	return grids
}

func (t Table) naturalWidths() []int {
	widths := make([]int, len(t.Columns))
	for _, row := range t.Rows {
		for i, cell := range row.Cells {
			widths[i] = max(widths[i], Width(termtext.Line(cell.Text)))
		}
	}
	for i, column := range t.Columns {
		if t.Headed && widths[i] > 0 {
			widths[i] = max(widths[i], Width(column.Title))
		}
	}
	return widths
}

// Width is the number of cells in each of the grid's rows.
func (g Grid) Width() int { return g.total(false) }

// total counts a gap for each column: the glyph and its space stand in for the first one's.
func (g Grid) total(squeezed bool) int {
	sum := 0
	for i, width := range g.widths {
		if least := g.columns[i].Min; squeezed && least > 0 {
			width = min(width, least)
		}
		if width > 0 {
			sum += columnGap + width
		}
	}
	return sum
}

func (g Grid) dropOne() bool {
	return g.change(func(i int) int { return g.columns[i].Drop }, func(int) int { return 0 })
}

func (g Grid) cutOne() bool {
	slack := func(i int) int {
		if g.columns[i].Min == 0 {
			return 0
		}
		return g.widths[i] - g.columns[i].Min
	}
	// Halving a long way over keeps one huge cell from costing a round per character.
	return g.change(slack, func(i int) int { return g.widths[i] - max(1, (slack(i)-256)/2) })
}

// change gives a new width to the shown column that ranks highest, if any ranks above 0.
func (g Grid) change(rank, newWidth func(column int) int) bool {
	best, bestRank := 0, 0
	for i, width := range g.widths {
		if r := rank(i); width > 0 && r > bestRank {
			best, bestRank = i, r
		}
	}
	if bestRank > 0 {
		g.widths[best] = newWidth(best)
	}
	return bestRank > 0
}

// Heading paints the column titles.
func (g Grid) Heading(t Theme) string {
	row := Row{}
	for _, column := range g.columns {
		row.Cells = append(row.Cells, Muted.Says(column.Title))
	}
	return g.Row(t, row)
}

// Row paints one row.
func (g Grid) Row(t Theme, row Row) string {
	var cells []string
	for i := 0; i < len(row.Cells); i++ {
		width := g.widths[i]
		if width == 0 {
			continue
		}
		column, text := g.columns[i], t.Paint(row.Cells[i].Tone, row.Cells[i].Text)
		for column.Grow && i+1 < len(row.Cells) && (g.widths[i+1] == 0 || row.Cells[i+1].Text == "") {
			if i++; g.widths[i] > 0 {
				width += columnGap + g.widths[i]
			}
		}
		if column.Right {
			text = Spaces(width-Width(text)) + text
		}
		cells = append(cells, Fit(text, width))
	}
	return Fit(t.Paint(row.Glyph.Tone, row.Glyph.Text), columnGap) + strings.Join(cells, Spaces(columnGap))
}
