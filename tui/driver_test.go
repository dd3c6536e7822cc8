package tui

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"

	"lok8s.dev/lo/agent/api"
)

var update = flag.Bool("update", false, "rewrite the golden screens and docs/keys.md")

func TestMain(m *testing.M) {
	time.Local = time.UTC
	os.Exit(m.Run())
}

// user sits at a dashboard. It stands in for Bubble Tea's loop, on a clock that moves only in wait.
type user struct {
	t     *testing.T
	agent *fakeAgent
	model *model
	inbox chan tea.Msg
	left  bool
	ticks int
	// ran has the arguments of each lo that was run, and clipboard what was last copied.
	ran       []string
	clipboard string
	// script is what a lo that is run does, and terminal what it printed.
	script   string
	terminal strings.Builder
}

// story runs a test with the shop's agent, before any dashboard is open.
func story(t *testing.T, tell func(u *user)) {
	synctest.Test(t, func(t *testing.T) {
		// Commands that wait for a tick must end before the test may.
		t.Cleanup(func() { time.Sleep(time.Minute) })
		tell(&user{t: t, agent: &fakeAgent{project: shop(), inventory: shopInventory()}, inbox: make(chan tea.Msg, 1024)})
	})
}

func (u *user) open(opts Options) {
	opts.Root, opts.Domain = "/home/ada/shop", "lok8s.dev"
	u.launch(opts)
}

func (u *user) launch(opts Options) {
	if opts.Connect == nil {
		opts.Connect = u.agent.connect
	}
	opts.Projects = u.agent.listProjects
	opts.Command = func(_, domain string, args ...string) *exec.Cmd {
		u.ran = append(u.ran, domain+": "+strings.Join(args, " "))
		return exec.Command("sh", "-c", u.script)
	}
	u.model = newModel(u.t.Context(), opts)
	u.model.handOver = func(program tea.ExecCommand, done tea.ExecCallback) tea.Cmd {
		program.SetStdin(strings.NewReader(""))
		program.SetStdout(&u.terminal)
		return func() tea.Msg { return done(program.Run()) }
	}
	u.start(u.model.Init())
	u.resize(120, 36)
}

func (u *user) types(text string) {
	for _, r := range text {
		u.send(tea.KeyPressMsg{Code: r, Text: string(r)})
	}
}

// locate finds the cell where text first shows.
func (u *user) locate(text string) tea.Mouse {
	u.t.Helper()
	for y, line := range strings.Split(u.screen(), "\n") {
		if before, _, found := strings.Cut(line, text); found {
			return tea.Mouse{X: ansi.StringWidth(before), Y: y, Button: tea.MouseLeft}
		}
	}
	u.t.Fatalf("no %q on the screen:\n%s", text, u.screen())
	return tea.Mouse{}
}

func (u *user) click(text string) { u.send(tea.MouseClickMsg(u.locate(text))) }

func (u *user) wheel(text string, way tea.MouseButton) {
	at := u.locate(text)
	at.Button = way
	u.send(tea.MouseWheelMsg(at))
}

func (u *user) hasRun(commands ...string) {
	u.t.Helper()
	if u.settle(); !slices.Equal(u.ran, commands) {
		u.t.Fatalf("lo was run as %q, want %q", u.ran, commands)
	}
}

func (u *user) start(cmd tea.Cmd) {
	if cmd != nil {
		go func() { u.inbox <- cmd() }()
	}
}

// settle delivers messages until every command is waiting.
func (u *user) settle() {
	for synctest.Wait(); len(u.inbox) > 0; synctest.Wait() {
		switch msg := (<-u.inbox).(type) {
		case nil:
		case tea.QuitMsg:
			u.left = true
		case tea.BatchMsg:
			for _, cmd := range msg {
				u.start(cmd)
			}
		default:
			if _, tick := msg.(tickMsg); tick {
				u.ticks++
			}
			if reflect.TypeOf(msg) == reflect.TypeOf(tea.SetClipboard("")()) {
				u.clipboard = fmt.Sprint(msg)
			}
			_, cmd := u.model.Update(msg)
			u.start(cmd)
		}
	}
}

func (u *user) send(msg tea.Msg) {
	u.settle()
	u.inbox <- msg
	u.settle()
}

func (u *user) resize(width, height int) { u.send(tea.WindowSizeMsg{Width: width, Height: height}) }

func (u *user) press(keys ...string) {
	special := map[string]tea.KeyPressMsg{
		"up": {Code: tea.KeyUp}, "down": {Code: tea.KeyDown}, "pgup": {Code: tea.KeyPgUp}, "pgdown": {Code: tea.KeyPgDown},
		"backspace": {Code: tea.KeyBackspace}, "tab": {Code: tea.KeyTab}, "enter": {Code: tea.KeyEnter}, "esc": {Code: tea.KeyEscape},
		"space": {Code: tea.KeySpace, Text: " "}, "ctrl+c": {Code: 'c', Mod: tea.ModCtrl},
	}
	for _, key := range keys {
		msg, ok := special[key]
		if !ok {
			msg = tea.KeyPressMsg{Code: rune(key[0]), Text: key}
		}
		u.send(msg)
	}
}

func (u *user) wait(d time.Duration) {
	for u.settle(); d > 0; d -= 50 * time.Millisecond {
		time.Sleep(50 * time.Millisecond)
		u.settle()
	}
}

func (u *user) painted() string {
	u.settle()
	return u.model.View().Content
}

func (u *user) screen() string { return ansi.Strip(u.painted()) }

// sees wants each pattern on some line of the screen.
func (u *user) sees(patterns ...string) {
	u.t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(u.screen()) {
			u.t.Fatalf("no %q on the screen:\n%s", pattern, u.screen())
		}
	}
}

func (u *user) seesNo(pattern string) {
	u.t.Helper()
	if regexp.MustCompile(pattern).MatchString(u.screen()) {
		u.t.Fatalf("%q is on the screen:\n%s", pattern, u.screen())
	}
}

func (u *user) asked(calls ...string) {
	u.t.Helper()
	if u.settle(); !slices.Equal(u.agent.calls, calls) {
		u.t.Fatalf("the agent was asked %q, want %q", u.agent.calls, calls)
	}
}

func (u *user) hasLeft(want bool) {
	u.t.Helper()
	if u.settle(); u.left != want {
		u.t.Fatalf("left = %v, want %v:\n%s", u.left, want, u.screen())
	}
}

func (u *user) change(edit func(*api.Project)) { u.agent.change(edit) }

func golden(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(strings.Split(string(want), "\n"), strings.Split(got, "\n")); diff != "" {
		t.Errorf("%s is stale; run `go test ./tui -update` and read the result (-file +now):\n%s", path, diff)
	}
}
