package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/tui/draw"
)

// roomForTimeline is the width from which each step gets a bar that shows when it ran.
const roomForTimeline = 90

// stepsLead reports whether the operation heads the screen: while it runs, and after a failure until that is overcome.
func (s scene) stepsLead() bool {
	return s.Operation.Running() || s.Operation != nil && len(s.Operation.Failure) > 0 && !s.recovered
}

func (s scene) operationTime() time.Duration {
	return cmp.Or(s.Operation.Finished, s.now).Sub(s.Operation.Started)
}

func operationTitle(s scene) draw.Span {
	up := s.Operation.Kind == api.OperationUp
	switch {
	case len(s.Operation.Failure) > 0:
		return draw.Bad.Says(fmt.Sprintf("✖ lo %s failed", s.Operation.Kind))
	case !s.Operation.Running():
		return draw.Strong.Says(fmt.Sprintf("Steps of lo %s", s.Operation.Kind))
	case up:
		return draw.Strong.Says("Coming up")
	default:
		return draw.Strong.Says("Going down")
	}
}

func operationNote(s scene) string {
	done := 0
	for _, step := range s.Operation.Steps {
		if step.State == api.StepDone {
			done++
		}
	}
	return s.theme.Join("  ", draw.Muted.Says(fmt.Sprintf("%d/%d", done, len(s.Operation.Steps))),
		draw.Plain.Says(draw.Duration(s.operationTime())))
}

// stepsPage is the whole operation, however long.
func stepsPage(m *model, width int) sheet {
	s := m.scene()
	if s.Operation == nil { // a new agent took over while the page was open
		return sheet{title: draw.Strong.Says("Steps"), lines: s.theme.Wrap(draw.Muted, whyNoSteps(m), width)}
	}
	lines := append(stepLines(s, width), failureLines(s, width)...)
	return sheet{title: operationTitle(s), note: operationNote(s), lines: lines}
}

// stepsBox is the operation in limited room, where the failure and the steps under way come first.
func stepsBox(s scene, width, height int) []string {
	inner, room := width-draw.BoxColumns, height-draw.BoxRows
	box := draw.Box{Border: draw.Muted, Title: s.theme.Join("", operationTitle(s)), Note: operationNote(s)}
	steps, failure := stepLines(s, inner), failureLines(s, inner)
	if len(failure) > 0 {
		box.Border, box.Status = draw.Bad, keyHint(s.theme, operationKey(s.Operation.Kind), "try again")
	}
	if len(steps)+len(failure) > room {
		box.Status = keyHint(s.theme, "S", "show all")
		keep := min(max(room-len(failure), 1), len(steps))
		first := max(min(currentStep(s.Operation.Steps)-keep/2, len(steps)-keep), 0)
		steps = steps[first : first+keep]
	}
	return s.theme.Box(box, append(steps, failure...), width, height)
}

func operationKey(kind api.OperationKind) string {
	if kind == api.OperationDown {
		return "D"
	}
	return "u"
}

func currentStep(steps []api.Step) int {
	for _, state := range []api.StepState{api.StepFailed, api.StepRunning, api.StepWaiting} {
		if i := slices.IndexFunc(steps, func(step api.Step) bool { return step.State == state }); i >= 0 {
			return i
		}
	}
	return len(steps)
}

func failureLines(s scene, width int) []string {
	if len(s.Operation.Failure) == 0 {
		return nil
	}
	return append([]string{s.theme.Rule(width)}, problemLines(s.theme, s.Operation.Failure, width)...)
}

func stepLines(s scene, width int) []string {
	if len(s.Operation.Steps) == 0 && s.Operation.Running() {
		return []string{s.theme.Join(" ", draw.Warn.Says(s.spinner()), draw.Plain.Says("Planning"))}
	}
	table := draw.Table{Columns: []draw.Column{{Title: "step", Min: 24}, {Title: "time"}, {Title: "note", Min: 10}}}
	for _, step := range s.Operation.Steps {
		table.Rows = append(table.Rows, stepRow(s, step))
	}
	barWidth := 0
	if width >= roomForTimeline {
		barWidth = width / 3
	}
	grid := table.Fit(width - barWidth - 1)
	lines := make([]string, len(table.Rows))
	for i, row := range table.Rows {
		lines[i] = draw.Fit(grid.Row(s.theme, row), width-barWidth) + timeline(s, s.Operation.Steps[i], row.Glyph.Tone, barWidth)
	}
	return lines
}

func stepRow(s scene, step api.Step) draw.Row {
	glyph, title, note := draw.Muted.Says("○"), draw.Muted, step.Note
	switch step.State {
	case api.StepRunning:
		glyph, title = draw.Warn.Says(s.spinner()), draw.Strong
	case api.StepDone:
		glyph, title = draw.Good.Says("✔"), draw.Plain
	case api.StepFailed:
		glyph, title = draw.Bad.Says("✖"), draw.Bad
	case api.StepSkipped:
		glyph, note = draw.Muted.Says("–"), cmp.Or(note, "skipped")
	}
	elapsed := ""
	if !step.Started.IsZero() {
		elapsed = draw.Duration(step.Elapsed(s.now))
	}
	// A fixed width for the time keeps the notes still while it ticks.
	return draw.Row{Glyph: glyph, Cells: []draw.Span{
		title.Says(step.Title), draw.Plain.Says(fmt.Sprintf("%5s", elapsed)), draw.Muted.Says(note),
	}}
}

// timeline draws when a step ran, against the whole operation.
func timeline(s scene, step api.Step, tone draw.Tone, width int) string {
	total := s.operationTime()
	if width == 0 || total <= 0 || step.Started.IsZero() {
		return ""
	}
	cell := func(d time.Duration) int { return int(float64(width) * d.Seconds() / total.Seconds()) }
	wait := step.Started.Sub(s.Operation.Started)
	first := min(max(cell(wait), 0), width-1)
	end := min(max(cell(wait+step.Elapsed(s.now)), first+1), width)
	return draw.Spaces(first) + s.theme.Paint(tone, strings.Repeat("━", end-first))
}
