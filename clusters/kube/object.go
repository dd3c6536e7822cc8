package kube

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Ref names one object. Namespace is empty for a kind that has none.
type Ref struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

// RefOf names object.
func RefOf(object *unstructured.Unstructured) Ref {
	return Ref{APIVersion: object.GetAPIVersion(), Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName()}
}

// String gives "Kind namespace/name".
func (r Ref) String() string {
	if r.Namespace == "" {
		return r.Kind + " " + r.Name
	}
	return r.Kind + " " + r.Namespace + "/" + r.Name
}

func (r Ref) isSecret() bool    { return r.APIVersion == "v1" && r.Kind == "Secret" }
func (r Ref) isNamespace() bool { return r.APIVersion == "v1" && r.Kind == "Namespace" }
func (r Ref) isCRD() bool {
	return r.APIVersion == "apiextensions.k8s.io/v1" && r.Kind == "CustomResourceDefinition"
}

// ConfigMap makes an object for Apply.
func ConfigMap(namespace, name string, data map[string]string) *unstructured.Unstructured {
	values := make(map[string]any, len(data))
	for key, value := range data {
		values[key] = value
	}
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1",
		"kind":       "ConfigMap",
		"metadata":   map[string]any{"namespace": namespace, "name": name},
		"data":       values,
	}}
}

// condition is one entry of an object's status.conditions.
type condition struct{ status, reason, message string }

func (c condition) holds() bool { return c.status == "True" }

// conditionOf returns the zero condition when the object has none of that type.
func conditionOf(object *unstructured.Unstructured, conditionType string) condition {
	entry := statusEntry(object, "conditions", conditionType)
	return condition{status: text(entry, "status"), reason: text(entry, "reason"), message: text(entry, "message")}
}

// statusEntry finds the entry of the given type in a list under status.
func statusEntry(object *unstructured.Unstructured, list, entryType string) map[string]any {
	entries, _, _ := unstructured.NestedSlice(object.Object, "status", list)
	for _, entry := range entries {
		if fields, ok := entry.(map[string]any); ok && fields["type"] == entryType {
			return fields
		}
	}
	return nil
}

// text reads a string field; an absent one is empty.
func text(fields map[string]any, path ...string) string {
	value, _, _ := unstructured.NestedString(fields, path...)
	return value
}

// number reads an integer field; an absent one is zero, as the API leaves zeros out.
func number(object *unstructured.Unstructured, path ...string) int64 {
	value, _, _ := unstructured.NestedInt64(object.Object, path...)
	return value
}
