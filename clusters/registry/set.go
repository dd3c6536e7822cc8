// Package registry runs the build and cache registries of a cluster and its
// mirrors, and tells nodes and tools where they are.
package registry

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/netip"
	"path/filepath"
	"slices"
	"strconv"

	"lok8s.dev/lo/clusters/docker"
	"lok8s.dev/lo/clusters/network"
	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/internal/userdirs"
)

// Image is what every registry runs.
const Image = "registry:3.1.3"

// The labels of a registry's container, beside its owner's and docker.LabelRegistry.
const (
	// labelDefinition is a hash of all that decides what the registry does.
	labelDefinition = "lok8s.dev/definition"
	// labelConfigHash is a hash of the definition and the certificate, which is read only at the start.
	labelConfigHash = "lok8s.dev/config-hash"
	labelIP         = "lok8s.dev/ip"
	labelPort       = "lok8s.dev/loopback-port"
	labelTLS        = "lok8s.dev/tls"
)

const (
	configDir = "/etc/distribution"
	certsDir  = "/etc/registry/certs"
	dataDir   = "/var/lib/registry"

	defaultSharedNetwork = "lok8s-registries"
)

// Set is the registries of one cluster.
type Set struct {
	Engine *docker.Engine
	Domain project.Domain
	Env    proc.Env
	// StateDir is the cluster's private directory, which keeps the certificate.
	StateDir string
	Spec     spec.Spec
}

// group is the registries on one network. They have one owner and one certificate.
type group struct {
	network string
	// prefix starts the names of its containers and volumes.
	prefix  string
	owner   docker.Labels
	leafDir string
	tls     bool
	members []spec.Registry
}

// groups returns the cluster's own group, and then the shared one if it uses that.
func (s Set) groups() []group {
	groups := []group{{
		network: s.Spec.Network.Name, prefix: s.Spec.Network.Name + "-registry-", owner: docker.LabelsOf(s.Domain),
		leafDir: filepath.Join(s.StateDir, "registry-tls"), tls: s.Spec.Registries.TLS,
	}}
	if name := s.SharedNetwork(); name != "" {
		shared := group{
			network: name, prefix: name + "-registry-", owner: sharedOwner(name),
			leafDir: sharedDir(s.Env, name), tls: s.Spec.Registries.TLS,
		}
		if name == defaultSharedNetwork {
			shared.prefix = "lok8s-registry-"
		}
		groups = append(groups, shared)
	}
	for _, r := range s.Spec.AllRegistries() {
		home := &groups[0]
		if r.Shared {
			home = &groups[1]
		}
		home.members = append(home.members, r)
	}
	return groups
}

// SharedNetwork names the network of the shared mirrors; empty if the cluster has its own.
func (s Set) SharedNetwork() string {
	if !s.Spec.Registries.Shared.Enabled {
		return ""
	}
	return s.Spec.Registries.Shared.Network.Name
}

func (s Set) sharedBridge() docker.Bridge {
	subnet := s.Spec.Registries.Shared.Network.CIDR
	mirrors := s.groups()[1].members
	kept := spec.AddressRange{First: subnet.Addr(), Last: subnet.Addr()}
	if len(mirrors) > 0 {
		kept.Last = mirrors[len(mirrors)-1].IP
	}
	return docker.Bridge{
		Name: s.SharedNetwork(), Subnet: subnet, Labels: sharedOwner(s.SharedNetwork()),
		Dynamic: network.DynamicRange(subnet, []spec.AddressRange{kept}),
	}
}

func sharedOwner(networkName string) docker.Labels {
	return docker.Labels{docker.LabelShared: networkName}
}

func sharedDir(env proc.Env, networkName string) string {
	return filepath.Join(userdirs.State(env), "shared", digest(networkName)[:12])
}

func (g group) shared() bool { return g.owner[docker.LabelShared] != "" }

func (g group) containerName(r spec.Registry) string { return g.prefix + r.Name }

func (g group) tlsVolume() string { return g.prefix + "tls" }

func (g group) dataVolume(r spec.Registry) string {
	if name := g.containerName(r); name != g.tlsVolume() {
		return name
	}
	return g.tlsVolume() + "_data" // no mirror's name holds an underscore
}

// existing picks the group's registries from containers, listed in the spec or not.
func (g group) existing(containers []docker.Container) []docker.Container {
	return slices.DeleteFunc(slices.Clone(containers), func(c docker.Container) bool {
		return !c.Labels.SameOwner(g.owner) || c.Labels[docker.LabelRegistry] == ""
	})
}

func (g group) find(containers []docker.Container, r spec.Registry) (docker.Container, bool) {
	for _, c := range g.existing(containers) {
		if c.Name == g.containerName(r) {
			return c, true
		}
	}
	return docker.Container{}, false
}

func (g group) lists(c docker.Container) bool {
	return slices.ContainsFunc(g.members, func(r spec.Registry) bool { return g.containerName(r) == c.Name })
}

// certificateNames covers the members and the neighbours, which other clusters
// listed and which read the same volume when they next start.
func (g group) certificateNames(neighbours []docker.Container) []string {
	names := []string{"localhost", "127.0.0.1"}
	for _, r := range g.members {
		names = append(names, r.IP.String())
		// A trusted certificate for a mirror's host, such as docker.io, would be a risk and has no use.
		if r.Upstream == "" {
			names = append(names, r.Host)
		}
	}
	for _, c := range neighbours {
		names = append(names, c.Labels[labelIP])
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// config is distribution's configuration. It has no descriptor cache and no expiry,
// which together make a mirror serve empty layers.
func (g group) config(r spec.Registry) []byte {
	text := fmt.Appendf(nil, `version: 0.1
log: {level: warn, accesslog: {disabled: true}}
storage:
  filesystem: {rootdirectory: %s}
  delete: {enabled: true}
http:
  addr: ":%d"
`, dataDir, listenPort(g.tls))
	if g.tls {
		text = fmt.Appendf(text, "  tls: {certificate: %[1]s/tls.crt, key: %[1]s/tls.key}\n", certsDir)
	}
	if r.Upstream != "" {
		// With a credential helper set, a mirror starts without asking its upstream, and so offline.
		text = fmt.Appendf(text, "proxy:\n  remoteurl: %s\n  ttl: 0s\n  exec: {command: /bin/true}\n", strconv.Quote(upstreamURL(r)))
	}
	return text
}

// definition includes the CA, because nodes trust that one alone.
func (g group) definition(r spec.Registry, caFingerprint string) string {
	if !g.tls {
		caFingerprint = ""
	}
	return digest(Image, g.network, r.IP.String(), string(g.config(r)), caFingerprint)
}

func listenPort(tls bool) int {
	if tls {
		return 443
	}
	return 80
}

func scheme(tls bool) string {
	if tls {
		return "https://"
	}
	return "http://"
}

func endpoint(ip netip.Addr, tls bool) string { return scheme(tls) + ip.String() }

func digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:])
}
