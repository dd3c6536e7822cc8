//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// TestPictures photographs the dashboard for the docs, into $LO_PICTURES.
func TestPictures(t *testing.T) {
	if os.Getenv("LO_PICTURES") == "" {
		t.Skip("task picture runs this")
	}
	shop := newUser(t).shop()
	term := shop.openTerminal(124, 32, "lo tui up")
	term.await(`✔ +Registries`, `Nodes +1\ds`)
	term.photograph("up.svg")

	term.await(`Ready`, `api +live`, `web +live`)
	shop.awaitAnswer(webPort, "Espresso")
	shop.edit(frontPage, "Welcome to the shop", "Open all night")
	shop.awaitAnswer(webPort, "Open all night")
	term.press("j", "j")
	term.await(`▸.*web +live +synced`, `Ready`)
	time.Sleep(20 * time.Second) // for the graphs to have a past
	shop.awaitAnswer(webPort, "Espresso")
	term.photograph("dashboard.svg")

	term.press(":")
	term.press("r", "e")
	term.await(`Restart`)
	term.photograph("palette.svg")
	term.press("Escape")
	eventually(t, "the palette to close", func() error { return contains(term.screen(), "q leave") })

	term.press("2", "Enter")
	term.await(`▸.*lok8s.local_api`)
	term.press("Enter")
	term.await(`tilt-[0-9a-f]+`, `in use`)
	term.photograph("registry.svg")

	term.press("4")
	term.await(`shop-control-plane`, `(?s)4 Cluster.*api`)
	term.press("j", "]", "]", "]")
	term.await(`lok8s.local_api`)
	term.photograph("cluster.svg")

	term.press("1", "k")
	shop.write("api/Dockerfile", shop.read("api/Dockerfile")+`CMD ["sh", "-c", "echo ERROR no DB_URL in the environment; exit 1"]`+"\n")
	term.await(`api +crashing.*exit 1`)
	term.photograph("trouble.svg")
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
