// Package build renders a domain's kustomization in process. It runs no plugin,
// no Helm and no git, and it opens no connection.
package build

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/project"
)

// Object is a rendered object, with the place where it is defined.
type Object struct {
	*unstructured.Unstructured
	Pos finding.Pos
}

// Output is what a domain renders to.
type Output struct {
	Objects []Object
	// Variables names the LOK8S_USER_ variables that the objects mention, sorted.
	Variables []string
	// Manifests lists the kustomizations, resource files and patches that were read, by
	// absolute path. Files that a generator turns into data are not among them.
	Manifests []string
	// Missing is set when the domain has no kustomization at all.
	Missing bool
}

// Render builds the domain's kustomization and substitutes the LOK8S_SPEC_ and
// LOK8S_USER_ variables. Every path it looks at is added to inputs, also when it
// fails. With an error among the findings there are no objects. It is safe for
// concurrent use.
func Render(domain project.Domain, cluster *spec.Cluster, env proc.Env, inputs *project.Inputs) (Output, finding.List) {
	return RenderDir(domain.Project, domain.Dir(), cluster, env, inputs)
}

// RenderDir is Render for the kustomization in any directory of a project.
func RenderDir(p project.Project, dir string, cluster *spec.Cluster, env proc.Env, inputs *project.Inputs) (Output, finding.List) {
	top, found := kustomizationIn(dir, inputs)
	if !found {
		return Output{Missing: true}, nil
	}
	files := newSources(p, dir, inputs)
	objects, err := files.kustomize()
	switch {
	case files.findings.HasErrors():
		return Output{}, files.findings.Sorted()
	case err != nil:
		return Output{}, finding.List{files.explain(err, top)}
	}
	variables := newVariables(cluster, env)
	findings := files.findings
	for _, object := range objects {
		findings.Add(variables.substitute(object)...)
		findings.Add(checkLabels(object)...)
	}
	if findings.HasErrors() {
		return Output{}, findings.Sorted()
	}
	return Output{
		Objects:   objects,
		Variables: slices.Sorted(maps.Keys(variables.mentioned)),
		Manifests: slices.Sorted(maps.Keys(files.documents)),
	}, findings.Sorted()
}

// kustomizationIn finds the directory's kustomization. One that is there but cannot
// be read counts as found, so that it ends in an error and not in "no objects".
func kustomizationIn(dir string, inputs *project.Inputs) (path string, found bool) {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		candidate := filepath.Join(dir, name)
		inputs.Add(candidate)
		if _, err := os.Lstat(candidate); !found && !errors.Is(err, fs.ErrNotExist) {
			path, found = candidate, true
		}
	}
	return path, found
}

// kustomizeLock guards the OpenAPI schema, which kustomize keeps in package variables.
var kustomizeLock sync.Mutex

func (s *sources) kustomize() (objects []Object, err error) {
	kustomizeLock.Lock()
	defer kustomizeLock.Unlock()
	defer func() {
		if s.ownSchema {
			openapi.ResetOpenAPI() // or the next project would be rendered with it
		}
		if cause := recover(); cause != nil {
			objects, err = nil, fmt.Errorf("kustomize crashed on this input: %v", cause)
		}
	}()
	options := krusty.MakeDefaultOptions()
	options.LoadRestrictions = types.LoadRestrictionsNone
	options.PluginConfig = types.DisabledPluginConfig()
	rendered, err := krusty.MakeKustomizer(options).Run(s, s.top)
	if err != nil {
		return nil, err
	}
	for _, item := range rendered.Resources() {
		object, err := s.convert(item)
		if err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
	return objects, nil
}

func (s *sources) convert(item *resource.Resource) (Object, error) {
	object := Object{Unstructured: &unstructured.Unstructured{}, Pos: s.locate(item)}
	if !s.keepOrigins {
		if err := item.SetOrigin(nil); err != nil {
			return Object{}, err
		}
	}
	text, err := item.MarshalJSON()
	if err == nil {
		err = object.UnmarshalJSON(text)
	}
	if err != nil {
		// The libraries' messages quote the object, which may be a Secret.
		s.findings.Add(finding.Errorf(object.Pos, "%s %q cannot be written as JSON", item.GetKind(), item.GetName()).
			WithHint("Put quotes around keys that are numbers or booleans."))
	}
	return object, nil
}

// checkLabels refuses what Kubernetes would refuse later. Until then, one such label
// would hide all the others, and with them the object's service.
func checkLabels(object Object) (findings finding.List) {
	field, _, _ := unstructured.NestedFieldNoCopy(object.Object, "metadata", "labels")
	labels, _ := field.(map[string]any)
	for key, value := range labels {
		if _, isText := value.(string); !isText {
			findings.Add(finding.Errorf(object.Pos, "label %q of %s %q is not text", key, object.GetKind(), object.GetName()).
				WithHint("Put quotes around its value."))
		}
	}
	return findings
}
