//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestPictures photographs the dashboard for the docs, into $LO_PICTURES.
func TestPictures(t *testing.T) {
	if os.Getenv("LO_PICTURES") == "" {
		t.Skip("task picture runs this")
	}
	shop := newUser(t).shop()
	term := shop.openTerminal(124, 30, "lo tui up")
	term.await(`✔ +Registries`, `Nodes +1\ds`)
	term.photograph("up.svg")

	term.await(`Ready`, `api +live`, `web +live`, `checks pass`)
	shop.awaitAnswer(webPort, "Espresso")
	shop.edit(frontPage, "Welcome to the shop", "Open all night")
	shop.awaitAnswer(webPort, "Open all night")
	term.press("j", "j")
	term.await(`▸.*web +live +synced`, `Ready`)
	term.photograph("dashboard.svg")
}

func (term *terminal) photograph(name string) {
	term.t.Helper()
	dir := os.Getenv("LO_PICTURES")
	check(term.t, os.MkdirAll(dir, 0o755))
	draw := exec.Command("go", "run", "./picture", "-o", filepath.Join(dir, name))
	draw.Stdin = strings.NewReader(term.tmux("capture-pane", "-e", "-p").stdout)
	if out, err := draw.CombinedOutput(); err != nil {
		term.t.Fatalf("%v\n%s", err, out)
	}
}
