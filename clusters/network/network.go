// Package network looks after the Docker bridges of a cluster and the host ports that it takes.
package network

import (
	"context"
	"encoding/binary"
	"net/netip"
	"slices"
	"strings"

	"lok8s.dev/lo/clusters/docker"
	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/finding"
)

// smallestDynamicRange is a prefix length: four addresses.
const smallestDynamicRange = 30

// DynamicRange picks the part of an IPv4 subnet from which Docker may hand out
// addresses, so that no other container takes one that is kept for a stopped one.
// It is the highest block that is clear of kept, and a quarter of the subnet if
// possible. The result is zero if no block is clear.
func DynamicRange(subnet netip.Prefix, kept []spec.AddressRange) netip.Prefix {
	base := binary.BigEndian.Uint32(subnet.Masked().Addr().AsSlice())
	for bits := subnet.Bits() + 2; bits <= smallestDynamicRange; bits++ {
		size := uint32(1) << (32 - bits)
		// Block 0 holds the gateway.
		for block := uint32(1)<<(bits-subnet.Bits()) - 1; block > 0; block-- {
			first, last := address(base+block*size), address(base+block*size+size-1)
			overlaps := func(r spec.AddressRange) bool { return r.First.Compare(last) <= 0 && first.Compare(r.Last) <= 0 }
			if !slices.ContainsFunc(kept, overlaps) {
				return netip.PrefixFrom(first, bits)
			}
		}
	}
	return netip.Prefix{}
}

func address(number uint32) netip.Addr {
	return netip.AddrFrom4([4]byte(binary.BigEndian.AppendUint32(nil, number)))
}

// Check refuses a name or addresses that another owner's network has. field is
// where the spec sets them, such as spec.network.
func Check(want docker.Bridge, existing []docker.Network, field string) finding.List {
	var problems finding.List
	for _, n := range existing {
		if n.Labels.SameOwner(want.Labels) {
			continue
		}
		if n.Name == want.Name {
			problems.Add(finding.Failf("the Docker network %q belongs to %s", n.Name, n.Labels.Owner()).
				WithHint("%s", n.Labels.WayOut("Give "+field+".name another value")))
		} else if i := slices.IndexFunc(n.Subnets, want.Subnet.Overlaps); i >= 0 {
			problems.Add(finding.Failf("the subnet %s overlaps %s of the Docker network %q, which belongs to %s",
				want.Subnet, n.Subnets[i], n.Name, n.Labels.Owner()).
				WithHint("%s", n.Labels.WayOut("Give "+field+".cidr another value")))
		}
	}
	return problems
}

// Exists reports whether the network is there as it is wanted.
func Exists(want docker.Bridge, existing []docker.Network) bool {
	return slices.ContainsFunc(existing, func(n docker.Network) bool { return matches(want, n) })
}

func matches(want docker.Bridge, n docker.Network) bool {
	return n.Labels.SameOwner(want.Labels) && n.Name == want.Name && slices.Contains(n.Subnets, want.Subnet)
}

// Ensure makes the network, in place of any that its owner had under another name or subnet.
func Ensure(ctx context.Context, engine *docker.Engine, want docker.Bridge) error {
	existing, err := engine.Networks(ctx)
	if err != nil {
		return err
	}
	for _, n := range existing {
		if n.Labels.SameOwner(want.Labels) && !matches(want, n) {
			if err := Remove(ctx, engine, n); err != nil {
				return err
			}
		}
	}
	if Exists(want, existing) {
		return nil
	}
	return engine.CreateBridge(ctx, want)
}

// InUseError means that a network was kept for containers that are not its owner's to remove.
type InUseError struct{ finding.Finding }

func (e InUseError) Unwrap() error { return e.Finding }

// Remove removes a network with its owner's registries. If a node or another
// container is attached, even a stopped one, it changes nothing and returns an InUseError.
func Remove(ctx context.Context, engine *docker.Engine, n docker.Network) error {
	containers, err := engine.Containers(ctx, nil)
	if err != nil {
		return err
	}
	var registries []docker.Container
	var others []string
	for _, c := range containers {
		switch {
		case !slices.Contains(c.Networks, n.Name):
		case c.Labels.SameOwner(n.Labels) && c.Labels[docker.LabelRegistry] != "":
			registries = append(registries, c)
		default:
			others = append(others, c.Name)
		}
	}
	if len(others) > 0 {
		return InUseError{finding.Failf("the network %s is still used by %s", n.Name, strings.Join(others, ", ")).
			WithHint("Detach each container with docker network disconnect %s <name>, and run this again.", n.Name)}
	}
	if err := engine.Remove(ctx, registries...); err != nil {
		return err
	}
	return engine.RemoveNetwork(ctx, n)
}
