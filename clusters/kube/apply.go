package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// establishTimeout bounds the wait for a CRD, which normally takes milliseconds.
const establishTimeout = 30 * time.Second

// Action is what Apply did to an object.
type Action string

// The actions.
const (
	Created    Action = "created"
	Configured Action = "configured"
	Unchanged  Action = "unchanged"
)

// Change is the outcome for one object.
type Change struct {
	Ref    Ref    `json:"ref"`
	Action Action `json:"action"`
}

// ChangeSet lists the objects that were applied, in that order.
type ChangeSet []Change

// Changed reports whether the cluster is any different for it.
func (s ChangeSet) Changed() bool { return s.count(Unchanged) < len(s) }

// String sums it up, as in "2 created, 5 unchanged".
func (s ChangeSet) String() string {
	var parts []string
	for _, action := range []Action{Created, Configured, Unchanged} {
		if n := s.count(action); n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, action))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "no objects")
}

func (s ChangeSet) count(action Action) int {
	n := 0
	for _, change := range s {
		if change.Action == action {
			n++
		}
	}
	return n
}

// Apply makes the cluster hold objects, by server-side apply, taking over the fields
// that they set. Namespaces and CRDs go first; the rest keep their order. It deletes
// nothing and does not modify its arguments.
//
// A refused object stops no other: the change set lists what was applied, and the error
// joins an *ObjectError for each refusal. Losing the server ends it at once.
func (c *Client) Apply(ctx context.Context, objects []*unstructured.Unstructured, defaultNamespace string) (ChangeSet, error) {
	var foundations, others []*unstructured.Unstructured
	for _, object := range objects {
		if ref := RefOf(object); ref.isNamespace() || ref.isCRD() {
			foundations = append(foundations, object)
		} else {
			others = append(others, object)
		}
	}
	run := application{client: c, namespace: cmp.Or(defaultNamespace, metav1.NamespaceDefault)}
	if run.applyAll(ctx, foundations) {
		run.awaitDefinitions(ctx)
		run.applyAll(ctx, others)
	}
	return run.changes, errors.Join(run.failures...)
}

// application is one call of Apply.
type application struct {
	client    *Client
	namespace string
	changes   ChangeSet
	failures  []error
}

// applyAll reports whether there is any point in going on.
func (a *application) applyAll(ctx context.Context, objects []*unstructured.Unstructured) bool {
	for _, object := range objects {
		change, err := a.applyOne(ctx, object)
		if err == nil {
			a.changes = append(a.changes, change)
			continue
		}
		a.failures = append(a.failures, objectError(change.Ref, err))
		if _, unreachable := errors.AsType[*url.Error](err); unreachable || ctx.Err() != nil {
			return false
		}
	}
	return true
}

// applyOne names the object in its result even when it fails.
func (a *application) applyOne(ctx context.Context, object *unstructured.Unstructured) (Change, error) {
	ref := RefOf(object)
	if ref.APIVersion == "" || ref.Kind == "" || ref.Name == "" {
		return Change{Ref: ref}, errors.New("an object needs apiVersion, kind and metadata.name")
	}
	collection, ref, err := a.client.locate(ctx, ref, a.namespace)
	if err == nil && ref.isSecret() {
		err = checkSecret(object)
	}
	if err != nil {
		return Change{Ref: ref}, err
	}
	before, err := collection.Get(ctx, ref.Name, metav1.GetOptions{})
	existed := err == nil
	if !existed && !IsNotFound(err) {
		return Change{Ref: ref}, err
	}
	if existed && before.GetDeletionTimestamp() != nil { // the server would accept it, and then drop it
		return Change{Ref: ref}, errors.New("it is being deleted; try again when it is gone")
	}
	wanted := content(object)
	wanted.SetNamespace(ref.Namespace)
	after, err := collection.Apply(ctx, ref.Name, wanted, metav1.ApplyOptions{FieldManager: fieldManager, Force: true})
	switch {
	case err != nil:
		return Change{Ref: ref}, err
	case !existed:
		return Change{Ref: ref, Action: Created}, nil
	case reflect.DeepEqual(content(before), content(after)):
		return Change{Ref: ref, Action: Unchanged}, nil
	default:
		return Change{Ref: ref, Action: Configured}, nil
	}
}

// content copies an object without the server's bookkeeping, which moves by itself
// and which the server refuses in a manifest that was exported from another cluster.
func content(object *unstructured.Unstructured) *unstructured.Unstructured {
	copied := &unstructured.Unstructured{Object: maps.Clone(object.Object)}
	delete(copied.Object, "status")
	if metadata, ok := copied.Object["metadata"].(map[string]any); ok {
		metadata = maps.Clone(metadata)
		for _, field := range []string{"resourceVersion", "uid", "generation", "creationTimestamp", "managedFields"} {
			delete(metadata, field)
		}
		copied.Object["metadata"] = metadata
	}
	return copied
}

// awaitDefinitions waits for the CRDs applied so far.
func (a *application) awaitDefinitions(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, establishTimeout)
	defer cancel()
	for _, change := range a.changes {
		if !change.Ref.isCRD() {
			continue
		}
		if err := a.client.awaitEstablished(ctx, change.Ref); err != nil {
			a.failures = append(a.failures, objectError(change.Ref, err))
		}
	}
}

func (c *Client) awaitEstablished(ctx context.Context, ref Ref) error {
	var served []Ref
	err := c.awaitObject(ctx, ref, func(crd *unstructured.Unstructured) (string, error) {
		if names := conditionOf(crd, "NamesAccepted"); names.status == "False" {
			return "", fmt.Errorf("its names were refused: %s", names.message)
		}
		if !conditionOf(crd, "Established").holds() {
			return "not established", nil
		}
		served = servedKinds(crd)
		return "", nil
	})
	if err != nil {
		return err
	}
	// The server's list of kinds follows a moment later, and cannot be watched.
	for _, kind := range served {
		for {
			if _, _, err = c.locate(ctx, kind, ""); !errors.Is(err, ErrUnknownKind) || !pause(ctx) {
				break
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// servedKinds lists the kind that a CRD defines, once for each version that it serves.
func servedKinds(crd *unstructured.Unstructured) []Ref {
	var kinds []Ref
	versions, _, _ := unstructured.NestedSlice(crd.Object, "spec", "versions")
	for _, entry := range versions {
		if version, ok := entry.(map[string]any); ok && version["served"] == true {
			kinds = append(kinds, Ref{
				APIVersion: text(crd.Object, "spec", "group") + "/" + text(version, "name"),
				Kind:       text(crd.Object, "spec", "names", "kind"),
			})
		}
	}
	return kinds
}
