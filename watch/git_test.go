package watch

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"lok8s.dev/lo/internal/proc"
)

func (f *fixture) tryGit(args ...string) error {
	env := proc.CurrentEnv().Only("PATH").With(proc.Env{"HOME": f.dir, "GIT_CONFIG_NOSYSTEM": "1"})
	args = append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.test", "-c", "gc.auto=0"}, args...)
	_, err := proc.Command{Program: "git", Args: args, Env: env, Dir: f.dir}.Output(f.Context())
	return err
}

func (f *fixture) git(args ...string) {
	f.Helper()
	f.must(f.tryGit(args...))
}

// repository makes the branches main and other, which differ in count files, and checks out main.
func (f *fixture) repository(count int) (names []string) {
	if _, err := proc.CurrentEnv().LookPath("git"); err != nil {
		f.Skip("git is not installed")
	}
	f.git("init", "--initial-branch=other")
	for i := range count {
		names = append(names, fmt.Sprintf("src/%d/%d", i%20, i))
	}
	for _, branch := range []string{"other", "main"} {
		f.git("checkout", "-B", branch)
		for _, name := range names {
			f.write(name, branch+"\n")
		}
		f.git("add", "src")
		f.git("commit", "-m", branch)
	}
	return names
}

// followGit returns once the git directory is watched.
func (f *fixture) followGit(name string) <-chan bool {
	ctx, cancel := context.WithCancel(context.Background())
	reports, ended, events := make(chan bool, 100), make(chan struct{}), newNotifier()
	go func() {
		defer close(ended)
		followGit(ctx, f.path(name), events, func(busy bool) { reports <- busy })
	}()
	f.Cleanup(func() { cancel(); <-ended; events.close() })
	for giveUp := time.Now().Add(patience); !events.isArmed(gitDirOf(f.path(name))); time.Sleep(time.Millisecond) {
		if time.Now().After(giveUp) {
			f.Fatal("the git directory is not watched")
		}
	}
	time.Sleep(gitBlindPoll) // for the first look
	return reports
}

func (f *fixture) expectBusyThenCalm(reports <-chan bool) {
	f.Helper()
	for _, want := range []bool{true, false} {
		select {
		case got := <-reports:
			if got != want {
				f.Fatalf("busy = %v", got)
			}
		case <-time.After(patience):
			f.Fatalf("busy = %v was never reported", want)
		}
	}
}

func TestACheckoutOf500FilesIsOneChangeSet(t *testing.T) {
	f := byEvents(t)
	names := f.repository(500)
	f.watch("src")
	f.git("checkout", "other")
	f.expect(names...)
	f.expectNothing()
}

func TestGitIsSeenRewritingFiles(t *testing.T) {
	t.Parallel()
	for name, story := range map[string]struct{ before, command []string }{
		"switch":      {nil, []string{"switch", "other"}},
		"reset":       {nil, []string{"reset", "--hard", "other"}},
		"merge":       {[]string{"switch", "other"}, []string{"merge", "main"}},
		"rebase":      {nil, []string{"rebase", "--force-rebase", "other"}},
		"cherry-pick": {[]string{"switch", "other"}, []string{"cherry-pick", "main"}},
		"stash":       {[]string{"restore", "--source=other", "."}, []string{"stash"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := byEvents(t)
			f.repository(50)
			if story.before != nil {
				f.git(story.before...)
			}
			reports := f.followGit("src")
			f.git(story.command...)
			f.expectBusyThenCalm(reports)
		})
	}
}

func TestGitIsSeenInALinkedWorkTree(t *testing.T) {
	f := byEvents(t)
	f.repository(1)
	f.git("worktree", "add", "linked", "other")
	reports := f.followGit("linked/src")
	f.git("-C", "linked", "checkout", "--detach", "main")
	f.expectBusyThenCalm(reports)

	f.write("sub/.git", "gitdir: ../.git/worktrees/linked\n") // as a submodule spells it
	if got, want := gitDirOf(f.path("sub")), gitDirOf(f.path("linked")); got != want {
		t.Errorf("the git directory is %s, want %s", got, want)
	}
}

func TestARebaseThatWaitsForTheUserIsCalm(t *testing.T) {
	f := byEvents(t)
	names := f.repository(1)
	f.git("switch", "other")
	f.write(names[0], "clash\n")
	f.git("commit", "-am", "clash")
	reports := f.followGit(".")
	if f.tryGit("rebase", "main") == nil {
		t.Fatal("there was no conflict")
	}
	f.expectBusyThenCalm(reports)
}

func TestALockAloneCountsOnlyWhileItIsFresh(t *testing.T) {
	f := byEvents(t)
	names := f.repository(1)
	repository, now := gitDirOf(f.dir), time.Now()
	var activity gitActivity
	activity.observe(repository, now)
	f.write(names[0], "main\n") // so that git status has an index to refresh
	f.git("status")
	if activity.observe(repository, now) {
		t.Error("git status leaves a trace")
	}
	f.must(os.WriteFile(filepath.Join(repository, indexLock), nil, 0o644))
	if now = time.Now(); !activity.observe(repository, now) || activity.observe(repository, now.Add(2*gitStale)) {
		t.Error("a new lock must count, and a stale one must not")
	}
	if activity.observe("", now) {
		t.Error("busy without a repository")
	}
}
