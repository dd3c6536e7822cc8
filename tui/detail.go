package tui

import (
	"slices"

	"lok8s.dev/lo/tui/draw"
	"lok8s.dev/lo/tui/logs"
)

// maxNameWidth bounds the service prefix of a merged log.
const maxNameWidth = 14

// detail is what a panel has to say about its selection.
type detail struct {
	title string
	note  draw.Span
	lines []string
	// selection is the range of lines to bring into view when the cursor moves.
	selection struct{ first, end int }
	// hasLog puts the log of service, or of all for "", below the lines.
	hasLog  bool
	service string
}

// detailPane is the right of the screen.
type detailPane struct {
	subject       subject
	content       detail
	width, height int
	pager         pager

	wrap   bool
	log    logs.Window
	buffer logs.Buffer
	format logs.Format
}

// subject is what the pane is about. Its scroll position lasts for as long as that stays the same.
type subject struct{ panel, key string }

func (d *detailPane) refresh(s scene, store *logs.Store, of *list, width, height int) {
	d.width, d.height = width, height
	width, height = width-draw.BoxColumns, height-draw.BoxRows
	d.content = of.panel.detail(s, of.key, width)
	d.pager.resize(len(d.content.lines), height)
	if next := (subject{of.panel.title(), of.key}); next != d.subject {
		d.subject, d.log, d.pager.top = next, logs.Window{}, 0
		d.pager.reveal(d.content.selection.first, d.content.selection.end)
	}
	d.buffer = logs.Buffer{}
	if d.content.hasLog {
		d.buffer = store.Of(d.content.service)
	}
	d.format = logs.Format{Theme: s.theme, Width: width, Wrap: d.wrap}
	d.format.Height = height - len(d.head(s.theme))
	if d.content.service == "" {
		d.format.NameWidth = len("tilt")
		for _, service := range s.Services {
			d.format.NameWidth = min(max(d.format.NameWidth, draw.Width(service.Name)), maxNameWidth, width/4)
		}
	}
}

// head is what stands above a log: never more than half the pane.
func (d *detailPane) head(t draw.Theme) []string {
	lines, room := d.content.lines, d.pager.height/2
	if len(lines) == 0 || room < 2 {
		return nil
	}
	head := slices.Clone(lines[:min(len(lines), room)])
	if len(lines) > room {
		head[room-1] = draw.Clip(head[room-1]+"…", d.format.Width)
	}
	return append(head, t.Rule(d.format.Width))
}

func (d *detailPane) scroll(by motion) {
	switch {
	case d.buffer.Len() == 0:
		d.pager.scroll(by)
	case by.edge < 0:
		d.log.Oldest(d.buffer, d.format)
	case by.edge > 0:
		d.log = logs.Window{}
	default:
		d.log.Scroll(d.buffer, d.format, by.distance(d.format.Height))
	}
}

func (d *detailPane) rows(t draw.Theme, focused bool) []string {
	box := draw.Box{Border: draw.Muted, Title: t.Paint(draw.Strong, d.content.title), Note: t.Join("", d.content.note)}
	if focused {
		box.Border = draw.Accent
	}
	lines := d.content.lines[d.pager.top:d.pager.end()]
	switch {
	case d.buffer.Len() > 0:
		lines = append(d.head(t), d.log.Rows(d.buffer, d.format)...)
		box.Status = d.logStatus(t)
	case d.content.hasLog && len(lines) == 0:
		lines = []string{t.Paint(draw.Muted, "No output yet.")}
	default:
		box.Status = d.pager.status(t)
	}
	return t.Box(box, lines, d.width, d.height)
}

func (d *detailPane) logStatus(t draw.Theme) string {
	if d.log.Following() {
		return t.Paint(draw.Muted, "following")
	}
	state := "scrolled"
	if unseen := d.log.Unseen(d.buffer); unseen > 0 {
		state = draw.Count(unseen, "new line", "new lines")
	}
	return t.Paint(draw.Warn, state) + "  " + keyHint(t, "G", "follow")
}
