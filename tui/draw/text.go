package draw

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"lok8s.dev/lo/internal/termtext"
)

// Width counts the cells of a painted line.
func Width(line string) int { return ansi.StringWidth(line) }

// Spaces returns n spaces, or none if n is negative.
func Spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }

// Clip cuts a painted line that is wider than width, and marks the cut.
func Clip(line string, width int) string {
	if width <= 0 {
		return ""
	}
	return ansi.Truncate(line, width, "…")
}

// Fit makes a painted line exactly width cells wide.
func Fit(line string, width int) string {
	line = Clip(line, width)
	return line + Spaces(width-Width(line))
}

// Spread puts two painted texts at the ends of a line of width cells. The left one gives way.
func Spread(left, right string, width int) string {
	return Fit(Fit(left, width-Width(right)-1)+" "+right, width)
}

// Break splits harmless text into lines of at most width cells, between words where it can.
func Break(text string, width int) []string {
	width = max(width, 2)
	return strings.Split(ansi.Hardwrap(ansi.Wrap(text, width, ""), width, true), "\n")
}

// Wrap breaks text into painted lines of at most width cells, keeping its own line breaks.
func (t Theme) Wrap(tone Tone, text string, width int) []string {
	if text == "" {
		return nil
	}
	text = termtext.Plain(strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), "\n"))
	lines := Break(text, width)
	for i, line := range lines {
		lines[i] = t.Paint(tone, line)
	}
	return lines
}

// Bullet wraps text to the right of a mark.
func (t Theme) Bullet(mark, text Span, width int) []string {
	indent := Width(mark.Text) + 1
	lines := t.Wrap(text.Tone, text.Text, width-indent)
	for i, line := range lines {
		if i == 0 {
			lines[i] = t.Paint(mark.Tone, mark.Text) + " " + line
		} else {
			lines[i] = Spaces(indent) + line
		}
	}
	return lines
}

// Centre returns width × height cells with the painted lines in their middle.
func Centre(lines []string, width, height int) []string {
	rows := make([]string, height)
	top := max(height-len(lines), 0) / 2
	for y := range rows {
		if i := y - top; i >= 0 && i < len(lines) {
			rows[y] = Spaces((width-Width(lines[i]))/2) + lines[i]
		}
		rows[y] = Fit(rows[y], width)
	}
	return rows
}

// Overlay lays box over screen at column x and row top, and dims what stays visible around it.
func (t Theme) Overlay(screen, box []string, x, top int) []string {
	width, boxWidth := Width(screen[0]), Width(box[0])
	rest := width - x - boxWidth
	rows := make([]string, len(screen))
	for y, row := range screen {
		row = ansi.Strip(row)
		if y < top || y >= top+len(box) {
			rows[y] = t.Paint(Muted, row)
			continue
		}
		left, right := ansi.Truncate(row, x, ""), ansi.TruncateLeft(row, x+boxWidth, "")
		if Width(right) > rest { // the edge of the box halves a wide character
			right = ansi.TruncateLeft(row, x+boxWidth+1, "")
		}
		rows[y] = t.Paint(Muted, Fit(left, x)) + box[y-top] + t.Paint(Muted, Spaces(rest-Width(right))+right)
	}
	return rows
}
