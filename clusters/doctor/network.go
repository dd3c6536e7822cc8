package doctor

import (
	"context"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"lok8s.dev/lo/clusters/docker"
	"lok8s.dev/lo/clusters/network"
)

func (e *exam) ports(context.Context) []Result {
	var taken []Result
	var seen []string
	examine := func(port int, wantedBy string, severity Status, otherwise string) {
		number := strconv.Itoa(port)
		if slices.Contains(seen, number) {
			return
		}
		seen = append(seen, number)
		if holder := e.holderOf(port, severity == Bad); holder != "" {
			taken = append(taken, result(severity, "port %d is held by %s", port, holder).about(number).
				withRemedy("%s needs it. Stop what holds it, or %s.", wantedBy, otherwise))
		}
	}
	if cluster := e.local(); cluster != nil {
		for _, port := range cluster.Nodes.PublishedPorts() {
			examine(port, "The cluster", Bad, "set spec.nodes.hostPorts to false")
		}
	}
	for _, wanted := range e.HostPorts {
		examine(wanted.Port, wanted.Owner, Warn, "choose another port")
	}
	switch {
	case len(taken) > 0 || len(seen) == 0:
		return taken
	case len(seen) > 4:
		return []Result{result(OK, "all %d ports are available", len(seen))}
	default:
		return []Result{result(OK, "ports available: %s", strings.Join(seen, ", "))}
	}
}

// holderOf names what is in the way on port, or returns "". A port for the cluster is
// opened by the engine, and may be held by the cluster itself; any other is opened here.
func (e *exam) holderOf(port int, forCluster bool) string {
	for _, container := range e.inventory.Containers {
		switch {
		case !slices.ContainsFunc(container.Ports, func(p docker.Port) bool { return p.Host == port }):
		case forCluster && e.isOurs(container):
			return ""
		case forCluster || e.engineIsLocal():
			return container.Name
		}
	}
	if (!forCluster || e.engineIsLocal()) && e.host.portInUse(port) {
		return "another program"
	}
	return ""
}

// isOurs also knows a node that carries no label of ours, by its network.
func (e *exam) isOurs(container docker.Container) bool {
	isNode := container.Labels[docker.LabelKindCluster] != ""
	return container.Labels.OwnedBy(e.Domain) || isNode && slices.ContainsFunc(e.inventory.Networks, func(n docker.Network) bool {
		return n.Labels.OwnedBy(e.Domain) && slices.Contains(container.Networks, n.Name)
	})
}

func (e *exam) subnets(context.Context) []Result {
	cluster := e.local()
	if cluster == nil {
		return nil
	}
	results := []Result{e.subnet(docker.Bridge{
		Name: cluster.Network.Name, Subnet: cluster.Network.CIDR, Labels: docker.LabelsOf(e.Domain),
	}, "spec.network")}
	if shared := cluster.Registries.Shared; shared.Enabled {
		results = append(results, e.subnet(docker.Bridge{
			Name: shared.Network.Name, Subnet: shared.Network.CIDR, Labels: docker.Labels{docker.LabelShared: shared.Network.Name},
		}, "spec.registries.shared.network").about("shared"))
	}
	return results
}

func (e *exam) subnet(wanted docker.Bridge, field string) Result {
	if err := network.Check(wanted, e.inventory.Networks, field).Err(); err != nil {
		return failure(Bad, "another Docker network is in the way", err)
	}
	var bridged []netip.Prefix // their routes are Docker's own, and were judged above
	for _, existing := range e.inventory.Networks {
		bridged = append(bridged, existing.Subnets...)
	}
	for _, route := range e.host.routes() {
		// Anything wider than a /8 is a default route, or a VPN's half of one.
		if e.engineIsLocal() && route.to.Bits() >= 8 && route.to.Overlaps(wanted.Subnet) && !slices.Contains(bridged, route.to) {
			return result(Warn, "subnet overlaps a route on %s", route.device).withRemedy(
				"Hosts in %s behind %s (%s) cannot be reached while the cluster exists. If you need them, set another %s.cidr.",
				wanted.Subnet, route.device, route.to, field)
		}
	}
	return result(OK, "subnet %s is available", wanted.Subnet)
}
