package tui

import (
	"slices"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/tui/draw"
	"lok8s.dev/lo/tui/logs"
)

const (
	tabGap = " │ "
	// titleColumn is where a title starts in a box's border.
	titleColumn = 3
)

// detail is what a panel has to say about its selection.
type detail struct {
	title string
	note  draw.Span
	lines []string
	// selection is the range of lines to bring into view when the cursor moves.
	selection struct{ first, end int }
	tabs      []tab
	tab       tab
	// workloads are those that the tabs tell of, the main one first.
	workloads []api.WorkloadRef
	// log goes below the lines. A serviceLog merges those of services, or of all if there are none.
	log      logKind
	services []string
}

type logKind int

const (
	noLog logKind = iota
	serviceLog
	workloadLog
	previousLog
)

// lookBack puts the output from before the last restart in the log's place, if the user asked for that.
func (d *detail) lookBack(s scene, width int) {
	if !s.previous || len(d.workloads) == 0 || !s.clusterRuns() {
		if err := s.data.workloadLog.err; err != nil && d.log == workloadLog {
			d.lines = append(d.lines, problemLines(s.theme, problemsOf(err), width)...)
		}
		return
	}
	d.log, d.services = previousLog, nil
	var body []string
	if len(s.data.previousLog.value.lines) > 0 {
		body = s.theme.Wrap(draw.Warn, "From before the last restart. P returns to the present.", width)
	}
	d.lines = s.data.previousLog.lines(s.theme, width, "There is no output from before a restart. P returns to the present.", body)
}

// detailPane shows the selection.
type detailPane struct {
	subject       subject
	content       detail
	width, height int
	pager         pager
	log           logPane
}

// subject is what the pane is about. Its scroll position lasts for as long as that stays the same.
type subject struct {
	panel, key string
	tab        tab
}

func (d *detailPane) refresh(s scene, store *logs.Store, of *list, width, height int) {
	d.width, d.height = width, height
	width, height = width-draw.BoxColumns, max(height-draw.BoxRows, 0)
	d.content = of.panel.detail(s, of.key, width)
	d.pager.resize(len(d.content.lines), height)
	next := subject{of.panel.title(), of.key, d.content.tab}
	if next != d.subject {
		d.subject, d.pager.top = next, 0
		d.pager.reveal(d.content.selection.first, d.content.selection.end)
	}
	d.log.refresh(s, store, d.content, width, height-len(d.head(s.theme)))
}

// head is what stands above a log: never more than half the pane.
func (d *detailPane) head(t draw.Theme) []string {
	lines, room, width := d.content.lines, d.pager.height/2, d.width-draw.BoxColumns
	if len(lines) == 0 || room < 2 {
		return nil
	}
	head := slices.Clone(lines[:min(len(lines), room)])
	if len(lines) > room {
		head[room-1] = draw.Clip(head[room-1]+"…", width)
	}
	return append(head, t.Rule(width))
}

func (d *detailPane) scroll(by motion) {
	if d.log.empty() {
		d.pager.scroll(by)
	} else {
		d.log.scroll(by)
	}
}

// lead is the title up to the first tab. The name gives way to the tabs.
func (d *detailPane) lead(t draw.Theme) string {
	title := t.Paint(draw.Strong, d.content.title)
	if len(d.content.tabs) == 0 {
		return title
	}
	room := d.width - 2*titleColumn
	for _, tab := range d.content.tabs {
		room -= len(tab) + draw.Width(tabGap)
	}
	return draw.Clip(title, room) + t.Paint(draw.Muted, " › ")
}

func (d *detailPane) title(t draw.Theme) string {
	var tabs []draw.Span
	for _, tab := range d.content.tabs {
		tone := draw.Muted
		if tab == d.content.tab {
			tone = draw.Chosen
		}
		tabs = append(tabs, tone.Says(string(tab)))
	}
	return d.lead(t) + t.Join(tabGap, tabs...)
}

// tabAt finds the tab at a column of the pane's top border.
func (d *detailPane) tabAt(t draw.Theme, x int) (tab, bool) {
	x -= titleColumn + draw.Width(d.lead(t))
	for _, tab := range d.content.tabs {
		if x >= -1 && x <= len(tab) {
			return tab, true
		}
		x -= len(tab) + draw.Width(tabGap)
	}
	return "", false
}

func (d *detailPane) rows(t draw.Theme, focused bool) []string {
	box := draw.Box{Border: draw.Muted, Title: d.title(t), Note: t.Join("", d.content.note)}
	if draw.Width(box.Title)+draw.Width(box.Note)+3*titleColumn > d.width {
		box.Note = ""
	}
	if focused {
		box.Border = draw.Accent
	}
	lines := d.content.lines[d.pager.top:d.pager.end()]
	switch box.Status = d.log.status(t); {
	case !d.log.empty():
		lines = append(d.head(t), d.log.view.Rows()...)
	case d.content.log == noLog:
		box.Status = d.pager.status(t)
	case d.log.filtered():
		lines = append(d.head(t), t.Paint(draw.Muted, "No line passes the filter."))
	case len(lines) == 0:
		lines = []string{t.Paint(draw.Muted, "No output yet.")}
	}
	return t.Box(box, lines, d.width, d.height)
}
