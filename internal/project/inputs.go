package project

import (
	"maps"
	"path/filepath"
	"slices"
	"sync"
)

// Inputs records every file and directory that a reader looked at, missing ones
// included: a change to any of them may change the result. The zero value is
// ready, a nil *Inputs records nothing, and it is safe for concurrent use.
type Inputs struct {
	mu    sync.Mutex
	paths map[string]struct{}
}

// Add records an absolute path.
func (in *Inputs) Add(path string) {
	if in == nil {
		return
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.paths == nil {
		in.paths = map[string]struct{}{}
	}
	in.paths[filepath.Clean(path)] = struct{}{}
}

// Paths lists what was recorded, sorted and without repeats.
func (in *Inputs) Paths() []string {
	if in == nil {
		return nil
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.Sorted(maps.Keys(in.paths))
}
