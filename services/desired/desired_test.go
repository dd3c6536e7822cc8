package desired

import (
	"path/filepath"
	"slices"
	"testing"

	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/internal/project/projecttest"
)

// A directory among the inputs would make every saved source file cause a new reading.
func TestOnlyWatchEntriesStandForADirectory(t *testing.T) {
	domain := project.Domain{Name: "lok8s.dev", Project: projecttest.New(t, projecttest.Files{
		"clusters/lok8s.dev/cluster.lok8s.yaml": "{apiVersion: cluster.lok8s.dev/v1beta1, kind: Lo, metadata: {name: shop}, " +
			"spec: {cluster: {domain: lok8s.dev}}}",
		"clusters/lok8s.dev/kustomization.yaml": "resources: [../../api]",
		"services.yaml":                         "services: {api: {watch: [schema]}}",
		"api/kustomization.yaml":                "configMapGenerator: [{name: api, files: [settings.ini]}]",
		"api/settings.ini":                      "a=1",
		"api/schema/1.sql":                      "select 1",
		"api/lok8s.yaml":                        "build: {dockerfile: Dockerfile}",
		"api/Dockerfile":                        "FROM busybox",
	})}
	reading := Read(domain, nil, intent.Choices{})
	projecttest.Expect(t, reading.Findings)
	for path, want := range map[string]bool{
		"clusters/lok8s.dev/cluster.lok8s.yaml": true, "clusters/lok8s.dev/kustomization.yaml": true, "services.yaml": true,
		"services.default.yaml": true, "api/lok8s.yaml": true, "api/kustomization.yaml": true, "api/settings.ini": true, "api/schema": true,
		"api": false, "clusters/lok8s.dev": false, ".": false,
	} {
		if got := slices.Contains(reading.Inputs, filepath.Join(domain.Root, path)); got != want {
			t.Errorf("%s is an input: got %v, want %v", path, got, want)
		}
	}
}
