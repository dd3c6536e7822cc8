package tilt

import "time"

// These are the parts of Tilt's API objects that lo reads. Names match Tilt's JSON but for case.

const (
	tiltfileResource   = "(Tiltfile)"
	resourceAnnotation = "tilt.dev/resource"
	targetAnnotation   = "tilt.dev/target-id"
)

type metadata struct {
	Name              string
	ResourceVersion   string
	CreationTimestamp time.Time
	Annotations       map[string]string
}

type apiObject struct{ Metadata metadata }

func (o apiObject) meta() metadata { return o.Metadata }

type session struct {
	Status struct{ PID int }
}

type uiResource struct {
	apiObject
	Status struct {
		UpdateStatus      string
		RuntimeStatus     string
		TriggerMode       triggerMode
		HasPendingChanges bool
		Queued            bool
		CurrentBuild      buildRecord
		// BuildHistory has the newest first. Live updates are in it too.
		BuildHistory []buildRecord
		Waiting      struct {
			Reason string
			On     []struct{ Name string }
		}
		DisableStatus struct{ State string }
		EndpointLinks []struct{ URL string }
		// Specs names the targets: images, and the deploy or command.
		Specs []struct{ ID string }
	}
}

type tiltfile struct {
	Status struct{ Terminated *struct{} }
}

type fileWatch struct {
	apiObject
	Spec   struct{ WatchedPaths []string }
	Status struct {
		FileEvents []struct {
			Time      time.Time
			SeenFiles []string
		}
	}
}

// mergePatch changes an object. A nil in Data removes the key.
type mergePatch struct {
	Metadata struct {
		Annotations map[string]string `json:"annotations,omitempty"`
	} `json:"metadata,omitzero"`
	Data map[string]*string `json:"data,omitempty"`
}

// webRequest is the body of the web server's commands, which refuse fields that are not theirs.
type webRequest struct {
	Names  []string    `json:"manifest_names"`
	Reason int         `json:"build_reason,omitempty"`
	Mode   triggerMode `json:"trigger_mode,omitempty"`
}

type buildRecord struct {
	Error                 string
	StartTime, FinishTime time.Time
	SpanID                string
}

type kubernetesApply struct {
	apiObject
	Status struct {
		// ResultYAML is what the cluster answered, with the object's uid and its pod template's hash.
		ResultYAML    string
		LastApplyTime time.Time
		Conditions    []condition
	}
}

type condition struct{ Type, Status, Reason, Message string }

type kubernetesDiscovery struct {
	apiObject
	Status struct{ Pods []pod }
}

type pod struct {
	Name                       string
	CreatedAt                  time.Time
	Phase                      string
	Deleting                   bool
	AncestorUID                string
	PodTemplateSpecHash        string
	Conditions                 []condition
	InitContainers, Containers []container
	Errors                     []string
}

type container struct {
	Name     string
	Image    string
	Ready    bool
	Restarts int
	State    struct {
		Waiting    *struct{ Reason string }
		Terminated *struct {
			Reason   string
			ExitCode int
		}
	}
}

type portForward struct {
	apiObject
	Spec   struct{ PodName string }
	Status struct{ ForwardStatuses []forwardStatus }
}

type forwardStatus struct {
	LocalPort int
	StartedAt time.Time
	Error     string
}

// view is one frame of the web server's stream.
type view struct {
	IsComplete bool
	LogList    struct {
		Spans    map[string]struct{ ManifestName string }
		Segments []segment
	}
}

type segment struct {
	SpanID string
	Time   time.Time
	Text   string
	Level  string
}
