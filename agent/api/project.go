package api

import (
	"time"

	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/step"
)

// Project is all that the agent knows about one domain of one project.
type Project struct {
	ID     string `json:"id"`
	Root   string `json:"root"`
	Domain string `json:"domain"`
	Phase  Phase  `json:"phase"`
	// Operation is the one under way, or else the last one; nil before the first.
	Operation  *Operation `json:"operation,omitempty"`
	Cluster    Cluster    `json:"cluster"`
	Tilt       Tilt       `json:"tilt"`
	Services   []Service  `json:"services"`
	Registries []Registry `json:"registries"`
	// Checks is empty until the doctor has answered.
	Checks []Check `json:"checks"`
	// Problems are about the project's files. While one is an error, the last good state keeps running.
	Problems []Problem `json:"problems"`
	// Pending lists what the spec asks for that the agent will not do unasked.
	Pending []Change `json:"pending"`
	// Hold says why rebuilds wait; empty while they do not.
	Hold Hold `json:"hold,omitempty"`
	// Notify is set when the desktop is told of a service that breaks or recovers.
	Notify   bool      `json:"notify"`
	Forwards []Forward `json:"forwards"`
	// Domains lists all of the project's domains, this one included.
	Domains []string `json:"domains"`
}

// Hold is a reason for rebuilds to wait.
type Hold string

// The reasons. Git's hold lasts while a checkout, rebase or merge is under way, and ends by itself.
const (
	HeldByUser Hold = "user"
	HeldByGit  Hold = "git"
)

// Phase sums a project up in one word.
type Phase string

// The phases.
const (
	// PhaseUnknown lasts until the agent has looked at Docker for the first time.
	PhaseUnknown Phase = "unknown"
	PhaseDown    Phase = "down"
	// PhaseProvisioned is a running cluster whose services nobody has asked for.
	PhaseProvisioned Phase = "provisioned"
	PhaseStarting    Phase = "starting"
	PhaseReady       Phase = "ready"
	// PhaseUpdating is a project that is up, with a service building or starting.
	PhaseUpdating Phase = "updating"
	// PhaseDegraded is a project that should be up, and of which some part is not well.
	PhaseDegraded Phase = "degraded"
	PhaseStopping Phase = "stopping"
	// PhaseFailed follows an operation that could not finish; its Failure says why.
	PhaseFailed Phase = "failed"
)

// Operation is one run of up or down.
type Operation struct {
	// ID grows with each operation of the project.
	ID       int           `json:"id"`
	Kind     OperationKind `json:"kind"`
	Steps    []Step        `json:"steps"`
	Started  time.Time     `json:"started"`
	Finished time.Time     `json:"finished,omitzero"`
	Failure  []Problem     `json:"failure,omitempty"`
}

// Running reports whether the operation is still under way. A nil one is not.
func (o *Operation) Running() bool { return o != nil && o.Finished.IsZero() }

// OperationKind names an operation.
type OperationKind string

// The operations.
const (
	OperationUp   OperationKind = "up"
	OperationDown OperationKind = "down"
)

// Step is one part of an operation, with its state, note and times.
type Step = step.Status

// StepState is how far a step has come.
type StepState = step.State

// The states of a step.
const (
	StepWaiting = step.Waiting
	StepRunning = step.Running
	StepDone    = step.Done
	StepFailed  = step.Failed
	StepSkipped = step.Skipped
)

// Problem has a severity, a file, line and column where it has a place, a message and a hint.
type Problem = finding.Finding

// Place is a file, relative to the project's root when it lies inside, with a line and column where known.
type Place = finding.Pos

// The severities of a problem.
const (
	SeverityError   = finding.Error
	SeverityWarning = finding.Warning
)

// Cluster is the Kubernetes cluster as last seen.
type Cluster struct {
	Name   string       `json:"name"`
	Driver string       `json:"driver"`
	State  ClusterState `json:"state"`
	// Detail is the reason for a state that is not running.
	Detail     string `json:"detail,omitempty"`
	Nodes      []Node `json:"nodes"`
	Kubeconfig string `json:"kubeconfig,omitempty"`
	// Volumes lists the volume claims, as namespace/name, that taking the cluster down deletes.
	Volumes []string `json:"volumes"`
	// Usage has the oldest sample first. It is taken while somebody reads the events.
	Usage []Usage `json:"usage"`
}

// VolumesKnown reports whether Volumes is the whole truth. A cluster that cannot be asked may hold any.
func (c Cluster) VolumesKnown() bool { return c.State == ClusterRunning || c.State == ClusterAbsent }

// ClusterState keeps absent, stopped and unreachable apart.
type ClusterState string

// The states of a cluster. It is unknown while Docker does not answer.
const (
	ClusterUnknown     ClusterState = "Unknown"
	ClusterAbsent      ClusterState = "NotFound"
	ClusterStopped     ClusterState = "Stopped"
	ClusterUnreachable ClusterState = "Unreachable"
	ClusterRunning     ClusterState = "Running"
)

// Node is one Kubernetes node.
type Node struct {
	Name           string   `json:"name"`
	Ready          bool     `json:"ready"`
	Roles          []string `json:"roles"`
	KubeletVersion string   `json:"kubeletVersion"`
	InternalIP     string   `json:"internalIP"`
}

// Tilt is the project's Tilt process.
type Tilt struct {
	Running bool `json:"running"`
	PID     int  `json:"pid,omitempty"`
	// Detail is the reason why it should be running and is not.
	Detail string `json:"detail,omitempty"`
}

// Registry is one of the cluster's registries.
type Registry struct {
	Name string `json:"name"`
	IP   string `json:"ip"`
	// Host is its name in image references.
	Host string `json:"host"`
	// Upstream is set for a mirror.
	Upstream     string        `json:"upstream,omitempty"`
	TLS          bool          `json:"tls"`
	Shared       bool          `json:"shared"`
	State        RegistryState `json:"state"`
	Repositories int           `json:"repositories"`
	SizeBytes    int64         `json:"sizeBytes"`
}

// RegistryState is a registry's health.
type RegistryState string

// The states of a registry.
const (
	RegistryAbsent      RegistryState = "absent"
	RegistryStopped     RegistryState = "stopped"
	RegistryUnreachable RegistryState = "unreachable"
	RegistryHealthy     RegistryState = "healthy"
)

// Check is one answer of the doctor.
type Check struct {
	Name    string      `json:"name"`
	Status  CheckStatus `json:"status"`
	Message string      `json:"message"`
	Remedy  string      `json:"remedy,omitempty"`
	// Fixable is set when lo doctor --fix NAME can apply the remedy.
	Fixable bool `json:"fixable"`
}

// CheckStatus is the outcome of a check.
type CheckStatus string

// The outcomes.
const (
	CheckOK   CheckStatus = "ok"
	CheckInfo CheckStatus = "info"
	CheckWarn CheckStatus = "warn"
	CheckBad  CheckStatus = "bad"
)

// Change is one difference between the spec and what runs.
type Change struct {
	// Destructive is set when applying it means deleting the cluster; otherwise it restarts something.
	Destructive bool   `json:"destructive"`
	Summary     string `json:"summary"`
}
