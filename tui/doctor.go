package tui

import (
	"cmp"
	"slices"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/tui/draw"
)

// doctorPanel has a row for each check that is not ok, worst first, and one for all that pass.
type doctorPanel struct{}

const passingKey = "passing"

func checkKey(check api.Check) string { return "check " + check.Name }

func (doctorPanel) title() string { return "Doctor" }

func (doctorPanel) listing(s scene) listing {
	l := listing{table: draw.Table{Columns: []draw.Column{{Title: "finding", Min: 10, Grow: true}, {Title: "fix"}}}, empty: "checking…"}
	open, passing := sortChecks(s.Checks)
	for _, check := range open {
		l.table.Rows = append(l.table.Rows, draw.Row{Key: checkKey(check), Glyph: checkGlyph(check.Status),
			Cells: []draw.Span{draw.Plain.Says(check.Message), draw.Accent.Says(unless(!check.Fixable, "f fix"))}})
	}
	if len(passing) > 0 {
		l.table.Rows = append(l.table.Rows, draw.Row{Key: passingKey, Glyph: checkGlyph(api.CheckOK),
			Cells: []draw.Span{draw.Plain.Says(draw.Count(len(passing), "check passes", "checks pass")), {}}})
	}
	if faults := slices.DeleteFunc(open, func(c api.Check) bool { return c.Status == api.CheckInfo }); len(faults) > 0 {
		l.note = checkGlyph(faults[0].Status).Tone.Says(draw.Count(len(faults), "problem", "problems"))
	}
	l.quiet = l.note.Text == ""
	return l
}

func sortChecks(checks []api.Check) (open, passing []api.Check) {
	for _, check := range checks {
		if check.Status == api.CheckOK {
			passing = append(passing, check)
		} else {
			open = append(open, check)
		}
	}
	rising := []api.CheckStatus{api.CheckInfo, api.CheckWarn, api.CheckBad}
	slices.SortStableFunc(open, func(a, b api.Check) int {
		return cmp.Compare(slices.Index(rising, b.Status), slices.Index(rising, a.Status))
	})
	return open, passing
}

func checkGlyph(status api.CheckStatus) draw.Span {
	switch status {
	case api.CheckOK:
		return draw.Good.Says("✔")
	case api.CheckWarn:
		return draw.Warn.Says("▲")
	case api.CheckBad:
		return draw.Bad.Says("✖")
	default:
		return draw.Accent.Says("i")
	}
}

// detail is the whole report, scrolled to the selection.
func (doctorPanel) detail(s scene, key string, width int) detail {
	d, t := detail{title: "Doctor"}, s.theme
	if len(s.Checks) == 0 {
		d.lines = t.Wrap(draw.Muted, "The doctor has not answered yet.", width)
		return d
	}
	open, passing := sortChecks(s.Checks)
	for _, check := range open {
		name := draw.Strong.Says(check.Message)
		if checkKey(check) == key {
			name.Tone = draw.Focus
		}
		lines := t.Bullet(checkGlyph(check.Status), name, width)
		lines = append(lines, t.Bullet(draw.Accent.Says("  →"), draw.Plain.Says(check.Remedy), width)...)
		if checkKey(check) == key {
			d.selection.first, d.selection.end = len(d.lines), len(d.lines)+len(lines)
		}
		d.lines = append(append(d.lines, lines...), "")
	}
	first := len(d.lines)
	for _, check := range passing {
		d.lines = append(d.lines, t.Bullet(checkGlyph(check.Status), draw.Plain.Says(check.Message), width)...)
	}
	if key == passingKey {
		d.selection.first, d.selection.end = first, len(d.lines)
	}
	return d
}
