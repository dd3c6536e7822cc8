package inspect

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
)

// These types hold the fields of Kubernetes objects that this package reads. They have no
// tags because encoding/json matches names whatever their case.

type metadata struct {
	Name, Namespace, UID string
	Labels               map[string]string
	Annotations          struct {
		DefaultContainer string `json:"kubectl.kubernetes.io/default-container"`
	}
	OwnerReferences   []owner
	CreationTimestamp time.Time
	DeletionTimestamp time.Time
}

type owner struct {
	Kind, Name string
	Controller bool
}

func (m metadata) controller() (owner, bool) {
	return first(m.OwnerReferences, func(o owner) bool { return o.Controller })
}

// controller is any of the built-in kinds that make pods.
type controller struct {
	Metadata metadata
	Spec     struct {
		Replicas        *int
		Template        template
		JobTemplate     struct{ Spec struct{ Template template } }
		UpdateStrategy  struct{ Type string }
		Schedule        string
		Paused, Suspend bool
	}
	Status struct {
		DesiredNumberScheduled int
		Conditions             conditions
	}
}

type template struct {
	Metadata metadata
	Spec     podSpec
}

type condition struct{ Type, Status, Reason, Message string }

type conditions []condition

// get returns the zero condition when there is none of that type.
func (c conditions) get(conditionType string) condition {
	found, _ := first(c, func(c condition) bool { return c.Type == conditionType })
	return found
}

func (c condition) holds() bool { return c.Status == "True" }

type pod struct {
	Metadata metadata
	Spec     podSpec
	Status   struct {
		Phase, Reason, Message, PodIP            string
		Conditions                               conditions
		InitContainerStatuses, ContainerStatuses []containerStatus
	}
}

func (p pod) leaving() bool  { return !p.Metadata.DeletionTimestamp.IsZero() }
func (p pod) ready() bool    { return p.Status.Conditions.get("Ready").holds() && !p.leaving() }
func (p pod) finished() bool { return p.Status.Phase == "Succeeded" }
func (p pod) ended() bool    { return p.finished() || p.Status.Phase == "Failed" }

// statusOf returns the zero status for a container that the kubelet has not reported yet.
func (p pod) statusOf(container string) containerStatus {
	all := slices.Concat(p.Status.InitContainerStatuses, p.Status.ContainerStatuses)
	status, _ := first(all, func(s containerStatus) bool { return s.Name == container })
	return status
}

type podSpec struct {
	NodeName, ServiceAccountName string
	InitContainers, Containers   []container
	Volumes                      []volume
}

// all gives the containers in the order in which they start.
func (s podSpec) all() []container { return slices.Concat(s.InitContainers, s.Containers) }

func (s podSpec) isInit(name string) bool {
	return slices.ContainsFunc(s.InitContainers, func(c container) bool { return c.Name == name })
}

func (s podSpec) claims() []string {
	var names []string
	for _, v := range s.Volumes {
		if v.PersistentVolumeClaim != nil {
			names = append(names, v.PersistentVolumeClaim.ClaimName)
		}
	}
	return names
}

type container struct {
	Name, Image, WorkingDir string
	// RestartPolicy is Always for an init container that stays, as a sidecar.
	RestartPolicy string
	Command, Args []string
	Ports         []containerPort
	Env           []variable
	EnvFrom       []struct {
		Prefix                  string
		ConfigMapRef, SecretRef *named
	}
	VolumeMounts []struct {
		Name, MountPath, SubPath string
		ReadOnly                 bool
	}
	Resources                                   struct{ Requests, Limits map[string]string }
	StartupProbe, ReadinessProbe, LivenessProbe *probe
}

type named struct{ Name string }

type containerPort struct {
	Name, Protocol string
	ContainerPort  int
}

type variable struct {
	Name, Value string
	ValueFrom   *struct {
		ConfigMapKeyRef, SecretKeyRef *struct{ Name, Key string }
		FieldRef                      *struct{ FieldPath string }
		ResourceFieldRef              *struct{ Resource string }
	}
}

type probe struct {
	Exec                     *struct{ Command []string }
	HTTPGet, TCPSocket, GRPC *struct {
		Path string
		Port intstr.IntOrString
	}
	InitialDelaySeconds, PeriodSeconds, FailureThreshold int
}

type volume struct {
	Name                                        string
	ConfigMap                                   *named
	Secret                                      *struct{ SecretName string }
	PersistentVolumeClaim                       *struct{ ClaimName string }
	HostPath                                    *struct{ Path string }
	EmptyDir, Projected, DownwardAPI, Ephemeral *struct{}
}

type containerStatus struct {
	Name             string
	Ready, Started   bool
	RestartCount     int
	State, LastState containerState
}

// hasRun reports whether there can be any output.
func (s containerStatus) hasRun() bool {
	return s.State.Running != nil || s.State.Terminated != nil || s.LastState.Terminated != nil
}

type containerState struct {
	Running    *struct{ StartedAt time.Time }
	Waiting    *struct{ Reason, Message string }
	Terminated *termination
}

type termination struct {
	Reason, Message string
	ExitCode        int
	StartedAt       time.Time
}

type service struct {
	Metadata metadata
	Spec     struct {
		Type, ClusterIP string
		Selector        map[string]string
		Ports           []servicePort
	}
}

type servicePort struct {
	Protocol   string
	Port       int
	TargetPort intstr.IntOrString
}

type claim struct {
	Metadata metadata
	Status   struct{ Phase string }
}

type event struct {
	Metadata                 metadata
	InvolvedObject           struct{ Kind, Name, UID, FieldPath string }
	Type, Reason, Message    string
	Count                    int
	LastTimestamp, EventTime time.Time
	Series                   struct {
		Count            int
		LastObservedTime time.Time
	}
}

// time is when it last happened, which the old and the new event API keep in different fields.
func (e event) time() time.Time {
	return cmp.Or(e.Series.LastObservedTime, e.LastTimestamp, e.EventTime, e.Metadata.CreationTimestamp)
}

func first[T any](list []T, matches func(T) bool) (found T, ok bool) {
	if i := slices.IndexFunc(list, matches); i >= 0 {
		return list[i], true
	}
	return found, false
}
