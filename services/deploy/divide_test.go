package deploy

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"lok8s.dev/lo/clusters/build"
	"lok8s.dev/lo/services"
)

// object makes "group/version Kind name [label]", with further fields in YAML's flow style.
func object(header, fields string) build.Object {
	words := strings.Fields(header)
	made := &unstructured.Unstructured{}
	if err := yaml.Unmarshal(fmt.Appendf(nil, "{apiVersion: %s, kind: %s, %s}", words[0], words[1], fields), made); err != nil {
		panic(err)
	}
	made.SetName(words[2])
	if len(words) > 3 {
		made.SetLabels(map[string]string{NameLabel: words[3]})
	}
	return build.Object{Unstructured: made}
}

func running(header, image string) build.Object {
	return object(header, "spec: {template: {spec: {containers: [{image: '"+image+"'}]}}}")
}

func deployment(name string) build.Object {
	return running("apps/v1 Deployment "+name+" "+name, "lok8s.local/"+name)
}

func built(name string, edits ...func(*services.Service)) services.Service {
	service := services.Service{Name: name, Enabled: true, Source: services.Built, Components: []services.Component{{Name: name, Build: &services.Build{}}}}
	for _, edit := range edits {
		edit(&service)
	}
	return service
}

func off(s *services.Service)  { s.Enabled = false }
func port(s *services.Service) { s.Components[0].Ports = []services.Port{{Host: 80, Container: 8080}} }

func after(names ...string) func(*services.Service) {
	return func(s *services.Service) { s.ResourceDeps = names }
}

func workloads(names ...string) func(*services.Service) {
	return func(s *services.Service) { s.Components[0].Workloads = names }
}

func extra(name string, deps []string, objects ...string) func(*services.Service) {
	return func(s *services.Service) {
		s.ExtraResources = append(s.ExtraResources, services.ExtraResource{Name: name, Objects: objects, ResourceDeps: deps})
	}
}

func catalog(all ...services.Service) *services.Catalog {
	return &services.Catalog{Prefix: "lok8s.local", Services: all}
}

func names(objects []*unstructured.Unstructured) (text string) {
	for _, one := range objects {
		text += " " + spellings(one)[1]
	}
	return text
}

// outline writes a plan as one line for what is kept, each resource, and the builds.
func outline(plan Plan) (lines []string) {
	if len(plan.Kept) > 0 {
		lines = append(lines, "kept"+names(plan.Kept))
	}
	for _, r := range plan.Resources {
		line := r.Service + "/" + r.Name + names(r.Objects)
		if len(r.Ports) > 0 {
			line += " ports"
		}
		if len(r.Deps) > 0 {
			line += " after " + strings.Join(r.Deps, ",")
		}
		if len(r.Uses) > 0 {
			line += " uses" + names(r.Uses)
		}
		lines = append(lines, line)
	}
	for _, b := range plan.Builds {
		lines = append(lines, "build "+b.Image)
	}
	return lines
}

func TestDivide(t *testing.T) {
	const api, web = "build lok8s.local/api", "build lok8s.local/web"
	migrate := running("batch/v1 Job migrate api", "lok8s.local/api")
	stateful := []build.Object{
		deployment("api"), object("v1 Service api api", ""), object("v1 ServiceAccount api api", ""), object("v1 Secret api api", ""),
		object("v1 PersistentVolumeClaim data api", ""), object("db.test/v1 Deployment pg api", ""),
	}
	for name, test := range map[string]struct {
		catalog  *services.Catalog
		objects  []build.Object
		want     []string
		findings []string
	}{
		"what may hold data is kept": {
			catalog: catalog(built("api", port)), objects: stateful,
			want: []string{"kept api:secret data:persistentvolumeclaim pg:deployment", "api/api api:service api:serviceaccount ports", api},
		},
		"a service that is off keeps its data and blocks nobody": {
			catalog: catalog(built("api", off), built("web", after("api", "pg"))), objects: append(stateful, deployment("web")),
			want: []string{"kept api:secret data:persistentvolumeclaim", "web/web", "/(shared) api:serviceaccount", web},
		},
		"its image is built while another runs it": {
			catalog: catalog(built("api", off)), objects: []build.Object{deployment("api"), running("batch/v1 Job seed", "lok8s.local/api:1")},
			want: []string{"/seed", api},
		},
		"an unlisted service is left out": {
			objects: stateful[:5], catalog: catalog(),
			want:     []string{"kept api:secret data:persistentvolumeclaim", "/(shared) api:service api:serviceaccount"},
			findings: []string{`warning Deployment "api" is left out`},
		},
		"dependencies name services and workloads": {
			catalog:  catalog(built("api", after("pg", "migrate", "api", "typo")), built("web", after("api"))),
			objects:  []build.Object{deployment("api"), migrate, deployment("web"), running("apps/v1 StatefulSet pg", "pg"), object("v1 Service pg", "")},
			want:     []string{"api/api after migrate,pg", "api/migrate", "web/web after api,migrate", "/pg pg:service", api, web},
			findings: []string{`warning resource_deps names "typo"`},
		},
		"a circle": {
			catalog: catalog(built("api", after("web")), built("web", after("api"))), objects: []build.Object{deployment("api"), deployment("web")},
			findings: []string{"error resource_deps go in a circle: api → web → api"},
		},
		"ports go to the only long-running workload": {
			catalog: catalog(built("api", port)), objects: []build.Object{migrate, running("apps/v1 Deployment server api", "x")},
			want: []string{"api/migrate", "api/server ports", api},
		},
		"or to the first listed": {
			catalog: catalog(built("api", port, workloads("b", "a"))), objects: []build.Object{running("apps/v1 Deployment a api", "lok8s.local/api"), running("apps/v1 Deployment b api", "x")},
			want: []string{"api/a", "api/b ports", api},
		},
		"and never to a guess": {
			catalog: catalog(built("api", port)), objects: []build.Object{running("apps/v1 Deployment a api", "lok8s.local/api"), running("apps/v1 Deployment b api", "x")},
			want: []string{"api/a", "api/b", api}, findings: []string{`warning the ports of "api" are not forwarded`},
		},
		"workloads of one name": {
			catalog: catalog(built("api", port)), objects: []build.Object{running("batch/v1 Job api api", "x"), deployment("api")},
			want: []string{"api/api:job", "api/api:deployment ports", api},
		},
		"an unknown workload": {
			catalog: catalog(built("api", workloads("apy"))), objects: stateful[:1], findings: []string{`error workloads names "apy"`},
		},
		"a Job as an extra resource": {
			catalog: catalog(built("api", after("schema"), extra("schema", []string{"pg"}, "migrate:Job", "api:serviceaccount", "api:secret"))),
			objects: append(stateful[:4:4], migrate, running("apps/v1 StatefulSet pg", "pg")),
			want:    []string{"kept api:secret", "api/api api:service after schema", "api/schema api:serviceaccount after pg", "/pg", api},
		},
		"faulty extra resources": {
			catalog: catalog(built("api", extra("api", nil, "api:service"), extra("b", nil, "api", "absent", "api:service"))), objects: stateful[:3],
			findings: []string{`error Service "api" is listed twice`, `error extra resource "b": "api" fits 3`, `error extra resource "b": service "api" has no object "absent"`, `error the name of extra resource "api" is taken`},
		},
		"a forgotten label": {
			catalog: catalog(built("api")), objects: []build.Object{running("apps/v1 Deployment api", "api")},
			want: []string{"/api:deployment", api}, findings: []string{"warning no manifest uses the image", `warning service "api" has no workload`},
		},
		"a component's name is taken": {
			catalog: catalog(built("api"), built("web", func(s *services.Service) { s.Components[0].Name = "api" })), objects: stateful[:1],
			findings: []string{`warning service "web" has no workload`, `error the name "api" already belongs`},
		},
		"two objects become one": {
			objects:  []build.Object{object("v1 Secret a", ""), object("v1 Secret a", "metadata: {namespace: default}")},
			findings: []string{`error Secret "a" is defined twice`},
		},
		"a pod waits for what it names": {
			objects: []build.Object{
				object("v1 Pod p", "spec: {serviceAccountName: robot, volumes: [{configMap: {name: a}}]}"),
				object("v1 ConfigMap a", ""), object("v1 ConfigMap robot", ""), object("v1 ServiceAccount robot", ""),
			},
			want: []string{"kept a:configmap robot:configmap", "/p uses robot:serviceaccount", "/(shared) robot:serviceaccount"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			plan, findings := Divide(test.catalog, test.objects, "", nil)
			if len(findings) != len(test.findings) {
				t.Fatalf("findings:\n%v", findings)
			}
			for i, found := range findings {
				if got := string(found.Severity) + " " + found.Message; !strings.HasPrefix(got, test.findings[i]) {
					t.Errorf("finding %q, want %q", got, test.findings[i])
				}
			}
			if diff := cmp.Diff(test.want, outline(plan)); diff != "" && !findings.HasErrors() {
				t.Error(diff)
			}
		})
	}
}

func TestNamespaces(t *testing.T) {
	objects := []build.Object{
		deployment("api"), object("v1 ServiceAccount robot api", "metadata: {namespace: old}"),
		object("rbac.authorization.k8s.io/v1 ClusterRoleBinding robot api", "subjects: [{kind: ServiceAccount, name: robot, namespace: old}]"),
		object("v1 Secret a", ""), object("v1 Secret b", "metadata: {namespace: defined}"), object("v1 Namespace defined", ""),
	}
	plan, findings := Divide(catalog(built("api", func(s *services.Service) { s.Namespace = "forced" })), objects, "shop", nil)
	if got := names(plan.Kept); got != " forced:namespace shop:namespace a:secret b:secret defined:namespace" || len(findings) > 0 {
		t.Fatalf("kept:%s; %v", got, findings)
	}
	api := plan.Resources[0]
	subject := api.Objects[1].Object["subjects"].([]any)[0].(map[string]any)
	got := fmt.Sprintf("%s,%s,%s,%s", api.Workload.GetNamespace(), api.Objects[0].GetNamespace(), api.Objects[1].GetNamespace(), subject["namespace"])
	if got != "forced,forced,,forced" || objects[0].GetNamespace() != "" {
		t.Errorf("namespaces = %s, and the input's is %q", got, objects[0].GetNamespace())
	}
}

func TestImagesAreSwapped(t *testing.T) {
	pod := object("v1 Pod p api", "spec: {initContainers: [{image: 'lok8s.local/api:dev'}], containers: [{image: lok8s.local/api-2}, {image: lok8s.local/db}]}")
	plan, findings := Divide(catalog(
		services.Service{Name: "api", Enabled: true, Source: services.Pinned, Image: "r.test/api@sha256:1"},
		services.Service{Name: "db", Enabled: true, Source: services.Pulled, Image: "lok8s.cache/main/db:1"},
	), []build.Object{pod, running("apps/v1 StatefulSet db db", "x")}, "", nil)
	want := "map[containers:[map[image:lok8s.local/api-2] map[image:lok8s.cache/main/db:1]] initContainers:[map[image:r.test/api@sha256:1]]]"
	if got := fmt.Sprint(plan.Resources[0].Workload.Object["spec"]); got != want || len(findings) > 0 {
		t.Errorf("spec = %s; %v", got, findings)
	}
}

func TestAStatefulSetKeepsItsClaims(t *testing.T) {
	plan, findings := Divide(nil, []build.Object{object("apps/v1 StatefulSet pg", "spec: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}")}, "", nil)
	if got := fmt.Sprint(plan.Resources[0].Workload.Object["spec"]); !strings.Contains(got, "whenDeleted:Retain") || len(findings) != 1 {
		t.Errorf("spec = %s; %v", got, findings)
	}
}

func TestLifetime(t *testing.T) {
	for want, all := range map[Lifetime][]build.Object{
		Runs:     {deployment("a"), object("v1 Pod a", "")},
		Finishes: {object("batch/v1 Job a", ""), object("v1 Pod a", "spec: {restartPolicy: Never}")},
		Exists:   {{}, object("batch/v1 CronJob a", ""), object("batch/v1 Job a", "spec: {suspend: true}"), object("apps/v1 Deployment a", "spec: {replicas: 0}")},
	} {
		for _, one := range all {
			if got := (Resource{Workload: one.Unstructured}).Lifetime(); got != want {
				t.Errorf("%v: %s, want %s", one.Unstructured, got, want)
			}
		}
	}
}
