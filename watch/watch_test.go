package watch

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/fsnotify/fsnotify"
	"golang.org/x/sys/unix"
)

// patience only ends a test that would hang.
const patience = 20 * time.Second

// fixture is a directory and a watcher. Names are relative to the directory.
type fixture struct {
	*testing.T
	dir     string
	events  *notifier
	watcher *Watcher
	marks   int
}

func newFixture(t *testing.T, options Options, events *notifier) *fixture {
	t.Parallel()
	f := &fixture{T: t, dir: t.TempDir(), events: events, watcher: start(options, events)}
	t.Cleanup(f.watcher.Close)
	return f
}

// byEvents never polls, so a test passes only if the events do their job.
func byEvents(t *testing.T) *fixture { return newFixture(t, Options{Poll: time.Hour}, newNotifier()) }

// inBothModes runs a story with events alone, and with the poll alone.
func inBothModes(t *testing.T, story func(*fixture)) {
	t.Parallel()
	t.Run("events", func(t *testing.T) { story(byEvents(t)) })
	t.Run("poll", func(t *testing.T) { story(newFixture(t, Options{Poll: 20 * time.Millisecond}, silentNotifier())) })
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) path(name string) string { return filepath.Join(f.dir, name) }

func (f *fixture) write(name, text string) {
	f.Helper()
	f.must(os.MkdirAll(filepath.Dir(f.path(name)), 0o755))
	f.must(os.WriteFile(f.path(name), []byte(text), 0o644))
}

func (f *fixture) link(name, target string) {
	f.Helper()
	f.must(os.Symlink(target, f.path(name+".new")))
	f.must(os.Rename(f.path(name+".new"), f.path(name)))
}

func (f *fixture) paths(names []string) []string {
	var paths []string
	for _, name := range names {
		paths = append(paths, f.path(name))
	}
	slices.Sort(paths)
	return paths
}

func (f *fixture) watch(names ...string) {
	f.watcher.Set(f.paths(append(names, "mark")), time.Time{})
}

func (f *fixture) next() []string {
	f.Helper()
	select {
	case got := <-f.watcher.Changes():
		return got
	case <-time.After(patience):
		f.Fatal("no change was reported")
		return nil
	}
}

// expect checks that the next change set is exactly names.
func (f *fixture) expect(names ...string) {
	f.Helper()
	if got, want := f.next(), f.paths(names); !slices.Equal(got, want) {
		f.Fatalf("reported %v, want %v", got, want)
	}
}

// expectNothing changes a marker, and checks that nothing comes before or with it.
func (f *fixture) expectNothing() {
	f.Helper()
	f.marks++
	f.write("mark", fmt.Sprint(f.marks))
	f.expect("mark")
}

func TestEverySaveByRenameIsSeen(t *testing.T) {
	inBothModes(t, func(f *fixture) {
		f.write("a.yaml", "0")
		f.watch("a.yaml")
		for _, text := range []string{"1", "2", "3"} {
			f.write("a.yaml~", text)
			f.must(os.Rename(f.path("a.yaml~"), f.path("a.yaml")))
			f.expect("a.yaml")
		}
	})
}

func TestSaveByTruncationIsOneChange(t *testing.T) {
	inBothModes(t, func(f *fixture) {
		f.write("a.yaml", "old")
		f.watch("a.yaml")
		f.must(os.Truncate(f.path("a.yaml"), 0))
		f.write("a.yaml", "new")
		f.expect("a.yaml")
		f.expectNothing()
	})
}

func TestOnlyContentCounts(t *testing.T) {
	inBothModes(t, func(f *fixture) {
		f.write("a.yaml", "same")
		f.watch("a.yaml")
		before, err := os.Stat(f.path("a.yaml"))
		f.must(err)
		f.write("a.yaml", "same")
		f.write("neighbour", "not watched")
		f.must(os.Chmod(f.path("a.yaml"), 0o600))
		f.must(os.Chtimes(f.path("a.yaml"), before.ModTime(), before.ModTime()))
		f.expectNothing()

		f.write("a.yaml", "else") // of the same size and, below, the same time
		f.must(os.Chtimes(f.path("a.yaml"), before.ModTime(), before.ModTime()))
		f.expect("a.yaml")
	})
}

func TestLinksAreFollowed(t *testing.T) {
	inBothModes(t, func(f *fixture) {
		f.write("v1/a.yaml", "1")
		f.write("v2/a.yaml", "2")
		f.write("project/other", "")
		f.link("current", f.path("v1"))
		f.link("project/a.yaml", "../current/a.yaml")
		f.watch("project/a.yaml")

		f.write("v1/a.yaml", "edited at the target")
		f.expect("project/a.yaml")
		f.link("current", "v2")
		f.expect("project/a.yaml")
		f.write("v2/a.yaml", "edited at the new target")
		f.expect("project/a.yaml")

		f.watch("project")
		f.write("v2/a.yaml", "seen from the directory too")
		f.expect("project/a.yaml")
	})
}

func TestLoopsAndPipesDoNotHang(t *testing.T) {
	f := byEvents(t)
	f.write("src/a", "1")
	f.link("src/up", "..")
	f.link("src/self", "self")
	f.must(unix.Mkfifo(f.path("src/pipe"), 0o600))
	f.watch("src", "src/pipe", "src/self", "src/a/below-a-file")
	f.write("src/a", "2")
	f.expect("src/a")
}

func TestDirectoryRemovedAndMadeAgain(t *testing.T) {
	inBothModes(t, func(f *fixture) {
		f.write("deploy/base/a", "1")
		f.watch("deploy/base/a")
		f.must(os.RemoveAll(f.path("deploy")))
		f.expect("deploy/base/a")
		f.write("deploy/base/a", "2")
		f.expect("deploy/base/a")

		f.must(os.RemoveAll(f.path("deploy"))) // at once this time, as a checkout does
		f.write("deploy/base/a", "3")
		f.expect("deploy/base/a")
		f.write("deploy/base/a", "4")
		f.expect("deploy/base/a")
	})
}

func TestDirectoryMeansAllBelowIt(t *testing.T) {
	inBothModes(t, func(f *fixture) {
		f.watch("src")
		f.write("src/a/b/c", "1")
		f.expect("src", "src/a/b/c")
		f.write("src/.git/HEAD", "x")
		f.write("src/a/node_modules/x/index.js", "x")
		f.expectNothing()
		f.must(os.Rename(f.path("src/a"), f.path("src/z")))
		f.expect("src/a/b/c", "src/z/b/c")
		f.write("src/z/b/c", "2")
		f.expect("src/z/b/c")
	})
}

func TestSetReplacesThePaths(t *testing.T) {
	f := byEvents(t)
	f.write("a", "1")
	f.write("b", "1")
	f.watch("a")
	f.watch("b")
	f.write("a", "2")
	f.write("b", "2")
	f.watch("b") // a change under way survives
	f.expect("b")
}

func TestChangeBetweenReadAndSetIsReported(t *testing.T) {
	for name, c := range map[string]struct {
		watched, want string
		change        func(*fixture)
	}{
		"written":                  {"dir/a", "dir/a", func(f *fixture) { f.write("dir/a", "2") }},
		"removed":                  {"dir/a", "dir/a", func(f *fixture) { f.must(os.Remove(f.path("dir/a"))) }},
		"removed from a directory": {"dir", "dir", func(f *fixture) { f.must(os.Remove(f.path("dir/a"))) }},
		"replaced by an old file":  {"dir/a", "dir/a", func(f *fixture) { f.must(os.Rename(f.path("old"), f.path("dir/a"))) }},
		"link swapped":             {"link", "link", func(f *fixture) { f.link("link", "old") }},
	} {
		t.Run(name, func(t *testing.T) {
			f := byEvents(t)
			f.write("old", "0")
			f.write("dir/a", "1")
			f.write("untouched", "1")
			f.link("link", "dir/a")
			last, _ := stampOf(unix.Lstat, f.path("link"))
			time.Sleep(last.tick()) // what is older than a tick is known to be older
			since := time.Now()
			c.change(f)
			f.watcher.Set(f.paths([]string{c.watched, "untouched"}), since)
			f.expect(c.want)
		})
	}
}

func TestChangeUndoneAfterTheReadIsReported(t *testing.T) {
	f := byEvents(t)
	f.write("a", "1")
	f.watch("a")
	since := time.Now()
	f.write("a", "the caller read this")
	f.write("a", "1")
	f.must(os.Chtimes(f.path("a"), since.Add(time.Hour), since.Add(time.Hour)))
	f.watcher.Set([]string{f.path("a")}, since)
	f.expect("a")
}

func TestManyFilesAreOneChangeSet(t *testing.T) {
	f := newFixture(t, Options{Quiet: time.Second, Poll: time.Hour}, newNotifier())
	var names []string
	for i := range 500 {
		names = append(names, fmt.Sprintf("src/%d/%d", i%20, i))
		f.write(names[i], "old")
	}
	f.watch("src")
	for _, name := range names {
		f.write(name, "new")
	}
	f.expect(names...)
}

func TestSetsMergeWhileNobodyReads(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	l := &loop{events: silentNotifier(), found: pathSet{}}
	l.replace([]string{dir}, time.Time{})
	for _, name := range []string{"b", "a", "b"} {
		if err := os.WriteFile(filepath.Join(dir, name), fmt.Append(nil, len(l.ready)), 0o644); err != nil {
			t.Fatal(err)
		}
		l.conclude()
	}
	if want := []string{filepath.Join(dir, "a"), filepath.Join(dir, "b")}; !slices.Equal(l.ready, want) {
		t.Fatalf("ready is %v, want %v", l.ready, want)
	}
}

func TestEndlessWritesAreStillReported(t *testing.T) {
	f := byEvents(t)
	f.watch("log")
	giveUp := time.After(patience)
	for i := 0; ; i++ {
		f.write("log", fmt.Sprint(i))
		select {
		case <-f.watcher.Changes():
			return
		case <-giveUp:
			t.Fatal("the change was held back for good")
		case <-time.After(5 * time.Millisecond):
		}
	}
}

func TestChangesWaitForGitButNotForEver(t *testing.T) {
	f := byEvents(t)
	f.watch("a")
	l := &loop{events: silentNotifier(), found: pathSet{}, quiet: time.Hour}
	l.replace([]string{f.path("a")}, time.Time{})
	f.write(".git/index.lock", "")
	f.write("a", "1")
	l.unsettle()
	l.conclude()
	if len(l.ready) > 0 {
		t.Fatalf("reported %v in the middle of a checkout", l.ready)
	}
	f.expect("a") // the lock was left behind by a crash
}

func TestOverflowLosesNothing(t *testing.T) {
	f := byEvents(t)
	f.write("src/a", "1")
	f.watch("src")
	// Without its watches the kernel is as silent as with a full queue.
	for _, dir := range f.events.kernel.WatchList() {
		f.must(f.events.kernel.Remove(dir))
	}
	f.write("src/a", "2")
	f.events.kernel.Errors <- fsnotify.ErrEventOverflow
	f.expect("src/a")
	f.write("src/a", "3")
	f.expect("src/a")
}

func TestCloseEndsEverything(t *testing.T) {
	watcher, err := New(Options{})
	if err != nil {
		t.Fatal(err)
	}
	watcher.Close()
	watcher.Close()
	watcher.Set([]string{t.TempDir()}, time.Now())
	if _, open := <-watcher.Changes(); open {
		t.Fatal("the channel is still open")
	}
	if _, err := New(Options{Quiet: -1}); err == nil {
		t.Fatal("a negative period was accepted")
	}
}
