package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/tui/draw"
)

// tab is one view of a service or workload. The choice lasts while the cursor moves.
type tab string

const (
	tabLogs        tab = "Logs"
	tabPods        tab = "Pods"
	tabEvents      tab = "Events"
	tabBuilds      tab = "Builds"
	tabDescription tab = "Description"
)

// openTab shows the chosen tab if it is among these, and else the first. The caller fills the logs' tab.
func (d *detail) openTab(s scene, width int, tabs ...tab) {
	d.tabs, d.tab = tabs, tabs[max(slices.Index(tabs, s.tab), 0)]
	t, data := s.theme, s.data
	switch {
	case d.tab == tabLogs:
	case d.tab == tabBuilds:
		d.lines = data.history.lines(t, width, "Nothing has been built yet.", buildLines(s, width))
	case !s.clusterRuns():
		d.lines = t.Wrap(draw.Muted, "The cluster is not running.", width)
	case len(d.workloads) == 0:
		d.lines = t.Wrap(draw.Muted, "It has no workload in the cluster.", width)
	case d.tab == tabPods:
		d.lines = data.workloads.lines(t, width, "It has no pods.", podLines(s, d.workloads, width))
	case d.tab == tabEvents:
		d.lines = data.events.lines(t, width, "Kubernetes has reported nothing lately.", eventLines(s, width))
	default:
		d.lines = data.description.lines(t, width, "There is nothing to describe.", descriptionLines(s, width))
	}
}

func (m *model) turnTab(by int) {
	shown := m.detail.content
	m.tab = shown.tabs[(slices.Index(shown.tabs, shown.tab)+by+len(shown.tabs))%len(shown.tabs)]
}

// underRows paints a table with further lines below each of its rows.
func underRows(t draw.Theme, table draw.Table, below [][]string, width int) []string {
	var lines []string
	for i, line := range tableLines(t, table, width) {
		if lines = append(lines, line); i > 0 {
			lines = append(lines, below[i-1]...)
		}
	}
	return lines
}

func podLines(s scene, refs []api.WorkloadRef, width int) []string {
	table := draw.Table{Columns: []draw.Column{
		{Title: "POD", Min: 20}, {Title: "STATUS"}, {Title: "RESTARTS", Right: true, Drop: 2}, {Title: "CREATED", Right: true, Drop: 1},
		{Title: "IP", Drop: 3}, {Title: "NODE", Drop: 4},
	}}
	var below [][]string
	for _, ref := range refs {
		workload, _ := s.workload(ref.String())
		for _, pod := range workload.Pods {
			glyph := wellGlyph(pod.Ready || workload.Well)
			table.Rows = append(table.Rows, draw.Row{Glyph: glyph, Cells: []draw.Span{
				draw.Plain.Says(pod.Name), glyph.Tone.Says(pod.Status), draw.Plain.Says(strconv.Itoa(pod.Restarts)), s.age(pod.Created),
				draw.Muted.Says(pod.IP), draw.Muted.Says(pod.Node),
			}})
			below = append(below, containerLines(s.theme, pod.Containers, width))
		}
	}
	return underRows(s.theme, table, below, width)
}

func containerLines(t draw.Theme, containers []api.Container, width int) []string {
	var lines []string
	for _, container := range containers {
		text := container.Name
		if container.Init {
			text += " (init)"
		}
		if text += ": " + container.State; container.Restarts > 0 {
			text += ", " + draw.Count(container.Restarts, "restart", "restarts")
		}
		lines = append(lines, t.Bullet(draw.Muted.Says("  └"), draw.Plain.Says(text), width)...)
		lines = append(lines, t.Bullet(draw.Plain.Says("   "), draw.Muted.Says(container.Image), width)...)
	}
	return lines
}

func eventLines(s scene, width int) []string {
	table := draw.Table{Columns: []draw.Column{{Title: "REASON", Min: 16}, {Title: "OBJECT", Min: 12, Grow: true}, {Title: "WHEN", Right: true}}}
	var below [][]string
	for _, event := range s.data.events.value {
		glyph, reason := draw.Muted.Says("·"), draw.Strong.Says(event.Reason)
		if event.Warning {
			glyph, reason.Tone = draw.Warn.Says("▲"), draw.Warn
		}
		if event.Count > 1 {
			reason.Text += fmt.Sprintf(" ×%d", event.Count)
		}
		table.Rows = append(table.Rows, draw.Row{Glyph: glyph, Cells: []draw.Span{reason, draw.Muted.Says(event.Object), s.age(event.Time)}})
		below = append(below, s.theme.Bullet(draw.Plain.Says(" "), draw.Plain.Says(event.Message), width))
	}
	return underRows(s.theme, table, below, width)
}

func buildLines(s scene, width int) []string {
	table := draw.Table{Columns: []draw.Column{
		{Title: "WHAT"}, {Title: "TOOK", Right: true}, {Title: "WHEN", Right: true}, {Title: "WHY", Min: 10, Grow: true},
	}}
	var below [][]string
	for _, update := range s.data.history.value {
		glyph := draw.Good.Says("✔")
		switch {
		case update.Finished.IsZero():
			glyph = draw.Warn.Says(s.spinner())
		case update.Error != "":
			glyph = draw.Bad.Says("✖")
		}
		table.Rows = append(table.Rows, draw.Row{Glyph: glyph, Cells: []draw.Span{
			draw.Plain.Says(string(update.Kind)), draw.Plain.Says(draw.Duration(cmp.Or(update.Finished, s.now).Sub(update.Started))),
			s.age(update.Started), draw.Muted.Says(update.Reason),
		}})
		below = append(below, s.theme.Bullet(draw.Plain.Says(" "), draw.Bad.Says(update.Error), width))
	}
	return underRows(s.theme, table, below, width)
}

func descriptionLines(s scene, width int) []string {
	var lines []string
	for _, line := range s.data.description.value.Lines {
		text := strings.TrimLeft(line, " ")
		indent := min(len(line)-len(text), width/2)
		for _, row := range s.theme.Wrap(draw.Plain, cmp.Or(text, " "), width-indent) {
			lines = append(lines, draw.Spaces(indent)+row)
		}
	}
	return lines
}
