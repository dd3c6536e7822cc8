package tui

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"lok8s.dev/lo/agent/api"
)

func TestUpShowsStepsThenTheTotalTime(t *testing.T) {
	story(t, func(u *user) {
		u.change(takenDown)
		u.open(Options{Begin: api.OperationUp})
		u.asked("up")
		u.wait(2500 * time.Millisecond)
		u.sees(`Starting`, `Network +2\.5s`)
		u.agent.finish(api.PhaseReady)
		u.sees(`Ready +up in 2\.5s`)
		u.seesNo(`Network`)
		u.press("S")
		u.sees(`Network`)
	})
}

func TestServiceKeys(t *testing.T) {
	story(t, func(u *user) {
		u.open(Options{})
		u.press("r")
		u.sees(`Select a service first`)
		u.press("down", "space")
		u.sees(`api +off`)
		u.press("r")
		u.sees(`api is switched off`)
		u.press("space")
		u.sees(`api +live`)
		u.press("r")
		u.sees(`api +building`)
		u.press("j", "j", "j", "space")
		u.sees(`postgres is not listed`)
		u.press("3", "r", "c")
		u.sees(`1 check passes`)
		u.asked("enable api false", "enable api true", "rebuild api", "doctor")
	})
}

func TestDownAsksAndNamesTheVolumes(t *testing.T) {
	story(t, func(u *user) {
		u.open(Options{})
		u.press("D")
		u.sees(`default/orders`)
		u.press("enter", "u", "n")
		u.asked()
		u.press("D", "y")
		u.asked("down")
		u.agent.finish(api.PhaseDown)
		u.sees(`○ Down`, `Press u`)
		u.hasLeft(false)
	})
}

func TestBeginDownWaitsAsksAndLeaves(t *testing.T) {
	story(t, func(u *user) {
		u.change(func(p *api.Project) { *p = api.Project{Phase: api.PhaseUnknown} })
		u.open(Options{Begin: api.OperationDown})
		u.asked()
		u.change(func(p *api.Project) { *p = shop() })
		u.press("y") // typed before the question could be read
		u.asked()
		u.wait(time.Second)
		u.press("y")
		u.sees(`Delete cluster`)
		u.agent.finish(api.PhaseFailed, failure("the node is busy", "Try again."))
		u.sees(`the node is busy`, `Try again`)
		u.hasLeft(false)
		u.press("D", "y")
		u.agent.finish(api.PhaseDown)
		u.hasLeft(true)
	})
}

func TestBeginDownWithoutVolumesDoesNotAsk(t *testing.T) {
	story(t, func(u *user) {
		u.change(func(p *api.Project) { p.Cluster.Volumes = nil })
		u.open(Options{Begin: api.OperationDown})
		u.asked("down")
		u.hasLeft(false)
		u.agent.finish(api.PhaseDown)
		u.hasLeft(true)
	})
}

func TestBeginDownAsksWhenVolumesCannotBeListed(t *testing.T) {
	story(t, func(u *user) {
		u.change(func(p *api.Project) { p.Cluster = api.Cluster{State: api.ClusterStopped} })
		u.open(Options{Begin: api.OperationDown})
		u.sees(`Take lok8s.dev down`, `Any data in them will be lost`)
		u.asked()
	})
}

func TestFailureLeadsUntilTheProjectIsReady(t *testing.T) {
	story(t, func(u *user) {
		u.change(failedUp)
		u.open(Options{})
		u.sees(`lo up failed`, `Stop what listens there`)
		for _, phase := range []api.Phase{api.PhaseReady, api.PhaseUpdating} {
			u.change(func(p *api.Project) { p.Phase = phase })
			u.seesNo(`lo up failed|up in`)
		}
		u.press("u")
		u.agent.finish(api.PhaseDegraded, failure("api did not build", ""))
		u.sees(`lo up failed`, `api did not build`)
	})
}

func TestLeavingStopsNothing(t *testing.T) {
	for _, keys := range [][]string{{"q"}, {"?", "q", "q"}, {"D", "ctrl+c"}} {
		story(t, func(u *user) {
			u.open(Options{})
			for _, key := range keys {
				u.hasLeft(false)
				u.press(key)
			}
			u.hasLeft(true)
			u.asked()
		})
	}
}

func TestRefusalStaysUntilDismissed(t *testing.T) {
	story(t, func(u *user) {
		u.agent.refusal = &api.Error{Problems: []api.Problem{failure("services.yaml is read-only", "Make it writable.")}}
		u.open(Options{})
		u.press("j", "space")
		u.wait(10 * time.Second)
		u.sees(`Could not switch off api: services.yaml is read-only`)
		u.press("!")
		u.sees(`Make it writable`)
		u.press("esc", "esc")
		u.seesNo(`read-only`)
	})
}

func TestProblemsStayUntilResolved(t *testing.T) {
	story(t, func(u *user) {
		u.change(troubled)
		u.open(Options{})
		u.press("esc")
		u.sees(`services.yaml:7:5: unknown key.*last good state`, `Pending: add 1 worker`)
		u.change(func(p *api.Project) { p.Problems, p.Pending = nil, nil })
		u.seesNo(`services.yaml:7|Pending`)
	})
}

func TestRefreshKeepsTheCursorOnItsService(t *testing.T) {
	story(t, func(u *user) {
		u.open(Options{})
		u.press("j", "j")
		u.change(func(p *api.Project) {
			for i := range 60 {
				p.Services = slices.Insert(p.Services, 0, api.Service{Name: fmt.Sprint("extra-", i)})
			}
		})
		u.sees(`▸● web`)
		u.change(func(p *api.Project) { p.Services = shop().Services[:1] })
		u.sees(`▸● api`)
	})
}

func TestLogsFollowAndHoldStill(t *testing.T) {
	story(t, func(u *user) {
		u.open(Options{})
		for i := range 100 {
			u.agent.log("api", api.LogPod, fmt.Sprintf("line %03d", i))
		}
		u.sees(`api +line 099`, `following`)
		u.press("j", "g")
		u.agent.log("api", api.LogPod, "line 100")
		u.change(func(p *api.Project) { p.Phase = api.PhaseUpdating })
		u.sees(`line 000`, `1 new line`)
		u.press("enter", "j")
		u.seesNo(`line 000`)
		u.press("pgdown", "pgdown", "pgdown")
		u.sees(`line 100`, `following`)
	})
}

func TestLostContact(t *testing.T) {
	story(t, func(u *user) {
		u.agent.log("api", api.LogPod, "old line")
		u.open(Options{})
		u.agent.die()
		u.wait(20 * time.Second)
		u.sees(`Lost contact with the agent 20s ago`, `api +live`, `old line`, `agent ✖`)
		if retries := u.agent.dials[1:]; len(retries) != 7 || slices.Contains(retries, true) {
			u.t.Errorf("retries = %v, want seven that start no agent", retries)
		}
		u.press("j", "r")
		u.sees(`no contact with the agent`)

		u.agent.locked(func() { u.agent.gone, u.agent.backlog = false, nil })
		u.agent.log("api", api.LogPod, "new line")
		u.wait(lastRetry)
		u.sees(`new line`, `agent ●`)
		u.seesNo(`old line|Lost contact`)

		u.agent.die()
		u.press("u")
		u.wait(lastRetry)
		u.asked("up")
	})
}

func TestAgentThatWillNotStart(t *testing.T) {
	story(t, func(u *user) {
		u.open(Options{Connect: func(context.Context, string, string, bool) (Agent, error) {
			return nil, failure("the socket's path is too long", "Set XDG_RUNTIME_DIR.")
		}})
		u.sees(`No agent: the socket's path is too long`)
		u.press("!")
		u.sees(`Set XDG_RUNTIME_DIR`)
	})
}

func TestTicksOnlyWhileSomethingMoves(t *testing.T) {
	for want, edit := range map[int]func(*api.Project){0: takenDown, 3: func(*api.Project) {}, 30: comingUp} {
		story(t, func(u *user) {
			u.change(edit)
			u.open(Options{})
			if u.wait(3 * time.Second); u.ticks != want {
				u.t.Errorf("%d ticks in three seconds, want %d", u.ticks, want)
			}
		})
	}
}

func TestSmallWindowNamesTheSizeAndTakesNoOrders(t *testing.T) {
	story(t, func(u *user) {
		u.open(Options{})
		u.resize(60, 20)
		u.sees(`60×20 now, 80×24 needed`)
		u.press("D", "y", "q")
		u.asked()
		u.hasLeft(true)
	})
}
