package tui

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/tui/draw"
)

func (s scene) forwardsTo(workload api.WorkloadRef) []api.Forward {
	return slices.DeleteFunc(slices.Clone(s.Forwards), func(f api.Forward) bool { return f.Workload != workload })
}

func portText(port api.Port) string {
	if port.Host == 0 {
		return fmt.Sprintf("a free port → %d", port.Container)
	}
	return fmt.Sprintf("localhost:%d → %d", port.Host, port.Container)
}

func forwardLines(t draw.Theme, forwards []api.Forward, named bool, width int) []string {
	var lines []string
	for _, forward := range forwards {
		glyph, text := draw.Accent.Says("⇄"), draw.Accent.Says(portText(forward.Port))
		if named {
			text.Text += " of " + forward.Workload.Name
		}
		if forward.Detail != "" {
			glyph, text = draw.Warn.Says("▲"), draw.Plain.Says(text.Text+": "+forward.Detail)
		}
		lines = append(lines, t.Bullet(glyph, text, width)...)
	}
	return lines
}

// parsePort reads PORT or LOCAL:PORT.
func parsePort(text string) (port api.Port, ok bool) {
	number := func(digits string) int {
		n, err := strconv.ParseUint(strings.TrimSpace(digits), 10, 16)
		if err != nil {
			return 0
		}
		return int(n)
	}
	local, remote, both := strings.Cut(text, ":")
	if !both {
		return api.Port{Container: number(text)}, number(text) > 0
	}
	port = api.Port{Host: number(local), Container: number(remote)}
	return port, port.Host > 0 && port.Container > 0
}

// chooseForward offers the ports that the workload declares, or the one that is typed.
func (m *model) chooseForward() {
	ref, _ := m.selectedWorkload()
	m.dialog = &dialog{small: true, typing: true, page: func(m *model, width int) sheet {
		page := sheet{title: draw.Strong.Says("Forward a port to " + ref.Name), prompt: "PORT or LOCAL:PORT",
			lines: m.theme.Wrap(draw.Muted, "Type a port from 1 to 65535, as 5432 or 15432:5432.", width)}
		page.menu.Columns = []draw.Column{{Min: 10}}
		var ports []api.Port
		if typed, ok := parsePort(m.dialog.query); ok {
			ports = []api.Port{typed}
		} else if workload, _ := m.scene().workload(ref.String()); m.dialog.query == "" {
			for _, port := range workload.Ports {
				ports = append(ports, api.Port{Container: port})
			}
		}
		for _, port := range ports {
			page.offer(draw.Row{Key: portText(port), Cells: []draw.Span{draw.Plain.Says(portText(port))}},
				func(m *model) tea.Cmd { return m.addForward(api.Forward{Workload: ref, Port: port}) })
		}
		return page
	}}
}

func (m *model) addForward(forward api.Forward) tea.Cmd {
	var added api.Forward
	return m.send(request{
		failed: "Could not forward to " + forward.Workload.Name,
		call: func(agent Agent, ctx context.Context) (err error) {
			added, err = agent.AddForward(ctx, forward)
			return err
		},
		accepted: func(m *model) { m.say("Forwarding " + portText(added.Port)) },
	})
}

// chooseForwardToRemove lists them all, because one may have outlived its workload. The cursor starts on the selection's.
func (m *model) chooseForwardToRemove() {
	m.dialog = &dialog{small: true, page: forwardsPage}
	ref, _ := m.selectedWorkload()
	if own := m.scene().forwardsTo(ref); len(own) > 0 {
		m.dialog.key = portText(own[0].Port)
	}
}

func forwardsPage(m *model, width int) sheet {
	page := sheet{title: draw.Strong.Says("Remove a forward"), lines: m.theme.Wrap(draw.Muted, "There are none.", width)}
	page.menu.Columns = []draw.Column{{}, {Min: 10}}
	for _, forward := range m.project.Forwards {
		text := portText(forward.Port)
		page.offer(draw.Row{Key: text, Cells: []draw.Span{draw.Plain.Says(text), draw.Muted.Says(forward.Workload.String())}}, func(m *model) tea.Cmd {
			return m.send(request{doing: "Removing " + text, failed: "Could not remove " + text,
				call: func(agent Agent, ctx context.Context) error { return agent.RemoveForward(ctx, forward.Host) }})
		})
	}
	return page
}
