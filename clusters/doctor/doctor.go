// Package doctor checks whether this machine can run a project, and says what to do if
// not. Run only looks; Fix applies the remedies that are safe.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"time"

	"lok8s.dev/lo/clusters/docker"
	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/internal/step"
)

// Subject is what to examine.
type Subject struct {
	// Domain is zero outside a project.
	Domain project.Domain
	// Spec is nil when it cannot be read, and SpecErr may then say why.
	Spec    *spec.Cluster
	SpecErr error
	Env     proc.Env
	// HostPorts are those that services or Tilt want, less those that our own Tilt holds.
	HostPorts []HostPort
	// FindTilt is passed in because Tilt's package lies above this one. Nil skips the check.
	FindTilt func(context.Context) (version string, err error)
}

// HostPort is a port on this machine, and the name of what wants it.
type HostPort struct {
	Port  int
	Owner string
}

// Status is the outcome of a check.
type Status string

// The outcomes. Only Bad means that the cluster cannot come up.
const (
	OK   Status = "ok"
	Info Status = "info"
	Warn Status = "warn"
	Bad  Status = "bad"
)

// Result is one thing that was found.
type Result struct {
	// Name is stable, and unique within a run.
	Name    string `json:"name"`
	Section string `json:"-"`
	Status  Status `json:"status"`
	// Message is short, for a narrow panel.
	Message string `json:"message"`
	Remedy  string `json:"remedy,omitempty"`
	// Fixable is set when Fix can apply the remedy.
	Fixable bool `json:"fixable"`

	fix *fix
}

func result(status Status, format string, args ...any) Result {
	return Result{Status: status, Message: fmt.Sprintf(format, args...)}
}

func (r Result) withRemedy(format string, args ...any) Result {
	r.Remedy = fmt.Sprintf(format, args...)
	return r
}

// fixable marks a fault that the check's fix deals with.
func (r Result) fixable() Result {
	r.Fixable = true
	return r
}

// about tells apart the results of a check that gives several.
func (r Result) about(name string) Result {
	r.Name = name
	return r
}

// failure keeps the message short, and moves the error's own words to the remedy.
func failure(status Status, message string, err error) Result {
	return Result{Status: status, Message: message, Remedy: finding.From(err).Error()}
}

// check is one row of the table. It gives no results when it does not apply.
type check struct {
	name, section string
	// onEngine leaves the check out while Docker is silent, so that one fault shows once.
	onEngine bool
	run      func(*exam, context.Context) []Result
	// fix is for the results that run marks as fixable.
	fix *fix
}

const (
	engineCheck = "docker"
	// timeLimit leaves a desktop engine time to wake.
	timeLimit = 20 * time.Second
)

var checks = []check{
	{name: engineCheck, section: "tools", run: (*exam).engineAnswers},
	{name: "docker-cli", section: "tools", run: (*exam).dockerCommand},
	{name: "tilt", section: "tools", run: (*exam).tilt, fix: tiltFix},
	{name: "cgroups", section: "environment", onEngine: true, run: (*exam).cgroups},
	{name: "memory", section: "environment", onEngine: true, run: (*exam).memory},
	{name: "inotify", section: "environment", onEngine: true, run: (*exam).inotify, fix: inotifyFix},
	{name: "ports", section: "environment", onEngine: true, run: (*exam).ports},
	{name: "subnet", section: "environment", onEngine: true, run: (*exam).subnets},
	{name: "trust", section: "dev CA", run: (*exam).authority, fix: trustFix},
	{name: "trust-docker", section: "dev CA", onEngine: true, run: (*exam).dockerTrust, fix: trustFix},
	{name: "domain", section: "domain", run: (*exam).domain},
}

// exam is one run. The engine's check fills in engine and inventory for those that follow it.
type exam struct {
	Subject
	host      host
	engine    docker.Info
	inventory docker.Inventory
}

// Run runs all checks at once, and returns their results section by section.
func Run(ctx context.Context, subject Subject) []Result {
	return (&exam{Subject: subject, host: thisHost()}).run(ctx)
}

func (e *exam) run(ctx context.Context) []Result {
	found := make([][]Result, len(checks))
	steps := make([]step.Step, len(checks))
	for i, c := range checks {
		steps[i] = step.Step{
			Name: c.name, Title: c.name, Purpose: step.Check, Timeout: timeLimit,
			Run: func(ctx context.Context, _ step.Note) error {
				found[i] = c.label(c.run(e, ctx))
				if worst := slices.IndexFunc(found[i], isBad); worst >= 0 {
					return finding.Failf("%s", found[i][worst].Message)
				}
				return nil
			},
		}
		if c.onEngine {
			steps[i].Needs = []string{engineCheck}
		}
	}
	_ = step.Run(ctx, steps, nil) // each failure is among the results
	return slices.Concat(found...)
}

func (c check) label(results []Result) []Result {
	for i := range results {
		name := c.name
		if results[i].Name != "" {
			name += "-" + results[i].Name
		}
		results[i].Name, results[i].Section, results[i].fix = name, c.section, c.fix
	}
	return results
}

func isBad(r Result) bool { return r.Status == Bad }

// Healthy reports whether no result is bad.
func Healthy(results []Result) bool { return !slices.ContainsFunc(results, isBad) }

// local returns the spec of a cluster that runs in Docker, and nil for any other.
func (s Subject) local() *spec.Spec {
	if s.Spec == nil || s.Spec.Kind != spec.KindLo {
		return nil
	}
	return &s.Spec.Spec
}
