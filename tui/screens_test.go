package tui

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"lok8s.dev/lo/agent/api"
)

var captures = flag.String("captures", "", "also write the golden screens in colour to this directory, for e2e/picture")

func eachScreen(t *testing.T, opts Options, check func(u *user, name string)) {
	with := func(edit func(*api.Project), keys ...string) func(*user) {
		return func(u *user) {
			u.change(edit)
			u.open(opts)
			u.press(keys...)
		}
	}
	busy := func(edit func(*api.Project), keys ...string) func(*user) {
		return func(u *user) {
			chatter(u.agent)
			with(edit, keys...)(u)
		}
	}
	well := func(*api.Project) {}
	for name, reach := range map[string]func(*user){
		"ready":         busy(well),
		"service":       busy(well, "j"),
		"zoomed":        busy(well, "j", "z"),
		"registries":    with(well, "2"),
		"doctor":        with(well, "3"),
		"help":          busy(well, "?"),
		"question":      busy(troubled, "D"),
		"troubled":      busy(troubled, "j", "j", "j", "j", "j"),
		"problems":      busy(troubled, "!"),
		"personal":      busy(personal, "j"),
		"long-error":    busy(longError),
		"pods":          with(well, "j", "]"),
		"events":        with(well, "j", "]", "]"),
		"builds":        with(well, "j", "["),
		"search":        busy(well, "/", "s", "l", "o", "w"),
		"filtered":      busy(well, "L", "v", "J"),
		"merged":        busy(well, "j", "m", "j", "m"),
		"previous":      with(troubled, "j", "j", "j", "j", "j", "P"),
		"repositories":  with(well, "2", "enter"),
		"tags":          with(well, "2", "enter", "enter"),
		"delete-tag":    with(well, "2", "enter", "enter", "j", "X"),
		"cluster":       with(troubled, "4"),
		"cluster-down":  with(takenDown, "4"),
		"workload":      with(well, "4", "j", "j", "j", "j"),
		"description":   with(well, "4", "j", "j", "j", "j", "["),
		"system":        with(well, "4", "j", "j", "j", "j", "j", "enter", "j"),
		"forward":       with(well, "4", "j", "j", "j", "j", "+"),
		"unforward":     with(well, "-"),
		"recreate":      with(troubled, "A"),
		"links":         with(well, "j", "o"),
		"domains":       with(well, "d"),
		"palette":       busy(well, "j", ":"),
		"palette-typed": busy(well, "j", ":", "r", "e", "s"),
		"help-filtered": with(well, "?", "/", "l", "o", "g"),
		"projects":      with(well, "O"),
		"overview":      func(u *user) { u.launch(opts) },
		"first-run": func(u *user) {
			u.agent.projects = nil
			u.launch(opts)
		},
		"down":      with(takenDown),
		"coming-up": with(comingUp),
		"failed":    with(failedUp),
		"empty":     with(func(p *api.Project) { p.Services = nil }),
		"no-docker": with(func(p *api.Project) {
			takenDown(p)
			p.Cluster = api.Cluster{State: api.ClusterUnknown, Detail: "cannot reach Docker at unix:///var/run/docker.sock"}
		}),
		"lost": func(u *user) {
			busy(well)(u)
			u.agent.die()
			u.wait(3 * time.Second)
		},
		"first-frame": func(u *user) {
			silent := opts
			silent.Connect = func(ctx context.Context, _, _ string, _ bool) (Agent, error) {
				<-ctx.Done()
				return nil, ctx.Err()
			}
			u.open(silent)
		},
	} {
		t.Run(name, func(t *testing.T) {
			story(t, func(u *user) {
				reach(u)
				check(u, name)
			})
		})
	}
}

func TestGoldenScreens(t *testing.T) {
	eachScreen(t, Options{}, func(u *user, name string) {
		for _, size := range [][2]int{{80, 24}, {120, 36}} {
			u.resize(size[0], size[1])
			file := fmt.Sprintf("%s-%dx%d.txt", name, size[0], size[1])
			golden(u.t, filepath.Join("testdata", file), regexp.MustCompile(` +\n`).ReplaceAllString(u.screen()+"\n", "\n"))
			if *captures == "" {
				continue
			}
			if err := os.WriteFile(filepath.Join(*captures, file), []byte(u.painted()), 0o644); err != nil {
				u.t.Fatal(err)
			}
		}
	})
}

func (u *user) fills(width, height int) {
	u.t.Helper()
	u.resize(width, height)
	lines := strings.Split(u.painted(), "\n")
	if len(lines) != height {
		u.t.Fatalf("%d lines at %d×%d:\n%s", len(lines), width, height, u.screen())
	}
	for y, line := range lines {
		if got := ansi.StringWidth(line); got != width {
			u.t.Fatalf("line %d is %d wide at %d×%d:\n%s", y, got, width, height, u.screen())
		}
	}
}

func TestEveryScreenFillsTheWindowExactly(t *testing.T) {
	eachScreen(t, Options{}, func(u *user, _ string) {
		for width := 80; width <= 240; width += 1 + (width-80)/4 {
			u.fills(width, 24+width*7%47)
		}
		for _, size := range [][2]int{{1, 1}, {20, 2}, {79, 24}, {80, 23}, {80, 24}, {80, 70}, {240, 24}, {240, 70}} {
			u.fills(size[0], size[1])
		}
	})
}

func TestNoColorLeavesOnlyAttributes(t *testing.T) {
	attribute := regexp.MustCompile(`\x1b\[[01247;]*m`)
	eachScreen(t, Options{NoColor: true}, func(u *user, _ string) {
		if rest := attribute.ReplaceAllString(u.painted(), ""); strings.Contains(rest, "\x1b") {
			u.t.Errorf("colour is left in %q", rest)
		}
	})
}

func TestOnlyTheTerminalsSixteenColoursAreUsed(t *testing.T) {
	basic := regexp.MustCompile(`\x1b\[(([01247]|[39][0-7]);?)*m`)
	eachScreen(t, Options{}, func(u *user, _ string) {
		if rest := basic.ReplaceAllString(u.painted(), ""); strings.Contains(rest, "\x1b") {
			u.t.Errorf("other codes are left in %q", rest)
		}
	})
}

func TestAgentTextCannotActOnTheTerminal(t *testing.T) {
	story(t, func(u *user) {
		odd := "a\x1b]0;title\x07\x1b[2J\r\n\u202e" + strings.Repeat("世", 90)
		ref := api.WorkloadRef{Namespace: odd, Kind: odd, Name: odd}
		u.agent.inventory = inventory{
			workloads: []api.Workload{{WorkloadRef: ref, Detail: odd, Pods: []api.Pod{{Name: odd, Status: odd, Containers: []api.Container{{Name: odd, Image: odd}}}}}},
			events:    []api.KubeEvent{{Object: odd, Reason: odd, Message: odd}}, description: []string{odd},
			history: []api.Update{{Reason: odd, Error: odd}}, projects: []api.Project{{Root: odd, Domain: odd}},
			repositories: []api.Repository{{Name: odd, Tags: []api.Tag{{Name: odd, Digest: odd}}}},
		}
		u.change(func(p *api.Project) {
			failedUp(p)
			u.agent.oddRoot, p.Tilt.Detail, p.Domains = odd, odd, []string{odd, "b"}
			p.Cluster = api.Cluster{State: api.ClusterRunning, Volumes: []string{odd}, Nodes: []api.Node{{Name: odd, KubeletVersion: odd}}}
			p.Forwards = []api.Forward{{Workload: ref, Detail: odd}}
			p.Services = []api.Service{{Name: odd, Detail: odd, Workloads: []api.WorkloadRef{ref}, Links: []api.Link{{URL: odd}}}}
			p.Registries = []api.Registry{{Name: odd, IP: odd, Host: odd, Upstream: odd}}
			p.Checks = []api.Check{{Name: odd, Message: odd, Remedy: odd}}
			p.Problems, p.Pending = []api.Problem{failure(odd, odd)}, []api.Change{{Summary: odd}}
			p.Operation.Failure, p.Operation.Steps[0] = p.Problems, api.Step{Title: odd, Note: odd}
		})
		u.agent.log(odd, api.LogPod, "hello")
		u.open(Options{})
		colour := regexp.MustCompile(`\x1b\[[0-9;]*m`)
		for _, key := range strings.Fields("k j m o esc ] ] ] space 2 enter enter X 3 4 j ] ] ] ] + esc - esc : esc O esc d esc ! esc S esc D") {
			u.press(key)
			for _, size := range [][2]int{{80, 24}, {81, 25}, {200, 50}} {
				u.fills(size[0], size[1])
				if rest := colour.ReplaceAllString(u.painted(), ""); strings.ContainsAny(rest, "\x1b\x07\r\u202e") {
					u.t.Fatalf("after %s, control characters are left in %q", key, rest)
				}
			}
		}
	})
}
