package tilt

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// apiServer is Tilt's Kubernetes-style API. Its few kinds are decoded straight into the types of wire.go.
type apiServer struct {
	http *http.Client
	base string
}

func apiConfigPath(dir string) string { return filepath.Join(dir, devDirName, "config") }

func connect(dir string) (*apiServer, error) {
	file, err := clientcmd.LoadFromFile(apiConfigPath(dir))
	if err != nil {
		return nil, err
	}
	// The file is removed before each start, so it has one entry.
	contexts := slices.Collect(maps.Keys(file.Contexts))
	if len(contexts) != 1 {
		return nil, errors.New("no single server in Tilt's kubeconfig")
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, contexts[0], &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	return &apiServer{http: client, base: config.Host + "/apis/tilt.dev/v1alpha1/"}, nil
}

func (a *apiServer) open(ctx context.Context, path string) (io.ReadCloser, error) {
	return a.send(ctx, http.MethodGet, path, nil)
}

func (a *apiServer) patch(ctx context.Context, path string, change mergePatch) error {
	content, _ := json.Marshal(change) // plain data
	answer, err := a.send(ctx, http.MethodPatch, path, bytes.NewReader(content))
	if err != nil {
		return err
	}
	return answer.Close()
}

func (a *apiServer) send(ctx context.Context, method, path string, patch io.Reader) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, a.base+path, patch)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	if patch != nil {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := a.http.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		return nil, fmt.Errorf("%s %s: Tilt answered %s", method, path, response.Status)
	}
	return response.Body, nil
}

func listAll[T any](ctx context.Context, server *apiServer, kind string) ([]T, error) {
	body, err := server.open(ctx, kind)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	var page struct{ Items []T }
	err = json.NewDecoder(body).Decode(&page)
	return page.Items, err
}

// pid is 0 while Tilt is still setting itself up.
func (a *apiServer) pid(ctx context.Context) (int, error) {
	sessions, err := listAll[session](ctx, a, "sessions")
	if err != nil || len(sessions) == 0 {
		return 0, err
	}
	return sessions[0].Status.PID, nil
}

// mirror keeps a copy of all objects of one kind. Reading from Tilt waits for nothing
// but its own short lock, because a slow reader would stall Tilt's writes.
type mirror[T interface{ meta() metadata }] struct {
	kind    string
	changed chan<- struct{}

	mu sync.Mutex
	// objects is nil until the first list.
	objects map[string]T
}

func (m *mirror[T]) snapshot() map[string]T {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.objects)
}

func (m *mirror[T]) update(change func()) {
	m.mu.Lock()
	change()
	m.mu.Unlock()
	select {
	case m.changed <- struct{}{}:
	default:
	}
}

const reconnectDelay = 250 * time.Millisecond

func (m *mirror[T]) run(ctx context.Context, server *apiServer) {
	for ctx.Err() == nil {
		_ = m.follow(ctx, server) // every break has the same cure, and Tilt's end cancels ctx
		_ = pause(ctx, reconnectDelay)
	}
}

// follow opens the watch before it lists, so that no deletion falls between the two.
// Tilt's watches cannot resume from a version: they replay, which may bring older states.
func (m *mirror[T]) follow(ctx context.Context, server *apiServer) error {
	stream, err := server.open(ctx, m.kind+"?watch=true")
	if err != nil {
		return err
	}
	defer stream.Close()
	all, err := listAll[T](ctx, server, m.kind)
	if err != nil {
		return err
	}
	m.update(func() {
		m.objects = make(map[string]T, len(all))
		for _, object := range all {
			m.objects[object.meta().Name] = object
		}
	})
	for decoder := json.NewDecoder(stream); ; {
		var event struct {
			Type   string
			Object T
		}
		if err := decoder.Decode(&event); err != nil {
			return err
		}
		m.update(func() { m.apply(event.Type, event.Object) })
	}
}

func (m *mirror[T]) apply(event string, object T) {
	name := object.meta().Name
	known, exists := m.objects[name]
	switch {
	case name == "", exists && version(known.meta()) > version(object.meta()):
	case event == "DELETED":
		delete(m.objects, name)
	default:
		m.objects[name] = object
	}
}

func version(meta metadata) uint64 {
	count, _ := strconv.ParseUint(meta.ResourceVersion, 10, 64)
	return count
}
