//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"lok8s.dev/lo/agent/api"
)

const starterPage = "hello/www/index.html"

// starter is a project that lo init wrote. The first of a user forwards port 3000.
func (u *user) starter(name string, initArgs ...string) *checkout {
	u.t.Helper()
	c := u.checkout(name, nil)
	c.must(c.lo(append([]string{"init"}, initArgs...)...))
	return c
}

func (u *user) dockerHolds() string {
	u.t.Helper()
	listed := strings.Join([]string{
		u.must(u.docker("ps", "-a", "--format", "{{.Names}}")), u.must(u.docker("network", "ls", "--format", "{{.Name}}")),
		u.must(u.docker("volume", "ls", "-q")), u.must(u.docker("images", "--format", "{{.Repository}}:{{.Tag}}")),
	}, "\n")
	// Docker lists images of one age in any order.
	return strings.Join(slices.Sorted(strings.FieldsSeq(listed)), "\n")
}

// TestMainJobSurvivesKills takes lo init's project through the death of the agent and of Tilt.
func TestMainJobSurvivesKills(t *testing.T) {
	u := newUser(t)
	dockerBefore := u.dockerHolds()
	project := u.starter("first")

	t.Log("the agent is killed while kind makes the cluster, and another lo up finishes the job")
	interrupted := make(chan result)
	go func() { interrupted <- project.lo("up") }()
	eventually(t, "the node to be half made", func() error {
		return u.docker("exec", "first-control-plane", "test", "-e", "/etc/kubernetes/admin.conf").err()
	})
	agent := u.agent()
	project.must(project.run(project.root, u.newerLo(), "hold", "off"))
	if u.agent().PID != agent.PID {
		t.Error("a newer lo replaced the agent in the middle of an up")
	}
	u.killAgent()
	check(t, contains((<-interrupted).stderr, "Run lo up again"))
	project.must(project.lo("up"))
	check(t, answers(3000, "/", "Hello from lo"))

	t.Log("a killed Tilt is started again")
	tilt := project.status().Tilt.PID
	u.kill(tilt)
	project.awaitStatus("a new Tilt", func(now status) bool { return now.Tilt.PID != tilt && now.Phase == api.PhaseReady })
	project.awaitAnswer(3000, "Hello from lo")

	t.Log("a new agent takes over the running Tilt and pod")
	tilt, pod := project.status().Tilt.PID, project.pods("hello")
	u.killAgent()
	project.must(project.lo("up"))
	project.write(starterPage, "after the agent")
	project.awaitAnswer(3000, "after the agent")
	if now := project.status().Tilt.PID; now != tilt {
		t.Errorf("Tilt was %d and is %d", tilt, now)
	}
	check(t, same("the pod", pod, project.pods("hello")))

	filesNeverDestroy(project)
	upFailsWithTheService(project)

	t.Log("lo destroy leaves nothing in Docker")
	project.must(project.lo("destroy", "--yes"))
	check(t, same("what Docker holds", dockerBefore, u.dockerHolds()))
	project.awaitPhase(api.PhaseDown)
	if answers(3000, "/", "") == nil {
		t.Error("the service still answers")
	}
}

func filesNeverDestroy(project *checkout) {
	t, pod := project.t, project.pods("hello")
	for _, path := range []string{"services.yaml", "hello/lok8s.yaml", "hello/deploy.yaml", "clusters/lok8s.dev/kustomization.yaml"} {
		t.Log("the last good state keeps running without", path)
		text := project.read(path)
		check(t, os.Remove(filepath.Join(project.root, path)))
		project.awaitStatus("an error", func(now status) bool { return hasError(now.Problems) })
		project.write(path, text)
		project.awaitStatus("no problem", func(now status) bool { return len(now.Problems) == 0 })
	}

	t.Log("a saved spec adds a mirror at once, and leaves a new node for the user to ask for")
	const spec = "clusters/lok8s.dev/cluster.lok8s.yaml"
	text := project.read(spec)
	project.write(spec, strings.Replace(text, "  nodes:\n", fourMirrorsAndOne+"  nodes:\n    workers: 1\n", 1))
	project.awaitStatus("the pending change", func(now status) bool {
		return slices.Contains(now.Pending, api.Change{Destructive: true, Summary: "change spec.nodes.workers from 0 to 1"})
	})
	check(t, contains(project.must(project.lo("registry", "status")), "extra"))
	project.must(project.docker("inspect", "first-registry-extra"))
	project.write(spec, text)
	project.awaitStatus("the change to be withdrawn", func(now status) bool {
		return now.Phase == api.PhaseReady && !slices.ContainsFunc(now.Pending, func(c api.Change) bool { return c.Destructive })
	})
	check(t, same("the pod", pod, project.pods("hello")))
}

const fourMirrorsAndOne = `  registries:
    mirrors:
      - {name: io-docker, url: "https://registry-1.docker.io"}
      - {name: io-quay, url: "https://quay.io"}
      - {name: io-k8s, url: "https://registry.k8s.io"}
      - {name: io-ghcr, url: "https://ghcr.io"}
      - {name: extra, url: "https://registry.invalid"}
`

func hasError(problems []api.Problem) bool {
	return slices.ContainsFunc(problems, func(p api.Problem) bool { return p.Severity == api.SeverityError })
}

func upFailsWithTheService(project *checkout) {
	t := project.t
	t.Log("lo up fails with the cause when a service does not build, and a saved fix is picked up")
	dockerfile := project.read("hello/Dockerfile")
	project.write("hello/Dockerfile", dockerfile+"RUN echo out of beans && exit 7\n")
	project.awaitPhase(api.PhaseDegraded)
	failed := project.lo("up")
	if failed.code != 1 || !strings.Contains(failed.stderr, "[error] hello failed") {
		t.Errorf("lo up with a broken Dockerfile: %s", failed)
	}
	check(t, contains(project.must(project.lo("logs", "hello")), "out of beans"))
	project.write("hello/Dockerfile", dockerfile)
	project.awaitPhase(api.PhaseReady)
}

func TestTwoProjectsSideBySide(t *testing.T) {
	u := newUser(t)
	shop := u.shop()
	shop.must(shop.lo("up"))
	other := u.starter("other", "--domain", "50.lok8s.dev")
	const otherPort = 3002 // lo init passes over the shop's two
	other.must(other.lo("up"))

	other.write(starterPage, "on slot 50")
	other.awaitAnswer(otherPort, "on slot 50")
	shop.awaitAnswer(webPort, "Espresso")
	check(t, contains(shop.must(shop.lo("registry", "status")), "10.125.125.101"))
	check(t, contains(other.must(other.lo("registry", "status")), "10.125.50.101"))

	t.Log("a newer lo replaces the agent, and both projects stay as they are")
	agent := u.agent()
	tilt, pod := shop.status().Tilt.PID, shop.pods("web")
	other.must(other.run(other.root, u.newerLo(), "up"))
	shop.awaitPhase(api.PhaseReady)
	if u.agent().PID == agent.PID {
		t.Error("the older agent is still running")
	}
	if now := shop.status().Tilt.PID; now != tilt {
		t.Errorf("the shop's Tilt was %d and is %d", tilt, now)
	}

	other.must(other.lo("down"))
	check(t, answers(webPort, "/", "Espresso"))
	check(t, same("the shop's pod", pod, shop.pods("web")))
}
