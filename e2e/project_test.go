//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"lok8s.dev/lo/agent/api"
)

// The ports of examples/shop.
const (
	webPort = 3000
	apiPort = 3001
)

// shop is a copy of examples/shop.
func (u *user) shop() *checkout {
	u.t.Helper()
	c := u.checkout("shop", nil)
	check(u.t, os.CopyFS(c.root, os.DirFS("../examples/shop")))
	return c
}

// answers returns nil if the page at a forwarded port holds want.
func answers(port int, path, want string) error {
	client := http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get(fmt.Sprintf("http://localhost:%d%s", port, path))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	return contains(string(body), want)
}

func (c *checkout) awaitAnswer(port int, want string) {
	c.t.Helper()
	eventually(c.t, fmt.Sprintf("port %d to say %q", port, want), func() error { return answers(port, "/", want) })
}

// pods lists the identity of each pod of an app, one that is being deleted included.
func (c *checkout) pods(app string) string {
	c.t.Helper()
	return c.must(c.kubectl("get", "pods", "--all-namespaces", "-l", "app="+app, "-o", "jsonpath={.items[*].metadata.uid}"))
}

func (c *checkout) awaitNoPods(app string) {
	c.t.Helper()
	eventually(c.t, "the pods of "+app+" to go", func() error {
		if left := c.pods(app); left != "" {
			return fmt.Errorf("left: %s", left)
		}
		return nil
	})
}

// awaitNewPod waits until an app has one pod, and not the old one.
func (c *checkout) awaitNewPod(app, old string) {
	c.t.Helper()
	eventually(c.t, "a new pod of "+app, func() error {
		if now := c.pods(app); now == old || len(now) != len("00000000-0000-0000-0000-000000000000") {
			return fmt.Errorf("the pods are %q, and were %q", now, old)
		}
		return nil
	})
}

// status is the part of lo status that tests read.
type status struct {
	Phase    api.Phase
	Cluster  api.ClusterState
	Tilt     api.Tilt
	Services []api.Service
	Problems []api.Problem
	Pending  []api.Change
}

func (c *checkout) status() status {
	c.t.Helper()
	return decode[status](c.t, c.must(c.lo("status", "-o", "json")))
}

func (c *checkout) awaitStatus(what string, holds func(status) bool) {
	c.t.Helper()
	eventually(c.t, what, func() error {
		if now := c.status(); !holds(now) {
			return fmt.Errorf("%+v", now)
		}
		return nil
	})
}

func (c *checkout) awaitPhase(phase api.Phase) {
	c.t.Helper()
	c.awaitStatus("the phase "+string(phase), func(now status) bool { return now.Phase == phase })
}

func (u *user) agent() api.Agent {
	u.t.Helper()
	return decode[api.Agent](u.t, u.must(u.run(u.home, "lo", "agent", "status", "-o", "json")))
}

// newerLo is a copy of the program that counts as built after the running agent's.
func (u *user) newerLo() string {
	u.t.Helper()
	newer := filepath.Join(u.home, "newer-lo")
	u.must(u.run(u.home, "cp", binary, newer))
	check(u.t, os.Chtimes(newer, time.Time{}, u.agent().Built.Add(time.Second)))
	return newer
}

func (u *user) killAgent() {
	u.t.Helper()
	u.kill(u.agent().PID)
}

func (u *user) kill(pid int) {
	u.t.Helper()
	if pid <= 1 {
		u.t.Fatalf("there is no process to kill: pid %d", pid)
	}
	check(u.t, syscall.Kill(pid, syscall.SIGKILL))
}

func same(what, before, after string) error {
	if before != after {
		return fmt.Errorf("%s changed from\n%s\nto\n%s", what, before, after)
	}
	return nil
}
