// Package docker is lo's view of one Docker engine: plain types, a time limit on
// every call, and the labels that say whose an object is.
package docker

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/docker/docker/api/types/registry"
	"github.com/docker/docker/client"

	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/proc"
)

const (
	// connectLimit leaves a desktop engine time to wake from its idle mode.
	connectLimit = 15 * time.Second
	readLimit    = 30 * time.Second
	// changeLimit covers the slowest change: removing a node with a large volume.
	changeLimit = 3 * time.Minute
	// pushProbeLimit is short because an engine without a route drops the packets silently.
	pushProbeLimit = 3 * time.Second

	defaultSocket = "/var/run/docker.sock"
)

// Engine is a connection to a Docker engine. It is safe for concurrent use, and
// outlives a restart of the engine.
type Engine struct {
	api      *client.Client
	endpoint endpoint
	env      proc.Env
}

// Connect reaches the engine that the docker command would use in env.
func Connect(ctx context.Context, env proc.Env) (*Engine, error) {
	at, err := resolveEndpoint(env)
	if err != nil {
		return nil, err
	}
	options, err := at.clientOptions()
	if err != nil {
		return nil, err
	}
	api, err := client.NewClientWithOpts(append(options, client.WithVersion(env["DOCKER_API_VERSION"]))...)
	if err != nil {
		return nil, finding.Failf("cannot use Docker at %s: %s", at.host, err).WithHint("Check %s.", at.source)
	}
	engine := &Engine{api: api, endpoint: at, env: env}
	limited, cancel := context.WithTimeout(ctx, connectLimit)
	defer cancel()
	ping, err := api.Ping(limited)
	if err != nil {
		engine.Close()
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		return nil, at.silent(err)
	}
	api.NegotiateAPIVersionPing(ping)
	return engine, nil
}

// Close releases idle connections.
func (e *Engine) Close() { _ = e.api.Close() }

// Host is the engine's address, as DOCKER_HOST would spell it.
func (e *Engine) Host() string { return e.endpoint.host }

// Env is the environment given to Connect, changed so that a child process reaches
// this same engine, whether or not it understands Docker contexts.
func (e *Engine) Env() proc.Env {
	return e.env.Without("DOCKER_CONTEXT", "DOCKER_CERT_PATH", "DOCKER_TLS_VERIFY", "DOCKER_TLS").With(e.endpoint.variables())
}

// Info describes an engine and the kernel under it.
type Info struct {
	ID      string
	Version string
	// OperatingSystem is the engine's own words, such as "Docker Desktop".
	OperatingSystem string
	Architecture    string
	CPUs            int
	MemoryBytes     int64
	// CgroupVersion is "1" or "2".
	CgroupVersion string
	Rootless      bool
	// InVM is set when the engine runs on another kernel than lo.
	InVM bool
	// Socket is the path under which a container can mount the engine's socket;
	// empty for an engine that is reached over the network.
	Socket string
}

// Info asks the engine about itself.
func (e *Engine) Info(ctx context.Context) (Info, error) {
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	raw, err := e.api.Info(ctx)
	if err != nil {
		return Info{}, e.failed(err, "asking Docker about itself")
	}
	info := Info{
		ID: raw.ID, Version: raw.ServerVersion, OperatingSystem: raw.OperatingSystem, Architecture: raw.Architecture,
		CPUs: raw.NCPU, MemoryBytes: raw.MemTotal, CgroupVersion: raw.CgroupVersion,
		Rootless: slices.Contains(raw.SecurityOptions, "name=rootless"),
		InVM:     runtime.GOOS != "linux" || strings.Contains(raw.OperatingSystem, "Docker Desktop"),
	}
	if path, local := strings.CutPrefix(e.endpoint.host, "unix://"); local {
		info.Socket = path
		if info.InVM {
			info.Socket = defaultSocket
		}
	}
	return info, nil
}

// CanPush returns nil if the engine has a route to the registry at address and
// trusts it. Pushes leave from the engine, so only the engine can tell. Ask only
// about a registry whose container is running.
func (e *Engine) CanPush(ctx context.Context, address string) error {
	ctx, cancel := context.WithTimeout(ctx, pushProbeLimit)
	defer cancel()
	// The engine stores nothing on a login, and lo's registries accept any name.
	_, err := e.api.RegistryLogin(ctx, registry.AuthConfig{ServerAddress: address, Username: "lo", Password: "probe"})
	return e.failed(err, "reaching %s from Docker", address)
}

// failed says what was being done, or that the engine has gone. It passes nil through.
func (e *Engine) failed(err error, doing string, args ...any) error {
	switch {
	case err == nil:
		return nil
	case client.IsErrConnectionFailed(err):
		return e.endpoint.silent(err)
	default:
		return fmt.Errorf("%s: %w", fmt.Sprintf(doing, args...), err)
	}
}
