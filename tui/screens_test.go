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
		"ready":      busy(well),
		"service":    busy(well, "j"),
		"zoomed":     busy(well, "j", "enter"),
		"registries": with(well, "2"),
		"doctor":     with(well, "3"),
		"help":       busy(well, "?"),
		"question":   busy(troubled, "D"),
		"troubled":   busy(troubled, "j", "j", "j", "j", "j"),
		"problems":   busy(troubled, "!"),
		"down":       with(takenDown),
		"coming-up":  with(comingUp),
		"failed":     with(failedUp),
		"empty":      with(func(p *api.Project) { p.Services = nil }),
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
			silent.Connect = func(ctx context.Context, _ bool) (Agent, error) {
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
	attribute := regexp.MustCompile(`\x1b\[[0127;]*m`)
	eachScreen(t, Options{NoColor: true}, func(u *user, _ string) {
		if rest := attribute.ReplaceAllString(u.painted(), ""); strings.Contains(rest, "\x1b") {
			u.t.Errorf("colour is left in %q", rest)
		}
	})
}

func TestAgentTextCannotActOnTheTerminal(t *testing.T) {
	story(t, func(u *user) {
		odd := "a\x1b]0;title\x07\x1b[2J\r\n\u202e" + strings.Repeat("世", 90)
		u.change(func(p *api.Project) {
			failedUp(p)
			p.Root, p.Domain, p.Tilt.Detail = odd, odd, odd
			p.Cluster = api.Cluster{Volumes: []string{odd}, Nodes: []api.Node{{KubeletVersion: odd}}}
			p.Services = []api.Service{{Name: odd, Detail: odd, Links: []api.Link{{URL: odd}}}}
			p.Registries = []api.Registry{{Name: odd, IP: odd, Host: odd, Upstream: odd}}
			p.Checks = []api.Check{{Name: odd, Message: odd, Remedy: odd}}
			p.Problems, p.Pending = []api.Problem{failure(odd, odd)}, []api.Change{{Summary: odd}}
			p.Operation.Failure, p.Operation.Steps[0] = p.Problems, api.Step{Title: odd, Note: odd}
		})
		u.agent.log(odd, api.LogPod, "hello")
		u.open(Options{})
		colour := regexp.MustCompile(`\x1b\[[0-9;]*m`)
		for _, key := range []string{"k", "j", "space", "2", "3", "!", "esc", "S", "esc", "D"} {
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
