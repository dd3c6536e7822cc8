package docker

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"lok8s.dev/lo/internal/proc"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// addContext stores a context as the docker command does, and returns the directory for its certificates.
func addContext(t *testing.T, home, name, host string) string {
	id := fmt.Sprintf("%x", sha256.Sum256([]byte(name)))
	write(t, filepath.Join(home, ".docker/contexts/meta", id, "meta.json"), fmt.Sprintf(`{"Endpoints": {"docker": {"Host": %q}}}`, host))
	return filepath.Join(home, ".docker/contexts/tls", id, "docker")
}

func TestEndpointIsChosenAsDockerDoes(t *testing.T) {
	home := t.TempDir()
	write(t, filepath.Join(home, ".docker/config.json"), "\ufeff{\"currentContext\": \"colima\"}\r\n")
	addContext(t, home, "colima", "unix:///colima.sock")
	certs := addContext(t, home, "secure", "tcp://engine.invalid:2376")
	write(t, filepath.Join(certs, "ca.pem"), "")

	for _, test := range []struct {
		env  proc.Env
		want []string
	}{
		{nil, []string{"DOCKER_HOST=unix:///colima.sock"}},
		{proc.Env{"DOCKER_CONTEXT": "default"}, []string{"DOCKER_HOST=unix:///var/run/docker.sock"}},
		{proc.Env{"DOCKER_CONFIG": t.TempDir()}, []string{"DOCKER_HOST=unix:///var/run/docker.sock"}},
		{proc.Env{"DOCKER_HOST": "unix:///mine.sock", "DOCKER_CONTEXT": "secure"}, []string{"DOCKER_HOST=unix:///mine.sock"}},
		{
			proc.Env{"DOCKER_CONTEXT": "secure"},
			[]string{"DOCKER_CERT_PATH=" + certs, "DOCKER_HOST=tcp://engine.invalid:2376", "DOCKER_TLS=1", "DOCKER_TLS_VERIFY=1"},
		},
	} {
		at, err := resolveEndpoint(test.env.With(proc.Env{"HOME": home}))
		if got := at.variables().Pairs(); err != nil || !slices.Equal(got, test.want) {
			t.Errorf("%v gives %v, %v; want %v", test.env, got, err, test.want)
		}
	}
}

func TestConnectSaysWhatToDo(t *testing.T) {
	home := t.TempDir()
	for want, env := range map[string]proc.Env{
		"Start Docker":      {"DOCKER_HOST": "unix://" + filepath.Join(home, "no")},
		"docker context ls": {"DOCKER_CONTEXT": "gone"},
		"not supported yet": {"DOCKER_HOST": "ssh://engine.invalid"},
		"Check DOCKER_HOST": {"DOCKER_HOST": "nonsense"},
	} {
		if _, err := Connect(t.Context(), env.With(proc.Env{"HOME": home})); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gives %v; want %q", env, err, want)
		}
	}
}

func TestConnectNegotiatesAndHandsOnTheEndpoint(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Api-Version", "1.41")
		if r.URL.Path == "/v1.41/info" {
			fmt.Fprint(w, `{"ID": "one", "SecurityOptions": ["name=rootless"]}`)
		}
	}))
	defer server.Close()
	home, host := t.TempDir(), "tcp://"+server.Listener.Addr().String()
	addContext(t, home, "old", host)

	engine, err := Connect(t.Context(), proc.Env{"HOME": home, "DOCKER_CONTEXT": "old"})
	if err != nil {
		t.Fatal(err)
	}
	defer engine.Close()
	if info, err := engine.Info(t.Context()); err != nil || info.ID != "one" || !info.Rootless || info.Socket != "" {
		t.Errorf("got %+v, %v", info, err)
	}
	if got, want := engine.Env().Pairs(), []string{"DOCKER_HOST=" + host, "HOME=" + home}; !slices.Equal(got, want) {
		t.Errorf("children get %v, want %v", got, want)
	}
}

func TestPullProgressAndFailure(t *testing.T) {
	var seen []string
	err := followTransfer(strings.NewReader(`
{"status": "Pulling fs layer", "id": "a"}
{"status": "Downloading", "id": "a", "progressDetail": {"current": 1000000, "total": 4000000}}
{"status": "Download complete", "id": "a"}
{"status": "Extracting", "id": "a", "progressDetail": {"current": 5, "total": 4000000}}
{"error": "no space left"}`), func(text string) { seen = append(seen, text) })
	if want := []string{"1.0 MB of 4.0 MB", "4.0 MB of 4.0 MB"}; !slices.Equal(seen, want) || fmt.Sprint(err) != "no space left" {
		t.Errorf("got %q, %v", seen, err)
	}
}
