package project

import (
	"maps"
	"os"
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

// Add records an absolute path, unless it is a directory: a reader that only passes through
// one does not depend on all that is in it, and the files that it reads there are recorded.
func (in *Inputs) Add(path string) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		in.AddTree(path)
	}
}

// AddTree records an absolute path that, if it is a directory, stands for everything in it.
func (in *Inputs) AddTree(path string) {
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
