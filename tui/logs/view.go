package logs

import (
	"cmp"
	"slices"
	"strings"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/internal/termtext"
)

// heldLines is how many lines on each side of a scrolled view's top outlast their eviction.
const heldLines = 200

// Filter chooses lines. The zero value lets all through.
type Filter struct {
	// Services are merged in order of arrival; none means all. "" names the project's own lines.
	Services []string
	// MinLevel hides what matters less. A line without a level counts as Info.
	MinLevel Level
	// Hidden are the sources to leave out.
	Hidden []api.LogSource
}

func (f Filter) passes(e *entry) bool {
	return cmp.Or(e.level, Info) >= f.MinLevel && !slices.Contains(f.Hidden, e.source) &&
		(len(f.Services) == 0 || slices.Contains(f.Services, e.service))
}

// View is a filtered, searched and scrolled look at a Store. The zero value follows the newest lines.
// Its methods work on what the last Update gave it.
type View struct {
	filter Filter
	format Format
	// storeID, read and evictions say how much of which store is reflected in lines.
	storeID         *int
	read, evictions int
	lines           []*entry

	scrolled bool
	top      place
	unseen   int
	search   search
}

// Update takes in the lines that are new since the last call. Only a change of store, filter or
// Format.Raw reads the whole log, once. Another store or other services make the view follow again;
// other changes keep the reader's place. The search stays in force throughout.
func (v *View) Update(store *Store, filter Filter, format Format) {
	rawChanged := format.Raw != v.format.Raw
	v.format = format
	switch {
	case store.id != v.storeID || !slices.Equal(filter.Services, v.filter.Services):
		v.Follow()
		v.search.current = 0
		v.refill(store, filter)
	case filter.MinLevel != v.filter.MinLevel || !slices.Equal(filter.Hidden, v.filter.Hidden) || rawChanged:
		v.refill(store, filter)
	default:
		if store.evictions != v.evictions {
			v.dropEvicted()
		}
		v.unseen += v.take(store)
	}
	v.evictions = store.evictions
}

func (v *View) refill(store *Store, filter Filter) {
	top := v.topNumber()
	filter.Services, filter.Hidden = slices.Clone(filter.Services), slices.Clone(filter.Hidden)
	v.storeID, v.filter, v.read, v.lines, v.search.hits = store.id, filter, 0, nil, nil
	v.take(store)
	if v.scrolled {
		v.moveTo(place{line: after(v.lines, top-1)})
	}
}

// take reads the store's new lines, and counts those that pass the filter.
func (v *View) take(store *Store) int {
	had := len(v.lines)
	for _, e := range store.entries[after(store.entries, v.read):] {
		if v.filter.passes(e) {
			v.lines = append(v.lines, e)
		}
	}
	v.read = store.added
	v.search.scan(v.lines[had:], v.format.Raw)
	return len(v.lines) - had
}

func (v *View) dropEvicted() {
	top := v.topNumber()
	var held extent
	if v.scrolled {
		first, last := max(v.top.line-heldLines, 0), min(v.top.line+heldLines, len(v.lines)-1)
		held = extent{v.lines[first].number, v.lines[last].number + 1}
	}
	gone := func(e *entry) bool { return e.evicted && !held.holds(e.number) }
	v.lines, v.search.hits = slices.DeleteFunc(v.lines, gone), slices.DeleteFunc(v.search.hits, gone)
	v.top.line = after(v.lines, top-1)
}

func (v *View) topNumber() int {
	if !v.scrolled {
		return 0
	}
	return v.lines[v.top.line].number
}

// Len is the number of lines that pass the filter.
func (v *View) Len() int { return len(v.lines) }

// Rows paints what is visible, at most Format.Height rows.
func (v *View) Rows() []string {
	rows, _ := v.page()
	return rows
}

// page returns the visible rows, and the lines they belong to.
func (v *View) page() (rows []string, lines []*entry) {
	top := v.locate()
	end := top.line
	for ; end < len(v.lines) && len(rows) < v.format.Height; end++ {
		more := v.rowsOf(end)
		if end == top.line {
			more = more[min(top.row, len(more)-1):]
		}
		rows = append(rows, more...)
	}
	return rows[:min(len(rows), max(v.format.Height, 0))], v.lines[top.line:end]
}

func (v *View) rowsOf(line int) []string {
	e := v.lines[line]
	return v.format.rows(e, v.search.marks(e, v.format.Raw))
}

// VisibleText returns the lines on screen for copying: whole, without colours or times, and
// with the service's name where the view shows names.
func (v *View) VisibleText() string {
	_, lines := v.page()
	return v.plainText(lines)
}

// Text is VisibleText for all lines that pass the filter.
func (v *View) Text() string { return v.plainText(v.lines) }

func (v *View) plainText(lines []*entry) string {
	var text strings.Builder
	for _, e := range lines {
		if v.format.NameWidth > 0 {
			text.WriteString(termtext.Line(e.name()) + " | ")
		}
		text.WriteString(e.form(v.format.Raw).plain)
		text.WriteByte('\n')
	}
	return text.String()
}
