package scaffold

import (
	"cmp"
	"errors"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"lok8s.dev/lo/clusters/build"
	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/project"
)

// source is a manifest file or a kustomize directory.
type source struct {
	path    string
	objects []*unstructured.Unstructured
	// reads lists the files that a kustomization reads.
	reads []string
}

func (s source) includes(other source) bool {
	return s.path != other.path && len(other.reads) > 0 &&
		!slices.ContainsFunc(other.reads, func(file string) bool { return !slices.Contains(s.reads, file) })
}

var (
	overlayPath = regexp.MustCompile(`(^|/)(overlays?|envs?|environments?|dev|development|local)(/|$)`)
	remotePath  = regexp.MustCompile(`(^|[/._-])(prod|production|staging|stage|qa|uat)($|[/._-])`)
	component   = regexp.MustCompile(`(?m)^kind: *["']?Component\b`)
)

// chooseSources returns the manifests to include, such that no object is defined twice.
func (r *repository) chooseSources(p project.Project) []source {
	rendered := r.renderKustomizations(p)
	candidates := r.bases(rendered)
	for _, file := range r.yamlFiles {
		if slices.ContainsFunc(rendered, func(s source) bool { return slices.Contains(s.reads, file) || s.path != "." && within(s.path, file) }) {
			continue
		}
		if objects := r.readManifest(file); len(objects) > 0 {
			candidates = append(candidates, source{path: file, objects: objects})
		}
	}
	// Of two that define the same, the one for another environment gives way.
	var local, remote []source
	for _, s := range candidates {
		if remotePath.MatchString(s.path) {
			remote = append(remote, s)
		} else {
			local = append(local, s)
		}
	}
	return r.withoutRepeats(r.applicable(append(local, remote...)))
}

func (r *repository) renderKustomizations(p project.Project) (rendered []source) {
	for _, dir := range r.kustomizations {
		if text, _ := r.read(path.Join(dir, "kustomization.yaml")); component.MatchString(text) {
			continue
		}
		if dir == "." {
			r.notef("the kustomization at the root is left out: kustomize cannot include a directory from below it")
			continue
		}
		output, findings := build.RenderDir(p, r.abs(dir), &spec.Cluster{}, nil, nil)
		s := source{path: dir}
		if err := findings.Err(); err != nil {
			cause, _, _ := strings.Cut(err.Error(), "\n")
			r.notef("%s is left out: %s", dir, cause)
		}
		for _, object := range output.Objects {
			s.objects = append(s.objects, object.Unstructured)
		}
		for _, file := range output.Manifests {
			s.reads = append(s.reads, relative(r.root, file))
		}
		rendered = append(rendered, s)
	}
	return rendered
}

// bases drops the overlays, and then what another kustomization gathers anyway.
func (r *repository) bases(all []source) []source {
	isOverlay := func(s source) bool {
		return slices.ContainsFunc(all, func(base source) bool {
			rival := func(other source) bool {
				return other.path != s.path && other.includes(base) && !other.includes(s) && !s.includes(other)
			}
			named := overlayPath.MatchString(s.path) || remotePath.MatchString(s.path)
			return s.includes(base) && !within(s.path, base.path) && (named || slices.ContainsFunc(all, rival))
		})
	}
	var kept []source
	for _, s := range all {
		if isOverlay(s) {
			r.notef("%s is left out: it is an overlay, and its base is used", s.path)
		} else if len(s.objects) > 0 {
			kept = append(kept, s)
		}
	}
	return slices.DeleteFunc(slices.Clone(kept), func(s source) bool {
		return slices.ContainsFunc(kept, func(other source) bool { return other.includes(s) })
	})
}

var manifestStart = regexp.MustCompile(`(?m)^apiVersion:`)

// readManifest returns nothing for YAML that is not meant for Kubernetes.
func (r *repository) readManifest(file string) (objects []*unstructured.Unstructured) {
	text, err := r.read(file)
	if err != nil || !manifestStart.MatchString(text) {
		return nil
	}
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(text)); ; {
		object := &unstructured.Unstructured{}
		err := decoder.Decode(&object.Object)
		switch {
		case errors.Is(err, io.EOF):
			return objects
		case err == nil && object.Object == nil:
		case err == nil && object.IsList():
			if list, err := object.ToList(); err == nil {
				for i := range list.Items {
					objects = append(objects, &list.Items[i])
				}
			}
		case err == nil && object.GetKind() != "" && object.GetName() != "":
			objects = append(objects, object)
		case strings.Contains(text, "{{"):
			r.notef("%s is left out: it is a template", file)
			return nil
		default:
			r.notef("%s is left out: it is not valid YAML, or not all of it is named Kubernetes objects", file)
			return nil
		}
	}
}

var builtinGroup = regexp.MustCompile(`^(|apps|batch|policy|autoscaling|` +
	`(admissionregistration|apiextensions|apiregistration|certificates|coordination|discovery|networking|node|rbac\.authorization|resource|scheduling|storage)\.k8s\.io)$`)

// applicable drops the sources of which a new cluster would know no kind, such as other tools' settings.
func (r *repository) applicable(all []source) []source {
	defined := map[string]bool{}
	for _, s := range all {
		for _, object := range s.objects {
			if group, _, _ := unstructured.NestedString(object.Object, "spec", "group"); object.GetKind() == "CustomResourceDefinition" {
				defined[group] = true
			}
		}
	}
	return slices.DeleteFunc(all, func(s source) bool {
		var unknown []string
		for _, object := range s.objects {
			group := object.GroupVersionKind().Group
			if !builtinGroup.MatchString(group) && !defined[group] {
				unknown = append(unknown, object.GetKind())
			}
		}
		switch len(unknown) {
		case 0:
		case len(s.objects):
			r.notef("%s is left out: a new cluster does not know the kind %s", s.path, unknown[0])
		default:
			r.notef("%s has the kind %s: install its definition before lo up", s.path, unknown[0])
		}
		return len(unknown) == len(s.objects)
	})
}

func (r *repository) withoutRepeats(all []source) []source {
	definedIn := map[[3]string]string{}
	identity := func(object *unstructured.Unstructured) [3]string {
		return [3]string{object.GetKind(), cmp.Or(object.GetNamespace(), "default"), object.GetName()}
	}
	return slices.DeleteFunc(all, func(s source) bool {
		for _, object := range s.objects {
			first := definedIn[identity(object)]
			if first == "" && remotePath.MatchString(s.path) {
				first = definedIn[[3]string{object.GetKind(), "", object.GetName()}]
			}
			if first != "" {
				r.notef("%s is left out: %s defines %s %s too", s.path, first, object.GetKind(), object.GetName())
				return true
			}
		}
		for _, object := range s.objects {
			definedIn[identity(object)] = s.path
			definedIn[[3]string{object.GetKind(), "", object.GetName()}] = s.path // in whichever namespace
		}
		return false
	})
}
