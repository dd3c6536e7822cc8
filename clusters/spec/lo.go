package spec

import (
	"hash/crc32"
	"math/bits"
	"os"
	"path"
	"regexp"
	"strings"

	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/internal/yamldoc"
)

// readLo reads the body of a cluster on this machine.
func (l *loader) readLo(body *yamldoc.Map, name string) Spec {
	s := l.readCommon(body, KindLo)
	slot := slotOf(s.Cluster.Domain)
	var written addressFields
	s.Network, written.cidr = readNetwork(body.Get("network"), name, s.Cluster.Domain)
	s.Registries, written.sharedNetwork = readRegistries(body.Get("registries").Map())
	s.Nodes = l.readNodes(body.Get("nodes").Map(), slot)
	s.LoadBalancer, written.pool = l.readLoadBalancer(body.Get("loadBalancer"), s.Network.CIDR, slot)
	// A pool that is missing because of another error needs no second one.
	noPool := s.Cluster.Domain != "" && s.Network.CIDR.IsValid() && !written.pool.IsSet() && !s.LoadBalancer.Pool.First.IsValid()
	s.CoreDNS = l.readCoreDNS(body.Get("coredns").Map(), s.LoadBalancer.Pool.First, noPool)
	s.Runtime = readRuntime(body.Get("runtime"))
	s.Remote = readRemote(body.Get("remote"), s.Provider)
	s.Tilt = readTilt(body.Get("tilt").Map(), l.domain.Name)
	checkAddresses(s, written)
	if s.OIDC != "" {
		l.notYet(body.Get("oidc"), "spec.oidc", "Remove it: the cluster's kubeconfig signs in with a certificate.")
	}
	return s
}

func readRuntime(v yamldoc.Value) string {
	return v.Match("kind", yamldoc.Format{
		Pattern: regexp.MustCompile(`^kind$`), Name: "kind",
		Hint: "Local clusters, their network and their registries are built on kind alone. Remove the line.",
	})
}

func (l *loader) readNodes(m *yamldoc.Map, slot int) Nodes {
	return Nodes{
		ControlPlane:           m.Get("controlPlane").Int(1, 1, 9),
		Workers:                m.Get("workers").Int(0, 0, 99),
		HostPorts:              m.Get("hostPorts").Bool(slot == defaultSlot),
		MaxConcurrentDownloads: m.Get("maxConcurrentDownloads").Int(3, 1, 1000),
		ExtraMounts:            l.readMounts(m.Get("extraMounts")),
	}
}

// Docker takes a mount as host:container, so neither path can hold a colon.
var (
	mountSource = yamldoc.Format{
		Pattern: regexp.MustCompile(`^[^~:\pC][^:\pC]*$`), Name: "a path without ':' or a leading '~'",
		Hint: "Write it in full, or relative to the project's root.",
	}
	mountTarget = yamldoc.Format{
		Pattern: regexp.MustCompile(`^/+[^/:\pC][^:\pC]*$`), Name: "an absolute path below /, without ':'",
	}
)

func (l *loader) readMounts(list yamldoc.Value) []Mount {
	taken := map[string]bool{}
	return yamldoc.Each(list.List(), func(item yamldoc.Value) Mount {
		m := item.Map()
		source := m.Get("hostPath").Required("Name the file or directory on this machine.")
		target := m.Get("containerPath").Required("Say where it appears inside the node.")
		mount := Mount{
			HostPath:      project.Resolve(l.domain.Root, source.Match("", mountSource)),
			ContainerPath: path.Clean(target.Match("", mountTarget)),
			ReadOnly:      m.Get("readOnly").Bool(false),
		}
		if _, err := os.Stat(mount.HostPath); err != nil {
			l.inputs.Add(mount.HostPath)
			source.Warn("does not exist: "+yamldoc.Quote(mount.HostPath), "Create it, or Docker will, as a directory owned by root.")
		}
		if strings.HasPrefix(mount.ContainerPath, "/") && taken[mount.ContainerPath] {
			target.Fail("is mounted twice", "Give each mount a path of its own.")
		}
		taken[mount.ContainerPath] = true
		return mount
	})
}

// readTilt derives the default port from the domain, so that it is the same on
// every machine and differs between domains.
func readTilt(m *yamldoc.Map, domain string) Tilt {
	const firstPort, portCount = 10351, 149
	return Tilt{
		Port:      m.Get("port").Int(firstPort+int(cksum(domain)%portCount), 1, 65535),
		Preflight: opaque(m.Get("preflight")),
	}
}

// cksum is the checksum of the POSIX utility: CRC-32 of the text and its length,
// with the bits in the opposite order to hash/crc32's, and starting from zero.
func cksum(text string) uint32 {
	data := []byte(text)
	for length := len(text); length > 0; length >>= 8 {
		data = append(data, byte(length))
	}
	for i, b := range data {
		data[i] = bits.Reverse8(b)
	}
	return bits.Reverse32(crc32.Update(^uint32(0), crc32.IEEETable, data))
}
