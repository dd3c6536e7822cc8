// Package projecttest writes projects for tests, and checks what readers find in them.
package projecttest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/project"
)

// Files maps a path below the root to the file's text.
type Files map[string]string

// New writes the files into a fresh directory.
func New(t testing.TB, files Files) project.Project {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return project.At(root, nil)
}

// Expect wants exactly one finding for each of want, in order. A finding is written
// "severity file:line:column: message | hint", and must hold the parts of its want
// that " ... " separates, in their order.
func Expect(t testing.TB, got finding.List, want ...string) {
	t.Helper()
	lines := make([]string, len(got))
	ok := len(got) == len(want)
	for i, f := range got {
		lines[i] = string(f.Severity) + " " + f.Pos.String() + ": " + f.Message + " | " + f.Hint
		ok = ok && holdsParts(lines[i], want[i])
	}
	if !ok {
		t.Errorf("got findings:\n\t%s\nwant:\n\t%s", strings.Join(lines, "\n\t"), strings.Join(want, "\n\t"))
	}
}

func holdsParts(line, want string) bool {
	for part := range strings.SplitSeq(want, " ... ") {
		var found bool
		if _, line, found = strings.Cut(line, part); !found {
			return false
		}
	}
	return true
}
