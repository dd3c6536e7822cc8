package docker

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/docker/docker/client"
	"github.com/docker/go-connections/tlsconfig"

	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/userdirs"
)

// endpoint is where an engine listens, and how to talk to it.
type endpoint struct {
	host string
	// source names the setting that chose host, for messages.
	source string
	// certDir holds ca.pem, cert.pem and key.pem; empty without TLS.
	certDir string
	verify  bool
}

// resolveEndpoint follows the docker command: DOCKER_HOST, then DOCKER_CONTEXT,
// then the current context of config.json, then the usual socket.
func resolveEndpoint(env proc.Env) (endpoint, error) {
	configDir := cmp.Or(env["DOCKER_CONFIG"], filepath.Join(userdirs.Home(env), ".docker"))
	if host := env["DOCKER_HOST"]; host != "" {
		at := endpoint{host: host, source: "DOCKER_HOST", verify: env["DOCKER_TLS_VERIFY"] != ""}
		if (at.verify || env["DOCKER_TLS"] != "") && !strings.HasPrefix(host, "unix://") {
			at.certDir = cmp.Or(env["DOCKER_CERT_PATH"], configDir)
		}
		return at, nil
	}
	name := env["DOCKER_CONTEXT"]
	if name == "" {
		var config struct {
			CurrentContext string `json:"currentContext"`
		}
		if err := readJSON(filepath.Join(configDir, "config.json"), &config); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return endpoint{}, err
		}
		name = config.CurrentContext
	}
	if name == "" || name == "default" {
		return endpoint{host: "unix://" + defaultSocket, source: "DOCKER_HOST or the Docker context"}, nil
	}
	return contextEndpoint(configDir, name)
}

func contextEndpoint(configDir, name string) (endpoint, error) {
	id := fmt.Sprintf("%x", sha256.Sum256([]byte(name)))
	var meta struct {
		Endpoints map[string]struct {
			Host          string
			SkipTLSVerify bool
		}
	}
	err := readJSON(filepath.Join(configDir, "contexts", "meta", id, "meta.json"), &meta)
	if errors.Is(err, fs.ErrNotExist) {
		return endpoint{}, finding.Failf("the Docker context %q does not exist", name).
			WithHint("List the contexts with docker context ls, and choose one with docker context use.")
	}
	if err != nil {
		return endpoint{}, err
	}
	engine := meta.Endpoints["docker"]
	at := endpoint{host: engine.Host, source: fmt.Sprintf("the Docker context %q", name)}
	if at.certDir = existing(configDir, "contexts", "tls", id, "docker"); at.certDir != "" {
		at.verify = !engine.SkipTLSVerify
	}
	return at, nil
}

// readJSON takes an empty file for an empty object, as the docker command does.
func readJSON[T any](path string, into *T) error {
	data, err := os.ReadFile(path)
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff")))
	if err != nil || len(data) == 0 {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return finding.Errorf(finding.Pos{File: path}, "this is not the JSON that Docker writes: %s", err).
			WithHint("Repair the file, or name the engine with DOCKER_HOST.")
	}
	return nil
}

// existing joins a path, and returns "" if nothing is there.
func existing(parts ...string) string {
	path := filepath.Join(parts...)
	if _, err := os.Stat(path); err != nil {
		return ""
	}
	return path
}

func (at endpoint) clientOptions() ([]client.Opt, error) {
	if strings.HasPrefix(at.host, "ssh://") {
		return nil, finding.Failf("%s names an engine behind SSH, which is not supported yet", at.source).
			WithHint("Use an engine on this machine, or run lo on the engine's machine.")
	}
	var options []client.Opt
	if at.certDir != "" {
		config, err := tlsconfig.Client(tlsconfig.Options{
			CAFile: existing(at.certDir, "ca.pem"), CertFile: existing(at.certDir, "cert.pem"), KeyFile: existing(at.certDir, "key.pem"),
			InsecureSkipVerify: !at.verify, ExclusiveRootPools: true,
		})
		if err != nil {
			return nil, finding.Failf("cannot read Docker's certificates in %s: %s", at.certDir, err)
		}
		options = append(options, client.WithHTTPClient(&http.Client{
			Transport: &http.Transport{TLSClientConfig: config}, CheckRedirect: client.CheckRedirect,
		}))
	}
	return append(options, client.WithHost(at.host)), nil
}

func (at endpoint) variables() proc.Env {
	env := proc.Env{"DOCKER_HOST": at.host}
	if at.certDir != "" {
		env["DOCKER_CERT_PATH"], env["DOCKER_TLS"] = at.certDir, "1"
	}
	if at.certDir != "" && at.verify {
		env["DOCKER_TLS_VERIFY"] = "1"
	}
	return env
}

// silent explains an engine that does not answer.
func (at endpoint) silent(cause error) error {
	switch {
	case errors.Is(cause, fs.ErrPermission):
		return finding.Failf("you are not allowed to use Docker at %s", at.host).
			WithHint("Join the docker group (sudo usermod -aG docker $USER) and log in again, or use rootless Docker.")
	case errors.Is(cause, context.DeadlineExceeded):
		return finding.Failf("Docker at %s does not answer in time", at.host).
			WithHint("Wait until it has started, or restart it.")
	case at.certDir != "":
		return finding.Failf("Docker does not answer at %s: %s", at.host, cause).
			WithHint("Check %s and the certificates in %s.", at.source, at.certDir)
	default:
		return finding.Failf("Docker does not answer at %s", at.host).
			WithHint("Start Docker. If it runs elsewhere, check %s.", at.source)
	}
}
