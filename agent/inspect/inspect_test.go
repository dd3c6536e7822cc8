package inspect

import (
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/clusters/docker"
	"lok8s.dev/lo/clusters/kube"
)

func expect[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func newShop(t *testing.T) *fakeCluster {
	f := newFakeCluster(t)
	f.set(kindDeployment,
		owned("api", "")+`spec: {replicas: 2, template: {spec: {containers: [{name: main, image: next, ports: [{containerPort: 80}, {containerPort: 53, protocol: UDP}],
  env: [{name: TITLE, value: "a\e]0;b\a\nc"}, {name: KEY, valueFrom: {secretKeyRef: {name: keys, key: api}}}]}]}}}`,
		owned("quota", "")+`spec: {replicas: 1}`+"\n"+`status: {conditions: [{type: ReplicaFailure, status: "True", message: exceeded quota}]}`)
	f.set(kindReplicaSet, owned("api-1", "Deployment/api"), owned("canary-1", "Rollout/canary"), owned("idle-1", "Rollout/idle"))
	f.set(kindCronJob, owned("backup", "")+`spec: {schedule: "@daily", jobTemplate: {spec: {template: {spec: {containers: [{image: dump}]}}}}}`)
	f.set(kindJob,
		owned("backup-1", "CronJob/backup")+`status: {conditions: [{type: Failed, status: "True"}]}`,
		owned("migrate", "")+`status: {conditions: [{type: Complete, status: "True"}]}`)
	f.set(kindService, owned("api", "")+`spec: {selector: {app: api-1}, ports: [{port: 90, targetPort: 9090}, {port: 91, targetPort: http}]}`,
		owned("external", "")+`spec: {ports: [{port: 1, targetPort: 1}]}`)
	f.set(kindPod,
		readyPod("api-1-a", "ReplicaSet/api-1"),
		podWith("api-1-b", "ReplicaSet/api-1", "state: {terminated: {exitCode: 137, reason: OOMKilled}}"),
		podWith("backup-1-a", "Job/backup-1", "state: {terminated: {exitCode: 2}}"),
		readyPod("canary-1-a", "ReplicaSet/canary-1"), readyPod("db-1", "Cluster/db"), readyPod("db-2", "Cluster/db"),
		readyPod("etcd", "Node/node"), readyPod("lone", ""))
	return f
}

func TestWorkloadsGatherTheirPods(t *testing.T) {
	f := newShop(t)
	all, err := Workloads(t.Context(), f.client)
	must(t, err)
	expect(t, each(all, func(w api.Workload) string {
		pods := each(w.Pods, func(p api.Pod) string { return p.Name })
		return fmt.Sprintf("%s/%s %v %v well=%t %s", w.Kind, w.Name, pods, w.Ports, w.Well, w.Detail)
	}), []string{
		"Deployment/api [api-1-a api-1-b] [80 9090] well=false out of memory (limit 64Mi)",
		"CronJob/backup [backup-1-a] [] well=false failed: exit 2",
		"Rollout/canary [canary-1-a] [] well=true ",
		"Cluster/db [db-1 db-2] [] well=true ",
		"Pod/etcd [etcd] [] well=true ",
		"Pod/lone [lone] [] well=true ",
		"Job/migrate [] [] well=true finished",
		"Deployment/quota [] [] well=false exceeded quota",
	})
	for _, listed := range all {
		single, err := Get(t.Context(), f.client, listed.WorkloadRef)
		must(t, err)
		expect(t, single, listed)
		_, err = Describe(t.Context(), f.client, listed.WorkloadRef)
		must(t, err)
	}
	_, err = Get(t.Context(), f.client, inShop(kindDeployment, "db"))
	expectError(t, err, "the cluster has no shop/Deployment/db")
}

func TestImagesOfTemplatesAreInUse(t *testing.T) {
	images, err := ImagesInUse(t.Context(), newShop(t).client)
	must(t, err)
	expect(t, images, []string{"app", "dump", "next"})
}

func TestDescriptionIsHarmless(t *testing.T) {
	description, err := Describe(t.Context(), newShop(t).client, inShop(kindDeployment, "api"))
	must(t, err)
	text := strings.Join(description.Lines, "\n")
	if !strings.Contains(text, "TITLE=a c\n") || !strings.Contains(text, "KEY from Secret keys, key api") || strings.ContainsAny(text, "\x1b\a") {
		t.Errorf("got %q", text)
	}
}

func TestEventsIncludePodsThatAreGone(t *testing.T) {
	f := newShop(t)
	about := func(kind, name string, second int) string {
		return fmt.Sprintf(`{involvedObject: {kind: %s, name: %s}, lastTimestamp: null, eventTime: "2026-01-01T00:00:%02d.000001Z"}`, kind, name, second)
	}
	f.set("Event", about(kindPod, "api-1-gone", 3), about(kindDeployment, "api", 1), about(kindReplicaSet, "api-1", 2),
		about(kindPod, "api-docs", 4), about(kindService, "api", 5))
	events, err := Events(t.Context(), f.client, inShop(kindDeployment, "api"))
	must(t, err)
	expect(t, each(events, func(e api.KubeEvent) string { return e.Object }), []string{"Deployment/api", "ReplicaSet/api-1", "Pod/api-1-gone"})
}

func TestRestart(t *testing.T) {
	f := newShop(t)
	expectError(t, Restart(t.Context(), f.client, inShop(kindPod, "lone")), "no controller")
	expectError(t, Restart(t.Context(), f.client, inShop(kindJob, "migrate")), "runs once")
	expectError(t, Restart(t.Context(), f.client, inShop(kindCronJob, "backup")), "new pods anyway")
	must(t, Restart(t.Context(), f.client, inShop(kindDeployment, "api")))
	must(t, Restart(t.Context(), f.client, inShop("Cluster", "db")))
	await(t, `^PATCH api .*restartedAt.*\nDELETE db-1 .*\nDELETE db-2 .*\n$`, f.changes.String)
}

func TestLogsAreMergedCleanedAndBounded(t *testing.T) {
	f := newShop(t)
	f.setLog("db-1", logAt(1, "too old"), logAt(3, "\x1b[2Jthree\r"), logAt(5, strings.Repeat("é", maxLineBytes)), logAt(6, "six"))
	f.setLog("db-2", logAt(2, "two"), "unable to retrieve container logs", logAt(4, ""))
	lines, err := Logs(t.Context(), f.client, inShop("Cluster", "db"), 5, false)
	must(t, err)
	long := strings.Repeat("é", (maxLineBytes-len(logAt(5, "")))/2) + "…"
	expect(t, each(lines, func(line api.LogLine) string { return line.Service + " " + line.Text }),
		[]string{"db-2/main two", "db-1/main three", "db-2/main ", "db-1/main " + long, "db-1/main six"})
}

func TestFollowingMissesAndRepeatsNothing(t *testing.T) {
	f := newFakeCluster(t)
	f.set(kindPod, readyPod("db-1", "Cluster/db"))
	f.setLog("db-1", logAt(1, "too old"), logAt(2, "a"))
	seen := followed(t, f.client, inShop("Cluster", "db"), 1)
	await(t, "^a\n$", seen.String)

	f.setLog("db-1/previous", logAt(2, "a"), logAt(3, "last words"))
	f.set(kindPod, podWith("db-1", "Cluster/db", "restartCount: 1, state: {running: {}}"))
	await(t, "^a\nlast words\n$", seen.String)
	f.setLog("db-1", logAt(4, "again"))
	await(t, "^a\nlast words\nagain\n$", seen.String)

	f.setLog("db-2", logAt(5, "new pod"))
	f.set(kindPod, readyPod("db-2", "Cluster/db"))
	await(t, "^a\nlast words\nagain\nnew pod\n$", seen.String)
}

func TestForwardGoesToThePodOfTheMoment(t *testing.T) {
	f := newShop(t)
	db := inShop("Cluster", "db")
	ask := func(address net.Addr) string {
		connection, err := net.Dial("tcp", address.String())
		must(t, err)
		defer connection.Close()
		answer, _ := io.ReadAll(connection)
		return string(answer)
	}
	address, reports := forwarded(t, f.client, db, 80)
	expect(t, ask(address), "db-1")
	f.set(kindPod, podWith("db-1", "Cluster/db", "state: {terminated: {exitCode: 1}}"))
	expect(t, ask(address), "")
	f.set(kindPod, readyPod("db-3", "Cluster/db"))
	expect(t, ask(address), "db-3")
	expect(t, reports.String(), "[]\n[no pod is ready: exit 1]\n[]\n")

	expectError(t, Forward(t.Context(), f.client, db, api.Port{Host: address.Port, Container: 80}, nil), "is taken")

	deaf, complaints := forwarded(t, f.client, db, 81)
	expect(t, ask(deaf), "")
	await(t, "nothing listens on port 81", complaints.String)
}

func TestShell(t *testing.T) {
	f := newShop(t)
	f.setLog("status of false", `{"status":"Failure","details":{"causes":[{"reason":"ExitCode","message":"3"}]}}`)
	f.setLog("status of sh", `{"status":"Failure","message":"exec: \"sh\": executable file not found in $PATH"}`)
	_, err := ChooseContainer(t.Context(), f.client, inShop(kindDeployment, "api"), "sidecar")
	expectError(t, err, "It has main.")
	container, err := ChooseContainer(t.Context(), f.client, inShop(kindDeployment, "api"), "")
	must(t, err)
	var out, errs transcript
	streams := kube.Streams{Stdout: &out, Stderr: &errs}
	code, err := Shell(t.Context(), f.client, container, []string{"false"}, streams)
	must(t, err)
	expect(t, fmt.Sprintln(container.Pod, code, &out, &errs), "api-1-a 3 out err\n")
	_, err = Shell(t.Context(), f.client, container, nil, streams)
	expectError(t, err, "has no shell")
	_, err = Shell(t.Context(), f.client, container, []string{"cut-off"}, streams)
	expectError(t, err, "connection to the container broke")
}

func TestMeter(t *testing.T) {
	var meter Meter
	add := func(second, cpuSeconds int64) string {
		sample := docker.Usage{Time: time.Unix(second, 0), CPU: time.Duration(cpuSeconds) * time.Second, MemoryBytes: 5}
		usage, ok := meter.Add(sample, docker.Info{CPUs: 4, MemoryBytes: 8})
		return fmt.Sprint(ok, usage.CPU, usage.MemoryBytes, usage.MemoryLimit)
	}
	expect(t, []string{add(0, 100), add(2, 102), add(4, 1), add(6, 50)}, []string{"false 0 0 0", "true 0.25 5 8", "false 0 0 0", "true 1 5 8"})
}
