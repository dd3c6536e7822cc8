//go:build e2e

package e2e

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"lok8s.dev/lo/agent/api"
)

const (
	frontPage = "web/www/cgi-bin/index.cgi"
	apiOn     = "api:\n    enabled: true"
	apiOff    = "api:\n    enabled: false"
)

// TestMainJobStory is a developer's day with examples/shop, in a real terminal.
func TestMainJobStory(t *testing.T) {
	etcBefore := listing(t, "/etc")
	shop := newUser(t).shop()

	t.Log("lo tui up shows each step with its time, and ends with both services answering")
	term := shop.openTerminal(120, 36, "lo tui up")
	term.await(`Network +.*\d+\.\ds`, `Registries`, `Services`)
	term.await(`Ready`, `api +live`, `web +live`, `build +10\.125\.125\.101`, `checks pass`)
	check(t, answers(apiPort, "/products.txt", "Espresso"))
	shop.awaitAnswer(webPort, "Welcome to the shop\n\n  - Espresso")
	hosting := shop.must(shop.kubectl("-n", "kube-public", "get", "configmap", "local-registry-hosting", "-o", "yaml"))
	check(t, contains(hosting, `host: "localhost:`)) // the CA is not trusted, so Docker pushes to loopback

	t.Log("a saved source file reaches the running container")
	webPod := shop.pods("web")
	shop.edit(frontPage, "Welcome to the shop", "Open all night")
	shop.awaitAnswer(webPort, "Open all night")
	check(t, same("the pod of web", webPod, shop.pods("web")))
	term.await(`web +live +synced`)

	t.Log("a second lo up changes nothing")
	before := shop.everything()
	check(t, contains(shop.must(shop.lo("up")), "shop is up"))
	check(t, same("the project", before, shop.everything()))

	volumeSurvives(shop, term)
	check(t, same("the pod of web", webPod, shop.pods("web")))
	volumeSurvivesNoServices(shop, term)

	t.Log("the terminal closes, everything keeps running, and lo shows it again")
	term.close()
	shop.edit(frontPage, "Open all night", "Nobody is watching")
	shop.awaitAnswer(webPort, "Nobody is watching")
	term = shop.openTerminal(80, 24, "lo")
	term.await(`Ready`, `api +live`, `web +live`)
	term.press("q")
	term.await(`keeps running`)

	t.Log("lo tui down asks about the volume, and takes the cluster down")
	term.typeLine("lo tui down")
	term.await(`default/api-data`)
	eventually(t, "the question to take an answer", func() error {
		term.press("y") // a question that opens by itself ignores the keys that were on their way
		return contains(term.screen(), "Stop Tilt")
	})
	term.await(`lok8s.dev is down`)
	if now := shop.status(); now.Phase != api.PhaseDown || now.Cluster != api.ClusterAbsent || now.Tilt.Running {
		t.Errorf("after down: %+v", now)
	}
	if answers(webPort, "/", "") == nil {
		t.Error("the shop still answers")
	}
	check(t, contains(shop.must(shop.docker("volume", "ls", "-q")), "shop-registry-build"))
	check(t, same("/etc", etcBefore, listing(t, "/etc")))
}

func (c *checkout) checkKeepsake() {
	c.t.Helper()
	eventually(c.t, "the file on the volume", func() error {
		return contains(c.kubectl("exec", "deploy/api", "--", "cat", "/data/keepsake").String(), "still here")
	})
}

func volumeSurvives(shop *checkout, term *terminal) {
	t := shop.t
	shop.must(shop.kubectl("exec", "deploy/api", "--", "sh", "-c", "echo still here >/data/keepsake"))

	t.Log("enabled: false takes a service away, and its volume is there when it comes back")
	shop.edit("services.yaml", apiOn, apiOff)
	term.await(`api +off`)
	shop.awaitNoPods("api")
	shop.awaitAnswer(webPort, "The api does not answer")
	shop.edit("services.yaml", apiOff, apiOn)
	term.await(`api +live`)
	shop.checkKeepsake()

	t.Log("the on/off key does the same, and leaves services.yaml alone")
	catalog := shop.read("services.yaml")
	term.press("j")
	term.await(`▸.*api`)
	term.press("Space")
	term.await(`api +off`)
	shop.awaitNoPods("api")
	check(t, same("services.yaml", catalog, shop.read("services.yaml")))
	term.press("Space")
	term.await(`api +live`)
	shop.checkKeepsake()

	t.Log("the rebuild key replaces the pod and keeps the volume")
	apiPod := shop.pods("api")
	term.press("r")
	shop.awaitNewPod("api", apiPod)
	term.await(`api +live`)
	shop.checkKeepsake()

	t.Log("an emptied services.yaml is an error on screen, and the last good state keeps running")
	apiPod = shop.pods("api")
	shop.write("services.yaml", "")
	term.await(`services\.yaml.*empty`, `api +live`)
	shop.awaitAnswer(webPort, "Espresso")
	shop.write("services.yaml", catalog)
	shop.awaitStatus("the problem to go", func(now status) bool { return len(now.Problems) == 0 })
	check(t, same("the pod of api", apiPod, shop.pods("api")))
	shop.checkKeepsake()
}

func volumeSurvivesNoServices(shop *checkout, term *terminal) {
	shop.t.Log("a services.yaml that lists nothing removes the services and keeps the volume")
	catalog := shop.read("services.yaml")
	shop.write("services.yaml", "services: {}\n")
	shop.awaitNoPods("api")
	shop.awaitNoPods("web")
	shop.write("services.yaml", catalog)
	term.await(`Ready`, `api +live`, `web +live`)
	shop.checkKeepsake()
}

// everything describes what an up could change: containers, objects, Tilt and the project's files.
func (c *checkout) everything() string {
	c.t.Helper()
	containers := strings.Fields(c.must(c.docker("ps", "-aq")))
	return strings.Join([]string{
		c.must(c.docker(append([]string{"inspect", "-f", "{{.Name}} {{.Id}} {{.State.StartedAt}}"}, containers...)...)),
		c.must(c.kubectl("get", "deployments,services,configmaps,pvc,pods", "-A", "-o",
			`jsonpath={range .items[*]}{.kind} {.metadata.name} {.metadata.resourceVersion}{"\n"}{end}`)),
		fmt.Sprint("tilt ", c.status().Tilt.PID),
		listing(c.t, c.root),
	}, "\n")
}

// listing names each file under dir with its size and time.
func listing(t *testing.T, dir string) string {
	t.Helper()
	var lines strings.Builder
	check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			fmt.Fprintln(&lines, path, info.Size(), info.ModTime().UnixNano())
		}
		return err
	}))
	return lines.String()
}
