// Package desired reads all that a domain's files ask for: the cluster, the services
// and their manifests. lo lint and the agent both read through it, so they agree.
package desired

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"

	"lok8s.dev/lo/clusters/build"
	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/services"
	"lok8s.dev/lo/services/deploy"
)

// State is what the files ask for. Nothing changes it after Read.
type State struct {
	Cluster *spec.Cluster
	Catalog *services.Catalog
	Render  build.Output
}

// Reading is the outcome of one Read.
type Reading struct {
	// State is whole unless Findings has an error; then its parts may be nil.
	State
	Findings finding.List
	// Inputs lists every path that was looked at, whether or not it exists.
	Inputs []string
}

// Read reads each file as far as it can, so that one run reports every problem.
// It runs none of the project's code, and needs no Docker.
func Read(domain project.Domain, env proc.Env) Reading {
	var reading Reading
	var inputs project.Inputs
	var found finding.List

	reading.Cluster, reading.Findings = spec.Load(domain, &inputs)
	// A broken spec must not hide the problems in the other files.
	cluster := cmp.Or(reading.Cluster, &spec.Cluster{})
	reading.Catalog, found = services.Load(domain.Project, cmp.Or(cluster.Spec.Registries.Prefix, spec.BuildHost), env, &inputs)
	reading.Findings.Add(found...)
	reading.Render, found = build.Render(domain, cluster, env, &inputs)
	reading.Findings.Add(found...)

	if reading.Render.Missing && reading.Catalog != nil && len(reading.Catalog.Services) > 0 {
		kustomization := finding.Pos{File: domain.Rel(filepath.Join(domain.Dir(), "kustomization.yaml"))}
		reading.Findings.Add(finding.Warnf(kustomization, "there is no such file, so no service has anything to deploy").
			WithHint("Create it, and list the services' manifests under resources."))
	}
	reading.Inputs = inputs.Paths()
	return reading
}

// Assess plans the reading if it is whole, and returns every finding of both stages in order.
func (r Reading) Assess(toggles map[string]bool) (deploy.Plan, finding.List) {
	if r.Findings.HasErrors() {
		return deploy.Plan{}, r.Findings.Sorted()
	}
	plan, found := r.Plan(toggles)
	return plan, slices.Concat(r.Findings, found).Sorted()
}

// Plan divides the manifests between our applier and Tilt. toggles switches services
// on or off against services.yaml.
func (s State) Plan(toggles map[string]bool) (deploy.Plan, finding.List) {
	if s.Render.Missing {
		return deploy.Plan{}, nil
	}
	catalog := *s.Catalog
	catalog.Services = s.Services(toggles)
	return deploy.Divide(&catalog, s.Render.Objects, s.Cluster.Spec.Cluster.Namespace)
}

// Services is the catalog's services with toggles applied.
func (s State) Services(toggles map[string]bool) []services.Service {
	all := slices.Clone(s.Catalog.Services)
	for i, service := range all {
		if enabled, toggled := toggles[service.Name]; toggled {
			all[i].Enabled = enabled
		}
	}
	return all
}

// Variables names the variables of env whose values went into the state or its builds.
func (s State) Variables(env proc.Env) []string {
	names := slices.DeleteFunc(slices.Concat(s.Catalog.Variables, s.Render.Variables), func(name string) bool {
		_, set := env[name]
		return !set
	})
	slices.Sort(names)
	return slices.Compact(names)
}

// Lost returns those of an earlier state's Variables that the files still use and env lacks.
func (s State) Lost(earlier []string, env proc.Env) []string {
	return slices.DeleteFunc(slices.Clone(earlier), func(name string) bool {
		_, set := env[name]
		return set || !slices.Contains(s.Catalog.Variables, name) && !slices.Contains(s.Render.Variables, name)
	})
}

// isOptional tells the files that a project may do without. One that disappears, or
// an override that is emptied, would read as a wish to remove what it describes.
func isOptional(path string) bool {
	name := filepath.Base(path)
	override, _ := filepath.Match("services.*.yaml", name)
	return override || slices.Contains([]string{services.CatalogFile, services.ServiceFile}, name) ||
		slices.Contains(konfig.RecognizedKustomizationFileNames(), name)
}

// OptionalFiles lists the files that were read and that a project may do without.
func (r Reading) OptionalFiles() []string {
	return slices.DeleteFunc(slices.Clone(r.Inputs), func(path string) bool { return !isOptional(path) || !hasText(path) })
}

// Gone returns those of an earlier reading's OptionalFiles that are still wanted, and are missing or empty.
func (r Reading) Gone(earlier []string) []string {
	return slices.DeleteFunc(slices.Clone(earlier), func(path string) bool { return !slices.Contains(r.Inputs, path) || hasText(path) })
}

func hasText(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() > int64(len("\ufeff\r\n"))
}
