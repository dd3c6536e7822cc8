package tui

import (
	"fmt"
	"slices"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/tui/draw"
)

const (
	maxNotices   = 3
	dockerAdvice = "Start Docker, then press u."
)

// notice is something wrong that stays under the header, on one line, until it is resolved.
type notice struct {
	glyph   draw.Span
	summary string
	// aside follows the summary and outlasts it when room is short.
	aside string
	// heading and problems are its full text.
	heading  string
	problems []api.Problem
}

// notices come most urgent first.
func (m *model) notices() []notice {
	var all []notice
	if m.link.failure != nil {
		all = append(all, m.contactNotice())
	}
	if r := m.refusal; r != nil {
		all = append(all, notice{glyph: draw.Bad.Says("✖"), summary: r.what + ": " + r.problems[0].Summary(),
			heading: r.what + ".", problems: r.problems})
	}
	if m.scene().dockerDown() {
		all = append(all, notice{glyph: draw.Bad.Says("✖"), summary: m.project.Cluster.Detail, heading: "Docker does not answer.",
			problems: []api.Problem{{Message: m.project.Cluster.Detail, Hint: dockerAdvice}}})
	}
	if len(m.project.Problems) > 0 {
		all = append(all, filesNotice(m.project))
	}
	if cluster := m.project.Cluster; cluster.Detail != "" && !m.scene().dockerDown() {
		all = append(all, partNotice("The cluster does not answer", cluster.Detail))
	}
	if tilt := m.project.Tilt; !tilt.Running && tilt.Detail != "" {
		all = append(all, partNotice("Tilt is not running", tilt.Detail))
	}
	if len(m.project.Pending) > 0 {
		all = append(all, pendingNotice(m.project.Pending))
	}
	return all
}

func (m *model) contactNotice() notice {
	n := notice{glyph: draw.Bad.Says("✖"), problems: problemsOf(m.link.failure), aside: "u starts it",
		heading: "There is no contact with the agent. The dashboard keeps trying; u starts a new agent and brings the project up."}
	n.summary = "No agent: " + n.problems[0].Summary()
	if m.link.stale() {
		n.summary = "Lost contact with the agent " + draw.Age(m.clock.now.Sub(m.link.lostAt)) + ", reconnecting"
	}
	return n
}

func partNotice(what, why string) notice {
	return notice{glyph: draw.Bad.Says("✖"), summary: what + ": " + why, heading: what + ".",
		problems: []api.Problem{{Message: why, Hint: "Press u to bring it up again."}}}
}

func filesNotice(project api.Project) notice {
	n := notice{heading: "In the project's files:", problems: project.Problems}
	worst := project.Problems[0]
	if i := slices.IndexFunc(project.Problems, func(p api.Problem) bool { return p.Severity == api.SeverityError }); i >= 0 {
		worst = project.Problems[i]
		if project.Cluster.State == api.ClusterRunning {
			n.aside = "last good state runs"
			n.heading = "The last good state keeps running until the project's files are fixed:"
		}
	}
	n.glyph, n.summary = problemGlyph(worst), worst.Summary()
	return n
}

func pendingNotice(changes []api.Change) notice {
	n := notice{glyph: draw.Warn.Says("▲"), summary: "Pending: " + changes[0].Summary,
		heading: "The cluster spec asks for changes that are not made unasked:"}
	for _, change := range changes {
		hint := "This restarts something. Press u to apply it."
		if change.Destructive {
			hint = "This needs a new cluster, and its volumes go. Press D, then u."
		}
		n.problems = append(n.problems, api.Problem{Severity: api.SeverityWarning, Message: change.Summary, Hint: hint})
	}
	return n
}

func (m *model) shownNotices() []notice {
	all := m.notices()
	return all[:min(len(all), maxNotices)]
}

func (m *model) noticeRows() []string {
	var rows []string
	t := m.theme
	for _, n := range m.shownNotices() {
		label := "details"
		if len(n.problems) > 1 {
			label = fmt.Sprintf("%d more", len(n.problems)-1)
		}
		right := " " + keyHint(t, "!", label) + " "
		if n.aside != "" {
			right = " " + t.Paint(draw.Muted, n.aside) + " " + right
		}
		rows = append(rows, draw.Spread(" "+t.Join(" ", n.glyph, n.glyph.Tone.Says(n.summary)), right, m.width))
	}
	return rows
}

func problemsPage(m *model, width int) sheet {
	page := sheet{title: draw.Strong.Says("Problems")}
	for i, n := range m.notices() {
		if i > 0 {
			page.lines = append(page.lines, "")
		}
		page.lines = append(page.lines, m.theme.Wrap(draw.Strong, n.heading, width)...)
		page.lines = append(page.lines, problemLines(m.theme, n.problems, width)...)
	}
	if len(page.lines) == 0 {
		page.lines = m.theme.Bullet(draw.Good.Says("✔"), draw.Plain.Says("All resolved."), width)
	}
	return page
}

func problemLines(t draw.Theme, problems []api.Problem, width int) []string {
	var lines []string
	for _, problem := range problems {
		lines = append(lines, t.Bullet(problemGlyph(problem), draw.Plain.Says(problem.Summary()), width)...)
		lines = append(lines, t.Bullet(draw.Accent.Says("  →"), draw.Plain.Says(problem.Hint), width)...)
	}
	return lines
}

func problemGlyph(problem api.Problem) draw.Span {
	if problem.Severity == api.SeverityWarning {
		return draw.Warn.Says("▲")
	}
	return draw.Bad.Says("✖")
}
