package lo

import (
	"fmt"
	"slices"

	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

	"lok8s.dev/lo/clusters/registry"
	"lok8s.dev/lo/clusters/spec"
)

const (
	nodeSocket = "/var/run/docker.sock"

	// containerdDownloads is containerd's own default.
	containerdDownloads = 3
	// firstMinorWithHostsDir: every node image from this version on reads certs.d unasked.
	firstMinorWithHostsDir = 33
)

// soleControlPlane switches off elections that have one candidate. They delay every
// start by the length of the lease, and losing one to a laptop's sleep is fatal.
const soleControlPlane = `kind: ClusterConfiguration
controllerManager:
  extraArgs: {leader-elect: "false"}
scheduler:
  extraArgs: {leader-elect: "false"}
`

// kindConfig describes the cluster to kind. hostsDir and socket are paths on the host, and may be empty.
func kindConfig(s shape, hostsDir, socket string) v1alpha4.Cluster {
	search := append([]string{}, s.Network.DNSSearch...) // empty, not nil, keeps the host's domains out
	config := v1alpha4.Cluster{
		TypeMeta:                v1alpha4.TypeMeta{Kind: "Cluster", APIVersion: "kind.x-k8s.io/v1alpha4"},
		Name:                    s.Name,
		Networking:              v1alpha4.Networking{PodSubnet: spec.PodSubnet, ServiceSubnet: spec.ServiceSubnet, DNSSearch: &search},
		ContainerdConfigPatches: containerdPatches(s),
	}
	if s.Nodes.ControlPlane == 1 {
		config.KubeadmConfigPatches = []string{soleControlPlane}
	}
	for i := range s.Nodes.ControlPlane + s.Nodes.Workers {
		node := v1alpha4.Node{Role: v1alpha4.ControlPlaneRole, Image: s.version().NodeImage()}
		if i >= s.Nodes.ControlPlane {
			node.Role = v1alpha4.WorkerRole
		}
		if hostsDir != "" {
			node.ExtraMounts = []v1alpha4.Mount{{HostPath: hostsDir, ContainerPath: registry.NodeHostsDir, Readonly: true}}
		}
		if i == 0 {
			equipFirstNode(&node, s, socket)
		}
		config.Nodes = append(config.Nodes, node)
	}
	return config
}

func equipFirstNode(node *v1alpha4.Node, s shape, socket string) {
	node.Labels = map[string]string{"ingress-ready": "true"}
	for _, port := range s.Nodes.PublishedPorts() {
		node.ExtraPortMappings = append(node.ExtraPortMappings,
			v1alpha4.PortMapping{ListenAddress: "127.0.0.1", HostPort: int32(port), ContainerPort: int32(port)})
	}
	for _, mount := range s.Nodes.ExtraMounts {
		node.ExtraMounts = append(node.ExtraMounts,
			v1alpha4.Mount{HostPath: mount.HostPath, ContainerPath: mount.ContainerPath, Readonly: mount.ReadOnly})
	}
	taken := slices.ContainsFunc(node.ExtraMounts, func(m v1alpha4.Mount) bool { return m.ContainerPath == nodeSocket })
	if socket != "" && !taken {
		node.ExtraMounts = append(node.ExtraMounts, v1alpha4.Mount{HostPath: socket, ContainerPath: nodeSocket})
	}
}

// containerdPatches is empty when the defaults do, because any patch restarts containerd.
func containerdPatches(s shape) []string {
	const cri = `plugins."io.containerd.grpc.v1.cri"`
	var patches []string
	if s.Nodes.MaxConcurrentDownloads != containerdDownloads {
		patches = append(patches, fmt.Sprintf("[%s]\nmax_concurrent_downloads = %d\n", cri, s.Nodes.MaxConcurrentDownloads))
	}
	if s.version().Minor() < firstMinorWithHostsDir {
		patches = append(patches, fmt.Sprintf("[%s.registry]\nconfig_path = %q\n", cri, registry.NodeHostsDir))
	}
	return patches
}
