package atomicfile

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func write(t *testing.T, path, text string, mode fs.FileMode, wantChange bool) fs.FileInfo {
	t.Helper()
	changed, err := Write(path, []byte(text), mode)
	data, _ := os.ReadFile(path)
	if err != nil || changed != wantChange || string(data) != text {
		t.Fatalf("writing %q: changed %t, holds %q, %v", text, changed, data, err)
	}
	info, err := os.Stat(path)
	if err != nil {
		t.Fatal(err)
	}
	return info
}

func TestEqualFileIsLeftAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a")
	first := write(t, path, "", 0o644, true)
	if !os.SameFile(first, write(t, path, "", 0o644, false)) {
		t.Error("it was written again")
	}
	write(t, path, "new", 0o644, true)
}

func TestModeOfAnEqualFile(t *testing.T) {
	for _, c := range []struct{ was, asked, want fs.FileMode }{
		{0o644, 0o600, 0o600}, {0o600, 0o644, 0o600}, {0o644, 0o755, 0o744},
	} {
		path := filepath.Join(t.TempDir(), "a")
		write(t, path, "x", c.was, true)
		if got := write(t, path, "x", c.asked, false).Mode(); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestPrivateFileGetsAPrivateDirectory(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a", "b")
	file := write(t, filepath.Join(dir, "key"), "x", 0o600, true)
	if parent, err := os.Stat(dir); err != nil || parent.Mode().Perm() != 0o700 || file.Mode() != 0o600 {
		t.Fatalf("got %v in %v, %v", file, parent, err)
	}
}

func TestLinkStaysALink(t *testing.T) {
	target, link := filepath.Join(t.TempDir(), "target"), filepath.Join(t.TempDir(), "link")
	write(t, target, "old", 0o644, true)
	if err := os.Symlink(target, link); err != nil {
		t.Fatal(err)
	}
	write(t, link, "new", 0o644, true)
	write(t, target, "new", 0o644, false)
}

func TestFailureLeavesNoDraft(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "taken", "a"), "x", 0o644, true)
	_, err := Write(filepath.Join(dir, "taken"), []byte("x"), 0o644)
	if entries, _ := os.ReadDir(dir); err == nil || len(entries) != 1 {
		t.Fatalf("got %v, and left %v", err, entries)
	}
}

func TestNobodySeesAMixture(t *testing.T) {
	const size = 1 << 16
	path := filepath.Join(t.TempDir(), "a")
	var group sync.WaitGroup
	for _, letter := range []string{"a", "b", "c", "d"} {
		group.Go(func() {
			for range 10 {
				_, err := Write(path, []byte(strings.Repeat(letter, size)), 0o644)
				data, _ := os.ReadFile(path)
				if err != nil || len(data) != size || data[0] != data[size-1] {
					t.Errorf("read %d bytes, %v", len(data), err)
				}
			}
		})
	}
	group.Wait()
}
