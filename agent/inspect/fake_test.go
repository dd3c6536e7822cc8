package inspect

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/coder/websocket"
	"sigs.k8s.io/yaml"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/clusters/kube"
)

// fakeCluster is an API server with the one namespace "shop".
type fakeCluster struct {
	t       *testing.T
	client  *kube.Client
	changes transcript

	mu sync.Mutex
	// lists holds JSON by kind, and logs text by pod, with "/previous" for the run before.
	lists, logs map[string]string
}

func newFakeCluster(t *testing.T) *fakeCluster {
	f := &fakeCluster{t: t, lists: map[string]string{}, logs: map[string]string{}}
	mux := http.NewServeMux()
	for prefix, kinds := range map[string][]string{
		"/api/v1":        {kindPod, kindService, kindClaim, "Event"},
		"/apis/apps/v1":  {kindDeployment, kindStatefulSet, kindDaemonSet, kindReplicaSet},
		"/apis/batch/v1": {kindJob, kindCronJob},
	} {
		var resources []string
		for _, kind := range kinds {
			plural := strings.ToLower(kind) + "s"
			resources = append(resources, fmt.Sprintf(`{"name":%q,"kind":%q,"namespaced":true}`, plural, kind))
			list := func(w http.ResponseWriter, _ *http.Request) {
				fmt.Fprintf(w, `{"items":[%s]}`, f.read(f.lists, kind))
			}
			mux.HandleFunc("GET "+prefix+"/"+plural, list)
			mux.HandleFunc("GET "+prefix+"/namespaces/shop/"+plural, list)
			mux.HandleFunc(prefix+"/namespaces/shop/"+plural+"/{name}", f.change)
		}
		mux.HandleFunc("GET "+prefix, func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"resources":[%s]}`, strings.Join(resources, ","))
		})
	}
	mux.HandleFunc("/api/v1/namespaces/shop/pods/{name}/log", func(w http.ResponseWriter, r *http.Request) {
		key := r.PathValue("name")
		if r.FormValue("previous") == "true" {
			key += "/previous"
		}
		fmt.Fprint(w, f.read(f.logs, key))
	})
	mux.HandleFunc("/api/v1/namespaces/shop/pods/{name}/portforward", answerWithName)
	mux.HandleFunc("/api/v1/namespaces/shop/pods/{name}/exec", func(w http.ResponseWriter, r *http.Request) {
		sendMessages(w, r, "\x01", "\x01out", "\x02err", "\x03"+f.read(f.logs, "status of "+r.FormValue("command")))
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	var err error
	f.client, err = kube.Connect(fmt.Appendf(nil,
		`{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}`, server.URL))
	must(t, err)
	return f
}

func (f *fakeCluster) read(from map[string]string, key string) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return from[key]
}

// set replaces the objects of a kind with those given in YAML.
func (f *fakeCluster) set(kind string, objects ...string) {
	f.t.Helper()
	encoded := each(objects, func(text string) string {
		data, err := yaml.YAMLToJSON([]byte(strings.Replace(text, "metadata: {", "metadata: {namespace: shop, ", 1)))
		must(f.t, err)
		return string(data)
	})
	f.mu.Lock()
	defer f.mu.Unlock()
	f.lists[kind] = strings.Join(encoded, ",")
}

func (f *fakeCluster) setLog(key string, lines ...string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.logs[key] = strings.Join(lines, "\n") + "\n"
}

func (f *fakeCluster) change(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	f.changes.add(fmt.Sprint(r.Method, " ", r.PathValue("name"), " ", strings.TrimSpace(string(body))))
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, `{"apiVersion":"v1","kind":"Pod"}`)
}

// answerWithName is a pod that listens on port 80 alone.
func answerWithName(w http.ResponseWriter, r *http.Request) {
	answer := "\x00" + r.PathValue("name")
	if r.FormValue("ports") != "80" {
		answer = "\x01error forwarding port: connect: connection refused"
	}
	sendMessages(w, r, "\x00P\x00", "\x01P\x00", answer)
}

func sendMessages(w http.ResponseWriter, r *http.Request, messages ...string) {
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{"v4.channel.k8s.io"}})
	if err != nil {
		return
	}
	for _, message := range messages {
		_ = socket.Write(r.Context(), websocket.MessageBinary, []byte(message))
	}
	_ = socket.Close(websocket.StatusNormalClosure, "")
}

func inShop(kind, name string) api.WorkloadRef {
	return api.WorkloadRef{Namespace: "shop", Kind: kind, Name: name}
}

// owned is the metadata of an object whose controller is written Kind/name, or is empty.
func owned(name, controller string) string {
	kind, parent, ok := strings.Cut(controller, "/")
	return fmt.Sprintf("metadata: {name: %[1]s, uid: %[1]s, labels: {app: %[3]q}, ownerReferences: [{kind: %[2]q, name: %[3]q, controller: %[4]t}]}\n", name, kind, parent, ok)
}

const (
	mainContainer = "spec: {nodeName: node, containers: [{name: main, image: app, readinessProbe: {}, resources: {limits: {memory: 64Mi}}}]}\n"
	statusReady   = `status: {phase: Running, conditions: [{type: Ready, status: "True"}], containerStatuses: [{name: main, ready: true, state: {running: {}}}]}`
)

func readyPod(name, controller string) string {
	return owned(name, controller) + mainContainer + statusReady
}

func podWith(name, controller, containerStatus string) string {
	return owned(name, controller) + mainContainer + "status: {phase: Running, containerStatuses: [{name: main, " + containerStatus + "}]}"
}

func logAt(second int, text string) string {
	return fmt.Sprintf("2026-01-01T00:00:%02d.5Z %s", second, text)
}
