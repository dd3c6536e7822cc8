// Package logs keeps the newest log lines in bounded memory, and shows them filtered and
// searched at the cost of the visible rows.
//
// A Store holds lines, and a View is one pane's look at a Store. Both work from their zero value:
//
//	store.Add(lines)                    // as they arrive; any other log gets a Store of its own
//	view.Update(&store, filter, format) // before each frame; it reads only what is new
//	view.Rows()                         // the painted rows
//
// Keys then call the view's Scroll, Oldest, Follow, Search, Next and Previous, and copying calls
// VisibleText or Text. Following, Unseen and MatchCount are for a status line.
// Nothing here is safe for concurrent use.
package logs

import (
	"maps"
	"slices"

	"lok8s.dev/lo/agent/api"
)

const (
	// storeBytes is the most that a Store retains.
	storeBytes = 24 << 20
	// keptBytes is what an eviction leaves. The gap spreads its cost over many lines.
	keptBytes = storeBytes / 4 * 3
	// leastShare keeps a crowd of names from leaving each too little to read.
	leastShare = keptBytes / 1000
	// maxStreams bounds how many writers' last levels are remembered.
	maxStreams = 4096
)

// Store holds the lines of all services within one budget. When it is full, the services that
// hold the most lose their oldest lines, so a noisy one cannot evict a quiet one.
type Store struct {
	// id tells views that the store was replaced by another at the same address.
	id        *int
	entries   []*entry
	bytes     int
	added     int
	evictions int
	lastLevel map[stream]Level
}

// stream is one writer, whose lines continue each other.
type stream struct {
	service string
	source  api.LogSource
}

// Add appends lines. Their text may hold anything: it is cleaned here.
func (s *Store) Add(lines []api.LogLine) {
	if s.id == nil {
		s.id = new(int)
	}
	for _, line := range lines {
		if s.lastLevel == nil || len(s.lastLevel) > maxStreams {
			s.lastLevel = map[stream]Level{}
		}
		e := newEntry(line)
		if e.level == Unknown && continues(e.raw.plain) {
			e.level = s.lastLevel[e.stream]
		}
		s.lastLevel[e.stream] = e.level
		s.added++
		e.number = s.added
		s.entries = append(s.entries, e)
		if s.bytes += e.size(); s.bytes > storeBytes {
			s.evict()
		}
	}
}

// Len is the number of lines kept.
func (s *Store) Len() int { return len(s.entries) }

func (s *Store) evict() {
	held := map[string]int{}
	for _, e := range s.entries {
		held[e.service] += e.size()
	}
	share := fairShare(slices.Sorted(maps.Values(held)))
	clear(held)
	s.bytes = 0
	for _, e := range slices.Backward(s.entries) {
		size := e.size()
		held[e.service] += size
		if e.evicted = held[e.service] > share || s.bytes >= keptBytes; !e.evicted {
			s.bytes += size
		}
	}
	s.entries = slices.DeleteFunc(s.entries, func(e *entry) bool { return e.evicted })
	s.evictions++
}

// fairShare returns how much each service may keep, given in rising order what they hold.
// What the small ones leave unused goes to the large ones.
func fairShare(held []int) int {
	left := keptBytes
	for i, bytes := range held {
		if share := left / (len(held) - i); bytes > share {
			return max(share, leastShare)
		}
		left -= bytes
	}
	return keptBytes
}

// after returns the index of the first entry whose number is greater.
func after(entries []*entry, number int) int {
	i, _ := slices.BinarySearchFunc(entries, number+1, func(e *entry, n int) int { return e.number - n })
	return i
}
