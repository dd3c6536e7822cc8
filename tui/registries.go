package tui

import (
	"fmt"
	"slices"
	"strconv"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/tui/draw"
)

type registriesPanel struct{}

func (registriesPanel) title() string { return "Registries" }

func (registriesPanel) listing(s scene) listing {
	if s.registry != "" {
		return imagesListing(s)
	}
	l := listing{table: registryTable(s), empty: "waiting for the agent…"}
	if s.known {
		l.empty = "none"
	}
	healthy := count(s.Registries, func(r api.Registry) bool { return r.State == api.RegistryHealthy })
	idle := count(s.Registries, func(r api.Registry) bool { return r.State == api.RegistryAbsent })
	l.quiet = healthy+idle == len(s.Registries)
	if len(s.Registries) > 0 {
		l.note = draw.Muted.Says(fmt.Sprintf("%d/%d up", healthy, len(s.Registries)))
	}
	if !l.quiet {
		l.note.Tone = draw.Warn
	}
	return l
}

func registryTable(s scene) draw.Table {
	table := draw.Table{Columns: []draw.Column{
		{Title: "NAME", Min: 12},
		{Title: "IP", Drop: 1},
		{Title: "TLS", Drop: 4},
		{Title: "HEALTH", Drop: 5},
		{Title: "REPOS", Right: true, Drop: 3},
		{Title: "SIZE", Right: true, Drop: 2},
		{Title: "HOST", Drop: 6},
		{Title: "UPSTREAM", Drop: 7},
	}}
	for _, registry := range s.Registries {
		glyph := registryGlyph(registry.State)
		var repositories, size string
		if registry.State == api.RegistryHealthy || registry.SizeBytes > 0 {
			repositories, size = strconv.Itoa(registry.Repositories), draw.Bytes(registry.SizeBytes)
		}
		table.Rows = append(table.Rows, draw.Row{Key: registry.Name, Glyph: glyph, Cells: []draw.Span{
			draw.Plain.Says(registry.Name), draw.Muted.Says(registry.IP),
			draw.Muted.Says(transport(registry)), glyph.Tone.Says(string(registry.State)),
			draw.Plain.Says(repositories), draw.Plain.Says(size),
			draw.Plain.Says(registry.Host), draw.Muted.Says(registry.Upstream),
		}})
	}
	return table
}

func transport(registry api.Registry) string {
	if registry.TLS {
		return "tls"
	}
	return "plain"
}

func registryGlyph(state api.RegistryState) draw.Span {
	switch state {
	case api.RegistryHealthy:
		return draw.Good.Says("●")
	case api.RegistryUnreachable:
		return draw.Bad.Says("✖")
	case api.RegistryStopped:
		return draw.Warn.Says("■")
	default:
		return draw.Muted.Says("○")
	}
}

// detail shows every column: as one table, as two, or in a narrow pane as a card for each registry.
func (registriesPanel) detail(s scene, key string, width int) detail {
	if s.registry != "" {
		return imagesDetail(s, key, width)
	}
	d := detail{title: "Registries"}
	if len(s.Registries) == 0 {
		d.lines = s.theme.Wrap(draw.Muted, "The registries show here once the agent has read the cluster spec.", width)
		return d
	}
	var size int64
	for _, registry := range s.Registries {
		size += registry.SizeBytes
	}
	d.note = draw.Muted.Says(draw.Bytes(size) + " in all")
	table := registryTable(s)
	table.Headed = true
	grids := table.Split(width)
	if len(grids) > 2 || slices.ContainsFunc(grids, func(g draw.Grid) bool { return g.Width() > width }) {
		for _, registry := range s.Registries {
			card := registryCard(s.theme, registry, registry.Name == key, width)
			if registry.Name == key {
				d.selection.first, d.selection.end = len(d.lines), len(d.lines)+len(card)
			}
			d.lines = append(append(d.lines, card...), "")
		}
	} else {
		for _, grid := range grids {
			d.lines = append(d.lines, grid.Heading(s.theme))
			for _, row := range table.Rows {
				if row.Key == key {
					row = highlighted(row)
				}
				d.lines = append(d.lines, grid.Row(s.theme, row))
			}
			d.lines = append(d.lines, "")
		}
	}
	d.lines = d.lines[:len(d.lines)-1]
	return d
}

func registryCard(t draw.Theme, registry api.Registry, selected bool, width int) []string {
	glyph, name := registryGlyph(registry.State), draw.Strong.Says(registry.Name)
	if selected {
		name.Tone = draw.Focus
	}
	contents := draw.Count(registry.Repositories, "repo", "repos") + " " + draw.Bytes(registry.SizeBytes)
	lines := []string{
		draw.Spread(t.Join(" ", glyph, name), t.Paint(glyph.Tone, string(registry.State)), width),
		draw.Spread("  "+t.Paint(draw.Muted, registry.IP+" "+transport(registry)), contents, width),
	}
	lines = append(lines, t.Bullet(draw.Plain.Says(" "), draw.Plain.Says(registry.Host), width)...)
	return append(lines, t.Bullet(draw.Muted.Says("  →"), draw.Muted.Says(registry.Upstream), width)...)
}
