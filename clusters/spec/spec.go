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
	// Provisioning refuses it before anything is created.
	Unsupported finding.List `json:"-"`
}

// Metadata names the cluster.
type Metadata struct {
	Name string `json:"name"`
}

// Spec is the body of the file.
type Spec struct {
	Kubernetes   Kubernetes   `json:"kubernetes"`
	Cluster      Identity     `json:"cluster"`
	Network      Network      `json:"network,omitzero"`
	Registries   Registries   `json:"registries,omitzero"`
	Nodes        Nodes        `json:"nodes,omitzero"`
	LoadBalancer LoadBalancer `json:"loadBalancer,omitzero"`
	CoreDNS      CoreDNS      `json:"coredns,omitzero"`
	Runtime      string       `json:"runtime,omitempty"`
	Bootstrap    []Addon      `json:"bootstrap"`
	Tilt         Tilt         `json:"tilt,omitzero"`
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
	Imported map[string]string `json:"-"`
}

// DNSHost resolves a zone and every name in it to one address.
type DNSHost struct {
	Name string `json:"name"`
	// Target is the address itself: "gateway" is resolved when the file is read.
	Target netip.Addr `json:"target"`
}

// Addon is one entry of spec.bootstrap: a name or a path.
type Addon string

// Tilt configures the Tilt that the agent runs.
type Tilt struct {
	Port int `json:"port"`
}
