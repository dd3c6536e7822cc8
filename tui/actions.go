package tui

import (
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"
)

// scope is a set of the places where a key is heard.
type scope int

const (
	onScreen scope = 1 << iota
	inPage
	inQuestion
	anywhere = onScreen | inPage | inQuestion
)

// action is one thing that a key does. The table of them drives dispatch, the footer, the help and docs/keys.md.
type action struct {
	// keys are Bubble Tea's names; the footer shows the first.
	keys  []string
	title string
	// label is its word in the footer; without one it is not listed there.
	label string
	scope scope
	// when is the manual's summary of blocked, which says why the action cannot be taken now, or "" if it can.
	when    string
	blocked func(*model) string
	// relevant keeps an action out of the footer where it works but is not worth the room.
	relevant func(*model) bool
	// confirm is the question to put first.
	confirm page
	run     func(*model) tea.Cmd
}

type actionGroup struct {
	title   string
	actions []action
}

func (m *model) actionGroups() []actionGroup {
	return []actionGroup{
		{"Act", projectActions()},
		{"Look", viewActions()},
		{"Move", append(moveActions(), m.jumpActions()...)},
		{"Answer and leave", generalActions()},
	}
}

func projectActions() []action {
	return []action{
		{keys: []string{"r"}, label: "rebuild", title: "Build and deploy the service again", scope: onScreen,
			when: "The selected service is on and the project is up", blocked: whyNoRebuild, run: (*model).rebuild},
		{keys: []string{"space"}, label: "on/off", title: "Switch the service on or off", scope: onScreen,
			when: "The selected service is listed in services.yaml", blocked: whyNoToggle, run: (*model).toggle},
		{keys: []string{"u"}, label: "up", title: "Bring the project up, and the agent if need be", scope: onScreen,
			when: "It is not already coming up", blocked: whyNoUp, relevant: needsUp, run: (*model).up},
		{keys: []string{"D"}, label: "down", title: "Take the project down: delete its cluster", scope: onScreen,
			when: "It is not down or going down", blocked: whyNoDown, confirm: downQuestion, run: (*model).down},
		{keys: []string{"c"}, label: "check again", title: "Run the doctor's checks again", scope: onScreen,
			when: "The agent answers", blocked: whyNoAgent, relevant: onDoctor, run: (*model).runDoctor},
	}
}

func viewActions() []action {
	return []action{
		{keys: []string{"!"}, label: "problems", title: "Read problems and pending changes in full", scope: onScreen,
			when: "There are any", blocked: whyNoProblems, run: opens(problemsPage)},
		{keys: []string{"enter"}, label: "zoom", title: "Give the detail pane the whole screen, or return", scope: onScreen,
			relevant: func(m *model) bool { return !m.zoomed }, run: does(func(m *model) { m.zoomed = !m.zoomed })},
		{keys: []string{"S"}, label: "steps", title: "Show the steps of the last up or down", scope: onScreen,
			when: "There has been one", blocked: whyNoSteps, run: opens(stepsPage)},
		{keys: []string{"w"}, label: "wrap", title: "Wrap or cut long log lines", scope: onScreen,
			when: "A log is shown", blocked: whyNoLog, run: does(func(m *model) { m.detail.wrap = !m.detail.wrap })},
	}
}

func moveActions() []action {
	return []action{
		{keys: []string{"up", "k"}, title: "Previous row; scroll when zoomed or in a dialog", scope: anywhere, run: does(func(m *model) { m.step(-1) })},
		{keys: []string{"down", "j"}, title: "Next row; scroll when zoomed or in a dialog", scope: anywhere, run: does(func(m *model) { m.step(1) })},
		{keys: []string{"pgup", "ctrl+u"}, title: "Scroll the detail back a page", scope: anywhere, run: scrolls(motion{pages: -1})},
		{keys: []string{"pgdown", "ctrl+d"}, title: "Scroll the detail on a page", scope: anywhere, run: scrolls(motion{pages: 1})},
		{keys: []string{"g", "home"}, title: "Scroll to the start", scope: anywhere, run: scrolls(motion{edge: -1})},
		{keys: []string{"G", "end"}, title: "Scroll to the end, and follow the log", scope: anywhere, run: scrolls(motion{edge: 1})},
		{keys: []string{"tab", "right"}, title: "Next panel", scope: onScreen, run: does(func(m *model) { m.focusOn(m.focus + 1) })},
		{keys: []string{"shift+tab", "left"}, title: "Previous panel", scope: onScreen, run: does(func(m *model) { m.focusOn(m.focus - 1) })},
	}
}

func (m *model) jumpActions() []action {
	var jumps []action
	for i, l := range m.lists {
		jumps = append(jumps, action{keys: []string{jumpKey(i)}, title: "Go to " + l.panel.title(), scope: onScreen,
			run: does(func(m *model) { m.focusOn(i) })})
	}
	return jumps
}

func jumpKey(panel int) string { return strconv.Itoa(panel + 1) }

func generalActions() []action {
	return []action{
		{keys: []string{"y"}, label: "yes", title: "Answer a question with yes", scope: inQuestion, run: (*model).agree},
		{keys: []string{"n"}, label: "no", title: "Answer a question with no", scope: inQuestion, run: does((*model).back)},
		{keys: []string{"esc"}, label: "back", title: "Back out of a dialog, zoom, error or scrolled log", scope: anywhere,
			relevant: canGoBack, run: does((*model).back)},
		{keys: []string{"?"}, label: "help", title: "List the keys", scope: onScreen, run: (*model).openHelp},
		{keys: []string{"q"}, label: "leave", title: "Leave, or close a dialog; everything keeps running", scope: anywhere,
			relevant: func(m *model) bool { return m.dialog == nil }, run: (*model).leave},
		{keys: []string{"ctrl+c"}, title: "Leave at once; everything keeps running", scope: anywhere,
			run: func(*model) tea.Cmd { return tea.Quit }},
	}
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

// heard returns the actions of the present scope.
func (m *model) heard() []action {
	here := onScreen
	if m.dialog != nil {
		here = m.dialog.scope()
	}
	var actions []action
	for _, group := range m.actionGroups() {
		for _, a := range group.actions {
			if a.scope&here != 0 {
				actions = append(actions, a)
			}
		}
	}
	return actions
}

func (m *model) press(key string) tea.Cmd {
	// What the user cannot see, they cannot mean: only the ways out work then.
	unseen := m.tooSmall() || m.dialog != nil && m.clock.now.Before(m.dialog.deafUntil)
	actions := m.heard()
	i := slices.IndexFunc(actions, func(a action) bool { return slices.Contains(a.keys, key) })
	if i < 0 || unseen && key != "q" && key != "ctrl+c" {
		return nil
	}
	m.flash = flash{}
	switch a := actions[i]; {
	case a.whyNot(m) != "":
		m.warn(a.whyNot(m))
	case a.confirm != nil:
		m.ask(a.confirm, a.run)
	default:
		return a.run(m)
	}
	return nil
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
	short := strings.NewReplacer("pgup", "pgup", "pgdown", "pgdn", "up", "↑", "down", "↓", "left", "←", "right", "→")
	for i, key := range a.keys {
		names[i] = short.Replace(key)
	}
	return names
}
