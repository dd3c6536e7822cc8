// Package logs keeps the newest log lines, and shows a window on them at the cost of its visible rows.
package logs

import (
	"github.com/charmbracelet/x/ansi"

	"lok8s.dev/lo/agent/api"
)

const (
	serviceLines = 2000
	mergedLines  = 10000
	// lineCells bounds what wrapping one line can cost a frame.
	lineCells = 4000
)

// Store has a buffer for each service, so that a noisy one evicts only its own lines,
// and one of all lines merged. The zero value is empty.
type Store struct {
	merged    Buffer
	byService map[string]Buffer
}

// Add appends lines.
func (s *Store) Add(lines []api.LogLine) {
	if s.byService == nil {
		s.byService = map[string]Buffer{}
	}
	for _, line := range lines {
		if len(line.Text) > lineCells {
			line.Text = ansi.Truncate(line.Text, lineCells, "…")
		}
		s.merged = s.merged.with(&line, mergedLines)
		if line.Service != "" {
			s.byService[line.Service] = s.byService[line.Service].with(&line, serviceLines)
		}
	}
}

// Of returns the lines of a service, or all lines for "".
func (s *Store) Of(service string) Buffer {
	if service == "" {
		return s.merged
	}
	return s.byService[service]
}

// Buffer is a snapshot of a log's newest lines: later additions do not change it.
// Lines are numbered from the start of the log, so a number keeps its meaning after evictions.
type Buffer struct {
	lines []*api.LogLine
	first int
}

// Len is the number of lines kept.
func (b Buffer) Len() int { return len(b.lines) }

func (b Buffer) end() int { return b.first + len(b.lines) }

func (b Buffer) at(number int) *api.LogLine { return b.lines[number-b.first] }

// with never overwrites a slot, which is what makes snapshots free. Evicted lines
// are released when append moves on to a new array.
func (b Buffer) with(line *api.LogLine, limit int) Buffer {
	b.lines = append(b.lines, line)
	if len(b.lines) > limit {
		b.lines, b.first = b.lines[1:], b.first+1
	}
	return b
}
