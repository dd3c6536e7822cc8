package lo

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"lok8s.dev/lo/clusters/spec"
)

// The labels of a node, beside its owner's and kind's.
const (
	// labelShape holds the shape that the cluster was created with, as JSON.
	labelShape = "lok8s.dev/shape"
	// labelCreation holds the value that intent.Record.Unfinished had meanwhile.
	labelCreation = "lok8s.dev/creation"

	shapeVersion = 1
)

// shape is the part of a spec that is fixed when the nodes are created.
type shape struct {
	Version    int          `json:"version"`
	Name       string       `json:"name"`
	Kubernetes string       `json:"kubernetes"`
	Network    spec.Network `json:"network"`
	Nodes      spec.Nodes   `json:"nodes"`
}

func shapeOf(c *spec.Cluster) shape {
	return shape{
		Version: shapeVersion, Name: c.Metadata.Name, Kubernetes: c.Spec.Kubernetes.Version,
		Network: c.Spec.Network, Nodes: c.Spec.Nodes,
	}
}

// shape reads the nodes' label. It is unknown without nodes, or if a newer lo wrote it.
func (l nodeList) shape() (built shape, known bool) {
	if len(l) == 0 {
		return shape{}, false
	}
	err := json.Unmarshal([]byte(l[0].Labels[labelShape]), &built)
	return built, err == nil && built.Version == shapeVersion
}

// imposeOn returns a copy of c that has this shape.
func (s shape) imposeOn(c *spec.Cluster) *spec.Cluster {
	shaped := *c
	shaped.Metadata.Name, shaped.Spec.Kubernetes.Version = s.Name, s.Kubernetes
	shaped.Spec.Network, shaped.Spec.Nodes = s.Network, s.Nodes
	return &shaped
}

// setting is one field of a shape, as a message shows it.
type setting struct{ field, value string }

func (s shape) settings() []setting {
	var mounts []string
	for _, mount := range s.Nodes.ExtraMounts {
		text := mount.HostPath + ":" + mount.ContainerPath
		if mount.ReadOnly {
			text += ":ro"
		}
		mounts = append(mounts, text)
	}
	return []setting{
		{"metadata.name", s.Name},
		{"spec.kubernetes.version", cmp.Or(s.Kubernetes, "the default")},
		{"spec.network.name", s.Network.Name},
		{"spec.network.cidr", s.Network.CIDR.String()},
		{"spec.network.dnsSearch", "[" + strings.Join(s.Network.DNSSearch, ", ") + "]"},
		{"spec.nodes.controlPlane", strconv.Itoa(s.Nodes.ControlPlane)},
		{"spec.nodes.workers", strconv.Itoa(s.Nodes.Workers)},
		{"spec.nodes.hostPorts", strconv.FormatBool(s.Nodes.HostPorts)},
		{"spec.nodes.maxConcurrentDownloads", strconv.Itoa(s.Nodes.MaxConcurrentDownloads)},
		{"spec.nodes.extraMounts", "[" + strings.Join(mounts, ", ") + "]"},
	}
}

// changesTo describes each field in which wanted differs.
func (s shape) changesTo(wanted shape) []string {
	var changes []string
	next := wanted.settings()
	for i, now := range s.settings() {
		if now != next[i] {
			changes = append(changes, fmt.Sprintf("change %s from %s to %s", now.field, now.value, next[i].value))
		}
	}
	return changes
}

func (s shape) version() spec.Kubernetes { return spec.Kubernetes{Version: s.Kubernetes} }

// containerNames lists the containers by the names that kind gives them.
func (s shape) containerNames() []string {
	var names []string
	for i := range s.Nodes.ControlPlane {
		names = append(names, nodeName(s.Name, "control-plane", i))
	}
	for i := range s.Nodes.Workers {
		names = append(names, nodeName(s.Name, "worker", i))
	}
	if s.Nodes.ControlPlane > 1 {
		names = append(names, balancerName(s.Name))
	}
	return names
}

func nodeName(cluster, role string, index int) string {
	if index == 0 {
		return cluster + "-" + role
	}
	return cluster + "-" + role + strconv.Itoa(index+1)
}

func balancerName(cluster string) string { return nodeName(cluster, "external-load-balancer", 0) }
