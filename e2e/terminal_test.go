//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
)

// terminal is a real one: a shell in a tmux server of its own.
type terminal struct {
	*checkout
	socket string
}

// openTerminal types command at a shell prompt in the checkout.
func (c *checkout) openTerminal(width, height int, command string) *terminal {
	c.t.Helper()
	term := &terminal{checkout: c, socket: filepath.Join(c.t.TempDir(), "s")}
	c.must(term.tmux("-f", "/dev/null", "-u", "new-session", "-d", "-x", strconv.Itoa(width), "-y", strconv.Itoa(height),
		"env", "PS1=$ ", "TERM=xterm-256color", "sh"))
	c.t.Cleanup(term.close)
	term.typeLine(command)
	return term
}

func (term *terminal) tmux(args ...string) result {
	return term.run(term.root, "tmux", append([]string{"-S", term.socket}, args...)...)
}

// close is what closing the window does: everything in it gets SIGHUP.
func (term *terminal) close() { term.tmux("kill-server") }

func (term *terminal) typeLine(text string) {
	term.t.Helper()
	term.must(term.tmux("send-keys", "-l", text))
	term.press("Enter")
}

// press takes tmux's names for keys.
func (term *terminal) press(keys ...string) {
	term.t.Helper()
	term.must(term.tmux(append([]string{"send-keys"}, keys...)...))
}

func (term *terminal) screen() string { return term.tmux("capture-pane", "-p").stdout }

// await waits for one screen that matches every pattern.
func (term *terminal) await(patterns ...string) {
	term.t.Helper()
	eventually(term.t, "the screen", func() error {
		screen := term.screen()
		for _, pattern := range patterns {
			if !regexp.MustCompile(pattern).MatchString(screen) {
				return fmt.Errorf("want %s in:\n%s", pattern, screen)
			}
		}
		return nil
	})
}
