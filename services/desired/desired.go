// Package desired reads all that a domain's files ask for: the cluster, the services
// and their manifests. lo lint and the agent both read through it, so they agree.
package desired

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"

	"lok8s.dev/lo/clusters/build"
	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/services"
)

// Reading is what the files ask for. Nothing changes it after Read.
type Reading struct {
	// Cluster and Catalog are nil when their files have errors.
	Cluster  *spec.Cluster
	Catalog  *services.Catalog
	Render   build.Output
	Findings finding.List
	// Inputs lists every path that was looked at, whether or not it exists.
	Inputs []string

	project project.Project
}

// Read reads each file as far as it can, so that one run reports every problem.
// It runs none of the project's code, and needs no Docker.
func Read(domain project.Domain, env proc.Env, choices intent.Choices) Reading {
	reading := Reading{project: domain.Project}
	var inputs project.Inputs
	var found finding.List

	reading.Cluster, reading.Findings = spec.Load(domain, &inputs)
	// A broken spec must not hide the problems in the other files.
	cluster := cmp.Or(reading.Cluster, &spec.Cluster{})
	reading.Catalog, found = services.LoadChosen(domain.Project, cmp.Or(cluster.Spec.Registries.Prefix, spec.BuildHost), env, choices.Built, &inputs)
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

// mentioned names the variables that the files use, whether or not they are set.
func (r Reading) mentioned() []string {
	names := slices.Clone(r.Render.Variables)
	if r.Catalog != nil {
		names = append(names, r.Catalog.Variables...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Variables names the variables of env whose values went into the reading or its builds.
func (r Reading) Variables(env proc.Env) []string {
	return slices.Sorted(maps.Keys(env.Only(r.mentioned()...)))
}

// Lost returns those of an earlier reading's Variables that the files still use and env lacks.
func (r Reading) Lost(earlier []string, env proc.Env) []string {
	return slices.DeleteFunc(r.mentioned(), func(name string) bool {
		_, set := env[name]
		return set || !slices.Contains(earlier, name)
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

// OptionalFiles lists the files that were read and that a project may do without,
// together with those of an earlier list that are gone.
func (r Reading) OptionalFiles(earlier []string) []string {
	return slices.DeleteFunc(slices.Clone(r.Inputs), func(path string) bool {
		return !isOptional(path) || !hasText(path) && !slices.Contains(earlier, path)
	})
}

// Gone returns those of an earlier reading's OptionalFiles that are still wanted, and are missing or empty.
func (r Reading) Gone(earlier []string) []string {
	return slices.DeleteFunc(slices.Clone(earlier), func(path string) bool { return !slices.Contains(r.Inputs, path) || hasText(path) })
}

func hasText(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() > int64(len("\ufeff\r\n"))
}
