package agent

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/agent/client"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/project/projecttest"
)

// fixture is a real agent on a real socket, on a machine whose Docker does not answer.
type fixture struct {
	testing.TB
	hub    *hub
	env    proc.Env
	root   string
	client *client.Client
	ended  chan error
}

func newFixture(t testing.TB) *fixture {
	home := t.TempDir()
	f := &fixture{TB: t, env: proc.Env{"HOME": home, "DOCKER_HOST": "unix://" + filepath.Join(home, "none")}}
	f.root = projecttest.New(t, projecttest.Files{
		"clusters/lok8s.dev/cluster.lok8s.yaml": "{apiVersion: cluster.lok8s.dev/v1beta1, kind: Lo, metadata: {name: shop}, " +
			"spec: {cluster: {domain: lok8s.dev}, bootstrap: []}}",
		"services.yaml": "services: {api: {image: busybox}}",
	}).Root
	f.client = client.New(client.Socket(f.env))
	f.start()
	return f
}

func (f *fixture) start() {
	ended, gone := make(chan error, 1), make(chan struct{})
	f.ended, f.hub = ended, newHub(f.env, slog.New(slog.DiscardHandler))
	go func() {
		defer close(gone)
		ended <- run(f.Context(), f.hub)
	}()
	f.Cleanup(func() { <-gone })
	for len(ended) == 0 {
		if _, err := f.client.Agent(f.Context()); err == nil {
			return
		}
		time.Sleep(time.Millisecond)
	}
	f.Fatal(<-ended)
}

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) open() *client.Project {
	f.Helper()
	opened, err := f.client.Open(f.Context(), api.OpenRequest{Root: f.root, Domain: "lok8s.dev", Env: f.env})
	f.check(err)
	return opened
}

// save replaces services.yaml by rename, as editors do.
func (f *fixture) save(text string) {
	path := filepath.Join(f.root, "services.yaml")
	f.check(os.WriteFile(path+"~", []byte(text), 0o644))
	f.check(os.Rename(path+"~", path))
}

// await follows the event stream until the services are as wanted, written "name:state",
// followed by the file of each error.
func (f *fixture) await(opened *client.Project, want string) {
	f.Helper()
	ctx, cancel := context.WithTimeout(f.Context(), time.Minute)
	defer cancel()
	var got string
	_ = opened.Events(ctx, nil, func(event api.Event) {
		var parts []string
		for _, service := range event.Project.Services {
			parts = append(parts, service.Name+":"+string(service.State))
		}
		for _, problem := range event.Project.Problems {
			if problem.Severity == api.SeverityError {
				parts = append(parts, "!"+problem.File)
			}
		}
		if got = strings.Join(parts, " "); got == want {
			cancel()
		}
	})
	if got != want {
		f.Fatalf("got %q, want %q", got, want)
	}
}

func TestTheAgentFollowsSavesAndKeepsTheLastGoodState(t *testing.T) {
	f := newFixture(t)
	opened := f.open()
	f.await(opened, "api:down")
	f.save("services: {api: {image: busybox, enabled: false}, web: {image: busybox}}")
	f.await(opened, "api:off web:down")
	f.save("")
	f.await(opened, "api:off web:down !services.yaml")
	f.save("services: {web: {image: busybox}}")
	f.await(opened, "web:down")
}

func TestASwitchOutlivesTheAgentAndWorksWhileAFileIsBroken(t *testing.T) {
	f := newFixture(t)
	opened := f.open()
	f.await(opened, "api:down")
	f.save("services: [")
	f.await(opened, "api:down !services.yaml")
	f.check(opened.SetEnabled(t.Context(), "api", false))
	f.await(opened, "api:off !services.yaml")

	f.save("services: {api: {image: busybox}}")
	f.check(f.client.Stop(t.Context(), api.StopRequest{}))
	f.check(<-f.ended)
	if _, err := f.client.Agent(t.Context()); !errors.Is(err, client.ErrNotRunning) {
		t.Fatalf("after stop: %v", err)
	}
	f.start()
	f.await(f.open(), "api:off")
}

func TestRefusalsSayWhy(t *testing.T) {
	f := newFixture(t)
	ctx, opened := t.Context(), f.open()
	_, badDomain := f.client.Open(ctx, api.OpenRequest{Root: f.root, Domain: "../x", Env: f.env})
	_, badRoot := f.client.Open(ctx, api.OpenRequest{Root: ".", Domain: "x", Env: f.env})
	_, badEnv := opened.Up(ctx, api.UpRequest{Env: f.env.With(proc.Env{"XDG_STATE_HOME": f.root})})
	_, badTail := opened.Logs(ctx, client.LogFilter{Tail: -1})
	for want, err := range map[string]error{
		"a domain's name":          badDomain,
		"an absolute path":         badRoot,
		"state directory":          badEnv,
		"a number of lines":        badTail,
		`no project "nope"`:        f.client.Project("nope").RunDoctor(ctx),
		"The services are: api.":   opened.SetEnabled(ctx, "a/b", true),
		"api is not up\n  Run lo ": opened.Rebuild(ctx, "api"),
	} {
		if refusal, ok := errors.AsType[*api.Error](err); !ok || !strings.Contains(refusal.Error(), want) {
			t.Errorf("got %v, want a refusal with %q", err, want)
		}
	}
}

func TestTheSocketIsPrivate(t *testing.T) {
	f := newFixture(t)
	dir := filepath.Dir(client.Socket(f.env))
	info, err := os.Stat(dir)
	f.check(err)
	if info.Mode().Perm() != 0o700 {
		t.Errorf("%s has mode %o", dir, info.Mode().Perm())
	}
	f.check(os.Chmod(dir, 0o755))
	if _, err := f.client.Agent(t.Context()); err == nil || !strings.Contains(err.Error(), "mode 0700") {
		t.Errorf("the client used a socket that others can reach: %v", err)
	}
}

func TestEveryRouteIsInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../docs/agent.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, route := range new(server).routes() {
		if line := "`" + route.method + " " + api.Prefix + route.path + "`"; !strings.Contains(string(manual), line) {
			t.Errorf("docs/agent.md lacks %s", line)
		}
	}
}
