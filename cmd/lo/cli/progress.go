package cli

import (
	"fmt"
	"time"

	"lok8s.dev/lo/internal/step"
	"lok8s.dev/lo/internal/termtext"
)

// patience is how long a step may run in silence before progress says what it is doing.
const patience = 3 * time.Second

// newProgress returns a reporter that prints a line as each step ends, and now and then
// one for a slow step. It never moves the cursor, so it suits a terminal and a CI log alike.
func (a *app) newProgress() step.Reporter {
	printed := map[string]step.Status{}
	lastSaid := map[string]time.Time{}
	return func(statuses []step.Status) {
		now := time.Now()
		for _, status := range statuses {
			before := printed[status.Name]
			ended := status.State != before.State && (status.State == step.Done || status.State == step.Failed)
			news := status.State == step.Running && status.Note != before.Note &&
				min(status.Elapsed(now), now.Sub(lastSaid[status.Name])) > patience
			if ended || news {
				printed[status.Name], lastSaid[status.Name] = status, now
				a.printf("%s\n", progressLine(status, now))
			}
		}
	}
}

func progressLine(status step.Status, now time.Time) string {
	elapsed := fmt.Sprintf("%.1fs", status.Elapsed(now).Seconds())
	mark, note := "✔", status.Note
	switch status.State {
	case step.Failed:
		mark, note = "✖", "" // the error follows in full
	case step.Running:
		mark, elapsed = "…", ""
	}
	line := fmt.Sprintf("%s %-22s %6s", mark, status.Title, elapsed)
	if note != "" {
		line += "  " + termtext.Line(note)
	}
	return line
}
