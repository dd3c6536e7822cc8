// Package services reads services.yaml and each service's lok8s.yaml into one resolved model.
package services

import (
	"encoding/json"

	"lok8s.dev/lo/internal/finding"
)

// Catalog is every service of a project, defaulted and checked. All host paths in it are absolute.
type Catalog struct {
	// Prefix starts the image name that manifests use: <prefix>/<component>.
	Prefix string
	// Services is in the order of the file.
	Services []Service
	// Variables names the environment variables whose values the catalog depends on:
	// those substituted into services.yaml, and build arguments.
	Variables []string
	// Missing is set when the project has no services.yaml at all.
	Missing bool
	// ParallelPulls limits how many images are pulled at once; 0 means no limit.
	ParallelPulls int
}

// Source says where a service's image comes from.
type Source string

// The sources.
const (
	// Built images are made from the working tree.
	Built Source = "built"
	// Pinned images are named in services.yaml and used as they are.
	Pinned Source = "pinned"
	// Pulled images are fetched from a remote registry into the cache registry.
	Pulled Source = "pulled"
	// Unresolved is build: false with no registry to pull from: the manifest's image stays.
	Unresolved Source = "unresolved"
)

// Service is one entry of services.yaml together with its lok8s.yaml.
type Service struct {
	Name string
	// Pos is the entry in services.yaml.
	Pos     finding.Pos
	Enabled bool
	Source  Source
	// OtherSource is the one that a user may choose instead, and SourceChosen is set when they have.
	OtherSource  Source
	SourceChosen bool
	// Image replaces <prefix>/<name> in the manifests of a pinned or pulled service.
	Image string
	// RemoteImage is where a pulled service's image is fetched from.
	RemoteImage string
	Dir         string
	// Namespace is forced on the service's objects when it is set.
	Namespace string
	// Watch lists further files whose change makes the agent read the project again.
	Watch []string
	// Components has at least one entry. A service without a components list has
	// one, under its own name.
	Components []Component

	ResourceDeps   []string
	Labels         []string
	ExtraResources []ExtraResource
	Hooks          []Hook
	// DepPos is where each name first stands in any resource_deps of the service.
	DepPos map[string]finding.Pos

	// Problems holds the errors of the service's lok8s.yaml. A service that has any
	// keeps the names of its components, and nothing else from that file.
	Problems finding.List
}

// HostPorts lists the ports on this machine that are forwarded to the service.
func (s Service) HostPorts() []int {
	var ports []int
	for _, component := range s.Components {
		for _, port := range component.Ports {
			ports = append(ports, port.Host)
		}
	}
	return ports
}

// Component is one image and the objects labelled with its name.
type Component struct {
	Name string
	// Pos is its build section, or the entry in services.yaml when it has none.
	Pos finding.Pos
	// Build is nil unless the service is built and has a lok8s.yaml.
	Build *Build
	Ports []Port
	Links []Link
	// Workloads overrides which workloads get the links, labels and dependencies.
	Workloads []string
}

// Build says how an image is made.
type Build struct {
	Context string
	// Dockerfile is empty when Options has dockerfile_contents.
	Dockerfile string
	// Args names the environment variables that are passed as build arguments.
	Args []string
	// Options are the further arguments of Tilt's docker_build, such as only and target.
	Options    []Option
	LiveUpdate LiveUpdate
}

// Option is a keyword argument that Tilt receives unchanged.
type Option struct {
	Name  string
	Value OptionValue
}

// UnmarshalJSON tells the value's type by its form.
func (o *Option) UnmarshalJSON(data []byte) error {
	var text struct {
		Name  string
		Value Text
	}
	var flag struct{ Value Flag }
	var list struct{ Value TextList }
	// A value of another type fails only its own field, so the name is read in any case.
	err := json.Unmarshal(data, &text)
	switch *o = (Option{Name: text.Name, Value: text.Value}); {
	case err == nil:
	case json.Unmarshal(data, &flag) == nil:
		o.Value = flag.Value
	case json.Unmarshal(data, &list) == nil:
		o.Value = list.Value
	default:
		return err
	}
	return nil
}

// OptionValue is a Text, a Flag or a TextList.
type OptionValue interface{ isOptionValue() }

type (
	// Text is a string argument.
	Text string
	// Flag is a boolean argument.
	Flag bool
	// TextList is a list of strings.
	TextList []string
)

func (Text) isOptionValue()     {}
func (Flag) isOptionValue()     {}
func (TextList) isOptionValue() {}

// LiveUpdate says how a running container follows the source. The zero value means it does not.
type LiveUpdate struct {
	FallBackOn []string
	Sync       []Sync
	Run        []Run
	Restart    bool
}

// Sync copies a local path into the container.
type Sync struct {
	Local, Remote string
}

// Run is a shell command for the container after a sync.
type Run struct {
	Command string
	// Triggers limits the command to changes of these paths.
	Triggers []string
	EchoOff  bool
}

// Port is forwarded from localhost to the container.
type Port struct {
	Host, Container int
}

// Link is an address shown beside the service.
type Link struct {
	URL, Name string
}

// ExtraResource groups some of a service's objects under a name of their own.
type ExtraResource struct {
	Name string
	Pos  finding.Pos
	// Objects are written name:kind or name:kind:namespace.
	Objects      []string
	ResourceDeps []string
	Labels       []string
}

// Hook acts when one of its Deps changes. It has a Command, or an Action with Targets.
type Hook struct {
	Name         string
	Pos          finding.Pos
	Command      string
	Action       HookAction
	Targets      map[string]string
	Deps         []string
	ResourceDeps []string
	Env          map[string]string
	// Options are the further arguments of Tilt's local_resource.
	Options []Option
}

// HookAction is what a hook does to the objects that its targets select.
type HookAction string

// The actions.
const (
	Recreate HookAction = "recreate"
	Restart  HookAction = "restart"
	Apply    HookAction = "apply"
)
