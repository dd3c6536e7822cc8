package logs

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// search is a query and the lines that hold it.
type search struct {
	query    string
	foldCase bool
	hits     []*entry
	// current is the number of the line that the reader is at, or 0.
	current int
}

// Search looks for literal text in the lines that pass the filter, ignoring case unless query
// has a capital. It stops at the last match that is not below the screen, or else at the first.
// Call it on each keystroke; "" ends the search. Lines that arrive later are searched as they come.
func (v *View) Search(query string) {
	query = strings.ToValidUTF8(query, "")
	if query == v.search.query {
		return
	}
	candidates := v.lines
	if v.search.query != "" && strings.HasPrefix(query, v.search.query) {
		candidates = v.search.hits
	}
	v.search = search{query: query, foldCase: fold(query) == query}
	v.search.scan(candidates, v.format.Raw)
	if len(v.search.hits) > 0 {
		v.show(max(v.lastHitInSight(), 0))
	} else if v.scrolled {
		v.moveTo(v.top)
	}
}

// Query is what is being searched for, or "".
func (v *View) Query() string { return v.search.query }

// Next goes to the following, newer match, and from the last to the first.
func (v *View) Next() { v.step(1) }

// Previous goes to the preceding, older match, and from the first to the last.
func (v *View) Previous() { v.step(-1) }

// MatchCount tells which of the matching lines the reader is at, as "3/17". It is "0/17" before
// one is chosen, "0/0" if there is none, and "" without a search.
func (v *View) MatchCount() string {
	if v.search.query == "" {
		return ""
	}
	return fmt.Sprintf("%d/%d", v.search.position()+1, len(v.search.hits))
}

func (v *View) step(by int) {
	count, at := len(v.search.hits), v.search.position()
	switch {
	case count == 0:
	case at < 0:
		v.show(max(v.lastHitInSight(), 0))
	default:
		v.show((at + by + count) % count)
	}
}

// lastHitInSight returns the index of the last hit on or above the screen, or -1.
func (v *View) lastHitInSight() int {
	_, lines := v.page()
	if len(lines) == 0 {
		return -1
	}
	return after(v.search.hits, lines[len(lines)-1].number) - 1
}

// show makes a hit the current one and holds it on screen. It scrolls only if it must.
func (v *View) show(hit int) {
	v.search.current = v.search.hits[hit].number
	match := place{line: after(v.lines, v.search.current-1)}
	match.row = max(slices.IndexFunc(v.rowsOf(match.line), func(row string) bool {
		return strings.Contains(row, currentMatchStyle)
	}), 0)
	top := v.locate()
	if match.before(top) || !match.before(v.walk(top, v.format.Height)) {
		top = v.walk(match, -v.format.Height/2)
		if last := v.lastPage(); last.before(top) {
			top = last
		}
	}
	v.pin(top)
}

// position returns the index of the current hit, or -1.
func (s *search) position() int {
	if i := after(s.hits, s.current) - 1; i >= 0 && s.hits[i].number == s.current {
		return i
	}
	return -1
}

func (s *search) scan(lines []*entry, raw bool) {
	if s.query == "" {
		return
	}
	for _, e := range lines {
		if strings.Contains(s.haystack(e, raw), s.query) {
			s.hits = append(s.hits, e)
		}
	}
}

func (s *search) marks(e *entry, raw bool) marks {
	if s.query == "" {
		return marks{}
	}
	m := marks{style: matchStyle}
	if e.number == s.current {
		m.style = currentMatchStyle
	}
	text := s.haystack(e, raw)
	for from := 0; ; {
		i := strings.Index(text[from:], s.query)
		if i < 0 {
			return m
		}
		m.at = append(m.at, extent{from + i, from + i + len(s.query)})
		from += i + len(s.query)
	}
}

func (s *search) haystack(e *entry, raw bool) string {
	if s.foldCase {
		return fold(e.form(raw).plain)
	}
	return e.form(raw).plain
}

// fold lowers the case of text without moving any character, so that offsets hold for the original.
func fold(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(text)
	}
	return strings.Map(func(r rune) rune {
		if lower := unicode.ToLower(r); utf8.RuneLen(lower) == utf8.RuneLen(r) {
			return lower
		}
		return r
	}, text)
}
