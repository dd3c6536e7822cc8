package api

import "time"

// Service is an entry of services.yaml, or a workload that belongs to none.
type Service struct {
	Name string `json:"name"`
	// Listed is set for entries of services.yaml. Only those can be switched on and off.
	Listed  bool `json:"listed"`
	Enabled bool `json:"enabled"`
	// Built is set when the image is made from the working tree.
	Built bool         `json:"built"`
	State ServiceState `json:"state"`
	// Detail is one line on what it waits for, or why it is not well.
	Detail   string `json:"detail,omitempty"`
	Restarts int    `json:"restarts"`
	Ports    []Port `json:"ports"`
	Links    []Link `json:"links"`
	// LastUpdate is the newest build or sync; nil before the first.
	LastUpdate *Update `json:"lastUpdate,omitempty"`
}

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

// Update is one build or one sync of files.
type Update struct {
	Kind    UpdateKind `json:"kind"`
	Started time.Time  `json:"started"`
	// Finished is zero while it runs.
	Finished time.Time `json:"finished,omitzero"`
}

// UpdateKind tells a build from a sync.
type UpdateKind string

// The kinds of update.
const (
	UpdateBuild UpdateKind = "build"
	UpdateSync  UpdateKind = "sync"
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
