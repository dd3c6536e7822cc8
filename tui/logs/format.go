package logs

import (
	"cmp"
	"regexp"
	"time"

	"github.com/charmbracelet/x/ansi"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/tui/draw"
)

// roomForTime is the width from which a line can spare cells for its time.
const roomForTime = 56

var colourCode = regexp.MustCompile(`\x1b\[[0-9;:]*m`)

// Format is how lines become rows.
type Format struct {
	Theme         draw.Theme
	Width, Height int
	Wrap          bool
	// NameWidth is the room for the service's name before each line; 0 leaves it out.
	NameWidth int
}

// rows gives a line at least one row. Each row sets and ends its own colours.
func (f Format) rows(line *api.LogLine) []string {
	gutter := f.gutter(line)
	indent := draw.Width(gutter)
	room := max(f.Width-indent, 2)
	text := f.text(line)
	rows := []string{draw.Clip(text, room)}
	if f.Wrap && draw.Width(text) > room {
		rows = draw.Break(text, room)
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

func (f Format) gutter(line *api.LogLine) string {
	gutter := ""
	if f.Width >= roomForTime {
		gutter = f.Theme.Paint(draw.Muted, line.Time.Local().Format(time.TimeOnly)) + " "
	}
	if f.NameWidth > 0 {
		tone := draw.NameTone(line.Service)
		if line.Service == "" {
			tone = draw.Muted
		}
		gutter += draw.Fit(f.Theme.Paint(tone, cmp.Or(line.Service, string(line.Source))), f.NameWidth) + " "
	}
	return gutter
}

// text sets the tools' lines back, so that the program's own stand out.
func (f Format) text(line *api.LogLine) string {
	switch {
	case line.Source == api.LogPod:
		return f.Theme.Output(draw.Plain, line.Text)
	case line.Service == "":
		return f.Theme.Output(draw.Muted, line.Text)
	default:
		return f.Theme.Paint(draw.Accent, string(line.Source)) + " " + f.Theme.Output(draw.Muted, line.Text)
	}
}

// penAfter returns the colour codes still in force at the end of row.
func penAfter(row string) string {
	pen := ""
	for _, code := range colourCode.FindAllString(row, -1) {
		if pen += code; code == "\x1b[m" || code == "\x1b[0m" {
			pen = ""
		}
	}
	return pen
}
