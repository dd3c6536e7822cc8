package tui

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
)

// scope is a set of the places where a key is heard.
type scope int

const (
	onScreen scope = 1 << iota
	inPage
	inMenu
	inQuestion
	// inField is while text is typed: there, a key that writes something is no action.
	inField
	anywhere = onScreen | inPage | inMenu | inQuestion | inField
)

// action is one thing that a key does. The table of them drives dispatch, the footer,
// the help, the palette and docs/keys.md.
type action struct {
	// keys are Bubble Tea's names; the footer shows the first.
	keys  []string
	title string
	// label is its word in the footer; without one it is not listed there. relabel overrules it unless it gives "".
	label   string
	relabel func(*model) string
	// command does the same from a shell.
	command string
	// scope is onScreen unless it is set.
	scope scope
	// when is the manual's summary of blocked, which says why the action cannot be taken now, or "" if it can.
	when    string
	blocked func(*model) string
	// relevant keeps an action out of the footer where it works but is not worth the room.
	relevant func(*model) bool
	// pinned keeps its place on the right of the footer, and minor keeps it out of the palette.
	pinned, minor bool
	run           func(*model) tea.Cmd
}

type actionGroup struct {
	title   string
	actions []action
}

func does(change func(*model)) func(*model) tea.Cmd {
	return func(m *model) tea.Cmd {
		change(m)
		return nil
	}
}

func opens(p page) func(*model) tea.Cmd {
	return does(func(m *model) { m.dialog = &dialog{page: p} })
}

func scrolls(by motion) func(*model) tea.Cmd { return does(func(m *model) { m.scroll(by) }) }

func (m *model) scope() scope {
	switch {
	case m.dialog != nil:
		return m.dialog.scope()
	case m.detail.log.typing:
		return inField
	}
	return onScreen
}

func (a action) heardIn() scope { return max(a.scope, onScreen) }

func (m *model) actionsIn(here scope) []action {
	var actions []action
	for _, group := range m.actionGroups() {
		for _, a := range group.actions {
			if a.heardIn()&here != 0 {
				actions = append(actions, a)
			}
		}
	}
	return actions
}

func (m *model) press(press tea.KeyPressMsg) tea.Cmd {
	key := press.String()
	// What the user cannot see, they cannot mean: only the ways out work then.
	if unseen := m.tooSmall() || m.dialog != nil && m.clock.now.Before(m.dialog.deafUntil); unseen && key != "q" && key != "ctrl+c" {
		return nil
	}
	if m.scope() == inField && press.Text != "" && !m.tooSmall() {
		m.write(press.Text)
		return nil
	}
	a, bound := find(m.actionsIn(m.scope()), func(a action) bool { return slices.Contains(a.keys, key) })
	if !bound {
		return nil
	}
	return a.perform(m)
}

func (a action) perform(m *model) tea.Cmd {
	m.flash = flash{}
	if why := a.whyNot(m); why != "" {
		m.warn(why)
		return nil
	}
	return a.run(m)
}

func (a action) whyNot(m *model) string {
	if a.blocked == nil {
		return ""
	}
	return a.blocked(m)
}

// keyNames gives the keys as they are written on a keyboard.
func (a action) keyNames() []string {
	names := make([]string, len(a.keys))
	for i, key := range a.keys {
		names[i] = key
		if at := slices.Index([]string{"pgdown", "up", "down", "left", "right"}, key); at >= 0 {
			names[i] = strings.Fields("pgdn ↑ ↓ ← →")[at]
		}
	}
	return names
}
