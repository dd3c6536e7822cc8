// Package scaffold proposes a new project that comes up as it is on this machine: made from
// the Dockerfiles and manifests of a repository, or else with one starter service.
package scaffold

import (
	"context"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"

	"lok8s.dev/lo/internal/atomicfile"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/services"
)

// Choices fit the cluster to this machine.
type Choices struct {
	Name    string `json:"name"`
	Domain  string `json:"domain"`
	Version string `json:"version"`
	// Subnet is set only for a domain that has no slot.
	Subnet netip.Prefix `json:"subnet,omitzero"`
	// Port is free for the starter service.
	Port int `json:"-"`
}

// Proposal is a project that is not written yet. Its paths count from the project's root.
type Proposal struct {
	Choices
	// Starter is set when no service was found, and the starter takes its place.
	Starter bool `json:"starter"`
	// Services are those that were found.
	Services []Service `json:"services"`
	// Notes say what was passed over, and why.
	Notes []string `json:"notes"`
	Files []File   `json:"files"`

	project project.Project
}

// Service sums up a service that was found, or one of its components.
type Service struct {
	Name string `json:"name"`
	// Source is its Dockerfile, or the lok8s.yaml that it had already.
	Source string `json:"source"`
	// OnSave says in a few words what follows a change of its files.
	OnSave string `json:"onSave"`
	// Workloads is empty when a Deployment is generated.
	Workloads []string `json:"workloads"`
	Ports     []Port   `json:"ports"`
}

// Port is forwarded from localhost to the container.
type Port struct {
	From int `json:"from"`
	To   int `json:"to"`
}

// File is a file to be written.
type File struct {
	Path string `json:"path"`
	Text string `json:"text"`
}

// Propose works out a project for p, and changes nothing. An empty domain stands for the first
// slot that is free. A project that has a services.yaml gets only the domain.
func Propose(ctx context.Context, p project.Project, domainName string, env proc.Env) (Proposal, error) {
	existing, err := p.Domains()
	if err != nil {
		return Proposal{}, err
	}
	if len(existing) > 0 && domainName == "" {
		return Proposal{}, finding.Errorf(finding.Pos{File: p.Rel(existing[0].SpecPath())}, "this is a project already").
			WithHint("Run lo up, or add another cluster with lo init --domain NAME. Nothing was changed.")
	}
	around := survey(ctx, p, env)
	choices, err := choose(around, filepath.Base(p.Root), domainName)
	if err != nil {
		return Proposal{}, err
	}
	domain, err := p.Domain(choices.Domain)
	if err != nil {
		return Proposal{}, err
	}
	for _, other := range existing {
		if domain.Below(other) || other.Below(domain) {
			return Proposal{}, finding.Failf("%s and %s cannot share a project, because one lies below the other", domain.Name, other.Name).
				WithHint("Choose another name, such as second.test. Nothing was changed.")
		}
	}
	proposal := Proposal{Choices: choices, project: p, Services: []Service{}, Notes: []string{}}
	var found adoption
	if !exists(filepath.Join(p.Root, services.CatalogFile)) && !exists(filepath.Join(p.Root, "services.base.yaml")) {
		if found, err = adopt(ctx, domain, around.portTaken); err != nil {
			return Proposal{}, err
		}
		proposal.Starter, proposal.Notes = len(found.Images) == 0, append(proposal.Notes, found.notes...)
	}
	for _, img := range found.Images {
		proposal.Services = append(proposal.Services, img.summary())
	}
	if proposal.Files, err = render(domain, proposal, found); err != nil {
		return Proposal{}, err
	}
	return proposal, proposal.checkRoom()
}

// Write writes the files. None is ever overwritten: if one is in the way, nothing is written.
func (p Proposal) Write() error {
	if err := p.checkRoom(); err != nil {
		return err
	}
	for i, f := range p.Files {
		if _, err := atomicfile.Write(project.Resolve(p.project.Root, f.Path), []byte(f.Text), 0o644); err != nil {
			for _, written := range p.Files[:i] { // or a second try would find them in its way
				_ = os.Remove(project.Resolve(p.project.Root, written.Path))
			}
			return fmt.Errorf("writing %s: %w", f.Path, err)
		}
	}
	return nil
}

func (p Proposal) checkRoom() error {
	var inTheWay finding.List
	for _, f := range p.Files {
		if exists(project.Resolve(p.project.Root, f.Path)) {
			inTheWay.Add(finding.Errorf(finding.Pos{File: f.Path}, "the file exists, and lo init would write it").
				WithHint("Move it away first. Nothing was changed."))
		}
	}
	return inTheWay.Err()
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
