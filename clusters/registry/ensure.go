package registry

import (
	"context"
	"errors"
	"hash/crc32"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"lok8s.dev/lo/clusters/docker"
	"lok8s.dev/lo/clusters/network"
	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/clusters/trust"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/proc"
)

const (
	// Loopback ports lie below the ephemeral range, so that no outgoing
	// connection holds one when the engine starts.
	firstLoopbackPort = 20000
	loopbackPorts     = 10000

	startLimit = 60 * time.Second
)

// EnsureOptions adjusts Ensure.
type EnsureOptions struct {
	// CA is nil for plain HTTP.
	CA *trust.CA
	// KeepRunning leaves a listed registry alone while it runs, even if it is outdated.
	KeepRunning bool
}

// Ensure makes every listed registry run as the spec says, and removes the containers
// of the others. The cluster's network and Image must be there. A mirror that does not
// come up is no error, since nodes fall back to its upstream: its name is returned.
func (s Set) Ensure(ctx context.Context, opts EnsureOptions) (down []string, err error) {
	if err := s.releaseShared(ctx, s.SharedNetwork()); err != nil {
		return nil, err
	}
	for _, g := range s.groups() {
		ensure := s.ensureGroup
		if g.shared() {
			ensure = s.ensureShared
		}
		failed, err := ensure(ctx, g, opts)
		if err != nil {
			return nil, err
		}
		down = append(down, failed...)
	}
	return down, nil
}

// launch is a registry that is about to get a new container.
type launch struct {
	spec.Registry
	port      int
	container docker.Container
}

func (s Set) ensureGroup(ctx context.Context, g group, opts EnsureOptions) (down []string, err error) {
	held, err := s.Engine.Inventory(ctx)
	if err != nil {
		return nil, err
	}
	neighbours, doomed := s.unlisted(g, held)
	var caFingerprint string
	var leaf trust.Leaf
	if g.tls {
		caFingerprint = opts.CA.Fingerprint()
		if leaf, _, err = opts.CA.EnsureLeaf(g.leafDir, g.certificateNames(neighbours)); err != nil {
			return nil, err
		}
	}
	// A stopped registry is made anew too: an interrupted run may have left it without its files.
	var launches []launch
	for _, r := range g.members {
		need := g.need(r, held.Containers, caFingerprint, leaf.Fingerprint)
		if need == needsNothing || need != needsStart && opts.KeepRunning {
			continue
		}
		old, exists := g.find(held.Containers, r)
		if exists {
			doomed = append(doomed, old)
		}
		launches = append(launches, launch{Registry: r, port: loopbackPort(old)})
	}
	if err := s.Engine.Remove(ctx, doomed...); err != nil || len(launches) == 0 {
		return nil, err
	}
	others := slices.DeleteFunc(held.Containers, func(c docker.Container) bool {
		return slices.ContainsFunc(doomed, func(gone docker.Container) bool { return gone.ID == c.ID })
	})
	if err := g.assignPorts(launches, others, network.PortHolder); err != nil {
		return nil, err
	}
	if err := s.create(ctx, g, launches, caFingerprint, leaf); err != nil {
		return nil, err
	}
	return s.start(ctx, launches, opts.CA)
}

func loopbackPort(c docker.Container) int {
	port, _ := strconv.Atoi(c.Labels[labelPort]) // 0 for a container that is not a registry
	return port
}

// assignPorts keeps each registry's old port if that is free. Otherwise the search
// starts at a port derived from its name, so that down and up give the same one again.
func (g group) assignPorts(launches []launch, others []docker.Container, holder func([]docker.Container, int) string) error {
	taken := map[int]bool{0: true}
	for _, c := range others {
		taken[loopbackPort(c)] = true
	}
	claim := func(port int) bool {
		free := !taken[port] && holder(others, port) == ""
		taken[port] = true
		return free
	}
	for i := range launches {
		if !claim(launches[i].port) {
			launches[i].port = 0
		}
	}
	for i := range launches {
		start := int(crc32.ChecksumIEEE([]byte(g.containerName(launches[i].Registry))) % loopbackPorts)
		for tried := 0; launches[i].port == 0; tried++ {
			if tried == loopbackPorts {
				return errors.New("no port from 20000 to 29999 is free on 127.0.0.1")
			}
			if port := firstLoopbackPort + (start+tried)%loopbackPorts; claim(port) {
				launches[i].port = port
			}
		}
	}
	return nil
}

// create makes the containers with their files, and starts none of them.
func (s Set) create(ctx context.Context, g group, launches []launch, caFingerprint string, leaf trust.Leaf) error {
	if g.tls {
		if err := s.Engine.CreateVolume(ctx, g.tlsVolume(), g.owner); err != nil {
			return err
		}
	}
	var all errgroup.Group
	for i := range launches {
		l := &launches[i]
		all.Go(func() (err error) {
			if err := s.Engine.CreateVolume(ctx, g.dataVolume(l.Registry), g.owner); err != nil {
				return err
			}
			if l.container, err = s.Engine.CreateServer(ctx, s.server(g, *l, caFingerprint, leaf)); err != nil {
				return err
			}
			return s.Engine.CopyIn(ctx, l.container, configDir, docker.Files{"config.yml": g.config(l.Registry)})
		})
	}
	if err := all.Wait(); err != nil || !g.tls {
		return err
	}
	return s.Engine.CopyIn(ctx, launches[0].container, certsDir, docker.Files{"tls.crt": leaf.CertPEM, "tls.key": leaf.KeyPEM})
}

func (s Set) server(g group, l launch, caFingerprint string, leaf trust.Leaf) docker.Server {
	definition := g.definition(l.Registry, caFingerprint)
	server := docker.Server{
		Name: g.containerName(l.Registry), Image: Image, Network: g.network, IP: l.IP,
		Env:     proc.Env{"OTEL_TRACES_EXPORTER": "none"},
		Port:    docker.Port{Host: l.port, Container: listenPort(g.tls)},
		Volumes: map[string]string{dataDir: g.dataVolume(l.Registry)},
		Labels: g.owner.With(docker.Labels{
			docker.LabelRegistry: l.Name, labelIP: l.IP.String(), labelPort: strconv.Itoa(l.port), labelTLS: strconv.FormatBool(g.tls),
			labelDefinition: definition, labelConfigHash: digest(definition, leaf.Fingerprint),
		}),
	}
	if g.tls {
		server.Volumes[certsDir] = g.tlsVolume()
	}
	if l.Upstream != "" {
		server.Env = server.Env.With(proxySettings(s.Env))
	}
	return server
}

// proxySettings passes the user's proxy on to a mirror, unless it listens on
// loopback, which is another place inside a container.
func proxySettings(env proc.Env) proc.Env {
	settings := env.Only("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy")
	for name, value := range settings {
		if !strings.Contains(value, "://") {
			value = "http://" + value
		}
		proxy, err := url.Parse(value)
		if err != nil || strings.EqualFold(name, "NO_PROXY") {
			continue
		}
		if ip, _ := netip.ParseAddr(proxy.Hostname()); ip.IsLoopback() || proxy.Hostname() == "localhost" {
			delete(settings, name)
		}
	}
	return settings
}

func (s Set) start(ctx context.Context, launches []launch, ca *trust.CA) (down []string, err error) {
	probe := newProber(ca)
	failures := make([]error, len(launches))
	var all errgroup.Group
	for i, l := range launches {
		all.Go(func() error {
			if failures[i] = s.Engine.Start(ctx, l.container); failures[i] == nil {
				failures[i] = s.await(ctx, probe, l.container)
			}
			if l.Upstream != "" {
				return context.Cause(ctx)
			}
			return failures[i]
		})
	}
	err = all.Wait()
	for i, l := range launches {
		if failures[i] != nil {
			down = append(down, l.Name)
		}
	}
	return down, err
}

// await returns when a registry that was just started answers, or has ended.
func (s Set) await(ctx context.Context, probe prober, c docker.Container) error {
	for deadline := time.Now().Add(startLimit); ; time.Sleep(100 * time.Millisecond) {
		listed, err := s.Engine.Containers(ctx, c.Labels)
		if err != nil {
			return err
		}
		running := slices.ContainsFunc(listed, docker.Container.Running)
		if err = errors.New("it has ended"); running {
			if _, err = probe.repositories(ctx, c); err == nil {
				return nil
			}
		}
		if !running || time.Now().After(deadline) {
			return finding.Failf("the registry %s does not answer: %s", c.Name, err).
				WithHint("%s", strings.TrimSpace("See docker logs "+c.Name+".\n"+s.Engine.LastWords(ctx, c, 5)))
		}
	}
}
