package docker

import (
	"archive/tar"
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/api/types/network"
	"github.com/docker/docker/pkg/stdcopy"
	"github.com/docker/go-connections/nat"
	"golang.org/x/sync/errgroup"

	"lok8s.dev/lo/internal/proc"
)

// Server describes a container that serves one port, comes back with the engine and rotates its log.
type Server struct {
	Name    string
	Image   string
	Env     proc.Env
	Labels  Labels
	Network string
	IP      netip.Addr
	// Port is published on 127.0.0.1.
	Port Port
	// Volumes maps a path in the container to the volume that is mounted there.
	Volumes map[string]string
}

// CreateServer makes the container without starting it.
func (e *Engine) CreateServer(ctx context.Context, s Server) (Container, error) {
	ctx, cancel := context.WithTimeout(ctx, changeLimit)
	defer cancel()
	port := tcp(s.Port.Container)
	host := &container.HostConfig{
		NetworkMode:   container.NetworkMode(s.Network),
		PortBindings:  nat.PortMap{port: {{HostIP: "127.0.0.1", HostPort: strconv.Itoa(s.Port.Host)}}},
		RestartPolicy: container.RestartPolicy{Name: container.RestartPolicyAlways},
		LogConfig:     container.LogConfig{Type: "json-file", Config: map[string]string{"max-size": "5m", "max-file": "2"}},
	}
	for target, name := range s.Volumes {
		host.Mounts = append(host.Mounts, mount.Mount{Type: mount.TypeVolume, Source: name, Target: target})
	}
	created, err := e.api.ContainerCreate(ctx,
		&container.Config{Image: s.Image, Env: s.Env.Pairs(), Labels: s.Labels, ExposedPorts: nat.PortSet{port: {}}},
		host,
		&network.NetworkingConfig{EndpointsConfig: map[string]*network.EndpointSettings{
			s.Network: {IPAMConfig: &network.EndpointIPAMConfig{IPv4Address: s.IP.String()}},
		}},
		nil, s.Name)
	return Container{ID: created.ID, Name: s.Name, State: container.StateCreated, Labels: s.Labels},
		e.failed(err, "creating the container %s", s.Name)
}

func tcp(port int) nat.Port { return nat.Port(strconv.Itoa(port) + "/tcp") }

// Start makes a stopped or paused container run.
func (e *Engine) Start(ctx context.Context, c Container) error {
	ctx, cancel := context.WithTimeout(ctx, changeLimit)
	defer cancel()
	if c.State == container.StatePaused {
		return e.failed(e.api.ContainerUnpause(ctx, c.ID), "unpausing %s", c.Name)
	}
	return e.failed(e.api.ContainerStart(ctx, c.ID, container.StartOptions{}), "starting %s", c.Name)
}

// Remove kills and removes containers with their anonymous volumes. Named volumes stay.
func (e *Engine) Remove(ctx context.Context, containers ...Container) error {
	ctx, cancel := context.WithTimeout(ctx, changeLimit)
	defer cancel()
	var group errgroup.Group
	for _, c := range containers {
		group.Go(func() error { return e.failed(unlessGone(e.remove(ctx, c)), "removing %s", c.Name) })
	}
	return group.Wait()
}

func (e *Engine) remove(ctx context.Context, c Container) error {
	err := e.api.ContainerRemove(ctx, c.ID, container.RemoveOptions{Force: true, RemoveVolumes: true})
	if !cerrdefs.IsConflict(err) || !strings.Contains(err.Error(), "already in progress") {
		return err
	}
	// The engine is still at work for a caller that was interrupted.
	removed, failed := e.api.ContainerWait(ctx, c.ID, container.WaitConditionRemoved)
	select {
	case <-removed:
		return nil
	case err := <-failed:
		return err
	}
}

// HostPort gives the host's side of a published port, even while the container is stopped.
func (e *Engine) HostPort(ctx context.Context, c Container, containerPort int) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	details, err := e.api.ContainerInspect(ctx, c.ID)
	if err != nil {
		return 0, e.failed(err, "inspecting %s", c.Name)
	}
	bindings := details.HostConfig.PortBindings[tcp(containerPort)]
	if len(bindings) == 0 {
		return 0, fmt.Errorf("%s does not publish port %d", c.Name, containerPort)
	}
	return strconv.Atoi(bindings[0].HostPort)
}

// Files maps relative paths to their contents.
type Files map[string][]byte

// Tar packs the files, in the order of their names.
func (f Files) Tar(mode fs.FileMode) ([]byte, error) {
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if err := archive.WriteHeader(&tar.Header{Name: name, Mode: int64(mode), Size: int64(len(f[name]))}); err != nil {
			return nil, err
		}
		if _, err := archive.Write(f[name]); err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return packed.Bytes(), err
}

// CopyIn writes files, readable by root alone, into a directory of a container that need not be running.
func (e *Engine) CopyIn(ctx context.Context, c Container, dir string, files Files) error {
	ctx, cancel := context.WithTimeout(ctx, changeLimit)
	defer cancel()
	packed, err := files.Tar(0o600)
	if err == nil {
		err = e.api.CopyToContainer(ctx, c.ID, dir, bytes.NewReader(packed), container.CopyToContainerOptions{})
	}
	return e.failed(err, "copying files into %s", c.Name)
}

// ReadFile reads a file of a container that need not be running.
func (e *Engine) ReadFile(ctx context.Context, c Container, path string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	stream, _, err := e.api.CopyFromContainer(ctx, c.ID, path)
	if err != nil {
		return nil, e.failed(err, "reading %s in %s", path, c.Name)
	}
	defer stream.Close()
	archive := tar.NewReader(stream)
	if _, err := archive.Next(); err != nil {
		return nil, e.failed(err, "reading %s in %s", path, c.Name)
	}
	return io.ReadAll(archive)
}

// Exec runs a command in a container and returns its standard output. stdin may be nil.
func (e *Engine) Exec(ctx context.Context, c Container, stdin []byte, command ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	output, err := e.exec(ctx, c, stdin, command)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return output, e.failed(err, "running %s in %s", command[0], c.Name)
}

func (e *Engine) exec(ctx context.Context, c Container, stdin []byte, command []string) ([]byte, error) {
	created, err := e.api.ContainerExecCreate(ctx, c.ID, container.ExecOptions{
		Cmd: command, AttachStdin: stdin != nil, AttachStdout: true, AttachStderr: true,
	})
	if err != nil {
		return nil, err
	}
	session, err := e.api.ContainerExecAttach(ctx, created.ID, container.ExecAttachOptions{})
	if err != nil {
		return nil, err
	}
	defer session.Close()
	defer context.AfterFunc(ctx, session.Close)()
	if stdin != nil {
		go func() {
			// A command that stops reading says why with its exit code.
			_, _ = session.Conn.Write(stdin)
			_ = session.CloseWrite()
		}()
	}
	var stdout, stderr bytes.Buffer
	if _, err := stdcopy.StdCopy(&stdout, &stderr, session.Reader); err != nil {
		return nil, err
	}
	ended, err := e.api.ContainerExecInspect(ctx, created.ID)
	if err == nil && ended.ExitCode != 0 {
		err = fmt.Errorf("exit status %d: %s", ended.ExitCode, bytes.TrimSpace(stderr.Bytes()))
	}
	return stdout.Bytes(), err
}

// LastWords returns the end of a container's log for an error message, or "" if there is none.
func (e *Engine) LastWords(ctx context.Context, c Container, lines int) string {
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	stream, err := e.api.ContainerLogs(ctx, c.ID, container.LogsOptions{ShowStdout: true, ShowStderr: true, Tail: strconv.Itoa(lines)})
	if err != nil {
		return ""
	}
	defer stream.Close()
	var text bytes.Buffer
	_, _ = stdcopy.StdCopy(&text, &text, stream) // a part is better than nothing
	return strings.TrimSpace(text.String())
}
