package tui

import (
	"slices"
	"strings"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/tui/draw"
	"lok8s.dev/lo/tui/logs"
)

// maxNameWidth bounds the service prefix of a merged log.
const maxNameWidth = 14

// logPane is the log in the detail pane. Its settings hold for every log that it shows.
type logPane struct {
	view logs.View
	// store is nil while no log is shown.
	store  *logs.Store
	height int
	// ended is set for a log that cannot grow.
	ended bool

	typing               bool
	query                string
	minLevel             logs.Level
	hideBuilds, raw, cut bool
}

func (l *logPane) refresh(s scene, services *logs.Store, shown detail, width, height int) {
	l.height, l.store, l.ended = height, nil, shown.log == previousLog
	switch shown.log {
	case serviceLog:
		l.store = services
	case workloadLog:
		l.store = s.data.workloadLog.value
	case previousLog:
		l.store = s.data.previousLog.value.store
	}
	if l.store == nil {
		return
	}
	filter := logs.Filter{Services: shown.services, MinLevel: l.minLevel}
	if l.hideBuilds {
		filter.Hidden = []api.LogSource{api.LogBuild, api.LogSync}
	}
	l.view.Update(l.store, filter, logs.Format{
		Theme: s.theme, Width: width, Height: height, Wrap: !l.cut, Raw: l.raw, NameWidth: nameWidth(s, shown, width),
	})
}

// nameWidth is the room for saying whose line each is; none where there is only one writer.
func nameWidth(s scene, shown detail, width int) int {
	if shown.log != serviceLog {
		workload, _ := s.workload(shown.workloads[0].String())
		if len(workload.Pods) > 1 || len(workload.Pods) == 1 && len(workload.Pods[0].Containers) > 1 {
			return min(maxNameWidth, width/4)
		}
		return 0
	}
	if len(shown.services) == 1 {
		return 0
	}
	widest := len("tilt")
	for _, service := range s.Services {
		if len(shown.services) == 0 || slices.Contains(shown.services, service.Name) {
			widest = max(widest, draw.Width(service.Name))
		}
	}
	return min(widest, maxNameWidth, width/4)
}

// withShortNames shortens pod/container, because the pods of a workload all begin with its name.
func withShortNames(workload api.WorkloadRef, lines []api.LogLine) []api.LogLine {
	lines = slices.Clone(lines)
	for i := range lines {
		pod, container, named := strings.Cut(lines[i].Service, "/")
		if pod = pod[strings.LastIndex(pod, "-")+1:]; named && container != workload.Name {
			pod += "/" + container
		}
		lines[i].Service = pod
	}
	return lines
}

func (l *logPane) empty() bool { return l.store == nil || l.view.Len() == 0 }

func (l *logPane) filtered() bool { return l.minLevel != logs.Unknown || l.hideBuilds }

func (l *logPane) scroll(by motion) {
	switch {
	case by.edge < 0:
		l.view.Oldest()
	case by.edge > 0:
		l.view.Follow()
	default:
		l.view.Scroll(by.distance(l.height))
	}
}

func (l *logPane) search(query string) {
	l.query = query
	l.view.Search(query)
}

func (l *logPane) startSearch() {
	l.typing = true
	l.search("")
}

func (l *logPane) endSearch() {
	l.typing = false
	l.search("")
	l.view.Follow()
}

func (l *logPane) nextMatch() { l.view.Next() }

func (l *logPane) previousMatch() { l.view.Previous() }

func (l *logPane) nextLevel() {
	l.minLevel = map[logs.Level]logs.Level{logs.Unknown: logs.Warn, logs.Warn: logs.Error}[l.minLevel]
}

func (l *logPane) toggleBuilds() { l.hideBuilds = !l.hideBuilds }

func (l *logPane) toggleRaw() { l.raw = !l.raw }

func (l *logPane) toggleWrap() { l.cut = !l.cut }

// status names each setting that is in force, with the key that undoes it.
func (l *logPane) status(t draw.Theme) string {
	var parts []string
	if l.query != "" {
		parts = append(parts, t.Join(" ", draw.Accent.Says("/"+draw.Clip(l.query, 16)), draw.Plain.Says(l.view.MatchCount())))
	}
	if l.minLevel != logs.Unknown {
		parts = append(parts, keyHint(t, "L", "≥ "+l.minLevel.String()))
	}
	if l.hideBuilds {
		parts = append(parts, keyHint(t, "v", "no builds"))
	}
	if l.raw {
		parts = append(parts, keyHint(t, "J", "raw"))
	}
	switch {
	case l.empty() || l.ended && l.view.Following():
	case l.view.Following():
		parts = append(parts, t.Paint(draw.Muted, "following"))
	case l.view.Unseen() > 0:
		parts = append(parts, t.Paint(draw.Warn, draw.Count(l.view.Unseen(), "new line", "new lines")), keyHint(t, "G", "follow"))
	default:
		parts = append(parts, t.Paint(draw.Warn, "scrolled"), keyHint(t, "G", "follow"))
	}
	return strings.Join(parts, "  ")
}
