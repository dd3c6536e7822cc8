// Package spec reads cluster.lok8s.yaml into a value that is fully defaulted and checked.
package spec

import (
	"net/netip"

	"lok8s.dev/lo/internal/finding"
)

// Kind selects the driver.
type Kind string

// The kinds of spec.
const (
	KindLo      Kind = "Lo"
	KindKubeOne Kind = "KubeOne"
	KindCapi    Kind = "Capi"
	KindKkp     Kind = "Kkp"
	KindKubehz  Kind = "Kubehz"
	KindDeploy  Kind = "Deploy"
)

// Cluster is a spec file with every default filled in. Its JSON has the file's own field paths.
type Cluster struct {
	APIVersion string   `json:"apiVersion"`
	Kind       Kind     `json:"kind"`
	Metadata   Metadata `json:"metadata"`
	Spec       Spec     `json:"spec"`

	// Unsupported lists what the file validly asks for and lo cannot provide yet.
	// Provisioning refuses it before anything is created. It describes the file and
	// not the cluster, so it is no part of the JSON.
	Unsupported finding.List `json:"-"`
}

// FileFields is the cluster without what was read from other files, so that its
// JSON is a valid spec file.
func (c Cluster) FileFields() Cluster {
	c.Spec.CoreDNS.Imported = nil
	return c
}

// Metadata names the cluster.
type Metadata struct {
	Name string `json:"name"`
}

// Spec is the body of the file.
type Spec struct {
	Kubernetes   Kubernetes   `json:"kubernetes,omitzero"`
	Cluster      Identity     `json:"cluster,omitzero"`
	Network      Network      `json:"network,omitzero"`
	Registries   Registries   `json:"registries,omitzero"`
	Nodes        Nodes        `json:"nodes,omitzero"`
	LoadBalancer LoadBalancer `json:"loadBalancer,omitzero"`
	CoreDNS      CoreDNS      `json:"coredns,omitzero"`
	Runtime      string       `json:"runtime,omitempty"`
	Bootstrap    []Addon      `json:"bootstrap,omitzero"`
	Tilt         Tilt         `json:"tilt,omitzero"`

	Provider Provider `json:"provider,omitzero"`
	Remote   Remote   `json:"remote,omitzero"`
	Kubehz   Kubehz   `json:"kubehz,omitzero"`
	Build    Build    `json:"build,omitzero"`
	Carried
	Deployment
}

// Kubernetes pins the version.
type Kubernetes struct {
	// Version is the tag of the kind node image; empty means kind's default image.
	Version string `json:"version,omitempty"`
}

// Identity is spec.cluster.
type Identity struct {
	Domain    string `json:"domain"`
	Namespace string `json:"namespace"`
}

// Network is the Docker bridge that holds nodes and registries.
type Network struct {
	Name      string       `json:"name"`
	CIDR      netip.Prefix `json:"cidr"`
	DNSSearch []string     `json:"dnsSearch"`
}

// Registries configures the build and cache registries and the mirrors.
type Registries struct {
	TLS     bool     `json:"tls"`
	Prefix  string   `json:"prefix"`
	Shared  Shared   `json:"shared"`
	Mirrors []Mirror `json:"mirrors"`
}

// Shared moves the mirrors to a network that several clusters use.
type Shared struct {
	Enabled bool          `json:"enabled"`
	Network SharedNetwork `json:"network"`
}

// SharedNetwork is the Docker bridge of the shared mirrors.
type SharedNetwork struct {
	Name string       `json:"name"`
	CIDR netip.Prefix `json:"cidr"`
}

// Mirror is a pull-through cache of one upstream registry.
type Mirror struct {
	Name string `json:"name"`
	URL  string `json:"url"`
}

// Nodes is the shape of the kind cluster.
type Nodes struct {
	ControlPlane           int     `json:"controlPlane"`
	Workers                int     `json:"workers"`
	HostPorts              bool    `json:"hostPorts"`
	MaxConcurrentDownloads int     `json:"maxConcurrentDownloads"`
	ExtraMounts            []Mount `json:"extraMounts,omitempty"`
}

// Mount shows a host path inside the first control plane. HostPath is absolute.
type Mount struct {
	HostPath      string `json:"hostPath"`
	ContainerPath string `json:"containerPath"`
	ReadOnly      bool   `json:"readOnly,omitempty"`
}

// LoadBalancer holds the addresses kept for LoadBalancer Services.
type LoadBalancer struct {
	Pool AddressRange `json:"pool,omitzero"`
}

// CoreDNS adds to the cluster's DNS configuration.
type CoreDNS struct {
	Hosts     []DNSHost `json:"hosts,omitempty"`
	Servers   string    `json:"servers,omitempty"`
	Overrides string    `json:"overrides,omitempty"`
	Import    string    `json:"import,omitempty"`

	// Imported maps the name of each file in the Import directory to its text.
	Imported map[string]string `json:"imported,omitempty"`
}

// DNSHost resolves a zone and every name in it to one address.
type DNSHost struct {
	Name string `json:"name"`
	// Target is the address itself: "gateway" is resolved when the file is read.
	Target netip.Addr `json:"target"`
}

// Tilt configures the Tilt that the agent runs.
type Tilt struct {
	Port      int    `json:"port"`
	Preflight Opaque `json:"preflight,omitempty"`
}
