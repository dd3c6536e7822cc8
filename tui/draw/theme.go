// Package draw turns text into rows of terminal cells: colours, wrapping, tables and boxes.
// Text that goes through a Theme is made harmless first, so callers pass the agent's strings as they come.
package draw

import (
	"hash/fnv"

	"charm.land/lipgloss/v2"

	"lok8s.dev/lo/internal/termtext"
)

// Tone is what a piece of text means; the theme decides how that looks.
type Tone int

// The tones. Good, Warn and Bad are kept for state.
const (
	Plain Tone = iota
	Muted
	Strong
	Accent
	Focus
	// Chosen is the one among several, and stands out without colour too.
	Chosen
	Badge
	Good
	Warn
	Bad
	firstNameTone
	toneCount = firstNameTone + nameTones
	nameTones = 6
)

// NameTone gives a name a tone that is the same on every run, and is none of those kept for state.
func NameTone(name string) Tone {
	hash := fnv.New32a()
	hash.Write([]byte(name))
	return firstNameTone + Tone(hash.Sum32()%nameTones)
}

// Theme paints with the terminal's own palette and no background, so it suits dark and light alike.
type Theme struct {
	styles *[toneCount]lipgloss.Style
	colour bool
	dimmed bool
}

// NewTheme returns the theme. Without colour it still uses bold, faint, underlined and reverse text.
func NewTheme(colour bool) Theme {
	plain := lipgloss.NewStyle()
	styles := [toneCount]lipgloss.Style{
		Plain: plain, Accent: plain.Foreground(lipgloss.Cyan),
		Muted:  plain.Faint(true),
		Strong: plain.Bold(true),
		Focus:  plain.Bold(true).Foreground(lipgloss.Cyan),
		Chosen: plain.Bold(true).Underline(true).Foreground(lipgloss.Cyan),
		Badge:  plain.Bold(true).Reverse(true).Foreground(lipgloss.Cyan),
		Good:   plain.Foreground(lipgloss.Green),
		Warn:   plain.Foreground(lipgloss.Yellow),
		Bad:    plain.Foreground(lipgloss.Red),

		firstNameTone:     plain.Foreground(lipgloss.Blue),
		firstNameTone + 1: plain.Foreground(lipgloss.Magenta),
		firstNameTone + 2: plain.Foreground(lipgloss.Cyan),
		firstNameTone + 3: plain.Foreground(lipgloss.BrightBlue),
		firstNameTone + 4: plain.Foreground(lipgloss.BrightMagenta),
		firstNameTone + 5: plain.Foreground(lipgloss.BrightCyan),
	}
	if !colour {
		for i := range styles {
			styles[i] = styles[i].UnsetForeground()
		}
	}
	return Theme{styles: &styles, colour: colour}
}

// Dimmed returns a theme that paints everything faint, for data that is no longer current.
func (t Theme) Dimmed() Theme {
	t.dimmed = true
	return t
}

// Paint shows text on one line, with its control characters disarmed.
func (t Theme) Paint(tone Tone, text string) string {
	text = termtext.Line(text)
	if t.dimmed {
		tone = Muted
	}
	if tone == Plain || text == "" {
		return text
	}
	return t.styles[tone].Render(text)
}

// Output shows a clean log line: in its own colours where the theme has any, else in tone.
func (t Theme) Output(tone Tone, line string) string {
	bare := termtext.WithoutColour(line)
	if t.colour && !t.dimmed && bare != line {
		return line
	}
	return t.Paint(tone, bare)
}

// Span is text with its tone, not yet painted.
type Span struct {
	Tone Tone
	Text string
}

// Says returns text as a span in this tone.
func (t Tone) Says(text string) Span { return Span{Tone: t, Text: text} }

// Join paints the spans that have text, with gap between them.
func (t Theme) Join(gap string, spans ...Span) string {
	line := ""
	for _, span := range spans {
		if span.Text == "" {
			continue
		}
		if line != "" {
			line += t.Paint(Muted, gap)
		}
		line += t.Paint(span.Tone, span.Text)
	}
	return line
}
