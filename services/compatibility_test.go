package services_test

import (
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/internal/project/projecttest"
)

// These tests hold the readers of all three files to samples that are kept outside
// the repository. They live here because this package may import both readers.

func readSample(t *testing.T, variable string, path ...string) string {
	t.Helper()
	dir := os.Getenv(variable)
	if dir == "" {
		t.Skip(variable + " is not set")
	}
	data, err := os.ReadFile(filepath.Join(dir, filepath.Join(path...)))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

var firstDomain = regexp.MustCompile(`(?m)^    domain: (\S+)`)

func loadSpec(t *testing.T, text string) (*spec.Cluster, finding.List) {
	name := firstDomain.FindStringSubmatch(text)[1]
	all := files{"clusters/" + name + "/cluster.lok8s.yaml": text}
	if strings.Contains(text, "kind: Deploy") {
		all = files{"clusters/" + name + "/cluster.lok8s.yaml": "kind: Lo", "clusters/app/deploy.lok8s.yaml": text}
		name = "app"
	}
	return spec.Load(project.Domain{Project: projecttest.New(t, all), Name: name}, nil)
}

// loadSample reads text as the kind of file that name says. ok is false for other files.
func loadSample(t *testing.T, name, text string) (findings finding.List, ok bool) {
	switch profile := strings.TrimSuffix(strings.TrimPrefix(name, "services."), ".yaml"); {
	case name == "lok8s.yaml":
		_, findings = load(t, files{"services.yaml": "services: {app: {}}", "app/lok8s.yaml": text}, nil)
	case name == "services.yaml":
		_, findings = load(t, files{name: text}, nil)
	case strings.HasPrefix(name, "services."):
		_, findings = load(t, files{"services.yaml": "services: {}", name: text}, map[string]string{"LOK8S_SERVICE_CONFIG": profile})
	case strings.HasSuffix(name, ".lok8s.yaml"):
		_, findings = loadSpec(t, text)
	default:
		return nil, false
	}
	return findings, true
}

func TestCorpus(t *testing.T) {
	checked := 0
	for row := range strings.Lines(readSample(t, "LO_CORPUS", "lok8s", "INDEX.tsv")) {
		columns := strings.Split(row, "\t")
		if len(columns) < 4 || !strings.HasSuffix(columns[0], ".yaml") {
			continue
		}
		findings, ok := loadSample(t, filepath.Base(columns[0]), readSample(t, "LO_CORPUS", "lok8s", columns[0]))
		if !ok {
			continue
		}
		checked++
		if findings.HasErrors() != (columns[2] == "refused") {
			t.Errorf("%s should be %s (%s), got:\n%v", columns[0], columns[2], columns[3], findings)
		}
	}
	if t.Logf("checked %d files", checked); checked == 0 {
		t.Error("the index names no file to check")
	}
}

// example cuts the first YAML block out of the text after heading: from a line
// "yaml" to the next line of prose.
func example(t *testing.T, page, heading string) string {
	t.Helper()
	_, rest, foundHeading := strings.Cut(page, "\n"+heading)
	_, rest, foundBlock := strings.Cut(rest, "\nyaml\n")
	if !foundHeading || !foundBlock {
		t.Fatalf("no example under %q", heading)
	}
	return rest[:regexp.MustCompile(`(?m)^[A-Z]`).FindStringIndex(rest)[0]]
}

func TestSpecificationLoExamplesAgree(t *testing.T) {
	page := readSample(t, "LO_SPECS", "lok8s.md")
	minimal, findings := loadSpec(t, example(t, page, "Minimal form"))
	projecttest.Expect(t, findings)
	full, findings := loadSpec(t, example(t, page, "Full form"))
	projecttest.Expect(t, findings)
	if t.Failed() {
		return
	}
	// The full form also shows these fields, with values that are no defaults.
	full.Spec.Kubernetes, full.Spec.Provider, full.Spec.Remote = spec.Kubernetes{}, spec.Provider{}, spec.Remote{}
	full.Spec.Bootstrap = slices.DeleteFunc(full.Spec.Bootstrap, func(addon spec.Addon) bool { return addon.Ref == "metallb" })
	if diff := cmp.Diff(minimal.Spec, full.Spec, cmpopts.EquateComparable(netip.Addr{}, netip.Prefix{})); diff != "" {
		t.Error(diff)
	}
}

func TestSpecificationServiceExamples(t *testing.T) {
	page := readSample(t, "LO_SPECS", "lok8s.md")
	catalog, service := example(t, page, "services.yaml\n"), example(t, page, "Per-Service lok8s.yaml\n")
	// The example shows every key, also the two that exclude each other.
	_, findings := load(t, files{"services.yaml": catalog, "my-api/lok8s.yaml": service}, nil)
	projecttest.Expect(t, findings, "error ... image cannot be set together with registry")
	for _, either := range []string{`(?m)^    image:.*\n`, `(?m)^    registry:.*\n(      .*\n)*`} {
		got, findings := load(t, files{"services.yaml": regexp.MustCompile(either).ReplaceAllString(catalog, ""), "my-api/lok8s.yaml": service}, nil)
		if findings.HasErrors() || len(got.Services[0].ExtraResources) != 1 {
			t.Errorf("without %s: %+v, %v", either, got, findings)
		}
	}
}
