package tui

import (
	"context"
	"slices"

	tea "charm.land/bubbletea/v2"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/tui/draw"
)

// This file is the registries' panel once a registry has been entered.

const noImages = "no images yet"

func (s scene) tagsOf(repository string) []api.Tag {
	found, _ := find(s.data.repositories.value, func(r api.Repository) bool { return r.Name == repository })
	return found.Tags
}

func (s scene) enteredRegistry() api.Registry {
	found, _ := find(s.Registries, func(r api.Registry) bool { return r.Name == s.registry })
	return found
}

func inUse(tag api.Tag) bool { return tag.InUse }

func imagesListing(s scene) listing {
	repositories := &s.data.repositories
	l := listing{trail: s.registry, empty: repositories.placeholder(noImages), partial: !repositories.loaded}
	if s.repository != "" {
		l.trail, l.table = s.registry+" › "+s.repository, tagTable(s, s.repository)
		return l
	}
	l.table.Columns = []draw.Column{{Min: 16, Grow: true}, {Right: true}, {Right: true, Drop: 2}, {Right: true, Drop: 1}}
	for _, repository := range repositories.value {
		var newest api.Tag
		var size string
		if len(repository.Tags) > 0 {
			newest = repository.Tags[0]
			size = draw.Bytes(newest.SizeBytes)
		}
		l.table.Rows = append(l.table.Rows, draw.Row{Key: repository.Name, Glyph: useGlyph(slices.ContainsFunc(repository.Tags, inUse)), Cells: []draw.Span{
			draw.Plain.Says(repository.Name), draw.Plain.Says(draw.Count(len(repository.Tags), "tag", "tags")), draw.Plain.Says(size), s.age(newest.Created),
		}})
	}
	return l
}

func useGlyph(used bool) draw.Span {
	if used {
		return draw.Good.Says("●")
	}
	return draw.Muted.Says("○")
}

func tagTable(s scene, repository string) draw.Table {
	table := draw.Table{Columns: []draw.Column{{Title: "TAG", Min: 14}, {Title: "SIZE", Right: true}, {Title: "BUILT", Right: true}, {Drop: 1}}}
	for _, tag := range s.tagsOf(repository) {
		row := draw.Row{Key: tag.Name, Glyph: useGlyph(tag.InUse), Cells: []draw.Span{
			draw.Plain.Says(tag.Name), draw.Plain.Says(draw.Bytes(tag.SizeBytes)), s.age(tag.Created), {},
		}}
		if tag.InUse {
			row.Cells[3] = draw.Good.Says("in use")
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

func imagesDetail(s scene, key string, width int) detail {
	t, d := s.theme, detail{title: s.registry}
	var body []string
	if tag, found := find(s.tagsOf(s.repository), func(tag api.Tag) bool { return tag.Name == key }); found {
		d.title, body = s.repository+":"+tag.Name, tagLines(s, tag, width)
	} else if body = tableLines(t, tagTable(s, key), width); len(body) > 0 {
		d.title = key
	}
	d.lines = s.data.repositories.lines(t, width, "There are no images here. Press esc to go back.", body)
	return d
}

func tagLines(s scene, tag api.Tag, width int) []string {
	use := "no pod runs it"
	if tag.InUse {
		use = "a pod runs it, so it cannot be deleted"
	}
	var lines []string
	for _, fact := range [][2]string{
		{"image", s.enteredRegistry().Host + "/" + s.repository + ":" + tag.Name}, {"digest", tag.Digest},
		{"size", draw.Bytes(tag.SizeBytes)}, {"built", s.age(tag.Created).Text}, {"use", use},
	} {
		lines = append(lines, s.theme.Bullet(draw.Muted.Says(draw.Fit(fact[0], 7)), draw.Plain.Says(fact[1]), width)...)
	}
	return lines
}

// descend enters the registry or repository under the cursor.
func (m *model) descend() {
	l := &m.lists[registriesList]
	if m.registry == "" {
		m.registry = l.key
	} else {
		m.repository = l.key
	}
	l.cursor = cursor{}
}

// ascend leaves the cursor on what had been entered.
func (m *model) ascend() {
	l := &m.lists[registriesList]
	if m.repository != "" {
		l.cursor, m.repository = cursor{key: m.repository}, ""
	} else {
		l.cursor, m.registry = cursor{key: m.registry}, ""
	}
}

// askToDeleteTag settles on the tag now, because the list may change while the question is open.
func (m *model) askToDeleteTag() {
	tag, _ := m.selectedTag()
	registry, repository := m.registry, m.repository
	image := repository + ":" + tag.Name
	m.ask(func(m *model, width int) sheet {
		return question("Delete this tag?", m.theme.Wrap(draw.Strong, image, width),
			m.theme.Wrap(draw.Plain, "It goes from the "+registry+" registry, and must be built or pulled again to come back.", width))
	}, func(m *model) tea.Cmd {
		return m.send(request{doing: "Deleting " + image, failed: "Could not delete " + image,
			call: func(agent Agent, ctx context.Context) error {
				return agent.DeleteTag(ctx, registry, repository, tag.Name)
			},
			accepted: func(m *model) { m.say("Deleted " + image) }})
	})
}
