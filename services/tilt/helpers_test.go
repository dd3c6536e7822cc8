package tilt

import (
	"os"
	"path/filepath"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(t *testing.T, path, content string) string {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o755))
	return path
}

func object(text string) *unstructured.Unstructured {
	parsed := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), parsed); err != nil {
		panic(err)
	}
	return parsed
}

// deployment runs one container, given as the inside of a flow mapping.
func deployment(name, container string) *unstructured.Unstructured {
	return object(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: ` + name + `, namespace: default}, spec: {
		selector: {matchLabels: {app: ` + name + `}},
		template: {metadata: {labels: {app: ` + name + `}}, spec: {terminationGracePeriodSeconds: 1, containers: [{name: main, ` + container + `}]}}}}`)
}

func service(name string) *unstructured.Unstructured {
	return object(`{apiVersion: v1, kind: Service, metadata: {name: ` + name + `, namespace: default}, spec: {selector: {app: ` + name + `}, ports: [{port: 8080}]}}`)
}

func configMap(name string) *unstructured.Unstructured {
	return object(`{apiVersion: v1, kind: ConfigMap, metadata: {name: ` + name + `, namespace: default}, data: {GREETING: hello}}`)
}

func named(state State, name string) Resource {
	for _, resource := range state.Resources {
		if resource.Name == name {
			return resource
		}
	}
	return Resource{}
}
