package tui

import (
	"slices"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/tui/draw"
)

// question has a blank line around each of its paragraphs.
func question(title string, paragraphs ...[]string) sheet {
	lines := []string{""}
	for _, paragraph := range paragraphs {
		if len(paragraph) > 0 {
			lines = append(append(lines, paragraph...), "")
		}
	}
	return sheet{title: draw.Strong.Says(title), lines: lines}
}

func downQuestion(m *model, width int) sheet {
	return question("Take "+m.project.Domain+" down?",
		m.theme.Wrap(draw.Plain, "This stops Tilt and deletes the cluster. The registries keep their images.", width),
		lostVolumes(m, width))
}

func recreateQuestion(m *model, width int) sheet {
	return question("Recreate the cluster of "+m.project.Domain+"?",
		m.theme.Wrap(draw.Plain, "This deletes the cluster and makes a new one. The registries keep their images.", width),
		lostVolumes(m, width), changeLines(m.theme, m.project.Pending, width))
}

func lostVolumes(m *model, width int) []string {
	t, cluster := m.theme, m.project.Cluster
	if len(cluster.Volumes) == 0 {
		if cluster.VolumesKnown() {
			return nil
		}
		return t.Wrap(draw.Strong, "The cluster does not answer, so its volumes cannot be listed. Any data in them will be lost.", width)
	}
	lines := []string{t.Paint(draw.Strong, "The data in "+draw.Count(len(cluster.Volumes), "volume", "volumes")+" will be lost:")}
	for _, volume := range cluster.Volumes {
		lines = append(lines, t.Bullet(draw.Warn.Says("  ▲"), draw.Plain.Says(volume), width)...)
	}
	return lines
}

func changeLines(t draw.Theme, changes []api.Change, width int) []string {
	var lines []string
	for _, change := range changes {
		cost := " (restarts something)"
		if change.Destructive {
			cost = " (needs a new cluster)"
		}
		lines = append(lines, t.Bullet(draw.Warn.Says("→"), draw.Plain.Says(change.Summary+cost), width)...)
	}
	return lines
}

func destructive(changes []api.Change) bool {
	return slices.ContainsFunc(changes, func(change api.Change) bool { return change.Destructive })
}
