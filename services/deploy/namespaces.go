package deploy

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"lok8s.dev/lo/internal/finding"
)

// account is a ServiceAccount as the manifests name it.
type account struct{ namespace, name string }

// placeInNamespaces gives every namespaced object its final namespace.
func (d *division) placeInNamespaces(fallback string) {
	wide := d.clusterWideCustomKinds()
	moved := map[account]string{}
	for _, it := range d.items {
		if it.class != custom && clusterWide[it.GetKind()] || wide[it.GroupVersionKind().GroupKind()] {
			it.SetNamespace("")
			continue
		}
		written := it.GetNamespace()
		final := cmp.Or(written, fallback)
		if it.service != nil {
			final = cmp.Or(it.service.Namespace, final)
		}
		if len(validation.IsDNS1123Label(final)) > 0 {
			d.findings.Add(finding.Errorf(it.Pos, "%s: %q cannot be the name of a namespace", it, final).
				WithHint("Use at most 63 lower-case letters, digits and dashes."))
		}
		it.SetNamespace(final)
		if it.GetKind() == "ServiceAccount" {
			moved[account{written, it.GetName()}] = final
			moved[account{cmp.Or(written, fallback), it.GetName()}] = final
		}
	}
	for _, it := range d.items {
		if it.class == passive && strings.HasSuffix(it.GetKind(), "RoleBinding") {
			followAccounts(it, moved)
		}
	}
}

// followAccounts keeps a binding pointed at accounts that moved to their service's namespace.
func followAccounts(binding *item, moved map[account]string) {
	subjects, _ := binding.Unstructured.Object["subjects"].([]any)
	for _, entry := range subjects {
		subject, _ := entry.(map[string]any)
		name, _ := subject["name"].(string)
		namespace, _ := subject["namespace"].(string)
		if final, known := moved[account{namespace, name}]; known && subject["kind"] == "ServiceAccount" {
			subject["namespace"] = final
		}
	}
}

func (d *division) clusterWideCustomKinds() map[schema.GroupKind]bool {
	wide := map[schema.GroupKind]bool{}
	for _, it := range d.items {
		fields := it.Unstructured.Object
		if scope, _, _ := unstructured.NestedString(fields, "spec", "scope"); it.GetKind() == "CustomResourceDefinition" && scope == "Cluster" {
			group, _, _ := unstructured.NestedString(fields, "spec", "group")
			kind, _, _ := unstructured.NestedString(fields, "spec", "names", "kind")
			wide[schema.GroupKind{Group: group, Kind: kind}] = true
		}
	}
	return wide
}

// missingNamespaces makes the namespaces that objects are in and nothing defines.
func (d *division) missingNamespaces() []*unstructured.Unstructured {
	defined := wordSet("default kube-system kube-public kube-node-lease")
	for _, it := range d.items {
		if it.class == durable && it.GetKind() == "Namespace" {
			defined[it.GetName()] = true
		}
	}
	var missing []*unstructured.Unstructured
	for _, it := range d.items {
		if name := it.GetNamespace(); name != "" && !defined[name] {
			defined[name] = true
			missing = append(missing, &unstructured.Unstructured{Object: map[string]any{
				"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": name},
			}})
		}
	}
	return missing
}
