package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/tui/draw"
)

// servicesPanel lists the services below a row for all of them, whose key is "".
type servicesPanel struct{}

func (servicesPanel) title() string { return "Services" }

func (servicesPanel) listing(s scene) listing {
	l := listing{table: draw.Table{Columns: []draw.Column{
		{Title: "name", Min: 12},
		{Title: "state"},
		{Title: "activity", Min: 11, Grow: true},
		{Title: "age", Right: true, Drop: 2},
		{Title: "ports", Drop: 1},
		{Title: "marks"},
	}}}
	l.table.Rows = []draw.Row{{Glyph: draw.Muted.Says("≡"), Cells: []draw.Span{draw.Plain.Says("all")}}}
	for _, service := range s.Services {
		l.table.Rows = append(l.table.Rows, serviceRow(s, service))
	}
	if l.note = servicesNote(s.Services); len(s.Services) == 0 && s.known {
		l.note = draw.Muted.Says("none")
	}
	return l
}

func unwell(service api.Service) bool {
	return service.State == api.ServiceFailed || service.State == api.ServiceCrashing
}

func servicesNote(services []api.Service) draw.Span {
	if broken := count(services, unwell); broken > 0 {
		return draw.Bad.Says(fmt.Sprintf("%d broken", broken))
	}
	live := count(services, func(s api.Service) bool { return s.State == api.ServiceLive })
	enabled := count(services, func(s api.Service) bool { return s.State != api.ServiceOff })
	return draw.Muted.Says(unless(len(services) == 0, fmt.Sprintf("%d/%d up", live, enabled)))
}

func serviceRow(s scene, service api.Service) draw.Row {
	glyph := serviceGlyph(s, service.State)
	name := draw.Plain.Says(service.Name)
	if service.State == api.ServiceOff {
		name.Tone = draw.Muted
	}
	if slices.Contains(s.marked, service.Name) {
		name = draw.Strong.Says("✓ " + service.Name)
	}
	activity, age := serviceActivity(s, service)
	state := glyph.Tone.Says(string(service.State))
	if service.Restarts > 0 {
		state.Text += fmt.Sprintf(" ×%d", service.Restarts)
	}
	return draw.Row{Key: service.Name, Glyph: glyph, Cells: []draw.Span{
		name, state, activity, draw.Muted.Says(age), portsCell(service), marksCell(service),
	}}
}

// sourceWord leaves out what is usual.
func sourceWord(service api.Service) string {
	return unless(service.Source == api.SourceBuilt, string(service.Source))
}

func marksCell(service api.Service) draw.Span {
	personal := unless(!service.Personal, "*")
	if service.Changed {
		return draw.Warn.Says(personal + "±")
	}
	return draw.Accent.Says(personal)
}

func serviceGlyph(s scene, state api.ServiceState) draw.Span {
	switch state {
	case api.ServiceLive:
		return draw.Good.Says("●")
	case api.ServiceBuilding:
		return draw.Warn.Says(s.spinner())
	case api.ServiceStarting:
		return draw.Warn.Says("◐")
	case api.ServiceWaiting:
		return draw.Muted.Says("◌")
	case api.ServiceFailed, api.ServiceCrashing:
		return draw.Bad.Says("✖")
	default:
		return draw.Muted.Says("○")
	}
}

// serviceActivity is why a service is not well, or else its last update and how long ago that was.
func serviceActivity(s scene, service api.Service) (activity draw.Span, age string) {
	update := service.LastUpdate
	switch {
	case service.Detail != "":
		return draw.Plain.Says(service.Detail), ""
	case service.Changed:
		return draw.Warn.Says("changed, held"), ""
	case service.State == api.ServiceLive && sourceWord(service) != "" && (update == nil || update.Kind != api.UpdatePull):
		return draw.Muted.Says(sourceWord(service)), ""
	case update == nil:
	case service.State == api.ServiceBuilding && update.Finished.IsZero():
		return draw.Muted.Says(draw.Duration(s.now.Sub(update.Started))), ""
	case service.State != api.ServiceLive:
	case update.Finished.IsZero():
		return draw.Muted.Says(string(update.Kind) + "ing"), ""
	default:
		verb := map[api.UpdateKind]string{api.UpdateBuild: "built ", api.UpdateSync: "synced ", api.UpdatePull: "pulled "}[update.Kind]
		if update.Kind == api.UpdateBuild && service.Source != api.SourceBuilt {
			verb = "ran " // a hook
			if len(service.Workloads) > 0 {
				verb = "deployed "
			}
		}
		return draw.Plain.Says(verb + draw.Duration(update.Finished.Sub(update.Started))), draw.Age(s.now.Sub(update.Finished))
	}
	return draw.Span{}, ""
}

func portsText(ports []api.Port) string {
	if len(ports) == 0 {
		return ""
	}
	return fmt.Sprintf(":%d", ports[0].Host) + unless(len(ports) == 1, fmt.Sprintf("+%d", len(ports)-1))
}

func portsCell(service api.Service) draw.Span {
	if service.State != api.ServiceLive {
		return draw.Muted.Says(portsText(service.Ports))
	}
	return draw.Accent.Says(portsText(service.Ports))
}

// detail merges the marked services' logs on "all" and on each of them.
func (servicesPanel) detail(s scene, key string, width int) detail {
	advice := nextStep(s, width)
	service, found := s.service(key)
	if !found {
		return detail{title: cmp.Or(strings.Join(s.marked, " + "), "all") + " › Logs", log: serviceLog, services: s.marked, lines: advice}
	}
	d := detail{title: key, workloads: service.Workloads}
	if activity, age := serviceActivity(s, service); age != "" {
		d.note = draw.Muted.Says(activity.Text + ", " + age)
	}
	if service.Restarts > 0 {
		d.note = draw.Warn.Says(draw.Count(service.Restarts, "restart", "restarts"))
	}
	if d.openTab(s, width, tabLogs, tabPods, tabEvents, tabBuilds); d.tab != tabLogs {
		return d
	}
	d.log, d.services, d.lines = serviceLog, []string{key}, advice
	if len(advice) == 0 {
		d.lines = serviceFacts(s, service, width)
	}
	if len(s.marked) > 1 && slices.Contains(s.marked, key) && !s.previous {
		d.title, d.services = strings.Join(s.marked, " + "), s.marked
	}
	d.lookBack(s, width)
	return d
}

// serviceFacts spells out what a row has only room to mark.
func serviceFacts(s scene, service api.Service, width int) []string {
	t := s.theme
	lines := t.Bullet(serviceGlyph(s, service.State), draw.Plain.Says(service.Detail), width)
	if service.Changed {
		release := "h releases them"
		if s.Hold == api.HeldByGit {
			release = "git is at work"
		}
		lines = append(lines, t.Bullet(draw.Warn.Says("±"), draw.Plain.Says("Changed while rebuilds are held; "+release+"."), width)...)
	}
	how := cmp.Or(unless(service.Enabled, "off"), unless(service.Source == api.SourceBuilt, string(service.Source)), "on and built")
	switch {
	case service.Personal:
		lines = append(lines, t.Bullet(draw.Accent.Says("*"), draw.Muted.Says("It is "+how+" by your choice, not by services.yaml."), width)...)
	case service.Enabled && sourceWord(service) != "":
		lines = append(lines, t.Wrap(draw.Muted, "Its image is "+how+", not built here.", width)...)
	}
	if service.State == api.ServiceOff {
		return append(lines, t.Wrap(draw.Muted, "Not deployed. Press space to switch it on.", width)...)
	}
	lines = append(lines, t.Wrap(draw.Accent, addresses(service), width)...)
	for _, workload := range service.Workloads {
		lines = append(lines, forwardLines(t, s.forwardsTo(workload), false, width)...)
	}
	return lines
}

func addresses(service api.Service) string {
	var all []string
	for _, port := range service.Ports {
		all = append(all, portText(port))
	}
	for _, link := range service.Links {
		all = append(all, strings.TrimSpace(link.Name+" "+link.URL))
	}
	return strings.Join(all, "   ")
}

// nextStep says what to do about a project in which nothing can run; nil for any other.
func nextStep(s scene, width int) []string {
	var state, advice string
	switch {
	case !s.known:
		return s.theme.Wrap(draw.Muted, "Waiting for the agent…", width)
	case s.dockerDown():
		state, advice = "Docker does not answer.", dockerAdvice
	case s.stepsLead():
		return nil
	case s.Phase == api.PhaseDown:
		state, advice = "The project is down.", "Press u to bring up its registries, cluster and services."
	case s.Phase == api.PhaseProvisioned:
		state, advice = "The cluster runs without services.", "Press u to build and deploy them."
	case len(s.Services) == 0:
		state, advice = "There are no services yet.", "List one in services.yaml, with a lok8s.yaml in its directory. It starts when you save."
	}
	return append(s.theme.Wrap(draw.Strong, state, width), s.theme.Wrap(draw.Plain, advice, width)...)
}
