package tui

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/sahilm/fuzzy"

	"lok8s.dev/lo/tui/draw"
)

// roomForCommands is the width from which every row shows its command. Below it, the border shows the selection's.
const roomForCommands = 96

// palettePage offers every action and every service, the best match first.
func palettePage(m *model, width int) sheet {
	var all sheet
	var words []string
	for _, a := range m.actionsIn(onScreen) {
		if a.minor {
			continue
		}
		title, key := draw.Plain.Says(a.title), draw.Accent.Says(a.keyNames()[0])
		if a.whyNot(m) != "" {
			title.Tone, key.Tone = draw.Muted, draw.Muted
		}
		all.offer(draw.Row{Key: a.title, Cells: []draw.Span{title, key, draw.Muted.Says(a.command)}}, a.perform)
		words = append(words, strings.TrimSpace(a.label+" "+a.title+" "+a.command))
	}
	s := m.scene()
	for _, service := range s.Services {
		all.offer(draw.Row{Key: "service " + service.Name, Glyph: serviceGlyph(s, service.State), Cells: []draw.Span{
			draw.Plain.Says("Go to " + service.Name), {}, draw.Muted.Says(string(service.State)),
		}}, func(m *model) tea.Cmd {
			m.focusOn(servicesList)
			m.lists[servicesList].key = service.Name
			return nil
		})
		words = append(words, service.Name)
	}
	page := sheet{title: draw.Strong.Says("Commands"), prompt: "an action or a service", lines: m.theme.Wrap(draw.Muted, "Nothing matches.", width)}
	page.menu.Columns = []draw.Column{{Min: 34, Grow: true}, {Right: true}, {}}
	for _, i := range rank(strings.TrimSpace(m.dialog.query), words) {
		page.offer(all.menu.Rows[i], all.picks[i])
	}
	if rows := page.menu.Rows; width < roomForCommands && len(rows) > 0 {
		page.note = m.theme.Join("", rows[min(m.dialog.index, len(rows)-1)].Cells[2])
		for i := range rows {
			rows[i].Cells[2] = draw.Span{}
		}
	}
	return page
}

// rank returns the indexes of the texts that match. Scattered letters are easily found in a sentence,
// so it matters most whether the query begins the text, is in it whole, or is short for its first word.
// Other matches count only if there is none of those.
func rank(query string, texts []string) []int {
	var tiers [4][]int
	lower := strings.ToLower(query)
	for i := range texts {
		if query == "" {
			tiers[0] = append(tiers[0], i)
		}
	}
	for _, match := range fuzzy.Find(query, texts) {
		tier := 3
		switch first, _, _ := strings.Cut(match.Str, " "); {
		case strings.HasPrefix(strings.ToLower(match.Str), lower):
			tier = 0
		case strings.Contains(strings.ToLower(match.Str), lower):
			tier = 1
		case len(fuzzy.Find(query, []string{first})) > 0:
			tier = 2
		}
		tiers[tier] = append(tiers[tier], match.Index)
	}
	if likely := slices.Concat(tiers[:3]...); len(likely) > 0 {
		return likely
	}
	return tiers[3]
}

// helpPage lists the keys that match what is typed, and sets back those that would do nothing now.
func helpPage(m *model, width int) sheet {
	const keysWidth = 15
	t, page := m.theme, sheet{title: draw.Strong.Says("Keys"), prompt: "filter"}
	query := strings.ToLower(m.dialog.query)
	for _, group := range m.actionGroups() {
		var lines []string
		for _, a := range group.actions {
			keys, title := draw.Accent.Says(draw.Fit("  "+strings.Join(a.keyNames(), " "), keysWidth)), draw.Plain.Says(a.title)
			if !strings.Contains(strings.ToLower(strings.Join([]string{keys.Text, a.title, a.label, a.command, group.title}, "\n")), query) {
				continue
			}
			if a.whyNot(m) != "" {
				keys.Tone, title.Tone = draw.Muted, draw.Muted
			}
			lines = append(lines, t.Bullet(keys, title, width)...)
		}
		if len(lines) > 0 {
			page.lines = slices.Concat(page.lines, []string{"", t.Paint(draw.Strong, group.title)}, lines)
		}
	}
	if len(page.lines) == 0 {
		page.lines = []string{"", t.Paint(draw.Muted, "Nothing matches.")}
	}
	page.lines = page.lines[1:]
	return page
}

func (m *model) openHelp() { m.dialog = &dialog{page: helpPage, filters: true} }

func (m *model) openPalette() { m.dialog = &dialog{page: palettePage, typing: true} }
