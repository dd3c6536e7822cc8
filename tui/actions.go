package tui

import (
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"
)

// actionGroups is the table of keys. The footer gives its room to the earlier ones.
func (m *model) actionGroups() []actionGroup {
	return []actionGroup{
		{"Attend to", attentionActions()},
		{"Act on the selection", selectionActions()},
		{"Logs", logActions()},
		{"The project", projectActions()},
		{"Move", append(moveActions(), m.jumpActions()...)},
		{"Answer and leave", generalActions()},
	}
}

func keys(names string) []string { return strings.Fields(names) }

func never(*model) bool { return false }

func attentionActions() []action {
	return []action{
		{keys: keys("u"), label: "up", title: "Bring the project up, and the agent if need be", command: "lo up",
			when: "It is not already coming up", blocked: whyNoUp, relevant: needsUp, run: (*model).up},
		{keys: keys("A"), label: "apply", title: "Apply pending changes; asks if volumes would go", command: "lo up [--recreate]",
			when: "The cluster spec has changes that wait", blocked: whyNoApply, relevant: on(clusterList), run: (*model).apply},
		{keys: keys("!"), label: "problems", title: "Read problems and pending changes in full", command: "lo status",
			when: "There are any, or a service is not well", blocked: whyNoProblems, relevant: hasUnannouncedProblems, run: opens(problemsPage)},
		{keys: keys("e"), label: "edit", title: "Edit the faulty line, or the service's config", command: "lo edit",
			when: "A problem has a place, or a service is selected", blocked: whyNoEdit, relevant: hasFileProblems, run: (*model).edit},
		{keys: keys("f"), label: "fix", title: "Fix what the doctor found", command: "lo doctor --fix NAME",
			when: "The selected check, or else any, has a fix", blocked: whyNoFix, relevant: on(doctorList), run: (*model).fix},
		{keys: keys("c"), label: "check again", title: "Run the doctor's checks again", command: "lo doctor",
			when: "The agent answers", blocked: whyNoAgent, relevant: on(doctorList), run: (*model).runDoctor},
		{keys: keys("T"), label: "trust", title: "Trust the local CA in browsers and Docker", command: "lo trust",
			relevant: on(doctorList), run: (*model).trust},
		{keys: keys("h"), label: "hold", relabel: holdLabel, title: "Hold rebuilds back, or release them", command: "lo hold on|off",
			when: "The agent answers", blocked: whyNoAgent, relevant: holdMatters, run: (*model).toggleHold},
	}
}

func selectionActions() []action {
	return []action{
		{keys: keys("enter"), label: "open", relabel: enterLabel, title: "Enter a registry, repository or fold; else zoom", command: "lo registry list",
			relevant: canEnter, run: does((*model).enter)},
		{keys: keys("r"), label: "rebuild", title: "Rebuild and deploy the service", command: "lo service rebuild",
			when: "The selected service is on and the project is up", blocked: whyNoRebuild, run: (*model).rebuild},
		{keys: keys("space"), label: "on/off", title: "Switch the service on or off, for you", command: "lo service enable|disable",
			when: "The selected service is listed in services.yaml", blocked: whyNoToggle, run: (*model).toggle},
		{keys: keys("s"), label: "shell", title: "Open a shell in the container", command: "lo shell",
			when: "A workload, or a service that has one, is selected", blocked: whyNoWorkload, run: (*model).shell},
		{keys: keys("o"), label: "open", title: "Open a link or port in the browser", command: "lo open",
			when: "The selection has any", blocked: whyNoLink, run: (*model).openLink},
		{keys: keys("R"), label: "restart", title: "Restart the pods, and build nothing", command: "lo service|workload restart",
			when: "A workload, or a service that has one, is selected", blocked: whyNoWorkload, run: (*model).restart},
		{keys: keys("b"), label: "built/pulled", title: "Have the service built or pulled, for you", command: "lo service build|pull",
			when: "It can be had both ways", blocked: whyNoOtherSource, relevant: never, run: (*model).switchSource},
		{keys: keys("+"), label: "forward", title: "Forward a port, and remember it", command: "lo forward add",
			when: "A workload, or a service that has one, is selected", blocked: whyNoWorkload, relevant: on(clusterList), run: does((*model).chooseForward)},
		{keys: keys("-"), label: "unforward", title: "Remove a remembered forward", command: "lo forward remove",
			when: "There is one", blocked: whyNoForwards, relevant: on(clusterList), run: does((*model).chooseForwardToRemove)},
		{keys: keys("X"), label: "delete", title: "Delete the tag; asks first", command: "lo registry delete",
			when: "No pod runs it, and its registry is not a mirror", blocked: whyNoDeleteTag, run: does((*model).askToDeleteTag)},
		{keys: keys("]"), label: "tab", title: "Next tab: pods, events, builds or description", command: "lo service history, lo workload",
			when: "A service or workload is selected", blocked: whyNoTabs, run: does(func(m *model) { m.turnTab(1) })},
		{keys: keys("["), title: "Previous tab", minor: true,
			when: "A service or workload is selected", blocked: whyNoTabs, run: does(func(m *model) { m.turnTab(-1) })},
		{keys: keys("z"), label: "zoom", title: "Give the detail pane the whole screen, or return",
			relevant: never, run: does(func(m *model) { m.zoomed = !m.zoomed })},
	}
}

func logActions() []action {
	const shown = "A log is shown"
	onLog := func(change func(*logPane)) func(*model) tea.Cmd {
		return does(func(m *model) { change(&m.detail.log) })
	}
	return []action{
		{keys: keys("/"), label: "search", title: "Search the log", when: shown, blocked: whyNoLog, run: onLog((*logPane).startSearch)},
		{keys: keys("n"), label: "next", title: "Next match, further down", minor: true,
			when: "There is a search", blocked: whyNoSearch, run: onLog((*logPane).nextMatch)},
		{keys: keys("N"), label: "previous", title: "Previous match, further up", minor: true,
			when: "There is a search", blocked: whyNoSearch, run: onLog((*logPane).previousMatch)},
		{keys: keys("L"), label: "level", title: "Filter by level: all, warnings and up, or errors", when: shown, blocked: whyNoLog, run: onLog((*logPane).nextLevel)},
		{keys: keys("v"), title: "Hide or show build output", when: shown, blocked: whyNoLog, run: onLog((*logPane).toggleBuilds)},
		{keys: keys("m"), label: "merge", title: "Mark the service, to merge the marked logs", command: "lo logs -f NAME...",
			when: "A service is selected", blocked: whyNoSelection, run: does((*model).toggleMark)},
		{keys: keys("P"), label: "previous", title: "Show the output from before the last restart", command: "lo workload logs --previous",
			when: "A workload, or a service that has one, is selected", blocked: whyNoWorkload, relevant: never, run: does((*model).togglePrevious)},
		{keys: keys("J"), title: "Show JSON lines raw, or readable", when: shown, blocked: whyNoLog, run: onLog((*logPane).toggleRaw)},
		{keys: keys("w"), title: "Wrap or cut long log lines", when: shown, blocked: whyNoLog, run: onLog((*logPane).toggleWrap)},
		{keys: keys("C"), label: "copy", title: "Copy the visible log lines, or the detail", relevant: func(m *model) bool { return m.zoomed }, run: (*model).copyVisible},
		{keys: keys("Y"), title: "Copy the whole log, as filtered", command: "lo logs", when: shown, blocked: whyNoLog, run: (*model).copyLog},
	}
}

func projectActions() []action {
	return []action{
		{keys: keys("D"), label: "down", title: "Take the project down; asks first", command: "lo down",
			when: "It is not down or going down", blocked: whyNoDown, run: does(func(m *model) { m.ask(downQuestion, (*model).down) })},
		{keys: keys("S"), title: "Show the steps of the last up or down", when: "There has been one", blocked: whyNoSteps, run: opens(stepsPage)},
		{keys: keys("B"), title: "Switch desktop notifications on or off", command: "lo notify on|off",
			when: "The agent answers", blocked: whyNoAgent, run: (*model).toggleNotify},
		{keys: keys("d"), title: "Switch to another domain", command: "lo use",
			when: "The project has several", blocked: whyNoDomains, run: does((*model).chooseDomain)},
		{keys: keys("O"), label: "projects", title: "Overview of all projects, to open another", command: "lo agent status",
			run: does(func(m *model) { m.dialog = projectsDialog() })},
	}
}

func moveActions() []action {
	return []action{
		{keys: keys("up k"), title: "Previous row; scroll when zoomed or in a dialog", scope: anywhere, minor: true, run: does(func(m *model) { m.step(-1) })},
		{keys: keys("down j"), title: "Next row; scroll when zoomed or in a dialog", scope: anywhere, minor: true, run: does(func(m *model) { m.step(1) })},
		{keys: keys("pgup ctrl+u"), title: "Scroll the detail back a page", scope: anywhere &^ inField, minor: true, run: scrolls(motion{pages: -1})},
		{keys: keys("pgdown ctrl+d"), title: "Scroll the detail on a page", scope: anywhere &^ inField, minor: true, run: scrolls(motion{pages: 1})},
		{keys: keys("g home"), title: "Scroll to the start", scope: anywhere, minor: true, run: scrolls(motion{edge: -1})},
		{keys: keys("G end"), title: "Scroll to the end, and follow the log", command: "lo logs -f", scope: anywhere, run: scrolls(motion{edge: 1})},
		{keys: keys("tab right"), title: "Next panel", minor: true, run: does(func(m *model) { m.focusOn(m.focus + 1) })},
		{keys: keys("shift+tab left"), title: "Previous panel", minor: true, run: does(func(m *model) { m.focusOn(m.focus - 1) })},
		{keys: keys("M"), title: "Leave the mouse to the terminal, to select text", run: does((*model).toggleMouse)},
	}
}

func (m *model) jumpActions() []action {
	commands := map[int]string{servicesList: "lo service list", registriesList: "lo registry list", doctorList: "lo doctor", clusterList: "lo workload list"}
	var jumps []action
	for i, l := range m.lists {
		jumps = append(jumps, action{keys: keys(jumpKey(i)), title: "Go to " + l.panel.title(), command: commands[i], run: does(func(m *model) { m.focusOn(i) })})
	}
	return jumps
}

func jumpKey(panel int) string { return strconv.Itoa(panel + 1) }

func generalActions() []action {
	return []action{
		{keys: keys("y"), label: "yes", title: "Answer a question with yes", scope: inQuestion, pinned: true, run: (*model).agree},
		{keys: keys("n"), label: "no", title: "Answer a question with no", scope: inQuestion, pinned: true, run: does((*model).back)},
		{keys: keys("enter"), label: "choose", relabel: acceptLabel, title: "Choose a menu's row, or end typing", scope: inMenu | inField, pinned: true,
			relevant: canAccept, run: (*model).accept},
		{keys: keys("backspace"), title: "Erase a typed character", scope: inField, run: does(func(m *model) { m.retype(withoutLastRune) })},
		{keys: keys("ctrl+u"), title: "Erase all that is typed", scope: inField, run: does(func(m *model) { m.retype(func(string) string { return "" }) })},
		{keys: keys("/"), label: "filter", title: "Filter the list of keys", scope: inPage, pinned: true,
			relevant: canFilter, run: does(func(m *model) { m.dialog.typing = canFilter(m) })},
		{keys: keys("esc"), label: "back", title: "Back out of a dialog, search, zoom, error, registry or marks", scope: anywhere, pinned: true, minor: true,
			relevant: canGoBack, run: does((*model).back)},
		{keys: keys(":"), label: "commands", title: "Find an action or a service by name", pinned: true, minor: true, run: does((*model).openPalette)},
		{keys: keys("?"), label: "help", title: "List the keys", pinned: true, run: does((*model).openHelp)},
		{keys: keys("q"), label: "leave", title: "Leave, or close a dialog; everything keeps running", scope: anywhere, pinned: true,
			relevant: leaves, run: (*model).leave},
		{keys: keys("ctrl+c"), title: "Leave at once; everything keeps running", scope: anywhere, minor: true, run: func(*model) tea.Cmd { return tea.Quit }},
	}
}
