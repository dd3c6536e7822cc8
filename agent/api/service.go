package api

import "time"

// Service is an entry of services.yaml, or a workload that belongs to none.
type Service struct {
	Name string `json:"name"`
	// Listed is set for entries of services.yaml. Only those can be switched on and off.
	Listed  bool `json:"listed"`
	Enabled bool `json:"enabled"`
	// Source is where its image comes from; empty when it is not listed.
	Source ServiceSource `json:"source,omitempty"`
	// OtherSource is the one that the user can switch to, if there is one.
	OtherSource ServiceSource `json:"otherSource,omitempty"`
	// Personal is set while a choice of the user's stands against services.yaml.
	Personal bool         `json:"personal"`
	State    ServiceState `json:"state"`
	// Detail is one line on what it waits for, or why it is not well.
	Detail   string `json:"detail,omitempty"`
	Restarts int    `json:"restarts"`
	Ports    []Port `json:"ports"`
	Links    []Link `json:"links"`
	// Labels are those of tilt.labels, for grouping.
	Labels []string `json:"labels"`
	// Workloads has the main one first.
	Workloads []WorkloadRef `json:"workloads"`
	// Config is where it is described: its lok8s.yaml, else its entry in services.yaml.
	Config Place `json:"config,omitzero"`
	// Changed is set while changes to it wait for rebuilds to be released.
	Changed bool `json:"changed"`
	// LastUpdate is the newest build or sync; nil before the first.
	LastUpdate *Update `json:"lastUpdate,omitempty"`
}

// ServiceSource is where a service's image comes from.
type ServiceSource string

// The sources.
const (
	SourceBuilt  ServiceSource = "built"
	SourcePulled ServiceSource = "pulled"
	SourcePinned ServiceSource = "pinned"
	// SourceUnresolved is build: false with no registry to pull from.
	SourceUnresolved ServiceSource = "unresolved"
)

// ServiceState is what a service is doing.
type ServiceState string

// The states of a service.
const (
	// ServiceOff is switched off.
	ServiceOff ServiceState = "off"
	// ServiceDown is switched on, in a project that is not up.
	ServiceDown     ServiceState = "down"
	ServiceWaiting  ServiceState = "waiting"
	ServiceBuilding ServiceState = "building"
	// ServiceStarting is deployed and not ready yet.
	ServiceStarting ServiceState = "starting"
	ServiceLive     ServiceState = "live"
	// ServiceFailed could not be built or deployed. An older version may still run.
	ServiceFailed ServiceState = "failed"
	// ServiceCrashing was deployed and does not run.
	ServiceCrashing ServiceState = "crashing"
)

// Port is forwarded from localhost to a container.
type Port struct {
	Host      int `json:"host"`
	Container int `json:"container"`
}

// Link is an address that belongs to a service.
type Link struct {
	URL  string `json:"url"`
	Name string `json:"name,omitempty"`
}

// Update is one build, one sync of files, or one pull.
type Update struct {
	Kind    UpdateKind `json:"kind"`
	Started time.Time  `json:"started"`
	// Finished is zero while it runs.
	Finished time.Time `json:"finished,omitzero"`
	// Reason says what caused it, such as "src/app.js changed", when that is known.
	Reason string `json:"reason,omitempty"`
	// Error is one line on why it failed.
	Error string `json:"error,omitempty"`
}

// UpdateKind says what an update did.
type UpdateKind string

// The kinds of update.
const (
	UpdateBuild UpdateKind = "build"
	UpdateSync  UpdateKind = "sync"
	UpdatePull  UpdateKind = "pull"
)

// LogLine is one whole line of output.
type LogLine struct {
	// Seq grows by line within a project, for as long as the agent runs.
	Seq  uint64    `json:"seq"`
	Time time.Time `json:"time"`
	// Service is empty for lines about the project as a whole.
	Service string    `json:"service,omitempty"`
	Source  LogSource `json:"source"`
	// Text holds no control characters except colour codes.
	Text string `json:"text"`
}

// LogSource says who wrote a line.
type LogSource string

// The sources of a line.
const (
	LogPod   LogSource = "pod"
	LogBuild LogSource = "build"
	LogSync  LogSource = "sync"
	LogEvent LogSource = "event"
	LogTilt  LogSource = "tilt"
	LogAgent LogSource = "lo"
)
