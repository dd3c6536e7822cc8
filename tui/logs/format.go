package logs

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/tui/draw"
)

// The cells beside the name from which a line can spare some for its time, and for its source.
const (
	roomForTime   = 56
	roomForSource = 28
)

// Matches are marked without colour, so that they show in every theme.
const (
	matchStyle        = "\x1b[7m"
	currentMatchStyle = "\x1b[1;4;7m"
)

// Format is how lines become rows.
type Format struct {
	Theme         draw.Theme
	Width, Height int
	Wrap          bool
	// Raw shows JSON lines as they were written.
	Raw bool
	// NameWidth is the room for the service's name before each line; 0 leaves it out.
	// In a narrow pane the time and then the source give way, and the name stays.
	NameWidth int
}

// marks are the parts of a line to highlight, and how.
type marks struct {
	at    []extent
	style string
}

// rows gives a line at least one row. Each row sets and ends its own colours.
func (f Format) rows(e *entry, m marks) []string {
	gutter := f.gutter(e)
	indent := draw.Width(gutter)
	room := max(f.Width-indent, 2)
	text := f.source(e) + f.text(e, m)
	var rows []string
	if f.Wrap && draw.Width(text) > room {
		rows = draw.Break(text, room)
	} else {
		rows = []string{draw.Clip(text, room)}
	}
	pen := ""
	for i, row := range rows {
		row = pen + row
		if pen = penAfter(row); pen != "" {
			row += ansi.ResetStyle
		}
		rows[i] = gutter + row
		gutter = draw.Spaces(indent)
	}
	return rows
}

func (f Format) gutter(e *entry) string {
	gutter := ""
	if f.Width-f.NameWidth >= roomForTime {
		clock := draw.Spaces(len(time.TimeOnly))
		if !e.time.IsZero() {
			clock = e.time.Local().Format(time.TimeOnly)
		}
		gutter = f.Theme.Paint(draw.Muted, clock) + " "
	}
	if f.NameWidth > 0 {
		tone := draw.NameTone(e.service)
		if e.service == "" {
			tone = draw.Muted
		}
		gutter += draw.Fit(f.Theme.Paint(tone, e.name()), f.NameWidth) + " "
	}
	return gutter
}

func (e *entry) name() string { return cmp.Or(e.service, string(e.source)) }

func (e *entry) fromTool() bool { return e.source != api.LogPod && e.source != "" }

func (f Format) source(e *entry) string {
	if !e.fromTool() || e.service == "" || f.Width-f.NameWidth < roomForSource {
		return ""
	}
	return f.Theme.Paint(draw.Accent, string(e.source)) + " "
}

// text sets the tools' lines back, so that the program's own stand out.
// A line with matches gives up its own colours for theirs.
func (f Format) text(e *entry, m marks) string {
	base, form := draw.Plain, e.form(f.Raw)
	if e.fromTool() {
		base = draw.Muted
	}
	if form.coloured != "" && len(m.at) == 0 {
		return f.Theme.Output(base, form.coloured)
	}
	var text strings.Builder
	next := 0
	for _, match := range m.at {
		text.WriteString(f.paint(e, base, extent{next, match.from}))
		text.WriteString(m.style + form.plain[match.from:match.to] + ansi.ResetStyle)
		next = match.to
	}
	return text.String() + f.paint(e, base, extent{next, len(form.plain)})
}

// paint gives each stretch of a part of the line its tone.
func (f Format) paint(e *entry, base draw.Tone, part extent) string {
	form, text := e.form(f.Raw), ""
	edges := []int{form.level.from, form.level.to, form.fields.from, part.to}
	slices.Sort(edges)
	for _, edge := range edges {
		if edge <= part.from || edge > part.to {
			continue
		}
		tone := base
		if form.level.holds(part.from) {
			tone = e.level.tone()
		} else if form.fields.holds(part.from) {
			tone = draw.Muted
		}
		text += f.Theme.Paint(tone, form.plain[part.from:edge])
		part.from = edge
	}
	return text
}

// penAfter returns the colour codes still in force at the end of row.
func penAfter(row string) string {
	pen := ""
	for _, code := range colourCode.FindAllString(row, -1) {
		switch {
		case code == "\x1b[m" || code == "\x1b[0m":
			pen = ""
		case strings.HasPrefix(code, "\x1b[0;"):
			pen = code
		default: // only a code's last use counts, which keeps the pen short
			pen = strings.Replace(pen, code, "", 1) + code
		}
	}
	return pen
}
