package tui

import (
	"path/filepath"
	"slices"

	tea "charm.land/bubbletea/v2"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/tui/draw"
)

func projectsDialog() *dialog { return &dialog{page: projectsPage, listsProjects: true} }

// projectsPage is the overview of all that the agent knows.
func projectsPage(m *model, width int) sheet {
	projects := &m.data.projects
	page := sheet{title: draw.Strong.Says("Projects")}
	page.menu.Columns = []draw.Column{{Min: 20}, {}, {}, {Min: 10, Grow: true}}
	for _, project := range projects.value {
		glyph, word := phaseWords(project.Phase)
		note := draw.Muted.Says(project.Root)
		if project.Root == m.project.Root && project.Domain == m.project.Domain {
			note = draw.Accent.Says("open now")
		}
		page.offer(draw.Row{Key: project.Root + "\n" + project.Domain, Glyph: glyph, Cells: []draw.Span{
			draw.Plain.Says(filepath.Base(project.Root) + " › " + project.Domain), glyph.Tone.Says(word), servicesNote(project.Services), note,
		}}, func(m *model) tea.Cmd { return m.openProject(project.Root, project.Domain) })
	}
	if projects.err != nil {
		page.note = m.theme.Paint(draw.Bad, "✖ "+projects.placeholder(""))
	}
	page.lines = projects.lines(m.theme, width, "The agent knows no project yet.", nil)
	if m.homeless() && projects.loaded && len(projects.value) == 0 {
		return firstRun(m.theme, width)
	}
	return page
}

func firstRun(t draw.Theme, width int) sheet {
	var steps []string
	for _, step := range [][2]string{
		{"lo init", "In your repository: finds its Dockerfiles and manifests, and proposes the project's files."},
		{"lo tui up", "Creates the cluster, builds and deploys the services, and keeps them following your edits."},
		{"lo doctor", "At any time: checks Docker and this machine."},
	} {
		steps = slices.Concat(steps, []string{""}, t.Bullet(draw.Focus.Says(draw.Fit("  "+step[0], 12)), draw.Plain.Says(step[1]), width))
	}
	return question("Welcome to lo", t.Wrap(draw.Plain, "There is no project yet. Leave with q, and then run:", width), steps[1:])
}

func (m *model) openProject(root, domain string) tea.Cmd {
	if root == m.project.Root && domain == m.project.Domain {
		return nil
	}
	m.enterProject(root, domain)
	return m.connect(true)
}

func (m *model) chooseDomain() {
	m.dialog = &dialog{page: domainsPage, small: true, cursor: cursor{key: m.project.Domain}}
}

func domainsPage(m *model, _ int) sheet {
	page := sheet{title: draw.Strong.Says("Switch to a domain")}
	page.menu.Columns = []draw.Column{{Min: 10, Grow: true}, {}}
	for _, domain := range m.project.Domains {
		row := draw.Row{Key: domain, Cells: []draw.Span{draw.Plain.Says(domain), {}}}
		if domain == m.project.Domain {
			row.Cells[1] = draw.Accent.Says("open now")
		}
		page.offer(row, func(m *model) tea.Cmd {
			opening := m.openProject(m.project.Root, domain)
			// Commands typed beside the dashboard should mean the cluster that it shows.
			return tea.Batch(opening, m.runUnseen("Switched to "+domain, "Could not make "+domain+" the active domain", "use", "--", domain))
		})
	}
	return page
}

// isUp reports whether a project in this phase is meant to run its services, and has come that far.
func isUp(phase api.Phase) bool {
	return phase == api.PhaseReady || phase == api.PhaseUpdating || phase == api.PhaseDegraded
}
