package build

import (
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/project"
)

const (
	top      = "clusters/dev/kustomization.yaml"
	settings = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\ndata:\n  text: |\n    one\n    two\n"
)

type tree map[string]string

func (files tree) domain(t *testing.T) project.Domain {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	for name, content := range files {
		if err == nil {
			err = os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755)
		}
		if err == nil {
			err = os.WriteFile(filepath.Join(root, name), []byte(content), 0o644)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return project.Domain{Project: project.At(root, nil), Name: "dev"}
}

func render(t *testing.T, files tree) Output {
	t.Helper()
	output, findings := Render(files.domain(t), nil, nil, nil)
	if len(findings) > 0 {
		t.Fatal(findings)
	}
	return output
}

func data(object Object) map[string]string {
	values, _, _ := unstructured.NestedStringMap(object.Object, "data")
	return values
}

func TestObjectsKnowTheirPlaceAndInputsAreRecorded(t *testing.T) {
	domain := tree{
		top:                      "namePrefix: dev-\nresources: [../../api]\nconfigMapGenerator:\n  - name: site\n    files: [page=../../page.yaml]\n",
		"api/kustomization.yaml": "resources: [all.yaml]\n",
		"api/all.yaml":           settings + "---\n" + strings.Replace(settings, "settings", "settings-2", 1),
		"page.yaml":              "",
	}.domain(t)
	var inputs project.Inputs
	output, findings := Render(domain, nil, nil, &inputs)
	var places []string
	for _, object := range output.Objects {
		places = append(places, object.Pos.String())
		if len(object.GetAnnotations()) > 0 {
			t.Errorf("%s has annotations %v", object.GetName(), object.GetAnnotations())
		}
	}
	if diff := cmp.Diff([]string{"api/all.yaml:1:1", "api/all.yaml:10:1", top + ":4:5"}, places); diff != "" {
		t.Fatal(diff, findings)
	}
	for _, name := range []string{top, "api/all.yaml", "api/kustomization.yml", "page.yaml"} {
		if !slices.Contains(inputs.Paths(), filepath.Join(domain.Root, name)) {
			t.Errorf("%s is not among %q", name, inputs.Paths())
		}
	}
	if len(output.Manifests) != 3 || slices.Contains(output.Manifests, filepath.Join(domain.Root, "page.yaml")) {
		t.Errorf("Manifests = %q", output.Manifests)
	}
}

func TestNothingToRender(t *testing.T) {
	if output := render(t, tree{}); !output.Missing {
		t.Error("no kustomization is not Missing")
	}
	for _, files := range []tree{{top: "resources: []"}, {top: "resources: [a.yaml]", "clusters/dev/a.yaml": "# later\n"}} {
		if output := render(t, files); output.Missing || len(output.Objects) > 0 {
			t.Errorf("%v gives %+v", files, output)
		}
	}
}

func TestWindowsFilesReadLikeCleanOnesButDataStaysExact(t *testing.T) {
	windows := func(text string) string {
		return "\ufeff" + strings.TrimSuffix(strings.ReplaceAll(text, "\n", "\r\n"), "\r\n")
	}
	output := render(t, tree{
		top:                   windows("resources:\n- a.yaml\nconfigMapGenerator:\n- {name: raw, files: [raw], envs: [env]}\n"),
		"clusters/dev/a.yaml": windows("---\n" + settings), "clusters/dev/raw": "a\r\nb", "clusters/dev/env": windows("A=1\nB=2\n"),
	})
	want := []map[string]string{{"text": "one\ntwo\n"}, {"raw": "a\r\nb", "A": "1", "B": "2"}}
	if diff := cmp.Diff(want, []map[string]string{data(output.Objects[0]), data(output.Objects[1])}); diff != "" {
		t.Error(diff)
	}
}

func TestDeprecatedFieldsWorkInSilence(t *testing.T) {
	captured, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	if err != nil {
		t.Fatal(err)
	}
	defer func(original *os.File) { os.Stderr = original }(os.Stderr)
	os.Stderr = captured
	output := render(t, tree{
		top: `bases: [../../base]
commonLabels: {team: a}
patchesStrategicMerge: [merge.yaml]
patchesJson6902: [{target: {version: v1, kind: ConfigMap, name: settings}, patch: '[{"op": "add", "path": "/data/b", "value": "2"}]'}]`,
		"clusters/dev/merge.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {text: merged}}",
		"base/kustomization.yaml": "resources: [a.yaml]", "base/a.yaml": settings,
	})
	if object := output.Objects[0]; object.GetLabels()["team"] != "a" || data(object)["text"] != "merged" || data(object)["b"] != "2" {
		t.Errorf("object = %v", object)
	}
	if printed, _ := os.ReadFile(captured.Name()); len(printed) > 0 {
		t.Errorf("printed %q", printed)
	}
}

func TestFaults(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the render used the network") }))
	defer server.Close()
	const (
		a      = "clusters/dev/a.yaml"
		listsA = "resources:\n  - a.yaml\n"
		secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData:\n"
	)
	for name, test := range map[string]struct {
		files tree
		want  string
	}{
		"empty kustomization": {tree{top: ""}, top + ": the file is empty"},
		"header alone":        {tree{top: "kind: Kustomization\n"}, top + ": the kustomization lists nothing"},
		"empty resource":      {tree{top: listsA, a: ""}, a + ": the file is empty"},
		"missing resource":    {tree{top: listsA}, top + ":2:5: " + a + " does not exist"},
		"plain directory":     {tree{top: "resources: [d]", "clusters/dev/d/x": ""}, top + ":1:13: clusters/dev/d has no kustomization.yaml"},
		"unknown key":         {tree{top: "namespace: a\nresourses: []"}, top + `:2:1: a kustomization has no key "resourses"`},
		"wrong type":          {tree{top: "resources: a.yaml"}, top + ":1:1: resources holds a value of the wrong type (string)"},
		"syntax":              {tree{top: listsA, a: settings + "---\na: b: c\n"}, a + ":10: not valid YAML: mapping values"},
		"repeated key":        {tree{top: listsA, a: settings + "kind: Pod\n"}, a + `:9: not valid YAML: mapping key "kind" already defined`},
		"alias loop":          {tree{top: listsA, a: settings + "x: &x [*x]\n"}, a + ": not valid YAML: anchor value contains itself"},
		"no name":             {tree{top: listsA, a: secret[:28] + "stringData: {k: hunter2}"}, a + ":1:1: this object has no metadata.name"},
		"number as label":     {tree{top: listsA, a: "{apiVersion: v1, kind: Pod, metadata: {name: p, labels: {v: 1}}}"}, a + `:1:1: label "v" of Pod "p" is not text`},
		"twice":               {tree{top: "resources: [a.yaml, b.yaml]", a: settings, "clusters/dev/b.yaml": settings}, "clusters/dev/b.yaml: ConfigMap.v1.[noGrp]/settings is defined twice"},
		"nested": {
			tree{top: "resources: [../../b]", "b/kustomization.yaml": "patches: [{path: p.yaml}]", "b/p.yaml": secret + "  k: hunter2\n"},
			"b/kustomization.yaml: no resource matches strategic merge patch",
		},
		"cycle":            {tree{top: "resources: [../../b]", "b/kustomization.yaml": "resources: [../clusters/dev]"}, "b/kustomization.yaml: cycle detected"},
		"remote file":      {tree{top: "resources: [" + server.URL + "/hunter2.yaml]"}, top + ":1:13: remote bases and files are not fetched"},
		"remote base":      {tree{top: "components: ['git::" + server.URL + "/a/b']"}, top + ":1:14: remote bases"},
		"remote data":      {tree{top: "configMapGenerator: [{name: a, files: ['k=" + server.URL + "/a']}]"}, top + ":1:40: remote bases"},
		"remote in plugin": {tree{top: "transformers: [a.yaml]", a: "apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: p}\npath: " + server.URL + "/p"}, a + ":4:7: remote bases"},
		"helm":             {tree{top: "helmCharts: [{name: x}]"}, top + ":1:1: helmCharts would run the helm program"},
		"plugin":           {tree{top: "generators: [a.yaml]", a: "apiVersion: x.test/v1\nkind: Maker\nmetadata: {name: p}"}, top + ": a generator or transformer here needs a plugin"},
		"secret as alias":  {tree{top: listsA, a: secret + "  k: *hunter2\n"}, a + ": not valid YAML: unknown anchor referenced"},
		"secret literal":   {tree{top: "secretGenerator: [{name: s, literals: [hunter2]}]"}, top + ": loading KV pairs"},
		"secret in patch":  {tree{top: listsA + "patches: [{patch: 'k: [hunter2'}]", a: settings}, top + ": PatchTransformer: unable to parse SM or JSON patch from an inline patch"},
		"number as key":    {tree{top: listsA, a: secret + "  1: hunter2\n"}, a + ":1:1: Secret \"s\" cannot be written as JSON"},
		"crash in library": {tree{top: "resources: [a.yaml]\nreplacements: [{source: {kind: ConfigMap}, targets: [null]}]", a: settings}, top + ": kustomize crashed"},
	} {
		t.Run(name, func(t *testing.T) {
			domain := test.files.domain(t)
			output, findings := Render(domain, nil, nil, nil)
			if len(findings) != 1 || !findings.HasErrors() || !strings.HasPrefix(findings[0].Summary(), test.want) || output.Objects != nil || output.Missing {
				t.Fatalf("got %v\nwant %s", findings, test.want)
			}
			if said := findings.Error(); strings.Contains(said, "hunter2") || strings.Contains(said, domain.Root) || len(findings[0].Message) > 200 {
				t.Errorf("says too much: %s", said)
			}
		})
	}
}

func TestOneRunReportsEveryFile(t *testing.T) {
	domain := tree{top: "resources: [a.yaml, b.yaml]", "clusters/dev/a.yaml": "", "clusters/dev/b.yaml": "a: ["}.domain(t)
	if _, findings := Render(domain, nil, nil, nil); len(findings) != 2 {
		t.Errorf("findings = %v", findings)
	}
}

func TestVariables(t *testing.T) {
	domain := tree{top: "resources: [a.yaml]", "clusters/dev/a.yaml": settings +
		"  spec: $LOK8S_SPEC_CLUSTER_DOMAIN/${LOK8S_SPEC_REGISTRY_BUILD_IP}x\n  user: ${LOK8S_USER_A}\n  rest: $HOME ${LOK8S_USER_A:-y} $LOK8S_USER_AB\n"}.domain(t)
	cluster := &spec.Cluster{Spec: spec.Spec{Cluster: spec.Identity{Domain: "shop.test"}, Network: spec.Network{CIDR: netip.MustParsePrefix("10.1.2.0/24")}}}
	const awkward = "a\nkind: \"b\" $LOK8S_USER_A"
	output, findings := Render(domain, cluster, proc.Env{"HOME": "/h", "LOK8S_USER_A": awkward, "LOK8S_USER_UNUSED": "", "LOK8S_SPEC_CLUSTER_DOMAIN": "no"}, nil)
	want := map[string]string{"text": "one\ntwo\n", "spec": "shop.test/10.1.2.101x", "user": awkward, "rest": "$HOME ${LOK8S_USER_A:-y} $LOK8S_USER_AB"}
	if diff := cmp.Diff(want, data(output.Objects[0])); diff != "" {
		t.Error(diff)
	}
	if !slices.Equal(output.Variables, []string{"LOK8S_USER_A", "LOK8S_USER_AB"}) || len(findings) != 1 || findings.HasErrors() {
		t.Errorf("Variables = %q, findings = %v", output.Variables, findings)
	}
}

func TestConcurrentRenders(t *testing.T) {
	domain := tree{top: "namespace: shop\nresources: [a.yaml]", "clusters/dev/a.yaml": settings}.domain(t)
	var renders sync.WaitGroup
	for range 8 {
		renders.Go(func() {
			if output, findings := Render(domain, nil, nil, nil); len(output.Objects) != 1 {
				t.Error(findings)
			}
		})
	}
	renders.Wait()
}
