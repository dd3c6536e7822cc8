//go:build e2e

package tilt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/services"
	"lok8s.dev/lo/services/deploy"
)

// bench is a real Tilt on a plain kind cluster.
type bench struct {
	t       *testing.T
	env     proc.Env
	launch  Launch
	opts    Options
	process *Process
	hash    string

	mu    sync.Mutex
	state State
	lines []LogLine
}

func newBench(t *testing.T) *bench {
	env, binary := privateEnv(t)
	b := &bench{t: t, env: env}
	name := fmt.Sprintf("lo-tilt-%d", os.Getpid())
	b.env["KIND_EXPERIMENTAL_DOCKER_NETWORK"] = name
	b.opts = Options{Dir: t.TempDir(), Root: t.TempDir(), ImageLabels: map[string]string{"lo-test": name, "odd": `it's "$x" \`}}
	b.launch = Launch{Binary: binary.Path, Dir: b.opts.Dir, Kubeconfig: env["KUBECONFIG"], Env: env, Variables: []string{"FLAVOUR"}}
	b.run("docker", "network", "create", name)
	t.Cleanup(func() {
		must(t, StopOrphan(context.Background(), b.opts.Dir))
		b.run("kind", "delete", "cluster", "--name", name)
		b.run("docker", "network", "rm", name)
		b.run("docker", "image", "prune", "--all", "--force", "--filter", "label=lo-test="+name)
	})
	b.run("kind", "create", "cluster", "--name", name, "--image", "kindest/node:v1.34.3", "--wait", "3m")
	return b
}

func (b *bench) run(program string, args ...string) string {
	b.t.Helper()
	output, err := proc.Command{Program: program, Args: args, Env: b.env}.Output(context.Background())
	must(b.t, err)
	return strings.TrimSpace(string(output))
}

func (b *bench) write(plan deploy.Plan) {
	b.t.Helper()
	config := Generate(plan, b.opts)
	_, err := config.Write(b.opts.Dir)
	must(b.t, err)
	b.hash = config.Hash
}

// deploy returns as soon as the plan is in effect.
func (b *bench) deploy(plan deploy.Plan) {
	b.t.Helper()
	b.write(plan)
	must(b.t, b.process.Reload(b.t.Context()))
	b.await("the new Tiltfile", func(state State) bool { return state.Loaded == b.hash })
}

func (b *bench) start() {
	b.t.Helper()
	process, err := Start(b.t.Context(), b.launch)
	must(b.t, err)
	b.mu.Lock()
	b.process, b.state, b.lines = process, State{}, nil
	b.mu.Unlock()
	go func() {
		_ = process.Watch(b.t.Context(), func(state State) { b.mu.Lock(); b.state = state; b.mu.Unlock() })
	}()
	go func() {
		_ = process.Logs(b.t.Context(), func(lines []LogLine) { b.mu.Lock(); b.lines = append(b.lines, lines...); b.mu.Unlock() })
	}()
}

func (b *bench) await(what string, done func(State) bool) State {
	b.t.Helper()
	for began := time.Now(); ; time.Sleep(2 * time.Millisecond) {
		b.mu.Lock()
		state, lines := b.state, b.lines
		b.mu.Unlock()
		if done(state) {
			b.t.Logf("%s after %s", what, time.Since(began).Round(time.Millisecond))
			return state
		}
		if time.Since(began) > 90*time.Second {
			b.t.Fatalf("gave up on %s\n%+v\n%+v", what, state, lines[max(0, len(lines)-30):])
		}
	}
}

func (b *bench) awaitPhase(name string, phase Phase, detail string) Resource {
	b.t.Helper()
	found := named(b.await(fmt.Sprint(name, " ", phase), func(state State) bool {
		return state.Loaded == b.hash && named(state, name).Phase == phase && strings.Contains(named(state, name).Detail, detail)
	}), name)
	b.t.Logf("%s: %q", name, found.Detail)
	return found
}

func (b *bench) awaitLine(resource string, source Source, text string) {
	b.t.Helper()
	b.await("the line "+text, func(State) bool {
		b.mu.Lock()
		defer b.mu.Unlock()
		return slices.ContainsFunc(b.lines, func(line LogLine) bool {
			return line.Resource == resource && line.Source == source && strings.Contains(line.Text, text)
		})
	})
}

func (b *bench) expectPage(port int, want string) {
	b.t.Helper()
	response, err := http.Get(fmt.Sprintf("http://127.0.0.1:%d/", port))
	must(b.t, err)
	defer response.Body.Close()
	if page, _ := io.ReadAll(response.Body); string(page) != want {
		b.t.Errorf("port %d answers %q, want %q", port, page, want)
	}
}

func (b *bench) uid(object string) string {
	return b.run("kubectl", "get", object, "--ignore-not-found", "-o", "jsonpath={.metadata.uid}")
}

func (b *bench) build(name, dockerfile string) deploy.Build {
	dir := filepath.Join(b.opts.Root, name)
	return deploy.Build{Image: "lok8s.local/" + name, Build: services.Build{Context: dir, Dockerfile: put(b.t, filepath.Join(dir, "Dockerfile"), dockerfile)}}
}

func TestOnACluster(t *testing.T) {
	b := newBench(t)
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	b.launch.Port = taken.Addr().(*net.TCPAddr).Port
	port, err := freePort(0)
	must(t, err)

	const server = `command: [sh, -c, "echo $GREETING from the pod; exec httpd -f -p 8080 -h /app/www"], envFrom: [{configMapRef: {name: words}}]`
	image := b.build("web", "FROM busybox AS dev\nCOPY . /app\nFROM dev\nRUN false\n")
	page := put(t, filepath.Join(image.Context, "www/index.html"), "one")
	put(t, filepath.Join(image.Context, ".kubeconfig/admin.yaml"), "secret")
	b.opts.Manifests = []string{put(t, filepath.Join(image.Context, "deploy/web.yaml"), "# 1")}
	image.Options = []services.Option{{Name: "target", Value: services.Text("dev")}}
	image.LiveUpdate = services.LiveUpdate{
		Sync: []services.Sync{{Local: filepath.Dir(page), Remote: "/app/www"}},
		Run:  []services.Run{{Command: "! grep -q bad /app/www/index.html"}},
	}
	words := []*unstructured.Unstructured{configMap("words")}
	migrate := deploy.Resource{Name: "migrate", Workload: object(`{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, namespace: default},
		spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: lok8s.local/web, command: [sleep, "1"]}]}}}}`)}
	web := deploy.Resource{
		Name: "web", Workload: deployment("web", "image: lok8s.local/web, "+server), Objects: []*unstructured.Unstructured{service("web")},
		Uses: words, Deps: []string{"migrate"}, Ports: []services.Port{{Host: port, Container: 8080}},
	}
	builds := []deploy.Build{image}

	t.Log("A dependency comes first, and a live port answers.")
	b.write(deploy.Plan{Resources: []deploy.Resource{web, migrate, {Name: deploy.Shared, Objects: words}}, Builds: builds})
	b.start()
	b.awaitPhase("web", Waiting, "waits for migrate")
	first := b.awaitPhase("web", Live, "")
	b.expectPage(port, "one")
	b.awaitPhase("migrate", Live, "finished")
	b.awaitLine("web", FromPod, "hello from the pod")
	b.awaitLine("migrate", FromBuild, "COPY")
	if files := b.run("kubectl", "exec", first.Pod, "--", "ls", "-A", "/app"); strings.Contains(files, ".kubeconfig") {
		t.Errorf("the image holds %q", files)
	}
	labelled := strings.Fields(b.run("docker", "images", "-q", "--filter", "label=lo-test="+b.opts.ImageLabels["lo-test"]))
	if len(labelled) == 0 || b.run("docker", "inspect", "-f", "{{.Config.Labels.odd}}", labelled[0]) != b.opts.ImageLabels["odd"] {
		t.Errorf("no image has the labels: %q", labelled)
	}

	t.Log("Others come and go, an object moves and settings are saved: web is not built again.")
	wordsUID, serviceUID := b.uid("configmap/words"), b.uid("service/web")
	put(t, b.opts.Manifests[0], "# 2")
	put(t, filepath.Join(image.Context, "lok8s.yaml"), "# 2")
	late := service("late")
	late.SetNamespace("late")
	web.Deps, web.Objects = nil, append(web.Objects, words...)
	b.deploy(deploy.Plan{Builds: append(builds, b.build("broken", "FROM busybox\nCOPY absent /\n")), Resources: []deploy.Resource{
		web,
		{Name: "broken", Workload: deployment("broken", "image: lok8s.local/broken")},
		{Name: "crash", Workload: deployment("crash", `image: lok8s.local/web, command: [sh, -c, "exit 3"]`)},
		{Name: "absent", Workload: deployment("absent", "image: absent, imagePullPolicy: Never"), Objects: []*unstructured.Unstructured{late}},
		{Name: "clash", Workload: deployment("clash", "image: lok8s.local/web, "+server), Ports: []services.Port{{Host: b.launch.Port, Container: 8080}}},
		{Name: "refused", Objects: []*unstructured.Unstructured{service("Capital")}},
	}})
	b.awaitPhase("broken", Failed, "absent")
	b.awaitPhase("crash", Crashing, "exit code 3")
	b.awaitPhase("clash", Failed, "is taken")
	b.awaitPhase("refused", Failed, "Service Capital")
	if now := b.awaitPhase("web", Live, ""); !reflect.DeepEqual(now, first) || b.uid("configmap/words") != wordsUID || b.uid("job/migrate") != "" {
		t.Errorf("web was %+v and is %+v; or words was replaced, or migrate stayed", first, now)
	}

	t.Log("A trigger tries a refused object again.")
	b.awaitPhase("absent", Failed, "Service late")
	b.run("kubectl", "create", "namespace", "late")
	must(t, b.process.Trigger(t.Context(), "absent"))
	b.awaitPhase("absent", Crashing, "ErrImageNeverPull")

	t.Log("The previous pod's crash is not the new one's.")
	mended := deploy.Resource{Name: "crash", Workload: deployment("crash", "image: lok8s.local/web, "+server)}
	plan := deploy.Plan{Builds: builds, Resources: []deploy.Resource{web, mended}}
	b.deploy(plan)
	if state := b.await("crash to settle", func(state State) bool {
		return slices.Contains([]Phase{Live, Crashing}, named(state, "crash").Phase)
	}); named(state, "crash").Phase != Live {
		t.Errorf("state = %+v", state)
	}

	t.Log("A sync keeps the pod, and a failed run step shows until the next.")
	put(t, page, "bad")
	b.awaitPhase("web", Failed, "grep")
	put(t, page, "two")
	if synced := b.awaitPhase("web", Live, ""); synced.Pod != first.Pod || !synced.LastUpdate.Sync {
		t.Errorf("after a sync: %+v", synced)
	}
	b.awaitLine("web", FromSync, "index.html")

	t.Log("A trigger replaces the pod and keeps the Service.")
	triggered := time.Now()
	must(t, b.process.Trigger(t.Context(), "web"))
	b.await("the rebuild", func(state State) bool { return named(state, "web").LastUpdate.Started.After(triggered) })
	if rebuilt := b.awaitPhase("web", Live, ""); rebuilt.Pod == first.Pod || b.uid("service/web") != serviceUID {
		t.Errorf("after a trigger: %+v", rebuilt)
	}
	b.expectPage(port, "two")

	t.Log("A refused Tiltfile leaves the last one in effect.")
	good := b.hash
	b.write(deploy.Plan{Resources: plan.Resources, Builds: []deploy.Build{{Image: "x", Build: services.Build{Context: b.opts.Root, Dockerfile: "/no/Dockerfile"}}}})
	if state := b.await("the error", func(state State) bool { return state.Refused == b.hash }); state.Loaded != good || !strings.HasPrefix(state.LoadError, "open /no/Dockerfile") {
		t.Errorf("state = %+v", state)
	}
	b.deploy(plan)

	b.testRestarts(deploy.Plan{Builds: builds, Resources: []deploy.Resource{web}})
}

// testRestarts expects the plan to lack the Deployment "crash", which runs.
func (b *bench) testRestarts(plan deploy.Plan) {
	t := b.t
	t.Log("The same launch is adopted. After a kill, what left the plan meanwhile is removed.")
	killed := b.process
	adopted, err := Start(t.Context(), b.launch)
	must(t, err)
	if adopted.PID() != killed.PID() {
		t.Errorf("pid = %d, want %d", adopted.PID(), killed.PID())
	}
	must(t, syscall.Kill(killed.PID(), syscall.SIGKILL))
	if err := adopted.Logs(t.Context(), func([]LogLine) {}); !errors.Is(err, ErrEnded) || adopted.Err() == nil {
		t.Errorf("Logs = %v, Err = %v", err, adopted.Err())
	}
	b.write(plan)
	b.start()
	b.awaitPhase("web", Live, "")
	b.expectPage(plan.Resources[0].Ports[0].Host, "two")
	if b.uid("deployment/crash") != "" {
		t.Error("the retired Deployment is still there")
	}

	t.Log("Another build argument needs another Tilt. One without a record is still found.")
	outdated := b.process
	b.launch.Env = b.env.With(proc.Env{"FLAVOUR": "mint"})
	b.start()
	if outdated.record.alive() || outdated.Matches(b.launch) || !b.process.Matches(b.launch) {
		t.Error("the outdated Tilt was kept")
	}
	must(t, os.Remove(filepath.Join(b.opts.Dir, recordName)))
	must(t, StopOrphan(t.Context(), b.opts.Dir))
	if b.process.record.alive() {
		t.Error("the Tilt without a record still runs")
		must(t, b.process.Stop(t.Context()))
	}
}
