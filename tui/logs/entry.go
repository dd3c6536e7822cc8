package logs

import (
	"strings"
	"time"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/internal/termtext"
)

const (
	// lineBytes bounds what wrapping one line can cost a frame.
	lineBytes = 8 << 10
	// parsedBytes bounds what one line can cost on arrival.
	parsedBytes = 256 << 10
	// entryBytes is what a line costs besides its text: the entry, its slots and the allocator's rounding.
	entryBytes = 256
)

// entry is a line with everything that is worked out once, on arrival.
type entry struct {
	stream
	// number counts from 1, and keeps its meaning after evictions.
	number int
	time   time.Time
	level  Level
	// evicted tells the views that still hold the entry to let go.
	evicted bool
	raw     form
	// readable is nil unless the line is a JSON object.
	readable *form
}

// form is one way to show a line.
type form struct {
	plain string
	// coloured is the text in the program's own colours, if it has any.
	coloured string
	// level and fields are the parts of plain that are painted differently.
	level, fields extent
}

// extent is a range of bytes.
type extent struct{ from, to int }

func (x extent) holds(i int) bool { return x.from <= i && i < x.to }

func newEntry(line api.LogLine) *entry {
	e := &entry{stream: stream{line.Service, line.Source}, time: line.Time}
	text := clean(cut(line.Text, parsedBytes))
	plain := text
	if strings.Contains(text, "\x1b") {
		plain = termtext.WithoutColour(text)
		e.raw.coloured = strings.Clone(cut(text, lineBytes))
	}
	// A clone, because the text may be a slice of something far larger.
	e.raw.plain = strings.Clone(cut(plain, lineBytes))
	if record, ok := parseRecord(plain); ok {
		e.level, e.readable = record.level, record.form()
	} else {
		e.level, e.raw.level = detectLevel(e.raw.plain)
	}
	return e
}

func (e *entry) form(raw bool) *form {
	if raw || e.readable == nil {
		return &e.raw
	}
	return e.readable
}

func (e *entry) size() int {
	const formBytes = 64
	text := len(e.service) + len(e.source) + len(e.raw.plain) + len(e.raw.coloured)
	if e.readable != nil {
		text += formBytes + len(e.readable.plain)
	}
	return entryBytes + text + text/8
}
