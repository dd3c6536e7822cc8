package tui

import (
	"fmt"
	"strings"
	"testing"
)

func TestNoKeyIsBoundTwice(t *testing.T) {
	bound := map[string]scope{}
	for _, group := range newModel(t.Context(), Options{}).actionGroups() {
		for _, a := range group.actions {
			if (a.when == "") != (a.blocked == nil) {
				t.Errorf("%q needs both when and blocked, or neither", a.title)
			}
			for _, key := range a.keys {
				if bound[key]&a.heardIn() != 0 {
					t.Errorf("%q takes %s, which is already bound", a.title, key)
				}
				bound[key] |= a.heardIn()
			}
		}
	}
}

func TestKeysPageIsCurrent(t *testing.T) {
	var page strings.Builder
	page.WriteString("<!-- Generated from tui/actions.go by `go test ./tui -update`. -->\n\n# Keys\n\n" +
		"The keys of [the dashboard](dashboard.md). Its footer lists the main ones that work at the moment, and a key that does not apply says why. `:` finds an action by name, and the last column does the same from a shell.\n")
	for _, group := range newModel(t.Context(), Options{}).actionGroups() {
		fmt.Fprintf(&page, "\n## %s\n\n| Key | Action | Applies when | Command |\n|---|---|---|---|\n", group.title)
		for _, a := range group.actions {
			command := unless(a.command == "", "`"+strings.NewReplacer("|", `\|`, ", ", "`, `").Replace(a.command)+"`")
			fmt.Fprintf(&page, "| `%s` | %s | %s | %s |\n", strings.Join(a.keyNames(), "` `"), a.title, a.when, command)
		}
	}
	golden(t, "../docs/keys.md", page.String())
}
