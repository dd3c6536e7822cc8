// Package termtext makes other people's text safe to show: it cannot move the
// cursor, set the title or the clipboard, or reorder what is around it.
package termtext

import (
	"regexp"
	"strings"
	"unicode"
)

// Plain shows each control character as "?". Newlines stay, and a tab becomes a space.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n':
			return r
		case r == '\t':
			return ' '
		case IsControl(r):
			return '?'
		default:
			return r
		}
	}, text)
}

// Line is Plain on one line.
func Line(text string) string { return strings.ReplaceAll(Plain(text), "\n", " ") }

// IsControl reports whether r acts on a terminal instead of showing in it.
func IsControl(r rune) bool {
	return unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

var (
	// escape matches a control sequence, a string sequence up to its end, or a short escape.
	escape = regexp.MustCompile(`\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b]*(?:\x07|\x1b\\)?|[ -/]*[0-~])`)
	colour = regexp.MustCompile(`^\x1b\[[0-9;:]*m$`)
)

// LogLine cleans one line of a program's output. Colour codes stay and other escape
// sequences go. Of a line that redraws itself with carriage returns, the last state stays.
func LogLine(line string) string {
	line = strings.TrimRight(line, "\r\n")
	line = line[strings.LastIndexByte(line, '\r')+1:]
	line = strings.ReplaceAll(line, "\t", "    ")
	if !strings.Contains(line, "\x1b") {
		return Line(line)
	}
	var clean strings.Builder
	next := 0
	for _, match := range escape.FindAllStringIndex(line, -1) {
		clean.WriteString(Line(line[next:match[0]]))
		if sequence := line[match[0]:match[1]]; colour.MatchString(sequence) {
			clean.WriteString(sequence)
		}
		next = match[1]
	}
	clean.WriteString(Line(line[next:]))
	return clean.String()
}

// WithoutColour removes the colour codes that LogLine keeps.
func WithoutColour(line string) string { return escape.ReplaceAllString(line, "") }
