// Package logstore keeps the newest log lines of each service in bounded memory.
package logstore

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/internal/termtext"
)

// Each service has its own budget, so that a noisy one cannot push out the others' lines.
// With very many services, each gets an equal share of the total instead.
const (
	bytesPerService = 512 << 10
	bytesInTotal    = 24 << 20
	maxLineBytes    = 8 << 10
	// lineOverhead is about what a line costs beside its text.
	lineOverhead = 96
)

// Store is safe for concurrent use, and never waits for a reader. The zero value is empty.
type Store struct {
	mu       sync.Mutex
	last     uint64
	services map[string]*backlog
	grown    chan struct{}
}

type backlog struct {
	lines []api.LogLine
	bytes int
}

// Append numbers the lines, makes their text safe for a terminal and stores them.
func (s *Store) Append(lines ...api.LogLine) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.services == nil {
		s.services = map[string]*backlog{}
	}
	for _, line := range lines {
		s.last++
		line.Seq, line.Text = s.last, shorten(termtext.LogLine(line.Text))
		if s.services[line.Service] == nil {
			s.services[line.Service] = &backlog{}
		}
		s.services[line.Service].add(line, min(bytesPerService, bytesInTotal/len(s.services)))
	}
	if s.grown != nil {
		close(s.grown)
		s.grown = nil
	}
}

// shorten also copies the text, which may be a slice of a much larger message.
func shorten(text string) string {
	if len(text) <= maxLineBytes {
		return strings.Clone(text)
	}
	plain := termtext.WithoutColour(text) // a cut could land inside a colour code
	return strings.ToValidUTF8(plain[:min(len(plain), maxLineBytes)], "") + "…"
}

func (b *backlog) add(line api.LogLine, budget int) {
	b.lines = append(b.lines, line)
	b.bytes += len(line.Text) + lineOverhead
	for b.bytes > budget {
		b.bytes -= len(b.lines[0].Text) + lineOverhead
		b.lines[0] = api.LogLine{}
		b.lines = b.lines[1:]
	}
}

// Query selects lines. The zero value selects all.
type Query struct {
	// After leaves out the lines up to this number.
	After    uint64
	Services []string
	// Tail keeps only the newest lines.
	Tail int
}

// Page is the answer to a query.
type Page struct {
	// Lines is in the order of arrival, and never nil.
	Lines []api.LogLine
	// Last is the After for the query that continues this one.
	Last uint64
	// Grown is closed when there is more.
	Grown <-chan struct{}
}

// Read answers a query.
func (s *Store) Read(query Query) Page {
	page := s.collect(query)
	slices.SortFunc(page.Lines, func(a, b api.LogLine) int { return cmp.Compare(a.Seq, b.Seq) })
	page.Lines = tail(page.Lines, query.Tail)
	return page
}

func (s *Store) collect(query Query) Page {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.grown == nil {
		s.grown = make(chan struct{})
	}
	page := Page{Lines: []api.LogLine{}, Last: s.last, Grown: s.grown}
	for service, backlog := range s.services {
		if len(query.Services) > 0 && !slices.Contains(query.Services, service) {
			continue
		}
		first, _ := slices.BinarySearchFunc(backlog.lines, query.After+1,
			func(line api.LogLine, seq uint64) int { return cmp.Compare(line.Seq, seq) })
		page.Lines = append(page.Lines, tail(backlog.lines[first:], query.Tail)...)
	}
	return page
}

func tail(lines []api.LogLine, count int) []api.LogLine {
	if count > 0 && len(lines) > count {
		return lines[len(lines)-count:]
	}
	return lines
}
