package tilt

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"lok8s.dev/lo/clusters/build"
	"lok8s.dev/lo/services"
	"lok8s.dev/lo/services/deploy"
)

// manyServices each have a Deployment, a Service and a ConfigMap, and wait for the one before.
func manyServices(count int) (*services.Catalog, []build.Object) {
	catalog := &services.Catalog{Prefix: "lok8s.local"}
	var objects []build.Object
	for i := range count {
		name := fmt.Sprint("s", i)
		catalog.Services = append(catalog.Services, services.Service{
			Name: name, Enabled: true, Source: services.Built, ResourceDeps: []string{fmt.Sprint("s", max(0, i-1))},
			Components: []services.Component{{Name: name, Build: &services.Build{Context: "/project/" + name}}},
		})
		workload := deployment(name, "image: lok8s.local/"+name+", envFrom: [{configMapRef: {name: "+name+"}}]")
		for _, one := range []*unstructured.Unstructured{workload, service(name), configMap(name)} {
			one.SetLabels(map[string]string{deploy.NameLabel: name})
			objects = append(objects, build.Object{Unstructured: one})
		}
	}
	return catalog, objects
}

func BenchmarkFromObjectsToTiltfile(b *testing.B) {
	for _, count := range []int{20, 200} {
		catalog, objects := manyServices(count)
		plan, findings := deploy.Divide(catalog, objects, "", nil)
		if len(findings) > 0 {
			b.Fatal(findings)
		}
		opts := Options{Dir: "/state", Root: "/project"}
		for _, one := range plan.Builds {
			opts.Manifests = append(opts.Manifests, one.Context+"/deploy.yaml")
		}
		b.Run(fmt.Sprint("Divide/", count), func(b *testing.B) {
			for b.Loop() {
				_, _ = deploy.Divide(catalog, objects, "", nil)
			}
		})
		b.Run(fmt.Sprint("Generate/", count), func(b *testing.B) {
			for b.Loop() {
				Generate(plan, opts)
			}
		})
	}
}
