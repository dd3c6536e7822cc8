package tui

import (
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"lok8s.dev/lo/tui/draw"
)

// maxCopied stays below the size at which terminals silently refuse a clipboard.
const maxCopied = 64 << 10

func (m *model) copyVisible() tea.Cmd {
	if m.detail.log.empty() {
		return m.copyText(ansi.Strip(strings.Join(m.detail.content.lines, "\n")))
	}
	return m.copyText(m.detail.log.view.VisibleText())
}

func (m *model) copyLog() tea.Cmd {
	if m.detail.log.empty() {
		return m.copyText("")
	}
	return m.copyText(m.detail.log.view.Text())
}

// copyText asks the terminal to fill the clipboard, which works over SSH too. Of a long text, it takes the end.
func (m *model) copyText(text string) tea.Cmd {
	if text = strings.TrimRight(text, "\n"); text == "" {
		m.warn("There is nothing to copy")
		return nil
	}
	which := "Copied "
	if len(text) > maxCopied {
		_, text, _ = strings.Cut(text[len(text)-maxCopied:], "\n")
		which = "Copied the last "
	}
	m.say(which + draw.Count(strings.Count(text, "\n")+1, "line", "lines"))
	return tea.SetClipboard(text + "\n")
}
