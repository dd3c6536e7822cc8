// Package api holds the types that the agent sends and receives. docs/agent.md lists the routes.
package api

import (
	"time"

	"lok8s.dev/lo/internal/finding"
)

// Prefix starts every route. It changes only with a break in the routes or their JSON.
const Prefix = "/v1"

// Agent describes the running agent.
type Agent struct {
	Version string `json:"version"`
	// Built is when its program was built. Of two programs, the later one is the newer.
	Built   time.Time `json:"built"`
	PID     int       `json:"pid"`
	Started time.Time `json:"started"`
	Socket  string    `json:"socket"`
}

// OpenRequest introduces a project to the agent. Nothing is started or run.
type OpenRequest struct {
	Root   string `json:"root"`
	Domain string `json:"domain"`
	// Env is the client's environment, which the agent uses in place of its own.
	Env map[string]string `json:"env"`
}

// UpRequest brings a project up and keeps it up.
type UpRequest struct {
	// Env replaces the environment that the project had.
	Env map[string]string `json:"env"`
	// Services, if there are any, are switched on with all that they depend on. In a
	// project that is not up yet, the others are left off until an up that names none.
	Services []string `json:"services,omitempty"`
	// AsItIs, for a project that is up, only applies the spec and tries again what has failed.
	// The choice of services and a hold stay, and no hook is approved.
	AsItIs bool `json:"asItIs,omitempty"`
	// Recreate deletes the cluster first, with its volumes, if a pending change needs that.
	Recreate bool `json:"recreate,omitempty"`
}

// Switch is the body of a request that turns something on or off.
type Switch struct {
	On bool `json:"on"`
}

// SourceRequest chooses between building a service and pulling it.
type SourceRequest struct {
	Source ServiceSource `json:"source"`
}

// HookRequest acts on the project's objects that carry all of the labels in Selector.
type HookRequest struct {
	// Action is recreate, restart or apply.
	Action   string            `json:"action"`
	Selector map[string]string `json:"selector"`
}

// StopRequest ends the agent. Clusters keep running.
type StopRequest struct {
	// KeepTilt leaves each Tilt running, for the agent that takes over.
	KeepTilt bool `json:"keepTilt"`
}

// Event is one line of a project's event stream. The first has the present state.
type Event struct {
	// Project replaces the earlier state. A slow reader misses states in between.
	Project *Project `json:"project,omitempty"`
	// Logs continues the earlier lines.
	Logs []LogLine `json:"logs,omitempty"`
}

// Error is the body of every answer that is not a success.
type Error struct {
	Problems []Problem `json:"problems"`
}

func (e *Error) Error() string { return e.Unwrap().Error() }

// Unwrap gives the problems, each with its place and hint.
func (e *Error) Unwrap() error { return finding.List(e.Problems) }
