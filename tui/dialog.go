package tui

import (
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"lok8s.dev/lo/tui/draw"
)

const (
	pageWidth     = 104
	questionWidth = 64
)

// page writes a dialog's text in lines of at most width cells. It is called after every change, so it stays current.
type page func(m *model, width int) sheet

type sheet struct {
	title draw.Span
	note  string
	lines []string
}

// dialog is a page over the screen: something to read, or a question if it has a yes.
type dialog struct {
	page      page
	yes       func(*model) tea.Cmd
	deafUntil time.Time

	sheet sheet
	width int
	pager pager
}

func (d *dialog) scope() scope {
	if d.yes != nil {
		return inQuestion
	}
	return inPage
}

func (d *dialog) refresh(m *model) {
	d.width = min(m.width-6, pageWidth)
	if d.scope() == inQuestion {
		d.width = questionWidth
	}
	d.sheet = d.page(m, d.width-draw.BoxColumns)
	d.pager.resize(len(d.sheet.lines), min(len(d.sheet.lines), m.height-3-draw.BoxRows))
}

func (d *dialog) rows(t draw.Theme) []string {
	box := draw.Box{Border: draw.Accent, Title: t.Join("", d.sheet.title), Note: d.sheet.note, Status: d.pager.status(t)}
	if d.scope() == inQuestion {
		box.Border = draw.Warn
		box.Status = strings.TrimLeft(box.Status+"  "+keyHint(t, "y", "yes")+"  "+keyHint(t, "n", "no"), " ")
	}
	return t.Box(box, d.sheet.lines[d.pager.top:d.pager.end()], d.width, d.pager.height+draw.BoxRows)
}

func (m *model) ask(question page, yes func(*model) tea.Cmd) {
	m.dialog = &dialog{page: question, yes: yes}
}

func (m *model) agree() tea.Cmd {
	yes := m.dialog.yes
	m.dialog = nil
	return yes(m)
}

func downQuestion(m *model, width int) sheet {
	t, volumes := m.theme, m.project.Cluster.Volumes
	lines := append([]string{""}, t.Wrap(draw.Plain, "This stops Tilt and deletes the cluster. The registries keep their images.", width)...)
	if len(volumes) > 0 {
		lines = append(lines, "", t.Paint(draw.Strong, "The data in "+draw.Count(len(volumes), "volume", "volumes")+" will be lost:"))
	}
	if len(volumes) == 0 && !m.scene().Cluster.VolumesKnown() {
		lines = append(append(lines, ""), t.Wrap(draw.Strong, "The cluster does not answer, so its volumes cannot be listed. Any data in them will be lost.", width)...)
	}
	for _, volume := range volumes {
		lines = append(lines, t.Bullet(draw.Warn.Says("  ▲"), draw.Plain.Says(volume), width)...)
	}
	return sheet{title: draw.Strong.Says("Take " + m.project.Domain + " down?"), lines: append(lines, "")}
}

func (m *model) openHelp() tea.Cmd {
	m.dialog = &dialog{page: helpPage}
	return nil
}

// helpPage lists every key, and sets back those that would do nothing now.
func helpPage(m *model, width int) sheet {
	const keysWidth = 13
	t, page := m.theme, sheet{title: draw.Strong.Says("Keys")}
	for i, group := range m.actionGroups() {
		if i > 0 {
			page.lines = append(page.lines, "")
		}
		page.lines = append(page.lines, t.Paint(draw.Strong, group.title))
		for _, a := range group.actions {
			keys, title := draw.Accent.Says(draw.Fit("  "+strings.Join(a.keyNames(), " "), keysWidth+2)), draw.Plain.Says(a.title)
			if a.whyNot(m) != "" {
				keys.Tone, title.Tone = draw.Muted, draw.Muted
			}
			page.lines = append(page.lines, t.Bullet(keys, title, width)...)
		}
	}
	return page
}
