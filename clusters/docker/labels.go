package docker

import (
	"fmt"
	"maps"

	"github.com/docker/docker/api/types/filters"

	"lok8s.dev/lo/internal/project"
)

// The labels that say whose a container, network, volume or image is.
const (
	// LabelCluster holds the domain's ID, and alone decides ownership.
	LabelCluster = "lok8s.dev/cluster"
	LabelRoot    = "lok8s.dev/root"
	LabelDomain  = "lok8s.dev/domain"
	// LabelShared takes their place on what several clusters use. It names the shared network.
	LabelShared = "lok8s.dev/shared"
	// LabelRegistry holds the name of the registry that a container runs.
	LabelRegistry = "lok8s.dev/registry"
	// LabelKindCluster is kind's own label on its nodes.
	LabelKindCluster = "io.x-k8s.kind.cluster"
)

// Labels are the labels of a Docker object. As a filter, they select the objects that carry them all.
type Labels map[string]string

// LabelsOf marks an object as belonging to domain.
func LabelsOf(domain project.Domain) Labels {
	return Labels{LabelCluster: domain.ID(), LabelRoot: domain.Root, LabelDomain: domain.Name}
}

// With returns a copy that also holds more.
func (l Labels) With(more Labels) Labels {
	merged := Labels{}
	maps.Copy(merged, l)
	maps.Copy(merged, more)
	return merged
}

// OwnedBy reports whether the object belongs to domain.
func (l Labels) OwnedBy(domain project.Domain) bool { return l[LabelCluster] == domain.ID() }

// SameOwner reports whether lo made both objects, for one cluster or one shared network.
func (l Labels) SameOwner(other Labels) bool {
	return l[LabelCluster]+l[LabelShared] != "" &&
		l[LabelCluster] == other[LabelCluster] && l[LabelShared] == other[LabelShared]
}

// Owner describes whose the object is, to follow "belongs to".
func (l Labels) Owner() string {
	switch {
	case l[LabelCluster] != "":
		return fmt.Sprintf("%s in %s", l[LabelDomain], l[LabelRoot])
	case l[LabelShared] != "":
		return fmt.Sprintf("the shared mirrors on %q", l[LabelShared])
	case l[LabelKindCluster] != "":
		return fmt.Sprintf("the kind cluster %q, which lo did not create", l[LabelKindCluster])
	default:
		return "something other than lo"
	}
}

// WayOut advises on an object that is in the way: change is the edit to our own
// spec that avoids it, as a sentence without its full stop.
func (l Labels) WayOut(change string) string {
	switch {
	case l[LabelCluster] != "":
		return fmt.Sprintf("%s, or run lo destroy --domain %s in %s.", change, l[LabelDomain], l[LabelRoot])
	case l[LabelShared] != "":
		return change + "."
	default:
		return change + ", or remove it yourself if it is no longer needed."
	}
}

func (l Labels) filter() filters.Args {
	args := filters.NewArgs()
	for name, value := range l {
		args.Add("label", name+"="+value)
	}
	return args
}
