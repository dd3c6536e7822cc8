package spec

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"net/url"
	"strings"
)

// The names that nodes use for the two registries of every project.
const (
	BuildHost = "lok8s.local"
	CacheHost = "lok8s.cache"
)

// The names of those two registries, which no mirror may take.
const (
	BuildRegistry = "build"
	CacheRegistry = "cache"
)

// Offsets from the start of a subnet.
const (
	firstNodeOffset         = 2
	buildOffset             = 101
	cacheOffset             = 102
	firstMirrorOffset       = 103
	firstSharedMirrorOffset = 2
	poolStartOffset         = 125
	poolEndOffset           = 150
)

// AddressRange is an inclusive range, written "first-last".
type AddressRange struct {
	First, Last netip.Addr
}

// Contains reports whether addr lies in the range.
func (r AddressRange) Contains(addr netip.Addr) bool {
	return r.First.IsValid() && r.First.Compare(addr) <= 0 && addr.Compare(r.Last) <= 0
}

// MarshalText writes "first-last".
func (r AddressRange) MarshalText() ([]byte, error) {
	return []byte(r.First.String() + "-" + r.Last.String()), nil
}

// UnmarshalText reads "first-last".
func (r *AddressRange) UnmarshalText(text []byte) error {
	firstText, lastText, _ := strings.Cut(string(text), "-")
	first, firstErr := netip.ParseAddr(strings.TrimSpace(firstText))
	last, lastErr := netip.ParseAddr(strings.TrimSpace(lastText))
	if firstErr != nil || lastErr != nil {
		return fmt.Errorf("%q is not two addresses with a dash between them", text)
	}
	*r = AddressRange{First: first, Last: last}
	return nil
}

// Registry is one registry of a cluster, with its address worked out.
type Registry struct {
	Name string
	IP   netip.Addr
	// Host is the registry's name in image references, such as lok8s.local or docker.io.
	Host string
	// Upstream is the URL that a mirror caches; empty for build and cache.
	Upstream string
	// Shared is set for a mirror on the shared network.
	Shared bool
}

// AllRegistries lists build, cache and then the mirrors.
func (s Spec) AllRegistries() []Registry {
	all := []Registry{
		{Name: BuildRegistry, IP: addressAt(s.Network.CIDR, buildOffset), Host: BuildHost},
		{Name: CacheRegistry, IP: addressAt(s.Network.CIDR, cacheOffset), Host: CacheHost},
	}
	shared := s.Registries.Shared
	subnet, first := s.Network.CIDR, firstMirrorOffset
	if shared.Enabled {
		subnet, first = shared.Network.CIDR, firstSharedMirrorOffset
	}
	for i, mirror := range s.Registries.Mirrors {
		all = append(all, Registry{
			Name: mirror.Name, IP: addressAt(subnet, first+i),
			Host: mirror.servedHost(), Upstream: mirror.URL, Shared: shared.Enabled,
		})
	}
	return all
}

// standardMirrorHosts fixes the image host of the default mirrors, whatever URL they are given.
var standardMirrorHosts = map[string]string{
	"io-docker": "docker.io", "io-quay": "quay.io", "io-k8s": "registry.k8s.io", "io-ghcr": "ghcr.io",
}

func (m Mirror) servedHost() string {
	if host, standard := standardMirrorHosts[m.Name]; standard {
		return host
	}
	upstream, err := url.Parse(m.URL)
	if err != nil {
		return ""
	}
	return upstream.Host
}

// NodeAddresses gives the first count addresses that nodes may be pinned to: from
// the start of the subnet, clear of the registries' block and the pool.
func (s Spec) NodeAddresses(count int) []netip.Addr {
	registries := AddressRange{
		First: addressAt(s.Network.CIDR, buildOffset),
		Last:  addressAt(s.Network.CIDR, max(poolEndOffset, firstMirrorOffset+len(s.Registries.Mirrors))),
	}
	var addresses []netip.Addr
	for addr := addressAt(s.Network.CIDR, firstNodeOffset); addr.IsValid() && len(addresses) < count; addr = addr.Next() {
		if !registries.Contains(addr) && !s.LoadBalancer.Pool.Contains(addr) {
			addresses = append(addresses, addr)
		}
	}
	return addresses
}

// addressAt counts from the start of an IPv4 subnet. The result may lie outside it.
func addressAt(subnet netip.Prefix, offset int) netip.Addr {
	if !subnet.Addr().Is4() {
		return netip.Addr{}
	}
	octets := subnet.Masked().Addr().As4()
	binary.BigEndian.PutUint32(octets[:], binary.BigEndian.Uint32(octets[:])+uint32(offset))
	return netip.AddrFrom4(octets)
}
