package watch

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// maxLinks ends a loop of symbolic links, as the kernel does.
const maxLinks = 40

func isSkipped(name string) bool { return name == ".git" || name == "node_modules" }

// stamp is what stat says of a file. While it stays the same, so does the content.
type stamp struct {
	kind     uint32
	inode    uint64
	size     int64
	modified int64
	// touched is the inode's change time, which a rename moves and no program can set back.
	touched int64
}

// stampOf takes unix.Stat or unix.Lstat. What cannot be reached counts as absent.
func stampOf(stat func(string, *unix.Stat_t) error, path string) (s stamp, exists bool) {
	var info unix.Stat_t
	if stat(path, &info) != nil {
		return stamp{}, false
	}
	return stamp{
		kind:  uint32(info.Mode) & unix.S_IFMT, //nolint:unconvert // it is 16 bits wide on macOS
		inode: info.Ino, size: info.Size, modified: info.Mtim.Nano(), touched: info.Ctim.Nano(),
	}, true
}

// tick is how far a file's time may lag behind the clock.
func (s stamp) tick() time.Duration {
	if s.touched%int64(time.Second) == 0 {
		return 2 * time.Second // a file system that counts whole seconds, or pairs of them
	}
	return 20 * time.Millisecond
}

func (s stamp) touchedSince(moment time.Time) bool {
	return !moment.IsZero() && time.Unix(0, s.touched).Add(s.tick()).After(moment)
}

// survey is one look at all watched paths. It opens no file.
type survey struct {
	trees    map[string]tree // by watched path
	interest interest
}

// tree is what lies at one watched path.
type tree struct {
	files map[string]stamp
	// ways holds, for a path, the links and directories whose change time would show
	// that it was swapped, or that something was removed.
	ways map[string][]stamp
}

func takeSurvey(roots []string) *survey {
	s := &survey{trees: map[string]tree{}, interest: interest{dirs: map[string]uint64{}, whole: pathSet{}, names: pathSet{}}}
	for _, root := range roots {
		t := tree{files: map[string]stamp{}, ways: map[string][]stamp{}}
		s.trees[root] = t
		target, way := s.trace(root)
		t.ways[root] = way
		switch found, exists := stampOf(unix.Stat, root); {
		case !exists:
		case found.kind == unix.S_IFDIR:
			t.files[root] = stamp{kind: unix.S_IFDIR} // only its being there counts
			s.walk(t, root, target, found)
		default:
			t.files[root] = found
		}
	}
	return s
}

// walk adds the directory that is reported as dir and really lies at target.
func (s *survey) walk(t tree, dir, target string, self stamp) {
	t.ways[dir] = append(t.ways[dir], self)
	s.interest.dirs[target], s.interest.whole[target] = self.inode, true
	entries, _ := os.ReadDir(target) // what cannot be listed counts as absent
	for _, entry := range entries {
		if isSkipped(entry.Name()) {
			continue
		}
		path, actual := filepath.Join(dir, entry.Name()), filepath.Join(target, entry.Name())
		found, exists := stampOf(unix.Lstat, actual)
		switch {
		case !exists:
		case found.kind == unix.S_IFDIR:
			s.walk(t, path, actual, found)
		case entry.Type() == fs.ModeSymlink:
			_, t.ways[path] = s.trace(actual)
			if linked, exists := stampOf(unix.Stat, actual); exists && linked.kind == unix.S_IFREG {
				found = linked
			}
			t.files[path] = found
		case found.kind == unix.S_IFREG:
			t.files[path] = found
		}
	}
}

// trace resolves path one name at a time, and takes an interest in each name that decides
// what it leads to: every link, and the last name or the first that is missing. The way
// holds the links, and the directory that lacks the missing name.
func (s *survey) trace(path string) (target string, way []stamp) {
	const separator = string(filepath.Separator)
	dir, names := separator, strings.Split(path, separator)
	for len(names) > 0 && len(way) < maxLinks {
		next := filepath.Join(dir, names[0])
		names = names[1:]
		found, exists := stampOf(unix.Lstat, next)
		if exists && found.kind == unix.S_IFDIR && len(names) > 0 {
			dir = next
			continue
		}
		parent, _ := stampOf(unix.Lstat, dir)
		s.interest.dirs[dir], s.interest.names[next] = parent.inode, true
		if !exists {
			return next, append(way, parent)
		}
		link, err := os.Readlink(next)
		if err != nil {
			return next, way
		}
		way = append(way, found)
		names = append(strings.Split(link, separator), names...)
		if filepath.IsAbs(link) {
			dir = separator
		}
	}
	return dir, way
}

func (s *survey) sameFiles(other *survey) bool {
	return maps.EqualFunc(s.trees, other.trees, func(a, b tree) bool { return maps.Equal(a.files, b.files) })
}

// touchedSince adds to changed what may differ from a reading that began at moment.
// known is nil when the tree was not watched before.
func (t tree) touchedSince(moment time.Time, known contents, changed pathSet) {
	for path, found := range t.files {
		if found.touchedSince(moment) && known[path].stamp != found {
			changed[path] = true
		}
	}
	if known != nil { // removals and swaps show in the comparison with it
		return
	}
	for path, way := range t.ways {
		for _, found := range way {
			if found.touchedSince(moment) {
				changed[path] = true
			}
		}
	}
}
