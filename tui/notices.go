package tui

import (
	"fmt"
	"slices"
	"strings"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/internal/termtext"
	"lok8s.dev/lo/tui/draw"
)

const (
	maxNotices   = 3
	dockerAdvice = "Start Docker, then press u."
)

// notice is something wrong that stays under the header, until it is resolved.
type notice struct {
	glyph   draw.Span
	summary string
	// aside follows the summary where there is room for both.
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
	n := notice{glyph: draw.Warn.Says("▲"), summary: "Pending: " + changes[0].Summary, aside: "A applies",
		heading: "The cluster spec asks for changes that are not made unasked:"}
	for _, change := range changes {
		hint := "This restarts something. Press A to apply it."
		if change.Destructive {
			hint = "This needs a new cluster, and its volumes go. Press A to apply it; that asks first."
		}
		n.problems = append(n.problems, api.Problem{Severity: api.SeverityWarning, Message: change.Summary, Hint: hint})
	}
	return n
}

// problems adds to the notices what shows elsewhere: a failed operation, and the services that are not well.
func (m *model) problems() []notice {
	all, s := m.notices(), m.scene()
	if s.stepsLead() && len(s.Operation.Failure) > 0 {
		all = append(all, notice{heading: fmt.Sprintf("lo %s failed:", s.Operation.Kind), problems: s.Operation.Failure})
	}
	services := notice{heading: "Services that are not well:"}
	for _, service := range s.Services {
		if !unwell(service) {
			continue
		}
		problem := api.Problem{Severity: api.SeverityError, Message: service.Name + " failed", Hint: "Its Logs and Builds tabs have the output; r builds it again."}
		if service.State == api.ServiceCrashing {
			problem.Message, problem.Hint = service.Name+" is crashing", "On its row, P shows the output from before the last restart."
		}
		if service.Detail != "" {
			problem.Message += ": " + service.Detail
		}
		services.problems = append(services.problems, problem)
	}
	if len(services.problems) > 0 {
		all = append(all, services)
	}
	return all
}

func (m *model) noticeRows() []string {
	var rows []string
	all := m.notices()
	for _, n := range all[:min(len(all), maxNotices)] {
		rows = append(rows, n.rows(m.theme, m.width)...)
	}
	return rows
}

// rows puts the cause first: it takes the aside's room, and then a second row.
func (n notice) rows(t draw.Theme, width int) []string {
	label := "details"
	if len(n.problems) > 1 {
		label = fmt.Sprintf("%d more", len(n.problems)-1)
	}
	lead, right := " "+t.Join("", n.glyph)+" ", " "+keyHint(t, "!", label)+" "
	summary, room := termtext.Line(n.summary), width-draw.Width(lead+right)-1
	if n.aside != "" && draw.Width(summary+n.aside)+2 <= room {
		right = " " + t.Paint(draw.Muted, n.aside) + " " + right
	}
	lines := draw.Break(summary, room)
	rows := []string{draw.Spread(lead+t.Paint(n.glyph.Tone, lines[0]), right, width)}
	if len(lines) > 1 {
		rest := strings.TrimSpace(strings.TrimPrefix(summary, lines[0]))
		rows = append(rows, draw.Fit(draw.Spaces(draw.Width(lead))+t.Paint(n.glyph.Tone, rest), width))
	}
	return rows
}

func problemsPage(m *model, width int) sheet {
	page := sheet{title: draw.Strong.Says("Problems")}
	for i, n := range m.problems() {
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
