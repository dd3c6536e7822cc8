package deploy

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"lok8s.dev/lo/clusters/build"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/services"
)

// workloadOf divides objects that hold one workload.
func workloadOf(t *testing.T, salt string, objects ...build.Object) map[string]any {
	t.Helper()
	plan, findings := Divide(nil, objects, "", []byte(salt))
	if len(findings) > 0 {
		t.Fatal(findings)
	}
	return plan.Resources[0].Workload.Object
}

func TestAWorkloadChangesWithExactlyTheConfigThatItNames(t *testing.T) {
	for podSpec, kind := range map[string]string{
		"volumes: [{configMap: {name: a}}]":                                "ConfigMap",
		"volumes: [{projected: {sources: [{configMap: {name: a}}]}}]":      "ConfigMap",
		"containers: [{envFrom: [{configMapRef: {name: a}}]}]":             "ConfigMap",
		"containers: [{env: [{valueFrom: {configMapKeyRef: {name: a}}}]}]": "ConfigMap",
		"volumes: [{secret: {secretName: a}}]":                             "Secret",
		"volumes: [{projected: {sources: [{secret: {name: a}}]}}]":         "Secret",
		"initContainers: [{envFrom: [{secretRef: {name: a}}]}]":            "Secret",
		"containers: [{env: [{valueFrom: {secretKeyRef: {name: a}}}]}]":    "Secret",
		"imagePullSecrets: [{name: a}]":                                    "",
	} {
		user := object("apps/v1 Deployment user", "spec: {template: {metadata: {annotations: null}, spec: {"+podSpec+"}}}")
		for _, config := range []string{"ConfigMap a default", "Secret a default", "ConfigMap b default", "Secret a other"} {
			words := strings.Fields(config)
			with := func(fields string) map[string]any {
				return workloadOf(t, "salt", user, object("v1 "+words[0]+" "+words[1], fields))
			}
			before := with("metadata: {namespace: " + words[2] + "}, data: {k: one}")
			edited := with("metadata: {namespace: " + words[2] + "}, data: {k: two}")
			if changed := !reflect.DeepEqual(before, edited); changed != (config == kind+" a default") {
				t.Errorf("%s: after an edit of %s, changed = %v", podSpec, config, changed)
			}
			if !reflect.DeepEqual(before, with("metadata: {namespace: "+words[2]+", annotations: {a: b}}, data: {k: one}")) {
				t.Errorf("%s: an annotation of %s counts", podSpec, config)
			}
		}
	}
}

func TestASecretsDigestIsKeyed(t *testing.T) {
	user := object("apps/v1 Deployment user", "spec: {template: {spec: {volumes: [{secret: {secretName: a}}]}}}")
	with := func(salt, value string) map[string]any {
		return workloadOf(t, salt, user, object("v1 Secret a", "stringData: {k: "+value+"}"))
	}
	if reflect.DeepEqual(with("mine", "one"), with("yours", "one")) {
		t.Error("the salt does not count")
	}
	if !reflect.DeepEqual(with("", "one"), with("", "two")) {
		t.Error("the value counts without a salt")
	}
}

func TestTheDigestLiesWhereItMakesNewPods(t *testing.T) {
	const pod = "spec: {containers: [{envFrom: [{configMapRef: {name: a}}]}]}"
	config := object("v1 ConfigMap a", "")
	cron := workloadOf(t, "", object("batch/v1 CronJob c", "spec: {jobTemplate: {spec: {template: {"+pod+"}}}}"), config)
	if descend(cron, "spec", "jobTemplate", "spec", "template", "metadata", "annotations")[configAnnotation] == nil {
		t.Errorf("CronJob = %v", cron)
	}
	if bare := workloadOf(t, "", object("v1 Pod p", pod), config); !strings.Contains(fmt.Sprint(bare["spec"]), configVariable) {
		t.Errorf("Pod = %v", bare)
	}
	template := func(fields string) map[string]any {
		return descend(workloadOf(t, "", object("batch/v1 Job j", "spec: {"+fields+"}")), "spec", "template")
	}
	if reflect.DeepEqual(template("backoffLimit: 1"), template("backoffLimit: 2")) {
		t.Error("a changed Job keeps its template")
	}
}

func hook(name, watched string, startsItself bool, after ...string) func(*services.Service) {
	return func(s *services.Service) {
		s.Hooks = append(s.Hooks, services.Hook{
			Name: name, Command: "true", Deps: []string{watched}, ResourceDeps: after,
			Options: []services.Option{{Name: "auto_init", Value: services.Flag(startsItself)}},
		})
	}
}

func TestOnlyHooksThatWillRunAreWaitedFor(t *testing.T) {
	plan, findings := Divide(catalog(
		built("api", after("hook:first", "hook:gen", "hook:old:gone"), hook("first", "/a", true), hook("gen", "/b", false)),
		built("web", hook("same", "/b/c", false, "hook:api:gen", "api"), hook("apart", "/d", false, "hook:same")),
		built("old", off, hook("gone", "/e", true)),
	), []build.Object{deployment("api"), deployment("web")}, "", nil)
	got := fmt.Sprint(plan.Resources[0].Deps)
	for _, one := range plan.Hooks {
		got += fmt.Sprint("; ", one.Title(), one.After)
	}
	if want := "[» api:first]; » api:first[]; » api:gen[]; » web:same[api » api:gen]; » web:apart[]"; got != want || len(findings) > 0 {
		t.Errorf("got %s\nwant %s\n%v", got, want, findings)
	}
}

func TestAHooksDigestCoversWhatItExecutes(t *testing.T) {
	option := func(name string) []services.Option { return []services.Option{{Name: name, Value: services.Text("x")}} }
	seen := map[string]bool{}
	for i, one := range []services.Hook{
		{Action: services.Restart},
		{Action: services.Restart, Env: map[string]string{"PATH": "."}},
		{Action: services.Restart, Options: option("serve_cmd")},
		{Command: "a"},
		{Command: "b"},
		{Command: "a", Env: map[string]string{"A": "1"}},
		{Command: "a", Options: option("dir")},
		{Command: "a", Options: option("serve_cmd")},
	} {
		digest := Hook{Hook: one}.Digest()
		if seen[digest] || (digest == "") != (i == 0) {
			t.Errorf("%+v has the digest %q", one, digest)
		}
		seen[digest] = true
	}
}

func TestAnUnknownDependencyIsReportedAtItsLine(t *testing.T) {
	entry := finding.Pos{File: "api/lok8s.yaml", Line: 7}
	api := built("api", after("typo"), func(s *services.Service) { s.DepPos = map[string]finding.Pos{"typo": entry} })
	if _, findings := Divide(catalog(api), []build.Object{deployment("api")}, "", nil); len(findings) != 1 || findings[0].Pos != entry {
		t.Errorf("findings = %v", findings)
	}
}

func TestNeedsAndSelect(t *testing.T) {
	plan, _ := Divide(catalog(built("web", after("api", "pg")), built("api", after("auth")), built("auth"), built("mail", after("api"))), []build.Object{
		deployment("web"), deployment("api"), deployment("auth"), deployment("mail"), running("apps/v1 StatefulSet pg", "pg"),
		object("v1 Secret key api", ""), object("v1 Service api api", ""), object("v1 Secret other", ""),
	}, "", nil)
	if got := plan.Needs("web"); !slices.Equal(got, []string{"api", "auth"}) || len(plan.Needs("auth")) > 0 {
		t.Errorf("web needs %v", got)
	}
	selected := plan.Select(map[string]string{NameLabel: "api"})
	if got := outline(selected); !slices.Equal(got, []string{"kept key:secret", "api/api api:service"}) || selected.Resources[0].Workload == nil {
		t.Errorf("selected %v", got)
	}
	if got := outline(plan.Select(nil)); len(got) > 0 {
		t.Errorf("no labels select %v", got)
	}
}
