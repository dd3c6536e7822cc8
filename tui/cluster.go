package tui

import (
	"fmt"
	"slices"
	"strings"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/tui/draw"
)

// clusterPanel has a row for the cluster itself, whose key is "", and while it has the focus one for each workload.
type clusterPanel struct{}

// systemKey is the row that folds the system's workloads.
const systemKey = "system"

func (clusterPanel) title() string { return "Cluster" }

func (clusterPanel) listing(s scene) listing {
	l := listing{note: clusterNote(s), table: draw.Table{Columns: []draw.Column{
		{Title: "name", Min: 16}, {Title: "ready", Right: true}, {Title: "about", Min: 12, Grow: true}, {Title: "forward", Drop: 1},
	}}}
	l.quiet = l.note.Tone == draw.Muted
	l.table.Rows = []draw.Row{clusterRow(s)}
	workloads := &s.data.workloads
	l.partial = s.clusterRuns() && (s.focus != clusterList || !workloads.loaded && workloads.err == nil)
	if s.focus != clusterList {
		return l
	}
	var system []draw.Row
	unwell := 0
	for _, workload := range workloads.value {
		if !workload.System {
			l.table.Rows = append(l.table.Rows, workloadRow(s, workload))
			continue
		}
		if system = append(system, workloadRow(s, workload)); !workload.Well {
			unwell++
		}
	}
	if len(system) > 0 {
		l.table.Rows = append(l.table.Rows, systemRow(s.showSystem, len(system), unwell))
	}
	if s.showSystem {
		l.table.Rows = append(l.table.Rows, system...)
	}
	return l
}

func readyNodes(cluster api.Cluster) int {
	return count(cluster.Nodes, func(node api.Node) bool { return node.Ready })
}

func nodesNote(cluster api.Cluster) draw.Span {
	if ready := readyNodes(cluster); ready < len(cluster.Nodes) {
		return draw.Warn.Says(fmt.Sprintf("%d/%d nodes", ready, len(cluster.Nodes)))
	}
	return draw.Muted.Says(draw.Count(len(cluster.Nodes), "node", "nodes"))
}

func clusterNote(s scene) draw.Span {
	switch {
	case len(s.Pending) > 0:
		return draw.Warn.Says("pending")
	case s.clusterRuns():
		return nodesNote(s.Cluster)
	case s.Operation.Running(): // halfway up or down, silence is no trouble
	case s.Cluster.State == api.ClusterAbsent:
		return draw.Muted.Says("none")
	case s.Cluster.State == api.ClusterStopped:
		return draw.Warn.Says("stopped")
	case s.Cluster.State == api.ClusterUnreachable:
		return draw.Bad.Says("no answer")
	}
	return draw.Muted.Says("")
}

func clusterRow(s scene) draw.Row {
	var about draw.Span
	switch {
	case len(s.Pending) > 0:
		about = draw.Warn.Says(draw.Count(len(s.Pending), "change is", "changes are") + " pending")
	case len(s.Forwards) > 0:
		about = draw.Muted.Says(draw.Count(len(s.Forwards), "forward", "forwards"))
	case s.clusterRuns():
		about = draw.Muted.Says("nodes and load")
	}
	return draw.Row{Glyph: draw.Muted.Says("≡"), Cells: []draw.Span{draw.Plain.Says("summary"), {}, about, {}}}
}

func systemRow(open bool, total, unwell int) draw.Row {
	glyph, about := draw.Muted.Says("+"), draw.Muted.Says(draw.Count(total, "workload", "workloads"))
	if open {
		glyph.Text = "−"
	}
	if unwell > 0 {
		about = draw.Warn.Says(fmt.Sprintf("%d of %d not well", unwell, total))
	}
	return draw.Row{Key: systemKey, Glyph: glyph, Cells: []draw.Span{draw.Muted.Says("system"), {}, about, {}}}
}

func wellGlyph(well bool) draw.Span {
	if well {
		return draw.Good.Says("●")
	}
	return draw.Warn.Says("▲")
}

func workloadRow(s scene, workload api.Workload) draw.Row {
	about := draw.Muted.Says(workload.Namespace + " " + workload.Kind)
	if workload.Detail != "" {
		about = draw.Plain.Says(workload.Detail)
	}
	var ports []api.Port
	for _, forward := range s.forwardsTo(workload.WorkloadRef) {
		ports = append(ports, forward.Port)
	}
	return draw.Row{Key: workload.String(), Glyph: wellGlyph(workload.Well), Cells: []draw.Span{
		draw.Plain.Says(workload.Name), draw.Plain.Says(fmt.Sprintf("%d/%d", workload.Ready, workload.Desired)), about, draw.Accent.Says(portsText(ports)),
	}}
}

func (clusterPanel) detail(s scene, key string, width int) detail {
	workload, found := s.workload(key)
	switch {
	case key == systemKey:
		return detail{title: "system", lines: s.theme.Wrap(draw.Muted, "What Kubernetes and kind run for themselves. Press enter to show or hide it.", width)}
	case !found:
		return detail{title: "Cluster", lines: clusterSummary(s, width)}
	}
	d := detail{title: workload.Name, note: draw.Muted.Says(workload.Namespace), workloads: []api.WorkloadRef{workload.WorkloadRef}}
	if d.openTab(s, width, tabLogs, tabPods, tabEvents, tabDescription); d.tab == tabLogs {
		d.log = workloadLog
		d.lines = slices.Concat(s.theme.Bullet(wellGlyph(workload.Well), draw.Plain.Says(workload.Detail), width),
			forwardLines(s.theme, s.forwardsTo(workload.WorkloadRef), false, width))
		d.lookBack(s, width)
	}
	return d
}

func clusterSummary(s scene, width int) []string {
	t := s.theme
	var lines []string
	section := func(title string, body []string) {
		if len(body) > 0 && title != "" {
			body = append([]string{title}, body...)
		}
		if len(body) > 0 && len(lines) > 0 {
			lines = append(lines, "")
		}
		lines = append(lines, body...)
	}
	if !s.clusterRuns() {
		section("", slices.Concat(t.Wrap(draw.Strong, "The cluster is not running.", width), t.Wrap(draw.Plain, s.Cluster.Detail, width),
			t.Wrap(draw.Plain, "Press u to bring it up.", width)))
	}
	if err := s.data.workloads.err; err != nil {
		section(t.Paint(draw.Strong, "The workloads cannot be listed"), problemLines(t, problemsOf(err), width))
	}
	section(t.Paint(draw.Strong, "Pending")+"  "+keyHint(t, "A", "apply"), changeLines(t, s.Pending, width))
	section("", usageLines(s, width))
	section("", tableLines(t, nodeTable(s.Cluster.Nodes), width))
	section(t.Paint(draw.Strong, "Forwards"), forwardLines(t, s.Forwards, true, width))
	return lines
}

func nodeTable(nodes []api.Node) draw.Table {
	table := draw.Table{Columns: []draw.Column{{Title: "NODE", Min: 16}, {Title: "STATE"}, {Title: "ROLES", Drop: 3}, {Title: "VERSION", Drop: 1}, {Title: "IP", Drop: 2}}}
	for _, node := range nodes {
		glyph, state := wellGlyph(node.Ready), "ready"
		if !node.Ready {
			state = "not ready"
		}
		table.Rows = append(table.Rows, draw.Row{Glyph: glyph, Cells: []draw.Span{
			draw.Plain.Says(node.Name), glyph.Tone.Says(state), draw.Muted.Says(strings.Join(node.Roles, ",")),
			draw.Plain.Says(node.KubeletVersion), draw.Muted.Says(node.InternalIP),
		}})
	}
	return table
}
