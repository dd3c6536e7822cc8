//go:build e2e

package tilt

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"lok8s.dev/lo/clusters/build"
	"lok8s.dev/lo/clusters/kube"
	"lok8s.dev/lo/services"
	"lok8s.dev/lo/services/deploy"
)

// story has two built services, one of them with a sync, and a Job that shares web's ConfigMap.
type story struct {
	*bench
	catalog                *services.Catalog
	page, source, schema   string
	greeting, token, extra string
}

const genHook, applyHook = "» web:gen", "» web:roll"

func newStory(t *testing.T) *story {
	s := &story{bench: newBench(t), greeting: "hello", token: "first", catalog: &services.Catalog{Prefix: "lok8s.local"}}
	s.env["XDG_STATE_HOME"] = filepath.Join(s.env["HOME"], "state")
	s.opts.Lo = []string{"echo", "--domain", "shop.dev"}
	web, api := s.build("web", "FROM busybox\nCOPY . /app\n"), s.build("api", "FROM busybox\nCOPY . /app\n")
	s.page, s.source = put(t, filepath.Join(web.Context, "www/index.html"), "one"), put(t, filepath.Join(api.Context, "main"), "one")
	s.schema = put(t, filepath.Join(s.opts.Root, "schema/a.sql"), "one")
	web.LiveUpdate.Sync = []services.Sync{{Local: filepath.Dir(s.page), Remote: "/app/www"}}
	s.catalog.Services = []services.Service{
		{Name: "web", Enabled: true, Components: []services.Component{{Name: "web", Build: &web.Build}}, Hooks: []services.Hook{
			{
				Name: "gen", Deps: []string{filepath.Dir(s.schema)}, Env: map[string]string{"WORD": `it's $x`},
				Command: `echo "$LOK8S_SERVICE $LOK8S_HOOK $WORD $XDG_STATE_HOME" | tee -a runs; ! grep -q bad schema/a.sql`,
			},
			{Name: "roll", Action: services.Restart, Targets: map[string]string{"b": "2", "a": "1"}, ResourceDeps: []string{"web"}},
		}},
		{Name: "api", Enabled: true, Components: []services.Component{{Name: "api", Build: &api.Build}}, ResourceDeps: []string{"hook:web:gen"}},
	}
	return s
}

// plan applies the kept objects, as the agent does before Tilt gets the rest.
func (s *story) plan() deploy.Plan {
	const words = "envFrom: [{configMapRef: {name: words}}]"
	web := deployment("web", `image: lok8s.local/web, command: [sh, -c, "echo $GREETING from web; exec sleep 999"], `+words)
	api := deployment("api", `image: lok8s.local/api, command: [sh, -c, "echo $TOKEN in api; exec sleep 999"], envFrom: [{secretRef: {name: key}}]`)
	var objects []build.Object
	for _, one := range []*unstructured.Unstructured{web, api} {
		one.SetLabels(map[string]string{deploy.NameLabel: one.GetName()})
		objects = append(objects, build.Object{Unstructured: one})
	}
	for _, text := range []string{
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: words}, data: {GREETING: ` + s.greeting + `}}`,
		`{apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {TOKEN: ` + s.token + `}}`,
		`{apiVersion: v1, kind: Pod, metadata: {name: bare}, spec: {terminationGracePeriodSeconds: 0, containers: [
			{name: main, image: "lab/nettools:1", command: [sh, -c, "echo $GREETING from bare; exec sleep 999"], ` + words + `}]}}`,
		`{apiVersion: batch/v1, kind: Job, metadata: {name: seed}, spec: {` + s.extra + ` template: {spec: {restartPolicy: Never, containers: [
			{name: main, image: "lab/nettools:1", command: [sh, -c, "echo $GREETING from seed"], ` + words + `}]}}}}`,
	} {
		objects = append(objects, build.Object{Unstructured: object(text)})
	}
	plan, findings := deploy.Divide(s.catalog, objects, "", []byte("salt"))
	kubeconfig, err := os.ReadFile(s.launch.Kubeconfig)
	if err != nil || len(findings) > 0 {
		s.t.Fatal(err, findings)
	}
	cluster, err := kube.Connect(kubeconfig)
	must(s.t, err)
	defer cluster.Close()
	_, err = cluster.Apply(s.t.Context(), plan.Kept, "default")
	must(s.t, err)
	return plan
}

// settled waits until all is live and each of the named has had a new update, and
// expects no other to have had one.
func (s *story) settled(before State, updated ...string) State {
	s.t.Helper()
	moved := func(now Resource) bool {
		return !now.LastUpdate.Started.Equal(named(before, now.Name).LastUpdate.Started)
	}
	after := s.await("updates of "+strings.Join(updated, ", "), func(state State) bool {
		return state.Loaded == s.hash && !slices.ContainsFunc(state.Resources, func(r Resource) bool {
			return r.Phase != Live || slices.Contains(updated, r.Name) && (!moved(r) || r.LastUpdate.Finished.IsZero())
		})
	})
	for _, now := range after.Resources {
		if !slices.Contains(updated, now.Name) && (moved(now) || now.Pod != named(before, now.Name).Pod) {
			s.t.Errorf("%s was touched: %+v", now.Name, now)
		}
	}
	return after
}

func (s *story) expectReason(state State, name, want string) {
	s.t.Helper()
	if got := named(state, name); got.LastUpdate.Reason != want {
		s.t.Errorf("%s has the reason %q, want %q: %+v", name, got.LastUpdate.Reason, want, got)
	}
}

func TestChangesHoldsAndHooks(t *testing.T) {
	s := newStory(t)
	s.write(s.plan())
	s.start()
	must(t, s.process.SetHeld(t.Context(), false)) // as the agent does, while the first load runs
	state := s.settled(State{}, "web", "api", "bare", "seed")
	s.expectReason(state, "web", "first build")
	s.awaitPhase(genHook, Live, "waits for a change")
	for _, part := range []func(State) State{s.testConfigChanges, s.testHold, s.testHooks} {
		state = part(state)
	}
}

func (s *story) testConfigChanges(state State) State {
	s.t.Log("A ConfigMap restarts its users with the new value, and a Secret its own.")
	s.greeting = "howdy"
	s.deploy(s.plan())
	state = s.settled(state, "web", "bare", "seed")
	s.expectReason(state, "web", "configuration changed")
	for _, name := range []string{"web", "bare", "seed"} {
		s.awaitLine(name, FromPod, "howdy from "+name)
	}
	job := s.uid("job/seed")
	s.token, s.extra = "second", "backoffLimit: 1,"
	s.deploy(s.plan())
	state = s.settled(state, "api", "seed")
	s.awaitLine("api", FromPod, "second in api")
	if s.uid("job/seed") == job {
		s.t.Error("the changed Job did not run again")
	}
	return state
}

func (s *story) testHold(state State) State {
	t := s.t
	t.Log("A hold catches a save just before it, and outlasts a load.")
	changed := func(state State) bool {
		return named(state, "web").Changed && named(state, "api").Changed && named(state, genHook).Changed
	}
	save := func(text string) {
		for _, path := range []string{s.page, s.source, s.schema} {
			put(t, path, text)
		}
	}
	save("two")
	began := time.Now()
	must(t, s.process.SetHeld(t.Context(), true))
	t.Log("held after", time.Since(began))
	s.await("waiting changes", changed)
	s.catalog.Services[0].Labels = []string{"front"}
	s.deploy(s.plan())
	save("three")
	time.Sleep(time.Second) // nothing must come of it
	if state = s.settled(state); !changed(state) || named(state, "seed").Changed {
		t.Errorf("while held: %+v", state)
	}
	must(t, s.process.Trigger(t.Context(), "seed"))
	held := s.settled(state, "seed")
	s.expectReason(held, "seed", "asked for")

	t.Log("Whoever adopts Tilt can release it: one sync, one build and one run.")
	adopted, err := Start(t.Context(), s.launch)
	must(t, err)
	must(t, adopted.SetHeld(t.Context(), false))
	state = s.settled(held, "web", "api", genHook)
	for _, name := range []string{"web", "api"} {
		if now := named(state, name); now.Changed || !now.Updates[1].Started.Equal(named(held, name).LastUpdate.Started) {
			t.Errorf("%s did not catch up in one step: %+v", name, now)
		}
	}
	web := named(state, "web")
	if page := s.run("kubectl", "exec", "-n", web.Namespace, web.Pod, "--", "cat", "/app/www/index.html"); page != "three" || web.Pod != named(held, "web").Pod {
		t.Errorf("the page is %q in %+v", page, web)
	}
	s.expectReason(state, "web", "www/index.html changed")
	s.expectReason(state, "api", "main changed")

	t.Log("A second hold, with no load, works as well.")
	must(t, s.process.SetHeld(t.Context(), true))
	put(t, s.page, "four")
	s.await("the waiting change", func(state State) bool { return named(state, "web").Changed })
	time.Sleep(300 * time.Millisecond)
	s.settled(state)
	must(t, s.process.SetHeld(t.Context(), false))
	state = s.settled(state, "web")
	put(t, s.page, "five")
	if state = s.settled(state, "web"); named(state, "web").Pod != web.Pod {
		t.Errorf("the pod was replaced: %+v", state)
	}
	return state
}

func (s *story) testHooks(state State) State {
	t := s.t
	t.Log("A hook runs in the root with its environment, fails with its cause, and can be asked for.")
	line := "web gen it's $x " + s.env["XDG_STATE_HOME"]
	if runs, _ := os.ReadFile(filepath.Join(s.opts.Root, "runs")); string(runs) != line+"\n" {
		t.Errorf("runs = %q", runs)
	}
	s.awaitLine(genHook, FromBuild, line)
	put(t, s.schema, "bad")
	if failed := s.awaitPhase(genHook, Failed, "exit status 1"); failed.LastUpdate.Error != failed.Detail || failed.LastUpdate.Reason != "a.sql changed" {
		t.Errorf("failed = %+v", failed)
	}
	put(t, s.schema, "good")
	must(t, s.process.Trigger(t.Context(), applyHook))
	s.awaitLine(applyHook, FromBuild, "--domain shop.dev hooks restart --selector a=1,b=2")
	return s.settled(state, genHook, applyHook)
}
