package draw

import "strings"

// What a box's border and padding take from its size.
const (
	BoxColumns = 4
	BoxRows    = 2
)

// Box is a rounded frame with its labels in the border, where they cost no row.
type Box struct {
	// Title, Note and Status are painted. They sit top left, top right and bottom right.
	Title, Note, Status string
	Border              Tone
	// Flush drops the left padding, for lists that draw their cursor there.
	Flush bool
}

// Box frames lines in exactly width × height cells. With a height of 1 it folds into its title.
func (t Theme) Box(box Box, lines []string, width, height int) []string {
	if height == 1 {
		return []string{t.edge(box.Border, "╶", box.Title, box.Note, "╴", width)}
	}
	side, padding := t.Paint(box.Border, "│"), " "
	if box.Flush {
		padding = ""
	}
	rows := make([]string, 0, height)
	rows = append(rows, t.edge(box.Border, "╭", box.Title, box.Note, "╮", width))
	for y := range height - BoxRows {
		line := ""
		if y < len(lines) {
			line = lines[y]
		}
		rows = append(rows, side+Fit(padding+line, width-3)+" "+side)
	}
	return append(rows, t.edge(box.Border, "╰", "", box.Status, "╯", width))
}

// Rule is a faint line across width cells.
func (t Theme) Rule(width int) string { return t.Paint(Muted, strings.Repeat("─", width)) }

func (t Theme) edge(tone Tone, opening, left, right, closing string, width int) string {
	room := width - 4
	left = label(left, room)
	right = label(right, room-Width(left)-1)
	fill := strings.Repeat("─", max(room-Width(left)-Width(right), 0))
	return t.Paint(tone, opening+"─") + left + t.Paint(tone, fill) + right + t.Paint(tone, "─"+closing)
}

func label(text string, room int) string {
	if text == "" || room < 6 {
		return ""
	}
	return " " + Clip(text, room-2) + " "
}
