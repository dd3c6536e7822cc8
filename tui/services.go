package tui

import (
	"cmp"
	"fmt"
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
	}}}
	l.table.Rows = []draw.Row{{Glyph: draw.Muted.Says("≡"), Cells: []draw.Span{draw.Plain.Says("all")}}}
	live, enabled := 0, 0
	for _, service := range s.Services {
		l.table.Rows = append(l.table.Rows, serviceRow(s, service))
		if service.State == api.ServiceLive {
			live++
		}
		if service.State != api.ServiceOff {
			enabled++
		}
	}
	switch {
	case len(s.Services) > 0:
		l.note = draw.Muted.Says(fmt.Sprintf("%d/%d up", live, enabled))
	case s.known:
		l.note = draw.Muted.Says("none")
	}
	return l
}

func serviceRow(s scene, service api.Service) draw.Row {
	glyph := serviceGlyph(s, service.State)
	name := draw.Plain.Says(service.Name)
	if service.State == api.ServiceOff {
		name.Tone = draw.Muted
	}
	activity, age := serviceActivity(s, service)
	state := glyph.Tone.Says(string(service.State))
	if service.Restarts > 0 {
		state.Text += fmt.Sprintf(" ×%d", service.Restarts)
	}
	return draw.Row{Key: service.Name, Glyph: glyph, Cells: []draw.Span{
		name, state, activity, draw.Muted.Says(age), portsCell(service),
	}}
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
	case update == nil:
	case service.State == api.ServiceBuilding && update.Finished.IsZero():
		return draw.Muted.Says(draw.Duration(s.now.Sub(update.Started))), ""
	case service.State != api.ServiceLive:
	case update.Finished.IsZero():
		return draw.Muted.Says(string(update.Kind) + "ing"), ""
	default:
		verb := "built "
		if update.Kind == api.UpdateSync {
			verb = "synced "
		}
		return draw.Plain.Says(verb + draw.Duration(update.Finished.Sub(update.Started))), draw.Age(s.now.Sub(update.Finished))
	}
	return draw.Span{}, ""
}

func portsCell(service api.Service) draw.Span {
	if len(service.Ports) == 0 {
		return draw.Span{}
	}
	text := fmt.Sprintf(":%d", service.Ports[0].Host)
	if more := len(service.Ports) - 1; more > 0 {
		text += fmt.Sprintf("+%d", more)
	}
	if service.State != api.ServiceLive {
		return draw.Muted.Says(text)
	}
	return draw.Accent.Says(text)
}

func (servicesPanel) detail(s scene, key string, width int) detail {
	d := detail{title: cmp.Or(key, "all") + " › Logs", hasLog: true, service: key, lines: nextStep(s, width)}
	service, found := s.service(key)
	if !found || len(d.lines) > 0 {
		return d
	}
	if activity, age := serviceActivity(s, service); age != "" {
		d.note = draw.Muted.Says(activity.Text + ", " + age)
	}
	if service.Restarts > 0 {
		d.note = draw.Warn.Says(draw.Count(service.Restarts, "restart", "restarts"))
	}
	if service.State == api.ServiceOff {
		d.lines = s.theme.Wrap(draw.Muted, "Not deployed. Press space to switch it on.", width)
		return d
	}
	d.lines = s.theme.Bullet(serviceGlyph(s, service.State), draw.Plain.Says(service.Detail), width)
	d.lines = append(d.lines, s.theme.Wrap(draw.Accent, addresses(service), width)...)
	return d
}

func addresses(service api.Service) string {
	var all []string
	for _, port := range service.Ports {
		all = append(all, fmt.Sprintf("localhost:%d → %d", port.Host, port.Container))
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
