//go:build e2e

// Package e2e plays lo's jobs through the real binary, against the lab's Docker, kind and Tilt.
package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"lok8s.dev/lo/internal/proc"
)

// kubernetesVersion is the one node image that the lab has.
const kubernetesVersion = "v1.34.3"

// binary is the lo under test: $LO_BINARY, or else built from this tree.
var binary = os.Getenv("LO_BINARY")

func TestMain(m *testing.M) {
	code, err := runInLab(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, "e2e:", err)
		code = 1
	}
	os.Exit(code)
}

func runInLab(m *testing.M) (int, error) {
	if !strings.Contains(os.Getenv("DOCKER_HOST"), "lo-lab") {
		return 0, errors.New("these tests change Docker and trust stores, so they run only in the lab: use task e2e")
	}
	if binary == "" {
		dir, err := os.MkdirTemp("", "lo-binary")
		if err != nil {
			return 0, err
		}
		defer os.RemoveAll(dir)
		binary = filepath.Join(dir, "lo")
		if out, err := exec.Command("go", "build", "-o", binary, "../cmd/lo").CombinedOutput(); err != nil {
			return 0, fmt.Errorf("building lo: %w\n%s", err, out)
		}
	}
	return m.Run(), nil
}

// user is somebody with an empty home, an untrusted CA, and only lo, docker and tilt installed.
type user struct {
	t    *testing.T
	home string
	env  proc.Env
}

func newUser(t *testing.T) *user {
	t.Helper()
	home, err := os.MkdirTemp("", "lo-user")
	check(t, err)
	bin := filepath.Join(home, "bin")
	check(t, os.Mkdir(bin, 0o755))
	for _, program := range []string{binary, "docker", "tilt"} {
		path, err := exec.LookPath(program)
		check(t, err)
		name := program
		if program == binary {
			name = "lo"
		}
		check(t, os.Symlink(path, filepath.Join(bin, name)))
	}
	u := &user{t: t, home: home, env: proc.Env{
		"HOME": home, "CAROOT": filepath.Join(home, "ca"), "PATH": bin + ":/usr/sbin:/usr/bin:/sbin:/bin",
		"DOCKER_HOST": os.Getenv("DOCKER_HOST"), "LANG": "C.UTF-8",
	}}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the agent's log:\n%s", u.run(home, "lo", "agent", "logs").stdout)
		}
		u.run(home, "lo", "agent", "stop")
		check(t, os.RemoveAll(home))
	})
	return u
}

// result is how a program ended.
type result struct {
	stdout, stderr string
	code           int
}

func (r result) String() string {
	return fmt.Sprintf("exit %d\n%s%s", r.code, r.stdout, r.stderr)
}

// err is nil after a success, and otherwise holds all of the output.
func (r result) err() error {
	if r.code != 0 {
		return errors.New(r.String())
	}
	return nil
}

func (u *user) command(dir, program string, args ...string) *exec.Cmd {
	path, err := u.env.LookPath(program)
	if err != nil {
		path = program // one of the test's own tools, such as kubectl
	}
	cmd := exec.Command(path, args...)
	cmd.Dir, cmd.Env = dir, u.env.Pairs()
	return cmd
}

func (u *user) run(dir, program string, args ...string) result {
	var stdout, stderr bytes.Buffer
	cmd := u.command(dir, program, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil && cmd.ProcessState == nil {
		return result{stderr: err.Error(), code: -1}
	}
	return result{stdout: stdout.String(), stderr: stderr.String(), code: cmd.ProcessState.ExitCode()}
}

// must returns the trimmed output of a program that has to succeed.
func (u *user) must(r result) string {
	u.t.Helper()
	check(u.t, r.err())
	return strings.TrimSpace(r.stdout)
}

func (u *user) docker(args ...string) result { return u.run(u.home, "docker", args...) }

// checkout is a project directory. Whatever it brought up is destroyed when the test ends.
type checkout struct {
	*user
	root string
}

// checkout makes a directory that holds the given files, by path.
func (u *user) checkout(name string, files map[string]string) *checkout {
	u.t.Helper()
	c := &checkout{user: u, root: filepath.Join(u.home, name)}
	check(u.t, os.MkdirAll(c.root, 0o755))
	for path, text := range files {
		c.write(path, text)
	}
	u.t.Cleanup(func() {
		if destroyed := c.lo("destroy", "--yes"); destroyed.code != 0 {
			u.t.Errorf("cleaning up %s: %s", name, destroyed)
		}
	})
	return c
}

func (c *checkout) lo(args ...string) result { return c.run(c.root, "lo", args...) }

// kubectl talks to the checkout's one cluster.
func (c *checkout) kubectl(args ...string) result {
	kubeconfigs, _ := filepath.Glob(filepath.Join(c.root, ".kubeconfig", "*.yaml"))
	if len(kubeconfigs) != 1 {
		return result{stderr: fmt.Sprintf("want one kubeconfig, found %q", kubeconfigs), code: -1}
	}
	return c.run(c.root, "kubectl", append([]string{"--kubeconfig", kubeconfigs[0]}, args...)...)
}

// write saves a file as most editors do: beside it, then renamed over it.
func (c *checkout) write(path, text string) {
	c.t.Helper()
	path = filepath.Join(c.root, path)
	check(c.t, os.MkdirAll(filepath.Dir(path), 0o755))
	mode := os.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode()
	}
	check(c.t, os.WriteFile(path+"~", []byte(text), mode))
	check(c.t, os.Rename(path+"~", path))
}

func (c *checkout) read(path string) string {
	c.t.Helper()
	data, err := os.ReadFile(filepath.Join(c.root, path))
	check(c.t, err)
	return string(data)
}

// edit replaces text that must be in the file.
func (c *checkout) edit(path, old, replacement string) {
	c.t.Helper()
	text := c.read(path)
	check(c.t, contains(text, old))
	c.write(path, strings.ReplaceAll(text, old, replacement))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contains(text, want string) error {
	if !strings.Contains(text, want) {
		return fmt.Errorf("want %q in:\n%s", want, text)
	}
	return nil
}

func decode[T any](t *testing.T, text string) T {
	t.Helper()
	var value T
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return value
}

// eventually waits for condition to return nil. The limit only ends a hopeless wait; it measures nothing.
func eventually(t *testing.T, what string, condition func() error) {
	t.Helper()
	deadline := time.Now().Add(4 * time.Minute)
	for {
		err := condition()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s: %v", what, err)
		}
		time.Sleep(200 * time.Millisecond)
	}
}
