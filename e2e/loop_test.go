//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/agent/client"
)

// The slot and ports of testdata/team.txtar.
const (
	teamSlot                        = 72
	storePort, appPort, pagePort    = 7201, 7202, 7203
	teamSettings, teamPage, flavour = "clusters/72.lok8s.dev/settings.yaml", "page/www/index.html", `it's "$salty"`
)

func (u *user) team() *checkout {
	u.t.Helper()
	archive, err := txtar.ParseFile("testdata/team.txtar")
	check(u.t, err)
	team := u.cluster("team", "team", teamSlot, "")
	for _, file := range archive.Files {
		team.write(file.Name, string(file.Data))
	}
	u.env["FLAVOUR"] = flavour
	return team
}

func (c *checkout) git(args ...string) string {
	c.t.Helper()
	return c.must(c.run(c.root, "git", append([]string{"-c", "user.name=lo", "-c", "user.email=lo@example.com"}, args...)...))
}

func (c *checkout) service(name string) api.Service {
	c.t.Helper()
	all := c.status().Services
	i := slices.IndexFunc(all, func(service api.Service) bool { return service.Name == name })
	if i < 0 {
		c.t.Fatalf("no service %s among %+v", name, all)
	}
	return all[i]
}

func (c *checkout) awaitService(name string, state api.ServiceState, detail string) {
	c.t.Helper()
	eventually(c.t, fmt.Sprintf("%s to be %s", name, state), func() error {
		service := c.service(name)
		return contains(fmt.Sprint(service.State, " ", service.Detail), fmt.Sprint(state, " ", detail))
	})
}

func (c *checkout) history(name string) []api.Update {
	c.t.Helper()
	return decode[[]api.Update](c.t, c.must(c.lo("service", "history", name, "-o", "json")))
}

// TestInnerLoop is a day's work on one cluster. Each part leaves every service live.
func TestInnerLoop(t *testing.T) {
	team := newUser(t).team()
	team.serveUpstream("bridge")
	team.git("init", "-b", "main")
	for _, part := range []struct {
		name string
		play func(*checkout)
	}{
		{"lo up with a name, and the order of resource_deps", namedUp},
		{"build: false, and the personal choice to build", pulledOrBuilt},
		{"each live_update mode", liveUpdateModes},
		{"a config edit touches only the pods that use it", configEdits},
		{"a broken lok8s.yaml stops no other service", oneBrokenFile},
		{"holding rebuilds, and a rebase", holds},
		{"hooks", hooks},
		{"causes, shell, forwards and tags", inspecting},
		{"lo up --ci", upInCI},
	} {
		t.Log(part.name)
		part.play(team)
	}
}

func namedUp(team *checkout) {
	t := team.t
	team.must(team.lo("up", "app"))
	check(t, answers(appPort, "/", "v1 ONE old"))
	check(t, same("the deployments", "app store", team.must(team.kubectl("get", "deploy", "-o", "jsonpath={.items[*].metadata.name}"))))
	ready := team.must(team.kubectl("get", "pod", "-l", "app=store", "-o", `jsonpath={.items[0].status.conditions[?(@.type=="Ready")].lastTransitionTime}`))
	if made := team.must(team.kubectl("get", "deploy", "app", "-o", "jsonpath={.metadata.creationTimestamp}")); made < ready {
		t.Errorf("app was deployed at %s, before store was ready at %s", made, ready)
	}
	team.must(team.lo("up"))
	check(t, answers(pagePort, "/", "page 0"))
	check(t, same("the build argument", flavour, team.must(team.kubectl("-n", "site", "exec", "deploy/page", "--", "cat", "/flavour"))))
	team.git("add", ".")
	team.git("commit", "-m", "first")
}

func pulledOrBuilt(team *checkout) {
	has := func(file string) {
		eventually(team.t, "away to have "+file, func() error { return team.lo("shell", "away", "--", "test", "-e", file).err() })
	}
	has("/from-upstream")
	check(team.t, contains(team.must(team.kubectl("get", "deploy", "away", "-o", "yaml")), "image: lok8s.cache/far/away:1"))
	team.must(team.lo("service", "build", "away"))
	has("/built-here")
	team.must(team.lo("service", "pull", "away"))
	has("/from-upstream")
	team.awaitPhase(api.PhaseReady)
	check(team.t, same("git status", "", team.git("status", "--porcelain")))
}

func liveUpdateModes(team *checkout) {
	t, app, page := team.t, team.pods("app"), team.pods("page")
	team.write(teamPage, "page 1")
	team.awaitAnswer(pagePort, "page 1")
	team.edit("app/src/main.sh", "v1", "v2")
	team.awaitAnswer(appPort, "v2 ONE old") // synced and restarted
	team.write("app/src/word", "two")
	team.awaitAnswer(appPort, "v2 TWO old") // with the run step in between
	check(t, same("the pods", app+page, team.pods("app")+team.pods("page")))
	team.write("app/deps.txt", "new")
	team.awaitAnswer(appPort, "v2 TWO new")
	team.awaitNewPod("app", app)
	team.awaitPhase(api.PhaseReady)
	if updates := team.history("app"); updates[0].Kind != api.UpdateBuild || !strings.Contains(updates[0].Reason, "deps.txt") {
		t.Errorf("the history of app: %+v", updates)
	}
}

func configEdits(team *checkout) {
	others := func() string { return team.pods("app") + team.pods("page") + team.pods("away") }
	before := others()
	team.edit(teamSettings, "hello", "howdy")
	team.awaitAnswer(storePort, "howdy first")
	team.edit(teamSettings, "first", "second")
	team.awaitAnswer(storePort, "howdy second")
	team.awaitPhase(api.PhaseReady)
	check(team.t, same("the other pods", before, others()))
}

func oneBrokenFile(team *checkout) {
	app, good := team.pods("app"), team.read("app/lok8s.yaml")
	team.write("app/lok8s.yaml", good+"portz: []\n")
	team.awaitService("app", api.ServiceFailed, "app/lok8s.yaml:")
	team.edit(teamSettings, "howdy", "still")
	team.awaitAnswer(storePort, "still second")
	check(team.t, answers(appPort, "/", "v2"))

	// A new agent knows as much, and its up fails for that one service.
	team.killAgent()
	check(team.t, contains(team.lo("up").stderr, "[error] app failed: app/lok8s.yaml:"))
	team.write("app/lok8s.yaml", good)
	team.awaitPhase(api.PhaseReady)
	check(team.t, same("the pod of app", app, team.pods("app")))
}

func holds(team *checkout) {
	t, page := team.t, team.pods("page")
	team.must(team.lo("hold", "on"))
	team.write(teamPage, "page 2")
	team.awaitStatus("the change to wait", func(status) bool { return team.service("page").Changed })
	check(t, answers(pagePort, "/", "page 1"))
	team.must(team.lo("hold", "off"))
	team.awaitAnswer(pagePort, "page 2")
	check(t, same("the pod of page", page, team.pods("page")))

	// Each commit of the rebase rests for longer than Tilt collects file events.
	team.must(team.lo("hold", "on"))
	team.git("commit", "-am", "work")
	team.git("switch", "-c", "topic")
	for commit := range 4 {
		team.write(teamPage, fmt.Sprint("topic ", commit))
		team.git("commit", "-am", "step")
	}
	team.must(team.lo("hold", "off"))
	team.awaitAnswer(pagePort, "topic 3")
	began := time.Now()
	team.git("rebase", "--force-rebase", "--exec", "sleep 0.25", "main")
	team.git("switch", "main")
	team.awaitAnswer(pagePort, "page 2")
	done := time.Now()

	// The history lags behind the answer, so a later save shows when it is complete.
	team.write(teamPage, "page 2 again")
	var updates []api.Update
	team.awaitStatus("the history", func(status) bool {
		updates = team.history("page")
		return updates[0].Started.After(done)
	})
	updates = slices.DeleteFunc(updates, func(u api.Update) bool { return u.Started.Before(began) || u.Started.After(done) })
	if len(updates) != 1 || updates[0].Kind != api.UpdateSync {
		t.Errorf("want one sync for the rebase and the switch, got %+v", updates)
	}
}

func hooks(team *checkout) {
	t, seeded := team.t, filepath.Join(team.home, "seeded")
	awaitSeeded := func(want string) {
		eventually(t, "the hook", func() error {
			text, _ := os.ReadFile(seeded)
			return same("what the hook wrote", want, string(text))
		})
	}
	awaitSeeded("") // nothing has fired it
	team.write("app/seed.txt", "2")
	awaitSeeded("app seed\n")
	store := team.pods("store")
	team.write("app/kick.txt", "2")
	team.awaitNewPod("store", store)

	// A changed command waits for lo up.
	team.edit("app/lok8s.yaml", `echo "`, `echo "again `)
	team.awaitStatus("the warning", func(now status) bool { return len(now.Problems) == 1 && now.Phase == api.PhaseReady })
	team.write("app/seed.txt", "3")
	team.must(team.lo("up"))
	awaitSeeded("app seed\n")
	team.write("app/seed.txt", "4")
	awaitSeeded("again app seed\n")
}

func inspecting(team *checkout) {
	t := team.t
	notified := filepath.Join(team.home, "notified")
	check(t, os.WriteFile(filepath.Join(team.home, "bin/notify-send"), []byte("#!/bin/sh\necho \"$@\" >>"+notified+"\n"), 0o755))
	team.must(team.lo("notify", "on"))
	team.must(team.lo("service", "enable", "sick"))
	team.awaitService("sick", api.ServiceCrashing, "exit 3: no DB_URL")
	eventually(t, "the notification", func() error { return contains(team.run(team.home, "cat", notified).stdout, "sick does not run") })
	check(t, contains(team.must(team.lo("workload", "logs", "sick")), "no DB_URL"))
	team.must(team.lo("service", "disable", "sick"))

	team.must(team.lo("forward", "add", "page", "7299:8080"))
	check(t, answers(7299, "/", "page 2"))
	page := team.pods("page")
	team.must(team.lo("service", "restart", "page"))
	team.awaitNewPod("page", page)
	team.awaitAnswer(7299, "page 2") // the new pod has been synced again, and the forward has followed
	team.killAgent()
	team.must(team.lo("up"))
	team.awaitAnswer(7299, "page 2")

	check(t, contains(team.lo("registry", "delete", "cache/far/away:1").stderr, "is in use"))
	check(t, contains(team.must(team.lo("workload", "list", "--all")), "coredns"))
}

func upInCI(team *checkout) {
	t := team.t
	team.edit(specPath(teamSlot), "  bootstrap: []\n", "  bootstrap: []\n  nodes: {maxConcurrentDownloads: 2}\n")
	team.awaitStatus("the pending change", func(now status) bool { return len(now.Pending) == 1 })
	// From here on it is a cluster that nobody keeps up, as in CI.
	handle, err := client.New(client.Socket(team.env)).Open(t.Context(), api.OpenRequest{Root: team.root, Domain: "72.lok8s.dev", Env: team.env})
	check(t, err)
	check(t, handle.Release(t.Context()))
	team.must(team.lo("agent", "stop"))
	team.edit("store/Dockerfile", "CMD", "RUN echo out of stock && exit 9\nCMD")

	// The new cluster has the pending change, and the failure is told in full.
	failed := team.lo("up", "--ci", "--recreate", "store", "page")
	check(t, contains(failed.String(), "exit 1\n"))
	check(t, contains(failed.stderr, "out of stock"))
	check(t, contains(failed.stderr, "[error] store failed"))
	check(t, contains(team.must(team.docker("exec", "team-control-plane", "cat", "/etc/containerd/config.toml")), "max_concurrent_downloads = 2"))

	team.edit("store/Dockerfile", "RUN echo out of stock && exit 9\n", "")
	team.must(team.lo("up", "--ci", "store"))
	check(t, contains(team.must(team.lo("agent", "status")), "not running"))
	team.must(team.kubectl("wait", "--for", "condition=Available", "deploy/store"))
}
