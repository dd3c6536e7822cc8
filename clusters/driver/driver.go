// Package driver is what every way of making a cluster has in common.
package driver

import (
	"context"

	"lok8s.dev/lo/clusters/kube"
	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/step"
)

// The steps that every driver's Up has, for other steps to need.
const (
	// StepAPI ends when the API server answers and says where the registries are.
	StepAPI = "api"
	// StepReady ends when the nodes are ready and DNS is rolled out.
	StepReady = "ready"
)

// Driver makes, watches and removes the cluster of one domain. Its methods are safe
// for concurrent use; the steps that it returns run under the cluster's operation lock.
type Driver interface {
	// Observe looks at the cluster and changes nothing. An error means that its
	// state is unknown, never that it is absent.
	Observe(ctx context.Context) (Observed, error)
	// Watch calls changed once it is listening, and then whenever Observe may have a
	// new answer. It returns when ctx ends or the watch breaks.
	Watch(ctx context.Context, changed func()) error
	// Plan lists the differences between desired and what exists.
	Plan(ctx context.Context, desired *spec.Cluster) ([]Change, error)
	// Kubeconfig gives access to this cluster and no other.
	Kubeconfig(ctx context.Context) ([]byte, error)

	// UpSteps never make a destructive change. The first step only reads, and all others follow it.
	UpSteps(request UpRequest) []step.Step
	// DownSteps remove the cluster and keep what makes the next Up quick. They call
	// begin once they know that they can go ahead, before the first change.
	DownSteps(begin func(context.Context) error) []step.Step
	// DestroySteps are like DownSteps, and leave nothing.
	DestroySteps(begin func(context.Context) error) []step.Step

	Close()
}

// UpRequest says what to bring up.
type UpRequest struct {
	Desired *spec.Cluster
	// SafeOnly leaves disruptive changes pending, as destructive ones always are.
	SafeOnly bool
	// Begin is called when all checks have passed, before the first change.
	Begin func(context.Context, Decision) error
}

// Decision is what an Up has set out to do.
type Decision struct {
	// Spec is the desired one without its pending changes.
	Spec    *spec.Cluster
	Pending []Change
	// EngineID names the engine that holds the cluster, if the driver uses one.
	EngineID string
}

// Impact is what a change costs.
type Impact string

// The impacts. A disruptive change restarts something; a destructive one needs a new cluster.
const (
	Safe        Impact = "safe"
	Disruptive  Impact = "disruptive"
	Destructive Impact = "destructive"
)

// Change is one difference between the spec and what exists.
type Change struct {
	Impact  Impact `json:"impact"`
	Summary string `json:"summary"`
}

// State keeps absent, stopped and unreachable apart.
type State string

// The states of a cluster. An unreachable one has running nodes and an API that does not answer.
const (
	Absent      State = "absent"
	Stopped     State = "stopped"
	Unreachable State = "unreachable"
	Running     State = "running"
)

// Observed is a cluster at one moment.
type Observed struct {
	State State
	// Detail is the reason for a state that is neither absent nor running.
	Detail string
	// Name is the one that the cluster was created with; empty while it is absent.
	Name string
	// Nodes and Claims (as namespace/name) are known only while it runs.
	Nodes  []kube.Node
	Claims []string
	// Kubeconfig is the path of the private copy; empty while there is none.
	Kubeconfig string
}
