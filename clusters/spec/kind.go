package spec

import (
	"fmt"
	"strings"

	"sigs.k8s.io/kind/pkg/apis/config/defaults"
)

// The address ranges inside a Lo cluster, which a spec cannot change.
const (
	PodSubnet     = "10.244.0.0/16"
	ServiceSubnet = "10.96.0.0/12"
)

// FirstMinorWithoutCgroupV1 is the 1.x whose kubelet refuses to start on cgroup v1.
const FirstMinorWithoutCgroupV1 = 35

// NodeRepository holds kind's node images, whose tags are the versions.
const NodeRepository = "kindest/node"

// NodeImage is the image of a Lo cluster's nodes.
func (k Kubernetes) NodeImage() string {
	if k.Version == "" {
		return defaults.Image
	}
	return NodeRepository + ":" + k.Version
}

// NodeTag is Version, or the tag of kind's default image when that is empty.
func (k Kubernetes) NodeTag() string { return strings.TrimPrefix(k.NodeImage(), NodeRepository+":") }

// Minor is the 34 of v1.34.3, and 0 for a tag that is no version.
func (k Kubernetes) Minor() (minor int) {
	_, _ = fmt.Sscanf(strings.TrimPrefix(k.NodeTag(), "v"), "1.%d", &minor)
	return minor
}

// PublishedPorts are those that the first control plane publishes on 127.0.0.1.
func (n Nodes) PublishedPorts() []int {
	if !n.HostPorts {
		return nil
	}
	return []int{80, 443, 8080}
}
