package services_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/internal/project/projecttest"
	"lok8s.dev/lo/services"
)

type files = projecttest.Files

func load(t *testing.T, all files, env proc.Env) (*services.Catalog, finding.List) {
	return services.Load(projecttest.New(t, all), "lok8s.local", env, nil)
}

func TestEveryField(t *testing.T) {
	p := projecttest.New(t, files{
		"services.yaml": "services:\n  api: {path: src, namespace: shop, watch: [../go.mod]}",
		"src/lok8s.yaml": `
build:
  context: ..
  build_args: [TOKEN]
  only: src
  pull: true
  entrypoint: [sh, -c, run]
  live_update:
    restart_container: {}
    run: {cmd: echo $HOME, trigger: main.go, echo_off: true}
    sync: {local_path: ., remote_path: /app}
    fall_back_on: [{files: ../go.mod}]
ports: [{from: 80, to: 8080}]
links: ["http://a", {url: "http://b", name: B}]
workloads: [server]
tilt:
  resource_deps: [db, schema]
  labels: [back]
  extra_resources: [{name: schema, objects: ["migrate:job"], resource_deps: [db], labels: [data]}]
  hooks:
    - {name: seed, do: recreate, targets: {app: seed}, deps: [seed.sql]}
    - {name: gen, cmd: make, env: {N: 1}, resource_deps: ["hook:seed"], allow_parallel: true}`,
		"src/lok8s.Dockerfile": "", "go.mod": "",
	})
	var inputs project.Inputs
	got, findings := services.Load(p, "own.test", proc.Env{"TOKEN": ""}, &inputs)
	projecttest.Expect(t, findings)
	in := func(path string) string { return filepath.Join(p.Root, path) }
	want := &services.Catalog{
		Prefix: "own.test", ParallelPulls: 1, Variables: []string{"LOK8S_SERVICE_CONFIG", "TOKEN"},
		Services: []services.Service{{
			Name: "api", Enabled: true, Source: services.Built, Dir: in("src"), Namespace: "shop", Watch: []string{in("go.mod")},
			Components: []services.Component{{
				Name: "api",
				Build: &services.Build{
					Context: p.Root, Dockerfile: in("src/lok8s.Dockerfile"), Args: []string{"TOKEN"},
					Options: []services.Option{
						{Name: "entrypoint", Value: services.TextList{"sh", "-c", "run"}},
						{Name: "only", Value: services.Text("src")}, {Name: "pull", Value: services.Flag(true)},
					},
					LiveUpdate: services.LiveUpdate{
						FallBackOn: []string{in("go.mod")}, Sync: []services.Sync{{Local: in("src"), Remote: "/app"}},
						Run: []services.Run{{Command: "echo $HOME", Triggers: []string{in("src/main.go")}, EchoOff: true}}, Restart: true,
					},
				},
				Ports: []services.Port{{Host: 80, Container: 8080}}, Workloads: []string{"server"},
				Links: []services.Link{{URL: "http://a"}, {URL: "http://b", Name: "B"}},
			}},
			ResourceDeps: []string{"db", "schema"}, Labels: []string{"back"},
			ExtraResources: []services.ExtraResource{{Name: "schema", Objects: []string{"migrate:job"}, ResourceDeps: []string{"db"}, Labels: []string{"data"}}},
			Hooks: []services.Hook{
				{Name: "seed", Action: services.Recreate, Targets: map[string]string{"app": "seed"}, Deps: []string{in("src/seed.sql")}},
				{
					Name: "gen", Command: "make", Env: map[string]string{"N": "1"}, ResourceDeps: []string{"hook:seed"},
					Options: []services.Option{{Name: "allow_parallel", Value: services.Flag(true)}},
				},
			},
		}},
	}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreTypes(finding.Pos{}, map[string]finding.Pos{})); diff != "" {
		t.Error(diff)
	}
	wantInputs := []string{in("go.mod"), in("services.default.yaml"), in("services.yaml"), in("src/lok8s.Dockerfile"), in("src/lok8s.yaml")}
	if !slices.Equal(inputs.Paths(), wantInputs) {
		t.Errorf("inputs are %v", inputs.Paths())
	}
	projecttest.Expect(t, got.Services[0].Obstacles(proc.Env{"TOKEN": ""}))
	projecttest.Expect(t, got.Services[0].Obstacles(nil), "error src/lok8s.yaml:2:1: api needs the build argument TOKEN")
}

func TestImages(t *testing.T) {
	docker := proc.Env{"DOCKER_REGISTRY": "https://r.test/org/", "DOCKER_PROJECT": "main", "DOCKER_TAG": "7"}
	for _, tt := range []struct {
		text     string
		env      proc.Env
		want     string
		findings []string
	}{
		{"services: {api: {}}", docker, "built", nil},
		{"services: {api: {build: true, image: 'r:5000/a:v1'}}", nil, "pinned r:5000/a:v1", nil},
		{"services: {api: {image: 'a:$TAG'}}", nil, "pinned a:", []string{"warning services.yaml:1:25 ... without $TAG"}},
		{"services: {api: {build: false}}", docker, "pulled lok8s.cache/main/api:7 r.test/org/main/api:7", nil},
		{"registry: {endpoint: e.test, tag: 1.30}\nservices: {api: {build: false, registry: {branch: pr}}}", docker, "pulled lok8s.cache/pr/api:1.30 e.test/pr/api:1.30", nil},
		{"registry: {endpoint: e.test, tag: '${NONE}'}\ndefaults: {build: false}\nservices: {api: {}}", nil, "pulled lok8s.cache/api:latest e.test/api:latest", nil},
		{"services: {api: {build: false}}", nil, "unresolved", []string{"warning services.yaml:1:12 ... no registry"}},
	} {
		catalog, findings := load(t, files{"services.yaml": tt.text, "api/lok8s.yaml": "build: {}", "api/Dockerfile": ""}, tt.env)
		projecttest.Expect(t, findings, tt.findings...)
		api := catalog.Services[0]
		if got := strings.TrimSpace(string(api.Source) + " " + api.Image + " " + api.RemoteImage); got != tt.want {
			t.Errorf("%s: got %q, want %q", tt.text, got, tt.want)
		}
		if (api.Components[0].Build != nil) != (api.Source == services.Built) {
			t.Errorf("%s: build is %v", tt.text, api.Components[0].Build)
		}
	}
}

func TestOverrideFiles(t *testing.T) {
	all := files{
		"services.base.yaml":    "services:\n  b: {image: one, namespace: base}\n  a:\n    image: one\n    enabled: ${ON}",
		"services.ci.yaml":      "services: {b: {image: two}, a: {image: two}}",
		"services.default.yaml": "services: {a: {image: three}}",
		"services.bad.yaml":     "services:\n  b: {replicas: 2}",
	}
	catalog, findings := load(t, all, proc.Env{"LOK8S_SERVICE_CONFIG": "ci", "ON": "false"})
	projecttest.Expect(t, findings)
	b, a := catalog.Services[0], catalog.Services[1]
	if b.Image != "two" || b.Namespace != "base" || a.Image != "three" || a.Enabled || !slices.Contains(catalog.Variables, "ON") {
		t.Errorf("got %+v", catalog)
	}
	_, findings = load(t, all, proc.Env{"LOK8S_SERVICE_CONFIG": "bad", "ON": "x"})
	projecttest.Expect(t, findings, `services.bad.yaml:2:7: unknown key "replicas" in services.b`, "services.base.yaml:5:14")
}

func TestMissingIsNotEmpty(t *testing.T) {
	for missing, all := range map[bool]files{true: nil, false: {"services.yaml": "services: {}"}} {
		if catalog, findings := load(t, all, nil); len(findings) > 0 || catalog.Missing != missing || len(catalog.Services) > 0 {
			t.Errorf("got %+v, %v", catalog, findings)
		}
	}
}

func TestCatalogRules(t *testing.T) {
	for text, want := range map[string]string{
		"# nothing\n":            ": services.yaml is empty | Write services: {}",
		"- api":                  ":1:1: the file must be a map, not a list",
		"service: {}":            `:1:1: unknown key "service" | Did you mean "services"?`,
		"services: {api: }":      ":1:12: services.api is empty",
		"services: {My App: {}}": ":1:12: services.My App needs another name",
		"services: {a: {image: b, registry: {}}}":      ":1:23: services.a.image cannot be set together with registry ... services.yaml:1:26",
		"services: {a: {image: 'b c'}}":                ":1:23 ... must be an image reference",
		"services: {a: {image: b, namespace: A}}":      ":1:37 ... must be a namespace name",
		"defaults: {dockerfile: prod}":                 ":1:24 ... must be service or production",
		"registry: {endpoint: 'https://me:pw@r.test'}": ":1:22: registry.endpoint must not hold credentials |",
		"registry: {parallel: -1}":                     ":1:22 ... whole number",
	} {
		catalog, findings := load(t, files{"services.yaml": text, "api/lok8s.yaml": "build: {}", "api/Dockerfile": ""}, nil)
		projecttest.Expect(t, findings, "error services.yaml"+want)
		if catalog != nil {
			t.Errorf("%s gave a catalog", text)
		}
	}
}

func TestServiceFileRules(t *testing.T) {
	const build = "build: {}\n"
	for text, want := range map[string]string{
		"":               ": api/lok8s.yaml is empty",
		"a: \xff":        ":1:4: byte 0xFF",
		"ports: []":      ":1:1: the file needs build or components",
		"components: []": ":1:1: components is empty",
		build + "components: [{name: a, build: {}}]":                         ":2:1: components cannot be set together with build",
		"components: [{name: a}]":                                            ":1:14: components[0].build is required",
		"components: [{name: web, build: {}}]":                               `:1:21: the name "web" is already used at services.yaml:1:12`,
		"components: [{name: api, build: {}}, {name: api, build: {}}]":       ":1:45 ... already used at api/lok8s.yaml:1:21",
		"build: {traget: a}":                                                 `:1:9: unknown key "traget" in build | Did you mean "target"?`,
		"build: {pull: always}":                                              ":1:15: build.pull must be true or false",
		"build: {container_args: a}":                                         ":1:25: build.container_args must be a list",
		"build: {dockerfile: a, dockerfile_contents: b}":                     ":1:21 ... together with dockerfile_contents",
		"build: {build_args: {A: b}}":                                        ":1:9 ... a list of variable names",
		"build: {build_args: [A=secret]}":                                    `:1:22: build.build_args[0] must be a name without a value | Write "A", and`,
		"build: {live_update: {sync: {local_path: ., remote_path: app}}}":    ":1:58 ... must be an absolute path",
		"build: {live_update: {sync: {local_path: ../web, remote_path: /}}}": ":1:42 ... lies outside the build context",
		build + "ports: [80]":                                                ":2:9: ports[0] must be a map",
		build + "ports: [{from: 1, to: 65536}]":                              ":2:23 ... from 1 to 65535",
		build + "ports: [{from: 80, to: 1}]":                                 ":2:16: host port 80 is already forwarded to web at web/lok8s.yaml:2:16",
		build + "links: [{name: a}]":                                         ":2:9: links[0].url is required",
		build + "tilt: {labels: [a/b]}":                                      ":2:17 ... must be a label",
		build + "tilt: {resource_deps: [api]}":                               `:2:24: "api" depends on itself`,
		build + "tilt: {resource_deps: [web]}":                               ":2:24: resource_deps form a cycle: web → api → web",
		build + "tilt: {resource_deps: ['hook:x']}":                          `:2:24: "api" has no hook "x"`,
		build + "tilt: {extra_resources: [{name: api}]}":                     ":2:33 ... already used",
		build + "tilt: {extra_resources: [{name: a, objects: [b]}]}":         ":2:46 ... name:kind",
		build + "tilt: {hooks: [{name: a}]}":                                 ":2:16: tilt.hooks[0] does nothing",
		build + "tilt: {hooks: [{name: a, do: apply}]}":                      ":2:30 ... needs targets",
		build + "tilt: {hooks: [{name: a, cmd: b, do: apply}]}":              ":2:31 ... together with do",
		build + "tilt: {hooks: [{name: a, cmd: b}, {name: a, cmd: c}]}":      ":2:35 ... repeats the name",
	} {
		t.Run(want, func(t *testing.T) {
			catalog, findings := load(t, files{
				"services.yaml":  "services: {web: {}, api: {}}",
				"web/lok8s.yaml": build + "ports: [{from: 80, to: 80}]\ntilt: {resource_deps: [api]}", "web/Dockerfile": "",
				"api/lok8s.yaml": text, "api/Dockerfile": "",
			}, nil)
			projecttest.Expect(t, findings, "error api/lok8s.yaml"+want)
			web, api := catalog.Services[0], catalog.Services[1]
			if web.Problems != nil || web.Components[0].Build == nil {
				t.Errorf("the other service suffers: %+v", web)
			}
			if !slices.Equal(api.Problems, findings) || api.Components[0].Build != nil {
				t.Errorf("the broken service is %+v", api)
			}
			if slices.ContainsFunc(api.Components, func(c services.Component) bool { return c.Name == "web" }) {
				t.Error("the broken service claims the other's objects")
			}
		})
	}
}

func TestDisabledServiceIsCheckedWithoutWarnings(t *testing.T) {
	_, findings := load(t, files{
		"services.yaml": "services: {a: {enabled: false}, b: {enabled: false}, c: {}}",
		"a/lok8s.yaml":  "build:\n  build_args: [X]\n  live_update:\n    sync: {local_path: x, container_path: /x}\n    run: {command: x}",
	}, nil)
	projecttest.Expect(t, findings,
		"4:5: build.live_update.sync.remote_path is required", `4:27 ... Did you mean "remote_path"?`,
		"5:5: build.live_update.run.cmd is required", `5:11 ... Did you mean "cmd"?`,
		"warning services.yaml:1:54: c has no c/lok8s.yaml")
}

func TestDockerfile(t *testing.T) {
	const live = ", live_update: {run: {cmd: x}}}"
	for _, tt := range []struct {
		mode, build, present, want string
		findings                   []string
	}{
		{"service", "{context: ." + live, "Dockerfile", "Dockerfile", nil},
		{"service", "{context: ." + live, "other", "Dockerfile", []string{`warning ... "a/Dockerfile", which does not exist`}},
		{"production", "{context: ." + live, "Dockerfile", "Dockerfile", nil},
		{"production", "{dockerfile: x/lok8s.Dockerfile" + live, "x/Dockerfile", "x/Dockerfile", nil},
		{"production", "{dockerfile: lok8s.Dockerfile" + live, "lok8s.Dockerfile", "lok8s.Dockerfile", []string{"warning ... used in production mode"}},
	} {
		catalog, findings := load(t, files{"services.yaml": "services: {a: {dockerfile: " + tt.mode + "}}", "a/lok8s.yaml": "build: " + tt.build, "a/" + tt.present: ""}, nil)
		projecttest.Expect(t, findings, tt.findings...)
		build := catalog.Services[0].Components[0].Build
		if build.Dockerfile != filepath.Join(catalog.Services[0].Dir, tt.want) || (build.LiveUpdate.Run == nil) != (tt.mode == "production") {
			t.Errorf("%+v: got %+v", tt, build)
		}
	}
}
