package doctor

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"lok8s.dev/lo/clusters/docker"
)

// standInSudo notes each command, and plays sysctl on the files under $TOP.
const standInSudo = `#!/bin/sh
PATH=/usr/bin:/bin
echo "sudo $*" >>"$TOP/sudo.log"
case $1 in
sysctl) echo "${3#*=}" >"$TOP/$(echo "${3%=*}" | sed 's,.*\.,sys/fs/inotify/,')" ;;
install) [ -z "$READ_ONLY" ] || { echo 'Read-only file system' >&2; exit 1; }; exec "$@" ;;
mkdir) exec "$@" ;;
esac
`

// workshop is a world whose kernel settings and /etc are files in top. Instances are low.
type workshop struct {
	*world
	top   string
	means Means
	shown []string
}

func newWorkshop(t *testing.T, allow bool) *workshop {
	w := &workshop{world: newWorld(t), top: t.TempDir()}
	w.Env["TOP"] = w.top
	w.must(os.WriteFile(filepath.Join(w.Env["PATH"], "sudo"), []byte(standInSudo), 0o755))
	limits := filepath.Join(w.top, "sys/fs/inotify")
	w.must(os.MkdirAll(limits, 0o755))
	w.must(os.WriteFile(filepath.Join(limits, "max_user_instances"), []byte("128\n"), 0o644))
	w.must(os.WriteFile(filepath.Join(limits, "max_user_watches"), []byte("1048576\n"), 0o644))
	w.means.AllowSudo = func(lines []string) bool { w.shown = lines; return allow }
	return w
}

func (w *workshop) fix(names ...string) ([]Outcome, error) {
	e := w.exam()
	e.host.proc, e.host.sysctlDir = os.DirFS(w.top), filepath.Join(w.top, "sysctl.d")
	return e.repair(w.Context(), names, w.means)
}

func (w *workshop) expectOutcome(name string, want Outcome) {
	w.Helper()
	got, err := w.fix(name)
	if w.must(err); !slices.Equal(got, []Outcome{want}) {
		w.Fatalf("got %+v, want %+v", got, want)
	}
}

func (w *workshop) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(w.top, name))
	return string(data)
}

func TestFixRaisesAndKeepsOnlyTheLowLimit(t *testing.T) {
	w := newWorkshop(t, true)
	w.expectOutcome("inotify-instances", Outcome{Name: "inotify-instances", Cured: true, Message: "inotify limits are high enough"})
	ran := w.read("sudo.log")
	if ran != strings.Join(w.shown, "\n")+"\n" || strings.Contains(ran, "watches") {
		t.Errorf("shown: %q\nran:\n%s", w.shown, ran)
	}
	if kept := w.read("sysctl.d/99-lo-inotify-instances.conf"); !strings.HasSuffix(kept, "\nfs.inotify.max_user_instances=512\n") {
		t.Errorf("kept %q", kept)
	}
	w.expectOutcome("inotify-instances", Outcome{Name: "inotify", Cured: true, Message: "inotify limits are high enough"})
	if w.read("sudo.log") != ran {
		t.Error("sudo ran with nothing to do")
	}
}

func TestFixRunsNoSudoWithoutLeave(t *testing.T) {
	w := newWorkshop(t, false)
	got, err := w.fix("inotify")
	if w.must(err); len(got) != 1 || got[0].Cured || len(w.shown) == 0 || w.read("sudo.log") != "" {
		t.Errorf("got %+v, ran %q", got, w.read("sudo.log"))
	}
}

func TestALimitThatWillNotLastIsNoCure(t *testing.T) {
	w := newWorkshop(t, true)
	w.Env["READ_ONLY"] = "1"
	w.expectOutcome("inotify", Outcome{Name: "inotify-instances", Message: "inotify limits are high enough", Cause: "Read-only file system"})
}

func TestFixRefusesBeforeItChangesAnything(t *testing.T) {
	for _, c := range []struct {
		spoil      func(*docker.Info)
		name, want string
	}{
		{func(engine *docker.Info) { engine.InVM = true }, "inotify", "inotify does not apply"},
		{func(engine *docker.Info) { engine.Socket = "" }, "inotify", "inotify does not apply"},
		{func(engine *docker.Info) { engine.MemoryBytes = 1 << 30 }, "memory", "cannot fix memory"},
		{func(*docker.Info) {}, "typo", `no check is called "typo"`},
	} {
		w := newWorkshop(t, true)
		c.spoil(&w.engine)
		if _, err := w.fix("inotify", c.name); err == nil || !strings.Contains(err.Error(), c.want) || w.shown != nil {
			t.Errorf("want %q, got %v after %q", c.want, err, w.shown)
		}
	}
}

func TestFixAllRunsEachFixOnceAndChecksAgain(t *testing.T) {
	w := newWorkshop(t, true)
	w.makeCA()
	missing, installs := os.ErrNotExist, 0
	w.FindTilt = func(context.Context) (string, error) { return "0.36.3", missing }
	w.means.DownloadTilt = func(context.Context) error { missing = nil; return nil }
	w.means.InstallTrust = func(context.Context) error { installs++; return nil } // and has no effect
	outcomes, err := w.fix()
	w.must(err)
	cured := map[string]bool{}
	for _, outcome := range outcomes {
		cured[outcome.Name] = outcome.Cured
	}
	want := map[string]bool{"tilt": true, "inotify-instances": true, "trust-system": false, "trust-docker": false}
	if !maps.Equal(cured, want) || installs != 1 {
		t.Errorf("got %v after %d installs", cured, installs)
	}
}
