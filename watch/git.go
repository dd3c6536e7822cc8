package watch

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// gitQuiet bridges the gaps between the steps of a rebase, and outlasts the 200 ms for
	// which Tilt collects file events, so that a release finds all of them.
	gitQuiet = 400 * time.Millisecond
	// gitStale is the age at which a lock counts as left behind, or as held for a commit's editor.
	gitStale = 15 * time.Second
	// gitPoll finds a new repository, and stands in for events where there are none.
	gitPoll = time.Second
	// gitBlindPoll is quick enough to catch any checkout that Tilt would split in two.
	gitBlindPoll = 50 * time.Millisecond
)

// Git reports when git starts to rewrite the work tree that holds dir, and when it has been
// quiet for a moment. Calls alternate, starting with busy; none follows the end of ctx, which
// Git blocks for. It runs no git, and dir need not be in a repository yet.
//
// Every command that rewrites files locks the index first. git status does too, but only
// to refresh it, so that lock counts no longer than it exists. An operation that has stopped
// for the user is quiet like any other.
func Git(ctx context.Context, dir string, changed func(busy bool)) {
	events := newNotifier()
	defer events.close()
	followGit(ctx, dir, events, changed)
}

func followGit(ctx context.Context, dir string, events *notifier, changed func(busy bool)) {
	var activity gitActivity
	for reported := false; ctx.Err() == nil; {
		repository, wait := gitDirOf(dir), gitPoll
		events.follow(gitInterest(repository))
		if repository != "" && !events.isArmed(repository) {
			wait = gitBlindPoll
		}
		busy := activity.observe(repository, time.Now())
		if busy != reported {
			reported = busy
			changed(busy)
		}
		if busy {
			wait = gitBlindPoll
		}
		select {
		case <-ctx.Done():
		case <-events.stirred:
		case <-time.After(wait):
		}
	}
}

const indexLock = "index.lock"

// gitTraces are what operations write in the git directory as they go, and git status does not.
var gitTraces = []string{"HEAD", "ORIG_HEAD", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD", "AUTO_MERGE", "rebase-merge", "rebase-apply", "sequencer"}

func gitInterest(repository string) interest {
	wanted := interest{dirs: map[string]uint64{}, names: pathSet{}}
	if found, exists := stampOf(unix.Stat, repository); exists {
		wanted.dirs[repository] = found.inode
		for _, name := range append([]string{indexLock}, gitTraces...) {
			wanted.names[filepath.Join(repository, name)] = true
		}
	}
	return wanted
}

// gitActivity tells from one look after another whether git is at work.
type gitActivity struct {
	repository string
	traces     []stamp
	// lockSeen is the last look that found the lock, and moved the last that found the traces changed.
	lockSeen, moved time.Time
}

func (a *gitActivity) observe(repository string, now time.Time) (busy bool) {
	if repository == "" {
		*a = gitActivity{}
		return false
	}
	traces := make([]stamp, len(gitTraces))
	for i, name := range gitTraces {
		traces[i], _ = stampOf(unix.Lstat, filepath.Join(repository, name))
	}
	if repository == a.repository && !slices.Equal(traces, a.traces) {
		a.moved = now
	}
	a.repository, a.traces = repository, traces
	if isLocked(repository, now) {
		a.lockSeen = now
	}
	// Steps without a trace follow each other closely, as in a stash. A short rest after the
	// lock covers them, and leaves an editor that polls git status no way to prolong a hold.
	return now.Sub(a.lockSeen) < gitBlindPoll || now.Sub(a.moved) < gitQuiet
}

func isLocked(repository string, now time.Time) bool {
	lock, exists := stampOf(unix.Lstat, filepath.Join(repository, indexLock))
	return exists && now.Sub(time.Unix(0, lock.modified)).Abs() < gitStale
}

// gitDirOf finds the git directory of the nearest work tree that holds path, or returns "".
func gitDirOf(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	for {
		if found := gitDirIn(path); found != "" || path == filepath.Dir(path) {
			return found
		}
		path = filepath.Dir(path)
	}
}

// gitDirIn follows the .git file of a linked work tree or a submodule.
func gitDirIn(dir string) string {
	path := filepath.Join(dir, ".git")
	found, exists := stampOf(unix.Stat, path)
	if !exists {
		return ""
	}
	if found.kind == unix.S_IFREG {
		content, _ := os.ReadFile(path)
		target, isPointer := strings.CutPrefix(strings.TrimRight(string(content), "\r\n"), "gitdir: ")
		if !isPointer {
			return ""
		}
		if path = target; !filepath.IsAbs(target) {
			path = filepath.Join(dir, target)
		}
	}
	resolved, _ := filepath.EvalSymlinks(path) // empty when it leads nowhere
	return resolved
}

// gitIsBusy reports whether git is rewriting a work tree that holds one of roots.
// A checkout may pause for longer than the quiet period, with half of the files switched.
func gitIsBusy(roots []string) bool {
	asked := pathSet{}
	for _, root := range roots {
		for dir := root; !asked[dir]; dir = filepath.Dir(dir) {
			asked[dir] = true
			if repository := gitDirIn(dir); repository != "" && isLocked(repository, time.Now()) {
				return true
			}
		}
	}
	return false
}
