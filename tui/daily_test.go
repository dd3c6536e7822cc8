package tui

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"lok8s.dev/lo/agent/api"
)

func (u *user) inquired(questions ...string) {
	u.t.Helper()
	if u.settle(); !slices.Equal(u.agent.questions, questions) {
		u.t.Fatalf("the agent was asked for %q, want %q", u.agent.questions, questions)
	}
	u.agent.questions = nil
}

// TestReadableAtBothSizes holds what the tests against a real cluster read from the screen.
func TestReadableAtBothSizes(t *testing.T) {
	story(t, func(u *user) {
		u.change(func(p *api.Project) {
			named(p, "api").State, named(p, "api").Personal = api.ServiceOff, true
			named(p, "web").LastUpdate.Kind = api.UpdateSync
			p.Registries = slices.Concat(p.Registries, p.Registries[2:])
			p.Checks = slices.Concat(p.Checks, slices.Repeat(p.Checks[1:2], 4))
		})
		u.open(Options{})
		u.sees(`Ready`, `▸≡ all`, `api +off`, `web +live +synced`, `build +10\.125\.125\.101`, `checks pass`)
		u.resize(80, 24)
		u.sees(`Ready`, `api +off`, `web +live +synced`)
		u.seesNo(`10\.125`)
	})
}

func TestATabIsFetchedOnlyWhileVisible(t *testing.T) {
	story(t, func(u *user) {
		u.open(Options{})
		u.press("j")
		u.wait(5 * time.Second)
		u.inquired()
		u.press("]")
		u.wait(5 * time.Second)
		u.inquired("workloads", "workloads", "workloads")
		u.press("]", "]", "]")
		u.wait(5 * time.Second)
		u.inquired("events api", "history api")
	})
}

func TestALateAnswerIsDropped(t *testing.T) {
	story(t, func(u *user) {
		u.agent.delay = time.Second
		u.open(Options{})
		u.press("j", "[")
		u.wait(500 * time.Millisecond)
		u.press("j")
		u.wait(700 * time.Millisecond)
		u.sees(`Asking the agent`)
		u.wait(time.Second)
		u.sees(`Nothing has been built`)
	})
}

func TestAFailedFetchKeepsTheLastAnswerAndRecovers(t *testing.T) {
	story(t, func(u *user) {
		u.open(Options{})
		u.press("j", "[")
		u.agent.locked(func() { u.agent.fault = errors.New("Tilt is busy") })
		u.wait(pollPace)
		u.sees(`Tilt is busy`, `first build`)
		u.agent.locked(func() { u.agent.fault = nil })
		u.wait(pollPace)
		u.seesNo(`Tilt is busy`)
	})
}

func TestAWorkloadsLogIsFollowedWhileShown(t *testing.T) {
	story(t, func(u *user) {
		u.open(Options{})
		u.press("4")
		u.agent.locked(func() { u.agent.fault = errors.New("no pod yet") })
		u.press("j")
		u.sees(`no pod yet`)
		u.agent.locked(func() { u.agent.fault = nil })
		u.wait(pollPace)
		u.sees(`api is listening`)
		u.press("j")
		u.seesNo(`api is listening|no pod yet`)
		if u.press("1"); u.agent.following != 0 {
			t.Errorf("%d streams are still open", u.agent.following)
		}
		u.press("4")
		u.sees(`▸● web`, `web is listening`)
	})
}

func TestOneKeyActions(t *testing.T) {
	story(t, func(u *user) {
		u.open(Options{})
		u.press("j", "R", "b", "j", "b")
		u.sees(`web has no registry`)
		u.press("h", "B")
		u.sees(`■ held`)
		u.press("h", "B")
		u.change(func(p *api.Project) { p.Hold = api.HeldByGit })
		u.sees(`held by git`)
		u.press("4", "j", "R")
		u.asked("restart api", "source api pulled", "hold true", "notify true", "hold false", "notify false", "restart default/Deployment/api")
	})
}

func TestOnlyADestructivePlanAsks(t *testing.T) {
	story(t, func(u *user) {
		u.change(func(p *api.Project) { p.Pending = []api.Change{{Summary: "restart a mirror"}} })
		u.open(Options{})
		u.press("A")
		u.agent.finish(api.PhaseReady)
		u.change(troubled)
		u.press("A")
		u.sees(`default/orders`, `needs a new cluster`)
		u.click("default/orders")
		u.press("enter", "n")
		u.asked("up")
		u.press("A", "y")
		u.asked("up", "up recreate")
	})
}

func TestDeletingATag(t *testing.T) {
	story(t, func(u *user) {
		u.open(Options{})
		u.press("2", "enter", "enter", "X")
		u.sees(`A pod runs this image`)
		u.press("j", "X")
		u.agent.locked(func() { u.agent.repositories = []api.Repository{{Name: "api", Tags: []api.Tag{{Name: "another"}}}} })
		u.wait(pollPace)
		u.press("y", "esc", "esc")
		u.sees(`▸● build`)
		u.press("j", "j", "enter", "enter", "X")
		u.sees(`A mirror keeps`)
		u.asked("delete build api tilt-07be55")
	})
}

func TestForwards(t *testing.T) {
	story(t, func(u *user) {
		u.open(Options{})
		u.press("4", "j", "+", "enter")
		u.sees(`Forwarding localhost:40001 → 8080`)
		u.press("+")
		u.types("9000:700000")
		u.press("enter")
		u.sees(`from 1 to 65535`)
		u.press("backspace", "backspace", "enter", "-", "enter")
		u.asked("forward api {0 8080}", "forward api {9000 7000}", "unforward 40001")
	})
}

func TestProgramsRunWithTheTerminal(t *testing.T) {
	story(t, func(u *user) {
		u.open(Options{})
		u.press("j", "s", "e")
		u.change(troubled)
		u.press("e")
		if u.terminal.Len() > 0 {
			t.Errorf("a shell or editor that ends well left %q", u.terminal.String())
		}
		u.press("f", "T")
		u.script = "exit 1"
		u.press("1", "s")
		if got := strings.Count(u.terminal.String(), "Press enter"); got != 3 {
			t.Errorf("waited %d times, want it after fix, trust and the failure", got)
		}
		u.hasRun("lok8s.dev: shell default/Deployment/api", "lok8s.dev: edit -- api/lok8s.yaml:1", "lok8s.dev: edit -- services.yaml:7",
			"lok8s.dev: doctor --fix trust", "lok8s.dev: trust", "lok8s.dev: shell default/Deployment/api")
		u.asked("doctor", "doctor")
	})
}

func TestOpeningLinks(t *testing.T) {
	story(t, func(u *user) {
		u.open(Options{})
		u.press("j", "o", "enter")
		u.script = "echo '[error] no browser was found' >&2; exit 1"
		u.press("j", "o")
		u.sees(`Could not open http://localhost:5173: no browser was found`)
		u.hasRun("lok8s.dev: open -- http://localhost:3000/docs", "lok8s.dev: open -- http://localhost:5173")
	})
}

func TestSearchingFilteringAndCopying(t *testing.T) {
	story(t, func(u *user) {
		for i := range 200 {
			u.agent.log("api", api.LogPod, fmt.Sprintf("line %03d %s", i, unless(i%90 != 5, "quota")))
		}
		chatter(u.agent)
		u.open(Options{})
		u.press("/")
		u.types("quota") // q does not leave
		u.press("enter", "N")
		u.sees(`line 095 quota`, `2/3`)
		u.press("n", "n")
		u.sees(`line 005 quota`, `1/3`)
		u.press("esc", "v")
		u.sees(`following`, `GET /cart`)
		u.seesNo(`COPY site|"level"`)
		u.press("L", "L", "J", "C")
		if !strings.HasSuffix(u.clipboard, `{"level":"error","msg":"card declined","order":1042}`+"\n") || strings.Count(u.clipboard, "\n") != 1 {
			t.Errorf("copied %q, want the one error", u.clipboard)
		}
		u.press("j", "j")
		u.sees(`No line passes the filter`)
		u.press("L", "m", "j", "j", "m")
		u.sees(`web \+ postgres`, `GET /cart`, `ready to accept`)
		u.seesNo(`slow query`)
		u.press("esc", "k", "k", "k", "Y")
		if !strings.HasPrefix(u.clipboard, "line 000") {
			t.Errorf("the whole log begins with %.20q", u.clipboard)
		}
		u.hasLeft(false)
	})
}

func TestPalette(t *testing.T) {
	story(t, func(u *user) {
		u.open(Options{})
		for _, typed := range []string{"web", "rbld", "restart", "notif", "zzzz"} {
			u.press(":")
			u.types(typed)
			u.press("enter")
		}
		u.sees(`Nothing matches`)
		u.asked("rebuild web", "restart web", "notify true")
	})
}

func TestMouse(t *testing.T) {
	for _, size := range [][2]int{{80, 24}, {120, 36}} {
		story(t, func(u *user) {
			for i := range 100 {
				u.agent.log("web", api.LogPod, fmt.Sprint("line ", i))
			}
			u.open(Options{})
			u.resize(size[0], size[1])
			u.click("● web")
			u.wheel("line 99", tea.MouseWheelUp)
			u.sees(`▸● web`, `scrolled`)
			u.click("Events")
			u.sees(`Readiness probe`)
			u.wheel("● web", tea.MouseWheelUp)
			u.sees(`▸● api`)
			u.press(":")
			u.click("Hold rebuilds")
			u.asked("hold true")
			u.click("4 Cluster")
			u.sees(`▸≡ summary`)
			if u.press("M"); u.model.View().MouseMode != tea.MouseModeNone {
				t.Error("the mouse is still captured")
			}
		})
	}
}

func TestOpeningAnotherProjectOrDomain(t *testing.T) {
	story(t, func(u *user) {
		u.launch(Options{})
		u.press("esc", "r", "enter")
		u.sees(`shop › lok8s.dev +● Ready`)
		u.press("d", "j", "enter")
		u.sees(`shop › staging.example.com +● Ready`)
		u.hasRun("staging.example.com: use -- staging.example.com")
		u.press("O", "j", "enter")
		u.wait(time.Minute)
		u.sees(`ブログ › lok8s.dev`, `agent ●`)
		if len(u.agent.dials) != 3 {
			t.Errorf("dials = %v, want one for each project", u.agent.dials)
		}
	})
	story(t, func(u *user) {
		u.launch(Options{})
		u.press("q")
		u.hasLeft(true)
	})
}

func TestABrokenServiceIsAProblem(t *testing.T) {
	story(t, func(u *user) {
		u.change(personal)
		u.open(Options{})
		u.press("!")
		u.sees(`api:migrate failed: exit 2`)
	})
}

func TestAnUpOfWhatIsUpKeepsTheTime(t *testing.T) {
	story(t, func(u *user) {
		u.open(Options{})
		u.press("u")
		u.wait(time.Second)
		u.agent.finish(api.PhaseReady)
		u.resize(160, 40)
		u.sees(`up in 42s`)
	})
}
