//go:build e2e

package inspect

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/clusters/docker"
	"lok8s.dev/lo/clusters/kube"
	"lok8s.dev/lo/internal/proc"
)

// bench is a namespace that holds testdata/workloads.yaml.
type bench struct {
	env       proc.Env
	client    *kube.Client
	namespace string
}

// newBench uses the cluster of $KUBECONFIG if LO_TEST_CLUSTER is 1, and otherwise makes one.
func newBench(t *testing.T) bench {
	name := fmt.Sprintf("lo-inspect-%d", os.Getpid())
	b := bench{env: proc.CurrentEnv(), namespace: name}
	run := func(program string, args ...string) {
		t.Helper()
		_, err := proc.Command{Program: program, Args: args, Env: b.env}.Output(context.Background())
		must(t, err)
	}
	if b.env["LO_TEST_CLUSTER"] == "1" {
		t.Cleanup(func() { run("kubectl", "delete", "namespace", name, "--wait=false") })
	} else {
		home := t.TempDir()
		b.env = b.env.Only("PATH", "DOCKER_HOST").With(proc.Env{
			"HOME": home, "KUBECONFIG": filepath.Join(home, "kubeconfig"), "KIND_EXPERIMENTAL_DOCKER_NETWORK": name,
		})
		run("docker", "network", "create", name)
		t.Cleanup(func() {
			run("kind", "delete", "cluster", "--name", name)
			run("docker", "network", "rm", name)
		})
		run("kind", "create", "cluster", "--name", name, "--image", "kindest/node:v1.34.3", "--wait", "3m")
	}
	run("kubectl", "create", "namespace", name)
	run("kubectl", "wait", "--namespace", name, "--for=create", "serviceaccount/default")
	run("kubectl", "apply", "--namespace", name, "--filename", "testdata/workloads.yaml")
	kubeconfig, err := os.ReadFile(b.env["KUBECONFIG"])
	must(t, err)
	b.client, err = kube.Connect(kubeconfig)
	must(t, err)
	return b
}

func (b bench) ref(kind, name string) api.WorkloadRef {
	return api.WorkloadRef{Namespace: b.namespace, Kind: kind, Name: name}
}

func (b bench) awaitWell(t *testing.T, ref api.WorkloadRef) (workload api.Workload) {
	t.Helper()
	await(t, "^true", func() string {
		var err error
		workload, err = Get(t.Context(), b.client, ref)
		return fmt.Sprint(workload.Well, workload.Detail, err)
	})
	return workload
}

func TestOnACluster(t *testing.T) {
	b := newBench(t)
	crashes := followed(t, b.client, b.ref("Pod", "crash"), 0)
	t.Run("causes", b.testCauses)
	t.Run("reading", b.testReading)
	t.Run("shell", b.testShell)
	t.Run("replacement", b.testReplacement)
	t.Run("usage", b.testUsage)
	t.Run("each run of a crashing pod is logged once", func(t *testing.T) {
		text := await(t, `^(run \S+\nno DB_URL\n){2,}$`, crashes.String)
		for line := range strings.Lines(text) {
			if strings.HasPrefix(line, "run") && strings.Count(text, line) > 1 {
				t.Fatalf("a line is repeated:\n%s", text)
			}
		}
		await(t, "no DB_URL", func() string { return fmt.Sprint(Logs(t.Context(), b.client, b.ref("Pod", "crash"), 1, true)) })
	})
}

func (b bench) testCauses(t *testing.T) {
	for name, want := range map[string]string{
		"crash":     `exit 1: no DB_URL`,
		"init":      `init container migrate: exit 3: no schema`,
		"pull":      `cannot pull localhost:1/absent:1: dial tcp \S+ connect: connection refused`,
		"command":   `cannot start: exec: "absent": executable file not found in \$PATH`,
		"greedy":    `unschedulable: 1 Insufficient cpu`,
		"claim":     `unschedulable: claim data is not bound: StorageClass "absent" not found`,
		"readiness": `readiness probe failed: HTTP 404`,
		"liveness":  `liveness probe failed: stuck`,
		"startup":   `startup probe failed: dial tcp \S+ connect: connection refused`,
		"memory":    `out of memory \(limit 24Mi\)`,
		"config":    `ConfigMap settings does not exist`,
		"mount":     `volume tls does not mount: Secret certificate does not exist`,
	} {
		t.Run(name, func(t *testing.T) {
			await(t, "^"+want+"$", func() string {
				cause, err := Diagnose(t.Context(), b.client, b.namespace, name)
				must(t, err)
				return cause
			})
		})
	}
}

func (b bench) testReading(t *testing.T) {
	web := b.awaitWell(t, b.ref("Deployment", "web"))
	if web.Ready != 1 || !slices.Equal(web.Ports, []int{8080}) {
		t.Errorf("web is %+v", web)
	}
	all, err := Workloads(t.Context(), b.client)
	must(t, err)
	listing := strings.Join(each(all, func(w api.Workload) string { return fmt.Sprint(w.WorkloadRef, " ", w.System, " ", w.Detail) }), "\n")
	description, err := Describe(t.Context(), b.client, web.WorkloadRef)
	must(t, err)
	events, err := Events(t.Context(), b.client, web.WorkloadRef)
	must(t, err)
	images, err := ImagesInUse(t.Context(), b.client)
	must(t, err)
	text := fmt.Sprintln(listing, "\n", strings.Join(description.Lines, "\n"), "\n", events, images)
	t.Log(text)
	for _, want := range []string{
		"kube-system/Deployment/coredns true", "kube-system/Pod/etcd-", "/Job/once false finished", "/CronJob/yearly false scheduled",
		"MODE=test", "PASSWORD from Secret web, key password", "80/TCP → 8080", "GET :8080/ every 1s",
		"Deployment/web ScalingReplicaSet", "Pod/" + web.Pods[0].Name + " Started", "only-in-a-template:1",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("nothing says %q", want)
		}
	}
	if strings.Contains(text, "hunter2") {
		t.Error("a Secret's value shows")
	}
}

func (b bench) testShell(t *testing.T) {
	shell := func(ref api.WorkloadRef, streams kube.Streams, command ...string) (int, error) {
		b.awaitWell(t, ref)
		container, err := ChooseContainer(t.Context(), b.client, ref, "")
		must(t, err)
		return Shell(t.Context(), b.client, container, command, streams)
	}
	web := b.ref("Deployment", "web")
	var out, errs transcript
	code, err := shell(web, kube.Streams{Stdin: strings.NewReader(strings.Repeat("x", 1e6)), Stdout: &out, Stderr: &errs},
		"sh", "-c", `wc -c; echo "$0" >&2; exit 7`, "a b&c")
	if code != 7 || err != nil || out.String() != "1000000\n" || errs.String() != "a b&c\n" {
		t.Errorf("got code %d, error %v, output %q and %q", code, err, &out, &errs)
	}

	sizes := make(chan kube.TerminalSize, 1)
	sizes <- kube.TerminalSize{Width: 101, Height: 33}
	typed := strings.NewReader(`until [ "$(stty size)" = "33 101" ]; do sleep 0.1; done; exit 4` + "\n")
	idle, keyboard := io.Pipe()
	defer keyboard.Close()
	if code, err := shell(web, kube.Streams{Stdin: io.MultiReader(typed, idle), Stdout: &out, Terminal: sizes}); code != 4 || err != nil {
		t.Errorf("on a terminal: code %d, error %v, output %q", code, err, &out)
	}

	_, err = shell(b.ref("Pod", "shell-less"), kube.Streams{Stdout: &out, Stderr: &errs})
	expectError(t, err, "has no shell")
	_, err = shell(web, kube.Streams{Stdout: &out, Stderr: &errs}, "absent")
	expectError(t, err, `has no program "absent"`)
	_, err = ChooseContainer(t.Context(), b.client, b.ref("Pod", "config"), "")
	expectError(t, err, "ConfigMap settings does not exist")
}

func fetch(url string) string {
	response, err := http.Get(url)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err.Error()
	}
	return string(body)
}

func (b bench) testReplacement(t *testing.T) {
	web := b.awaitWell(t, b.ref("Deployment", "web"))
	old := web.Pods[0].Name
	logs := followed(t, b.client, web.WorkloadRef, 10)
	address, reports := forwarded(t, b.client, web.WorkloadRef, 8080)
	url := "http://" + address.String()
	if page, size := fetch(url), len(fetch(url+"/big")); page != old+"\n" || size != 8e6 {
		t.Errorf("got the page %q and a file of %d bytes", page, size)
	}
	deaf, complaints := forwarded(t, b.client, web.WorkloadRef, 81)
	fetch("http://" + deaf.String())
	await(t, "nothing listens on port 81", complaints.String)

	must(t, Restart(t.Context(), b.client, web.WorkloadRef))
	replacement := await(t, `^web-\S+\n$`, func() string { return strings.TrimPrefix(fetch(url), old) })
	await(t, "^up on "+old+"\nup on "+replacement+"$", logs.String)
	if got := reports.String(); got != "[]\n" {
		t.Errorf("a forward that never failed reported %q", got)
	}
}

func (b bench) testUsage(t *testing.T) {
	engine, err := docker.Connect(t.Context(), b.env)
	must(t, err)
	defer engine.Close()
	info, err := engine.Info(t.Context())
	must(t, err)
	nodes, err := b.client.Nodes(t.Context())
	must(t, err)
	var meter Meter
	var usage api.Usage
	await(t, "true", func() string {
		sample, err := engine.Usage(t.Context(), each(nodes, func(node kube.Node) string { return node.Name }))
		must(t, err)
		usage, _ = meter.Add(sample, info)
		return fmt.Sprint(usage.CPU > 0)
	})
	if usage.MemoryBytes < 100<<20 || usage.MemoryBytes > usage.MemoryLimit {
		t.Errorf("the nodes use %+v", usage)
	}
}
