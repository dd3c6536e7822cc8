package spec

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"

	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/yamldoc"
)

const maxDNSSearch = 32

var networkName = yamldoc.Format{
	Pattern: regexp.MustCompile(`^[a-zA-Z0-9][\w.-]*$`), MaxLength: 128,
	Name: "a name for a Docker network",
	Hint: "Use letters, digits, '_', '.' and '-', starting with a letter or digit.",
}

// readNetwork also returns the field of the subnet, for the checks that come later.
func readNetwork(block yamldoc.Value, clusterName, domain string) (Network, yamldoc.Value) {
	m := block.Map()
	name, cidr := m.Get("name"), m.Get("cidr")
	subnet := SlotSubnet(domain)
	if !subnet.IsValid() && domain != "" {
		why := fmt.Sprintf("%s has no slot: only lok8s.dev and <n>.lok8s.dev, with n from %d to %d, get a default network.", domain, firstSlot, lastSlot)
		name.Required(why)
		cidr.Required(why + " Choose a free subnet, such as 10.125.50.0/24.")
	}
	return Network{
		Name:      readNetworkName(name, clusterName),
		CIDR:      readSubnet(cidr, subnet),
		DNSSearch: readDNSSearch(m.Get("dnsSearch")),
	}, cidr
}

// IsDockersNetwork reports whether Docker keeps a network's name for itself.
func IsDockersNetwork(name string) bool {
	return slices.Contains([]string{"bridge", "host", "none", "default"}, name)
}

func readNetworkName(v yamldoc.Value, fallback string) string {
	name := v.Match(fallback, networkName)
	if IsDockersNetwork(name) {
		v.Fail("cannot be "+name+", which Docker keeps for itself", "Set it to another name.")
	}
	return name
}

// readSubnet gives the zero Prefix for a wrong value, so that nothing is derived from it.
func readSubnet(v yamldoc.Value, fallback netip.Prefix) netip.Prefix {
	if !v.IsSet() {
		return fallback
	}
	text := v.Text("")
	subnet, err := netip.ParsePrefix(text)
	switch {
	case text == "": // not text, and reported as such
	case err != nil || !subnet.Addr().Is4() || !subnet.Addr().IsGlobalUnicast():
		v.Reject("an IPv4 subnet", "Write one like 10.125.50.0/24.")
	case subnet != subnet.Masked():
		v.Reject("the start of a subnet", "Did you mean "+subnet.Masked().String()+"?")
	default:
		return subnet
	}
	return netip.Prefix{}
}

func readDNSSearch(list yamldoc.Value) []string {
	names := append([]string{}, yamldoc.Matches(list.List(), dnsName)...)
	if len(names) > maxDNSSearch {
		list.Fail(fmt.Sprintf("has %d names", len(names)), fmt.Sprintf("Kubernetes takes at most %d.", maxDNSSearch))
	}
	return names
}

// readLoadBalancer also returns the field of the pool. A slot's default pool follows
// the subnet, also one that is written out, if there is room for it.
func (l *loader) readLoadBalancer(block yamldoc.Value, subnet netip.Prefix, slot int) (LoadBalancer, yamldoc.Value) {
	if block.IsSet() {
		l.unsupported.Add(finding.Warnf(block.Pos(), "spec.loadBalancer does not install MetalLB yet").
			WithHint("The pool is kept free and coredns targets resolve to it, but LoadBalancer Services get no address."))
	}
	field := block.Map().Get("pool")
	var pool AddressRange
	if text := field.Text(""); text != "" {
		if pool.UnmarshalText([]byte(text)) != nil || !pool.First.Is4() || !pool.Last.Is4() || pool.Last.Less(pool.First) {
			field.Reject("a range of IPv4 addresses", "Write the lowest and the highest, as in 10.125.50.125-10.125.50.150.")
			pool = AddressRange{}
		}
	} else if last := addressAt(subnet, poolEndOffset); slot != 0 && isAssignable(subnet, last) {
		pool = AddressRange{First: addressAt(subnet, poolStartOffset), Last: last}
	}
	return LoadBalancer{Pool: pool}, field
}

// addressFields are the places that a problem with the addresses is reported at.
type addressFields struct {
	cidr, pool    yamldoc.Value
	sharedNetwork *yamldoc.Map
}

// isAssignable leaves out the subnet's own address, its gateway and its broadcast address.
func isAssignable(subnet netip.Prefix, addr netip.Addr) bool {
	return subnet.Contains(addr.Next()) && addressAt(subnet, 1).Less(addr)
}

// checkAddresses makes sure that registries, pool and nodes all have room, and keep apart.
func checkAddresses(s Spec, at addressFields) {
	shared := s.Registries.Shared
	if !s.Network.CIDR.IsValid() || !shared.Network.CIDR.IsValid() {
		return
	}
	if shared.Enabled && shared.Network.CIDR.Overlaps(s.Network.CIDR) {
		at.sharedNetwork.Get("cidr").Fail(fmt.Sprintf("(%s) overlaps spec.network.cidr (%s)", shared.Network.CIDR, s.Network.CIDR),
			"Give the two networks separate subnets.")
		return
	}
	if shared.Enabled && shared.Network.Name == s.Network.Name {
		at.sharedNetwork.Get("name").Fail("is also the name of the cluster's network", "Give the two networks separate names.")
	}
	poolFits := checkPool(s, at.pool)
	if checkRegistryRoom(s, at) && poolFits {
		checkNodeRoom(s, at.cidr)
	}
}

func checkRegistryRoom(s Spec, at addressFields) bool {
	for _, registry := range s.AllRegistries() {
		subnet, field := s.Network.CIDR, at.cidr
		if registry.Shared {
			subnet, field = s.Registries.Shared.Network.CIDR, at.sharedNetwork.Get("cidr")
		}
		if !isAssignable(subnet, registry.IP) {
			field.Fail(fmt.Sprintf("(%s) has no room for registry %s at %s", subnet, registry.Name, registry.IP),
				"Use a larger subnet: a /24 is the usual size.")
			return false
		}
	}
	return true
}

func checkPool(s Spec, field yamldoc.Value) bool {
	subnet, pool := s.Network.CIDR, s.LoadBalancer.Pool
	if !pool.First.IsValid() {
		return true
	}
	if !isAssignable(subnet, pool.First) || !isAssignable(subnet, pool.Last) {
		field.Fail(fmt.Sprintf("must lie inside spec.network.cidr (%s)", subnet),
			"The subnet's first two addresses and its last one cannot be used.")
		return false
	}
	for _, registry := range s.AllRegistries() {
		if pool.Contains(registry.IP) {
			field.Fail(fmt.Sprintf("holds %s, the address of registry %s", registry.IP, registry.Name),
				"Move the pool: the registries count up from "+addressAt(subnet, buildOffset).String()+".")
			return false
		}
	}
	return true
}

// checkNodeRoom counts one address more than there are nodes, for kind's load balancer.
func checkNodeRoom(s Spec, field yamldoc.Value) {
	nodes := s.Nodes.ControlPlane + s.Nodes.Workers
	addresses := s.NodeAddresses(nodes + 1)
	if len(addresses) <= nodes || !isAssignable(s.Network.CIDR, addresses[nodes]) {
		field.Fail(fmt.Sprintf("(%s) has too few free addresses for %d nodes and their load balancer", s.Network.CIDR, nodes),
			"Use a larger subnet, a smaller spec.loadBalancer.pool or fewer nodes.")
	}
}
