package kube

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// fakeServer is an API server that keeps objects, streams their changes and, like the
// real one, serves a CRD's kind only once it is established.
type fakeServer struct {
	*httptest.Server
	// watching receives the collection of each watch that begins.
	watching chan string

	mu       sync.Mutex
	kinds    map[string][]metav1.APIResource // by the path of their API version
	objects  map[string]*unstructured.Unstructured
	history  []fakeEvent // its length is the resource version
	grown    chan struct{}
	refusals map[string]metav1.Status // by path
	requests []string
}

type fakeEvent struct {
	path   string
	Type   string                     `json:"type"`
	Object *unstructured.Unstructured `json:"object"`
}

func newFake(t *testing.T) (*fakeServer, *Client) {
	f := &fakeServer{
		watching: make(chan string, 100), grown: make(chan struct{}),
		objects: map[string]*unstructured.Unstructured{}, refusals: map[string]metav1.Status{},
		kinds: map[string][]metav1.APIResource{
			"/api/v1": {
				{Name: "nodes/status", Kind: "Node"}, {Name: "nodes", Kind: "Node"}, {Name: "namespaces", Kind: "Namespace"},
				{Name: "configmaps", Kind: "ConfigMap", Namespaced: true}, {Name: "secrets", Kind: "Secret", Namespaced: true},
				{Name: "persistentvolumeclaims", Kind: "PersistentVolumeClaim", Namespaced: true},
			},
			"/apis/apps/v1":                 {{Name: "deployments", Kind: "Deployment", Namespaced: true}},
			"/apis/apiextensions.k8s.io/v1": {{Name: "customresourcedefinitions", Kind: "CustomResourceDefinition"}},
		},
	}
	f.Server = httptest.NewServer(f)
	t.Cleanup(f.Close)
	client, err := Connect(fmt.Appendf(nil,
		"{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}", f.URL))
	check(t, err)
	return f, client
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// parse reads one object from each YAML text.
func parse(texts ...string) []*unstructured.Unstructured {
	objects := make([]*unstructured.Unstructured, len(texts))
	for i, text := range texts {
		objects[i] = &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(text), objects[i]); err != nil {
			panic(err)
		}
	}
	return objects
}

// put changes an object as a controller would.
func (f *fakeServer) put(at, text string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.store(at, parse(text)[0])
}

func (f *fakeServer) store(at string, object *unstructured.Unstructured) {
	object.SetResourceVersion(strconv.Itoa(len(f.history) + 1))
	f.objects[at] = object
	f.history = append(f.history, fakeEvent{path: at, Type: "MODIFIED", Object: object})
	close(f.grown)
	f.grown = make(chan struct{})
}

func (f *fakeServer) sent(prefix string) []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(f.requests), func(line string) bool { return !strings.HasPrefix(line, prefix) })
}

func (f *fakeServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	if r.URL.Query().Has("watch") {
		f.stream(w, r)
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.requests = append(f.requests, r.Method+" "+r.URL.RequestURI()+" "+r.Header.Get("Content-Type"))
	answer := f.answer(r)
	if status, refused := answer.(metav1.Status); refused {
		status.APIVersion, status.Kind, status.Status = "v1", "Status", metav1.StatusFailure
		w.WriteHeader(int(status.Code))
		answer = status
	}
	_ = json.NewEncoder(w).Encode(answer)
}

func (f *fakeServer) answer(r *http.Request) any {
	at := r.URL.Path
	refusal, refused := f.refusals[at]
	switch {
	case refused && (r.Method == http.MethodPatch || at == "/readyz"):
		return refusal
	case at == "/readyz":
		return "ok"
	case r.Method == http.MethodPatch:
		return f.patch(r)
	case f.kinds[at] != nil:
		return metav1.APIResourceList{APIResources: f.kinds[at]}
	case f.objects[at] != nil:
		return f.objects[at]
	case !f.isCollection(at):
		return metav1.Status{Code: http.StatusNotFound, Reason: metav1.StatusReasonNotFound}
	}
	list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "v1", "kind": "List"}}
	list.SetResourceVersion(strconv.Itoa(len(f.history)))
	for objectPath, object := range f.objects {
		if selects(r, objectPath) {
			list.Items = append(list.Items, *object)
		}
	}
	return list
}

func (f *fakeServer) isCollection(at string) bool {
	return slices.ContainsFunc(slices.Concat(slices.Collect(maps.Values(f.kinds))...), func(kind metav1.APIResource) bool {
		return kind.Name == path.Base(at)
	})
}

func selects(r *http.Request, objectPath string) bool {
	collection, name := path.Split(objectPath)
	selector := r.URL.Query().Get("fieldSelector")
	return path.Base(collection) == path.Base(r.URL.Path) && strings.HasPrefix(collection, path.Dir(r.URL.Path)) &&
		(selector == "" || selector == "metadata.name="+name)
}

// patch replaces top-level fields, which is as much merging as the tests need.
func (f *fakeServer) patch(r *http.Request) any {
	body, _ := io.ReadAll(r.Body)
	object := &unstructured.Unstructured{Object: map[string]any{}}
	if old := f.objects[r.URL.Path]; old != nil {
		object = old.DeepCopy()
	}
	var fields map[string]any
	if err := json.Unmarshal(body, &fields); err != nil || text(fields, "metadata", "resourceVersion") != "" {
		return metav1.Status{Code: http.StatusConflict, Message: "stale or unreadable"}
	}
	maps.Copy(object.Object, fields)
	f.store(r.URL.Path, object)
	return object
}

func (f *fakeServer) stream(w http.ResponseWriter, r *http.Request) {
	next, _ := strconv.Atoi(r.URL.Query().Get("resourceVersion"))
	w.(http.Flusher).Flush()
	f.watching <- path.Base(r.URL.Path)
	for {
		f.mu.Lock()
		events, grown := f.history[next:], f.grown
		f.mu.Unlock()
		for _, event := range events {
			if selects(r, event.path) {
				_ = json.NewEncoder(w).Encode(event)
			}
		}
		w.(http.Flusher).Flush()
		next += len(events)
		select {
		case <-grown:
		case <-r.Context().Done():
			return
		}
	}
}
