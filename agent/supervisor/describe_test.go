package supervisor

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/clusters/driver"
	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/internal/project/projecttest"
	"lok8s.dev/lo/services"
	"lok8s.dev/lo/services/desired"
	"lok8s.dev/lo/services/tilt"
)

func pod(name, service string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: Pod, metadata: {name: %s, labels: {lok8s.dev/name: %s}}, "+
		"spec: {containers: [{name: main, image: lok8s.local/%[2]s}]}}\n", name, service)
}

// upAndWell has a service with two workloads, one that is off, and a workload outside both.
func upAndWell(t *testing.T) facts {
	t.Helper()
	f := facts{
		domain: project.Domain{Name: "lok8s.dev", Project: projecttest.New(t, projecttest.Files{
			"clusters/lok8s.dev/cluster.lok8s.yaml": "{apiVersion: cluster.lok8s.dev/v1beta1, kind: Lo, metadata: {name: shop}, " +
				"spec: {cluster: {domain: lok8s.dev}, bootstrap: []}}",
			"clusters/lok8s.dev/kustomization.yaml": "resources: [all.yaml]",
			"clusters/lok8s.dev/all.yaml": pod("api", "api") + pod("mailer", "api") +
				"---\n{apiVersion: v1, kind: Pod, metadata: {name: db}, spec: {containers: [{name: db, image: postgres}]}}",
			"services.yaml":         "services: {api: {}, old: {enabled: false}}",
			"services.default.yaml": "services: {api: {namespace: \"${SPACE}\"}}",
			"api/lok8s.yaml":        "build: {dockerfile: Dockerfile}",
			"api/Dockerfile":        "FROM busybox",
		})},
		env:  proc.Env{"SPACE": "shop"},
		read: true, observedAt: time.Now(), observed: driver.Observed{State: driver.Running},
		record: intent.Record{Want: intent.Up}, process: &tilt.Process{}, tiltfile: "new",
		tiltState: tilt.State{Loaded: "new", Resources: []tilt.Resource{
			{Name: "api", Phase: tilt.Live}, {Name: "mailer", Phase: tilt.Live}, {Name: "db", Phase: tilt.Live},
		}},
	}
	reading, settled := assess(f, attended, nil)
	projecttest.Expect(t, settled.Findings)
	f.good, f.settled, f.record.Files = &reading, settled, reading.OptionalFiles(nil)
	return f
}

func problemsOf(f facts, asked attendance) finding.List {
	_, settled := assess(f, asked, nil)
	return settled.Findings
}

func summary(state api.Project) string {
	parts := []string{string(state.Phase)}
	for _, service := range state.Services {
		parts = append(parts, strings.TrimSpace(fmt.Sprintf("%s %s %s", service.Name, service.State, service.Detail)))
	}
	return strings.Join(parts, " | ")
}

func TestDescribe(t *testing.T) {
	failed := &api.Operation{Kind: api.OperationUp, Finished: time.Now(), Failure: finding.From(errors.New("no"))}
	for want, change := range map[string]func(*facts){
		"ready | api live | old off | db live": func(f *facts) { f.operation = failed }, // it has recovered since
		"degraded | api crashing mailer: exit 1 | old off | db live": func(f *facts) {
			f.tiltState.Resources[0].Phase = tilt.Building
			f.tiltState.Resources[1] = tilt.Resource{Name: "mailer", Phase: tilt.Crashing, Detail: "exit 1"}
		},
		"degraded | api live | old off | db live":                         func(f *facts) { f.provisionErr = errors.New("the name is taken") },
		"updating | api live | old off | db live":                         func(f *facts) { f.tiltState.Loaded = "old" },
		"updating | api live | old off | db waiting":                      func(f *facts) { f.tiltState.Resources = f.tiltState.Resources[:2] },
		"ready | api live | mailer live | db live":                        func(f *facts) { f.good, f.settled = nil, desired.Settlement{} }, // started on a broken file
		"degraded | api waiting for Tilt | old off | db waiting for Tilt": func(f *facts) { f.process = nil },
		"failed | api waiting for Tilt | old off | db waiting for Tilt":   func(f *facts) { f.process, f.operation = nil, failed },
		"starting | api waiting for the cluster | old off | db waiting for the cluster": func(f *facts) {
			f.process, f.observed.State, f.record.Want = nil, driver.Absent, intent.Down
			f.operation = &api.Operation{Kind: api.OperationUp}
		},
		"stopping | api down | old off | db down":    func(f *facts) { f.process, f.operation = nil, &api.Operation{Kind: api.OperationDown} },
		"provisioned | api down | old off | db down": func(f *facts) { f.process, f.record.Want = nil, intent.Provisioned },
		"down | api down | old off | db down": func(f *facts) {
			f.process, f.observed.State, f.record.Want = nil, driver.Absent, intent.Down
		},
	} {
		f := upAndWell(t)
		change(&f)
		if got := summary(describe(f)); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestAFileThatIsGoneIsAnErrorUntilTheUserAsks(t *testing.T) {
	for _, name := range []string{"services.yaml", "services.default.yaml", "api/lok8s.yaml", "clusters/lok8s.dev/kustomization.yaml"} {
		f := upAndWell(t)
		if err := os.Remove(filepath.Join(f.domain.Root, name)); err != nil {
			t.Fatal(err)
		}
		if problems := problemsOf(f, unattended); !problems.HasErrors() || !strings.Contains(problems.Error(), name+": the file is gone") {
			t.Errorf("without %s, unattended: %v", name, problems)
		}
		if problems := problemsOf(f, attended); problems.HasErrors() {
			t.Errorf("without %s, after lo up: %v", name, problems)
		}
	}
}

func TestABuildWithoutItsDockerfileIsRefusedBeforeTiltSeesIt(t *testing.T) {
	f := upAndWell(t)
	if err := os.Remove(filepath.Join(f.domain.Root, "api/Dockerfile")); err != nil {
		t.Fatal(err)
	}
	problems := problemsOf(f, attended)
	projecttest.Expect(t, problems, "error api/lok8s.yaml ... api cannot be built without ... api/Dockerfile", "warning api/lok8s.yaml")
}

func TestANewAgentLeavesAServiceWithABrokenFileAlone(t *testing.T) {
	f := upAndWell(t)
	if err := os.WriteFile(filepath.Join(f.domain.Root, "api/lok8s.yaml"), []byte("build: ["), 0o644); err != nil {
		t.Fatal(err)
	}
	f.env = f.env.With(proc.Env{"HOME": t.TempDir()})
	f.settled.Taken[0].Components[0].Build.Options = []services.Option{
		{Name: "target", Value: services.Text("dev")}, {Name: "pull", Value: services.Flag(true)}, {Name: "only", Value: services.TextList{"src"}},
	}
	if err := newSupervisor(f.domain, f.env).noteDeployed(f); err != nil {
		t.Fatal(err)
	}
	if f.deployed = newSupervisor(f.domain, f.env).board.get().deployed; !reflect.DeepEqual(f.deployed["api"], f.settled.Taken[0]) {
		t.Errorf("stored %+v, and read %+v", f.settled.Taken[0], f.deployed["api"])
	}
	reading, settled := assess(f, unattended, nil)
	f.good, f.settled = &reading, settled
	if got := summary(describe(f)); settled.Blocked || len(settled.Plan.Resources) != 3 || !strings.HasPrefix(got, "degraded | api failed api/lok8s.yaml:") {
		t.Errorf("blocked %v, %d resources, %s", settled.Blocked, len(settled.Plan.Resources), got)
	}
}

func TestAShellThatLacksAVariableCannotUndoIt(t *testing.T) {
	f := upAndWell(t)
	f.record.Variables, f.env = f.good.Variables(f.env), nil
	if problems := problemsOf(f, attended); !problems.HasErrors() || !strings.Contains(problems.Error(), "deployed with SPACE") {
		t.Errorf("while up: %v", problems)
	}
	f.record.Want = intent.Down
	if problems := problemsOf(f, attended); problems.HasErrors() {
		t.Errorf("while down: %v", problems)
	}
}

func TestTheAgentNeverMakesAClusterOrGuessesAValue(t *testing.T) {
	for want, change := range map[string]func(*facts){
		"the cluster is gone":          func(f *facts) { f.observed.State = driver.Absent },
		"the cluster is stopped":       func(f *facts) { f.observed.State = driver.Stopped },
		"the last up was interrupted":  func(f *facts) { f.record.Unfinished = "1" },
		"wait for the value of SECRET": func(f *facts) { f.record.Variables = []string{"SECRET"} },
	} {
		f := upAndWell(t)
		if err := whyNotUnattended(f); err != nil {
			t.Fatal(err)
		}
		change(&f)
		if err := whyNotUnattended(f); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
