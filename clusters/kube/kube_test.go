package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func expectError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("want %q in: %v", part, err)
		}
	}
}

func inBackground(work func() error) <-chan error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	return done
}

func TestConnectAndPing(t *testing.T) {
	_, err := Connect(nil)
	expectError(t, err, "names no cluster")
	fake, client := newFake(t)
	check(t, client.Ping(t.Context()))
	fake.refusals["/readyz"] = metav1.Status{Code: http.StatusInternalServerError, Message: "[-]etcd failed"}
	expectError(t, client.Ping(t.Context()), "not ready")
}

func TestApplyTellsWhatChanged(t *testing.T) {
	fake, client := newFake(t)
	objects := append(parse(
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: exported, resourceVersion: "77"}}`,
		`{apiVersion: v1, kind: Namespace, metadata: {name: shop, namespace: stray}}`,
	), ConfigMap("kube-public", "hosts", map[string]string{"a": "1"}))
	apply := func(want string) ChangeSet {
		t.Helper()
		changes, err := client.Apply(t.Context(), objects, "shop")
		if err != nil || changes.String() != want || changes.Changed() == (want == "3 unchanged") {
			t.Fatalf("got %s, %v; want %s", changes, err, want)
		}
		return changes
	}
	apply("3 created")
	const how = "?fieldManager=lo&force=true application/apply-patch+yaml"
	if got := fake.sent("PATCH"); !slices.Equal(got, []string{
		"PATCH /api/v1/namespaces/shop" + how,
		"PATCH /api/v1/namespaces/shop/configmaps/exported" + how,
		"PATCH /api/v1/namespaces/kube-public/configmaps/hosts" + how,
	}) {
		t.Errorf("sent %q", got)
	}
	apply("3 unchanged")
	objects[2] = ConfigMap("kube-public", "hosts", map[string]string{"a": "2"})
	if got := apply("1 configured, 2 unchanged")[2]; got != (Change{Ref: RefOf(objects[2]), Action: Configured}) {
		t.Errorf("got %+v", got)
	}
	if objects[0].GetNamespace() != "" || objects[0].GetResourceVersion() != "77" {
		t.Errorf("the caller's object became %v", objects[0])
	}
	if lookups, deletes := fake.sent("GET /api/v1 "), fake.sent("DELETE"); len(lookups) != 1 || len(deletes) > 0 {
		t.Errorf("sent %q and %q", lookups, deletes)
	}
}

func TestApplyWaitsForACRD(t *testing.T) {
	const crd = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: toys.shop.test},
  spec: {group: shop.test, names: {kind: Toy}, versions: [{name: v0, served: false}, {name: v1, served: true}]}, status: {conditions: [%s]}}`
	for condition, wantErr := range map[string]string{
		`{type: Established, status: "True"}`:                    "",
		`{type: NamesAccepted, status: "False", message: taken}`: "its names were refused: taken",
	} {
		fake, client := newFake(t)
		done := inBackground(func() error {
			_, err := client.Apply(t.Context(), parse(`{apiVersion: shop.test/v1, kind: Toy, metadata: {name: ball}}`, fmt.Sprintf(crd, "")), "")
			return err
		})
		<-fake.watching
		fake.mu.Lock()
		fake.kinds["/apis/shop.test/v1"] = []metav1.APIResource{{Name: "toys", Kind: "Toy", Namespaced: true}}
		fake.mu.Unlock()
		fake.put("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/toys.shop.test", fmt.Sprintf(crd, condition))
		if err := <-done; wantErr != "" {
			expectError(t, err, wantErr)
		} else if err != nil || len(fake.sent("PATCH /apis/shop.test/v1/namespaces/default/toys/ball")) != 1 {
			t.Errorf("got %v after %q", err, fake.sent(""))
		}
	}
}

func TestApplyGoesOnPastFailures(t *testing.T) {
	fake, client := newFake(t)
	fake.refusals["/api/v1/namespaces/shop/configmaps/big"] = metav1.Status{Code: http.StatusUnprocessableEntity, Message: "too long"}
	fake.put("/api/v1/namespaces/old", `{apiVersion: v1, kind: Namespace, metadata: {name: old, deletionTimestamp: "2020-01-01T00:00:00Z"}}`)
	objects := append(parse(
		`{apiVersion: absent.test/v1, kind: Toy, metadata: {name: ball}}`,
		`{apiVersion: v1, kind: ConfigMap}`,
		`{apiVersion: v1, kind: Namespace, metadata: {name: old}}`,
	), ConfigMap("", "big", nil), ConfigMap("", "fine", nil))
	changes, err := client.Apply(t.Context(), objects, "shop")
	expectError(t, err, "Toy ball: the cluster has no such kind in absent.test/v1", "needs apiVersion, kind and metadata.name",
		"Namespace old: it is being deleted", "ConfigMap shop/big: too long")
	if len(changes) != 1 || changes[0].Ref.Name != "fine" || !errors.Is(err, ErrUnknownKind) {
		t.Errorf("got %+v, %v", changes, err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err = client.Apply(ctx, objects, "shop"); !errors.Is(err, context.Canceled) || strings.Contains(err.Error(), "\n") {
		t.Errorf("want one error for a lost connection, got %v", err)
	}
}

func TestErrorsNeverQuoteASecret(t *testing.T) {
	fake, client := newFake(t)
	fake.refusals["/api/v1/namespaces/default/secrets/db"] = metav1.Status{
		Code: http.StatusUnprocessableEntity, Message: "bad value hunter2",
		Details: &metav1.StatusDetails{Causes: []metav1.StatusCause{{Type: metav1.CauseTypeFieldValueInvalid, Field: "data[url]", Message: "hunter2"}}},
	}
	fake.refusals["/api/v1/namespaces/default/secrets/hooked"] = metav1.Status{Code: http.StatusForbidden, Message: "denied aHVudGVyMg=="}
	secrets := parse(
		`{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {url: hunter2}}`,
		`{apiVersion: v1, kind: Secret, metadata: {name: hooked}, stringData: {url: hunter2}}`,
		`{apiVersion: v1, kind: Secret, metadata: {name: plain}, data: {word: hunter2}}`,
		`{apiVersion: v1, kind: Secret, metadata: {name: number}, stringData: {pin: 4711}}`,
		`{apiVersion: v1, kind: Secret, metadata: {name: typo}, stringdata: {word: hunter2}}`,
	)
	_, err := client.Apply(t.Context(), secrets, "")
	err = errors.Join(err, client.Patch(t.Context(), RefOf(secrets[0]), []byte(`{}`)))
	expectError(t, err, "Secret default/db: the server refused it: data[url] is invalid", "hooked: the server refused it: Forbidden",
		"data.word is not base64", "stringData.pin is not a string", `no field "stringdata"`)
	for _, value := range []string{"hunter2", "aHVudGVyMg", "4711"} {
		if strings.Contains(err.Error(), value) {
			t.Errorf("%s leaked: %v", value, err)
		}
	}
}

func TestGetAndPatch(t *testing.T) {
	fake, client := newFake(t)
	ref := Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: "kube-system", Name: "coredns"}
	if _, err := client.Get(t.Context(), ref); !IsNotFound(err) {
		t.Fatalf("got %v", err)
	}
	fake.put("/api/v1/namespaces/kube-system/configmaps/coredns", `{apiVersion: v1, kind: ConfigMap, metadata: {name: coredns}}`)
	check(t, client.Patch(t.Context(), ref, []byte(`{"data": {"a": "b"}}`)))
	object, err := client.Get(t.Context(), ref)
	check(t, err)
	if sent := fake.sent("PATCH")[0]; text(object.Object, "data", "a") != "b" || !strings.HasSuffix(sent, "strategic-merge-patch+json") {
		t.Errorf("got %v after %s", object, sent)
	}
}

func putNode(fake *fakeServer, name, ready string) {
	fake.put("/api/v1/nodes/"+name, fmt.Sprintf(`{apiVersion: v1, kind: Node,
  metadata: {name: %s, labels: {node-role.kubernetes.io/control-plane: "", other: x}},
  status: {nodeInfo: {kubeletVersion: v1.34.3}, conditions: [{type: Ready, status: %q, message: no network plugin}],
  addresses: [{type: Hostname, address: h}, {type: InternalIP, address: 10.0.0.2}]}}`, name, ready))
}

func TestNodesAndClaims(t *testing.T) {
	fake, client := newFake(t)
	putNode(fake, "b", "Unknown")
	putNode(fake, "a", "True")
	nodes, err := client.Nodes(t.Context())
	check(t, err)
	want := Node{Name: "a", Ready: true, Roles: []string{"control-plane"}, KubeletVersion: "v1.34.3", InternalIP: "10.0.0.2"}
	if len(nodes) != 2 || !reflect.DeepEqual(nodes[0], want) || nodes[1].Ready {
		t.Errorf("got %+v", nodes)
	}
	_, err = client.Apply(t.Context(), parse(
		`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: shop}}`,
		`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}}`,
	), "")
	check(t, err)
	if claims, err := client.Claims(t.Context()); err != nil || !slices.Equal(claims, []string{"default/data", "shop/data"}) {
		t.Errorf("got %q, %v", claims, err)
	}
}

func TestWaitNodesReady(t *testing.T) {
	fake, client := newFake(t)
	putNode(fake, "a", "True")
	putNode(fake, "b", "False")
	ctx, cancel := context.WithCancel(t.Context())
	done := inBackground(func() error { return client.WaitNodesReady(ctx, 2) })
	<-fake.watching
	cancel()
	expectError(t, <-done, "1 of 2 nodes ready; b: no network plugin", "canceled")

	done = inBackground(func() error { return client.WaitNodesReady(t.Context(), 2) })
	<-fake.watching
	fake.CloseClientConnections() // as when the server restarts
	<-fake.watching
	putNode(fake, "b", "True")
	check(t, <-done)
}

func TestWaitRolloutFollowsOneWorkload(t *testing.T) {
	fake, client := newFake(t)
	put := func(name, status string) {
		fake.put("/apis/apps/v1/namespaces/default/deployments/"+name,
			fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s}, spec: {replicas: 1}, status: {%s}}`, name, status))
	}
	put("other", "updatedReplicas: 1, availableReplicas: 1")
	done := inBackground(func() error {
		return client.WaitRollout(t.Context(), Ref{APIVersion: "apps/v1", Kind: "Deployment", Name: "api"})
	})
	<-fake.watching
	put("api", "conditions: [{type: Progressing, reason: ProgressDeadlineExceeded, message: timed out}]")
	expectError(t, <-done, "Deployment default/api: timed out")
	expectError(t, client.WaitRollout(t.Context(), Ref{APIVersion: "v1", Kind: "Secret"}), "no rollout")
}

func TestRolloutGap(t *testing.T) {
	for workload, want := range map[string]string{
		`kind: Deployment, metadata: {generation: 2}, status: {observedGeneration: 1}`:                             "its controller has not seen the change",
		`kind: Deployment, spec: {replicas: 2}, status: {replicas: 2, updatedReplicas: 1, availableReplicas: 2}`:   "1 of 2 pods updated",
		`kind: Deployment, spec: {replicas: 1}, status: {replicas: 2, updatedReplicas: 1, availableReplicas: 1}`:   "2 pods where 1 are wanted",
		`kind: Deployment, spec: {replicas: 1}, status: {replicas: 1, updatedReplicas: 1, availableReplicas: 1}`:   "",
		`kind: Deployment, spec: {replicas: 0}`:                                                                    "",
		`kind: StatefulSet, spec: {replicas: 1, updateStrategy: {type: OnDelete}}, status: {availableReplicas: 1}`: "",
		`kind: DaemonSet, status: {desiredNumberScheduled: 2, updatedNumberScheduled: 2, numberAvailable: 1}`:      "1 of 2 pods available",
	} {
		if got, err := rolloutGap(parse("{" + workload + "}")[0]); got != want || err != nil {
			t.Errorf("%s: got %q, %v", workload, got, err)
		}
	}
}

func TestWatchReportsUntilTheStreamBreaks(t *testing.T) {
	fake, client := newFake(t)
	changed := make(chan struct{})
	done := inBackground(func() error { return client.Watch(t.Context(), "v1", "ConfigMap", func() { changed <- struct{}{} }) })
	<-changed
	_, err := client.Apply(t.Context(), []*unstructured.Unstructured{ConfigMap("any", "a", nil)}, "")
	check(t, err)
	<-changed
	fake.CloseClientConnections()
	if err := <-done; err == nil {
		t.Fatal("a broken stream gave no error")
	}
}
