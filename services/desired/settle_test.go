package desired

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/internal/project/projecttest"
	"lok8s.dev/lo/services"
)

// read gives web, which needs api, which needs db, with some files replaced.
func read(t *testing.T, choices intent.Choices, changed projecttest.Files) Reading {
	files := projecttest.Files{
		"clusters/lok8s.dev/cluster.lok8s.yaml": "{apiVersion: cluster.lok8s.dev/v1beta1, kind: Lo, metadata: {name: shop}, " +
			"spec: {cluster: {domain: lok8s.dev}, bootstrap: []}}",
		"clusters/lok8s.dev/kustomization.yaml": "resources: [all.yaml]",
		"services.yaml":                         "registry: {endpoint: example.com}\nservices: {web: {}, api: {}, db: {build: false}}",
		"web/lok8s.yaml":                        "{build: {context: .}, tilt: {resource_deps: [api]}}",
		"api/lok8s.yaml":                        "{build: {context: .}, ports: [{from: 81, to: 80}], tilt: {resource_deps: [db]}}",
	}
	for _, name := range []string{"web", "api", "db"} {
		files[name+"/Dockerfile"] = "FROM busybox"
		files["clusters/lok8s.dev/all.yaml"] += fmt.Sprintf("---\n{apiVersion: v1, kind: Pod, metadata: {name: %s, "+
			"labels: {lok8s.dev/name: %[1]s}}, spec: {containers: [{name: main, image: lok8s.local/%[1]s}]}}\n", name)
	}
	maps.Copy(files, changed)
	return Read(project.Domain{Name: "lok8s.dev", Project: projecttest.New(t, files)}, nil, choices)
}

// outline is "blocked", or each resource with its ports, and then each faulty service after a "!".
func outline(s Settlement) string {
	if s.Blocked {
		return "blocked"
	}
	var parts []string
	for _, resource := range s.Plan.Resources {
		parts = append(parts, resource.Name+strings.Repeat(":port", len(resource.Ports)))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Faults)) {
		parts = append(parts, "!"+name)
	}
	return strings.Join(parts, " ")
}

func TestAFaultyServiceStaysAsItWas(t *testing.T) {
	deployed := map[string]services.Service{}
	for _, service := range read(t, intent.Choices{}, nil).Settle(Situation{}).Taken {
		deployed[service.Name] = service
	}
	for name, file := range map[string]string{
		"no YAML": "build: [", "emptied": "", "an unknown key": "{build: {context: .}, portz: []}",
		"no Dockerfile": "build: {dockerfile: nowhere}", "an unset argument": "build: {build_args: [TOKEN]}",
		"a workload that does not exist": "{build: {context: .}, workloads: [nobody]}",
	} {
		reading := read(t, intent.Choices{}, projecttest.Files{"api/lok8s.yaml": file})
		for want, situation := range map[string]Situation{
			"web api:port db !api": {BuildEnv: proc.Env{}, Deployed: deployed},
			"db !api":              {BuildEnv: proc.Env{}},
		} {
			if got := outline(reading.Settle(situation)); got != want {
				t.Errorf("%s: got %q, want %q", name, got, want)
			}
		}
	}
}

func TestAnErrorThatIsNoServicesOwnBlocks(t *testing.T) {
	for _, file := range []string{"services.yaml", "clusters/lok8s.dev/all.yaml", "clusters/lok8s.dev/cluster.lok8s.yaml"} {
		if got := outline(read(t, intent.Choices{}, projecttest.Files{file: "a: ["}).Settle(Situation{})); got != "blocked" {
			t.Errorf("with a broken %s: %q", file, got)
		}
	}
}

func TestAPulledServiceWaitsForItsImage(t *testing.T) {
	uncached := func(service services.Service) bool { return service.Source == services.Pulled }
	reading := read(t, intent.Choices{}, nil)
	settled := reading.Settle(Situation{Uncached: uncached})
	if got := outline(settled) + fmt.Sprint(settled.Waiting); got != "map[api:db web:api]" {
		t.Errorf("at first: %q", got)
	}
	running := map[string]services.Service{"api": reading.Catalog.Services[1]}
	if got := outline(reading.Settle(Situation{Uncached: uncached, Deployed: running})); got != "web api:port" {
		t.Errorf("with api running already: %q", got)
	}
}

func TestChoices(t *testing.T) {
	choices := intent.Choices{}.Switched(false, "web").Switched(true, "db").Building("api", false).Building("web", true)
	reading := read(t, choices, nil)
	settled := reading.Settle(Situation{Choices: choices})
	if api := settled.Services[1]; outline(settled) != "api:port db" || api.Source != services.Pulled || api.OtherSource != services.Built {
		t.Errorf("got %q, with api %s", outline(settled), api.Source)
	}
	// Only the choices that differ from the file stand.
	if got := fmt.Sprint(reading.Standing(choices)); got != "{map[web:false] map[api:false] []}" {
		t.Errorf("standing: %s", got)
	}
	// Dependencies count also through a service that is off.
	if got := reading.WithNeeds([]string{"web"}); !slices.Equal(got, []string{"api", "db", "web"}) {
		t.Errorf("web needs %q", got)
	}
	only := intent.Choices{Only: []string{"db"}}.Switched(true, "web")
	if got := outline(reading.Settle(Situation{Choices: only})); got != "web db" {
		t.Errorf("with only some: %q", got)
	}
}
