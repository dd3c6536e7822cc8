// Package step runs every long operation as named steps: independent ones at once,
// each reported with its time.
package step

import (
	"context"
	"time"
)

// Purpose says whether a step changes anything.
type Purpose int

// The purposes. The zero value is the cautious one.
const (
	Change Purpose = iota
	Check
)

// Step is one idempotent piece of work.
type Step struct {
	// Name is what Needs refers to. It is unique within a run.
	Name string
	// Title is what people see, such as "Registries".
	Title   string
	Purpose Purpose
	// Needs names the steps that must have succeeded first.
	Needs []string
	// Timeout ends the step; zero means no limit.
	Timeout time.Duration
	// Run does the work. Its last note stays beside the title as the result.
	Run func(ctx context.Context, note Note) error
}

// Note tells the user what a step is doing or has found, in a few words.
type Note func(text string)

// State is how far a step has come.
type State string

// The states. A step is skipped when one that it needs has failed.
const (
	Waiting State = "waiting"
	Running State = "running"
	Done    State = "done"
	Failed  State = "failed"
	Skipped State = "skipped"
)

// Status is what is known of a step at one moment.
type Status struct {
	Name     string    `json:"name"`
	Title    string    `json:"title"`
	State    State     `json:"state"`
	Note     string    `json:"note,omitempty"`
	Started  time.Time `json:"started,omitzero"`
	Finished time.Time `json:"finished,omitzero"`
}

// Elapsed is how long the step took, or has taken by now.
func (s Status) Elapsed(now time.Time) time.Duration {
	switch {
	case s.Started.IsZero():
		return 0
	case s.Finished.IsZero():
		return now.Sub(s.Started)
	default:
		return s.Finished.Sub(s.Started)
	}
}

// Reporter receives the status of all steps, in their order, after each change.
// Calls never overlap, and the slice is the receiver's to keep.
type Reporter func([]Status)
