package proc

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Env is the environment that a piece of work runs in. It is passed around as a
// value because the agent acts with its client's environment, never its own.
type Env map[string]string

// CurrentEnv is this process's environment. Only the command line reads it.
func CurrentEnv() Env {
	env := Env{}
	for _, pair := range os.Environ() {
		if name, value, ok := strings.Cut(pair, "="); ok && name != "" {
			env[name] = value
		}
	}
	return env
}

// With returns a copy in which the given variables are set.
func (e Env) With(set Env) Env {
	merged := make(Env, len(e)+len(set))
	maps.Copy(merged, e)
	maps.Copy(merged, set)
	return merged
}

// Without returns a copy that lacks the named variables.
func (e Env) Without(names ...string) Env {
	rest := e.With(nil)
	for _, name := range names {
		delete(rest, name)
	}
	return rest
}

// Only returns a copy that holds just the named variables.
func (e Env) Only(names ...string) Env {
	kept := Env{}
	for _, name := range names {
		if value, ok := e[name]; ok {
			kept[name] = value
		}
	}
	return kept
}

// Pairs gives the sorted NAME=value form. It is never nil, which os/exec would
// read as "inherit everything".
func (e Env) Pairs() []string {
	pairs := make([]string, 0, len(e))
	for _, name := range slices.Sorted(maps.Keys(e)) {
		pairs = append(pairs, name+"="+e[name])
	}
	return pairs
}

// LookPath finds a program on this environment's PATH. Relative entries are
// skipped, so that a project cannot supply a program just by being the working directory.
func (e Env) LookPath(program string) (string, error) {
	if strings.ContainsRune(program, filepath.Separator) {
		return exec.LookPath(program)
	}
	for _, dir := range filepath.SplitList(e["PATH"]) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(dir, program)); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s: %w", program, exec.ErrNotFound)
}
