package scaffold

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"lok8s.dev/lo/clusters/docker"
	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/clusters/network"
	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/services"
)

const (
	// portableVersion runs on every engine: it is from the last series whose kubelet accepts cgroup v1.
	portableVersion = "v1.34.3"
	firstPort       = 3000
	maxNameLength   = 40
)

// surroundings is what a new project has to fit in with.
type surroundings struct {
	names     []string
	subnets   []netip.Prefix
	portTaken func(port int) bool
	// wantsLatest is set when the engine can run kind's own node image, and would have to pull ours too.
	wantsLatest bool
}

// survey asks Docker and the user's other projects. What does not answer is passed over.
func survey(ctx context.Context, p project.Project, env proc.Env) surroundings {
	var around surroundings
	var ports []int
	known := func(cluster *spec.Cluster) {
		if cluster != nil {
			around.names = append(around.names, cluster.Metadata.Name, cluster.Spec.Network.Name)
			around.subnets = append(around.subnets, cluster.Spec.Network.CIDR)
		}
	}
	records, _ := intent.All(env)
	for _, record := range records {
		known(record.Spec)
		ports = append(ports, forwardedPorts(record.Target().Project, record.Env)...)
	}
	siblings, _ := p.Domains()
	for _, sibling := range siblings {
		cluster, _ := spec.Load(sibling, nil)
		known(cluster)
	}
	around.portTaken = func(port int) bool { return slices.Contains(ports, port) || network.PortInUse(port) }

	engine, err := docker.Connect(ctx, env)
	if err != nil {
		return around
	}
	defer engine.Close()
	networks, _ := engine.Networks(ctx)
	for _, n := range networks {
		around.names, around.subnets = append(around.names, n.Name), append(around.subnets, n.Subnets...)
	}
	if info, err := engine.Info(ctx); err == nil && info.CgroupVersion == "2" {
		here, err := engine.HasImage(ctx, spec.Kubernetes{Version: portableVersion}.NodeImage())
		around.wantsLatest = err == nil && !here
	}
	return around
}

func forwardedPorts(p project.Project, env proc.Env) []int {
	catalog, _ := services.Load(p, spec.BuildHost, env, nil)
	var ports []int
	for _, service := range cmp.Or(catalog, &services.Catalog{}).Services {
		ports = append(ports, service.HostPorts()...)
	}
	return ports
}

func choose(around surroundings, directory, domain string) (Choices, error) {
	choices := Choices{Name: around.freeName(directory), Domain: domain, Version: portableVersion, Port: firstPort}
	if around.wantsLatest {
		choices.Version = spec.Kubernetes{}.NodeTag()
	}
	for around.portTaken(choices.Port) {
		choices.Port++
	}
	if spec.SlotSubnet(domain).IsValid() {
		return choices, nil
	}
	slots := spec.SlotDomains()
	free := slices.IndexFunc(slots, func(slot string) bool {
		return !slices.ContainsFunc(around.subnets, spec.SlotSubnet(slot).Overlaps)
	})
	switch {
	case free < 0:
		return choices, finding.Failf("Docker's networks cover every slot of 10.125.0.0/16").
			WithHint("Run lo init --domain lok8s.dev, and then set spec.network.cidr to a free subnet.")
	case domain == "":
		choices.Domain = slots[free]
	default:
		choices.Subnet = spec.SlotSubnet(slots[free])
	}
	return choices, nil
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

func slug(text string) string {
	text = notInName.ReplaceAllString(strings.ToLower(text), "-")
	return strings.Trim(text[:min(len(text), maxNameLength)], "-")
}

// freeName makes a name that kind and Docker accept from a directory's.
func (s surroundings) freeName(directory string) string {
	base := cmp.Or(slug(directory), "local")
	name := base
	for n := 2; slices.Contains(s.names, name) || spec.IsDockersNetwork(name); n++ {
		name = fmt.Sprintf("%s-%d", base, n)
	}
	return name
}
