package tui

import tea "charm.land/bubbletea/v2"

const wheelRows = 3

func (m *model) click(at tea.Mouse) tea.Cmd {
	switch {
	case at.Button != tea.MouseLeft || m.tooSmall():
	case m.dialog != nil:
		return m.clickDialog(at)
	case at.Y == m.layout.detail.y && m.layout.detail.contains(at.X, at.Y):
		if tab, hit := m.detail.tabAt(m.theme, at.X-m.layout.detail.x); hit {
			m.tab = tab
		}
	default:
		m.clickList(at)
	}
	return nil
}

// clickDialog picks a row, or closes the dialog from outside. Only a key answers a question.
func (m *model) clickDialog(at tea.Mouse) tea.Cmd {
	d := m.dialog
	row := d.pager.top + at.Y - d.place.y - d.chrome()
	switch inside := d.place.contains(at.X, at.Y); {
	case !inside && d.scope() != inQuestion:
		m.back()
	case inside && len(d.sheet.picks) > 0 && row >= d.pager.top && row < d.pager.end():
		d.index = row
		return m.pick()
	}
	return nil
}

func (m *model) clickList(at tea.Mouse) {
	for i, place := range m.layout.lists {
		if !place.contains(at.X, at.Y) {
			continue
		}
		l := &m.lists[i]
		if row := l.pager.top + at.Y - place.y - 1; row >= l.pager.top && row < l.pager.end() {
			l.moveTo(l.listing.table.Rows, row)
		}
		m.focusOn(i)
	}
}

// wheel scrolls what is under the pointer. In a list, that moves the cursor.
func (m *model) wheel(at tea.Mouse) {
	way := map[tea.MouseButton]int{tea.MouseWheelUp: -1, tea.MouseWheelDown: 1}[at.Button]
	if way == 0 || m.tooSmall() {
		return
	}
	if m.dialog != nil || m.layout.detail.contains(at.X, at.Y) {
		m.scroll(motion{rows: way * wheelRows})
		return
	}
	for i, place := range m.layout.lists {
		if place.height > 1 && place.contains(at.X, at.Y) {
			m.focusOn(i)
			m.lists[i].move(way)
		}
	}
}

func (m *model) toggleMouse() {
	if m.mouseOff = !m.mouseOff; m.mouseOff {
		m.say("The mouse selects text now; M takes it back")
	} else {
		m.say("The mouse clicks and scrolls again")
	}
}
