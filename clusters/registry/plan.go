package registry

import (
	"errors"
	"slices"

	"lok8s.dev/lo/clusters/docker"
	"lok8s.dev/lo/clusters/network"
	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/clusters/trust"
	"lok8s.dev/lo/internal/finding"
)

// Certificates is what a plan needs to know of the certificates on disk. What is missing is zero.
type Certificates struct {
	CAFingerprint string
	Own, Shared   trust.Leaf
}

// ReadCertificates writes nothing. It fails for a CA that is there and cannot be used.
func (s Set) ReadCertificates() (Certificates, error) {
	if !s.Spec.Registries.TLS {
		return Certificates{}, nil
	}
	ca, err := trust.LoadCA(s.Env)
	if errors.Is(err, trust.ErrNoCA) {
		return Certificates{}, nil
	}
	if err != nil {
		return Certificates{}, err
	}
	found := Certificates{CAFingerprint: ca.Fingerprint()}
	for _, g := range s.groups() {
		leaf, _ := trust.ReadLeaf(g.leafDir) // one that cannot be read is issued again
		if g.shared() {
			found.Shared = leaf
		} else {
			found.Own = leaf
		}
	}
	return found, nil
}

// Diff names the registries that are not as the spec says, by what they need.
type Diff struct {
	Start []string
	// Replace run with other settings; Recertify only serve an outdated certificate.
	Replace, Recertify []string
	Remove             []string
}

// need is what one listed registry needs.
type need int

const (
	needsNothing need = iota
	needsStart
	needsReplacing
	needsCertificate
)

// Diff compares the spec with what the engine holds. It asks nothing of the engine.
func (s Set) Diff(held docker.Inventory, certs Certificates) Diff {
	var diff Diff
	for _, g := range s.groups() {
		neighbours, unwanted := s.unlisted(g, held)
		leaf := certs.Own
		if g.shared() {
			leaf = certs.Shared
		}
		if !slices.Equal(leaf.Names, g.certificateNames(neighbours)) {
			leaf = trust.Leaf{}
		}
		for _, r := range g.members {
			switch g.need(r, held.Containers, certs.CAFingerprint, leaf.Fingerprint) {
			case needsStart:
				diff.Start = append(diff.Start, r.Name)
			case needsReplacing:
				diff.Replace = append(diff.Replace, r.Name)
			case needsCertificate:
				diff.Recertify = append(diff.Recertify, r.Name)
			}
		}
		for _, c := range unwanted {
			diff.Remove = append(diff.Remove, c.Name)
		}
	}
	return diff
}

func (g group) need(r spec.Registry, containers []docker.Container, caFingerprint, leafFingerprint string) need {
	c, _ := g.find(containers, r)
	definition := g.definition(r, caFingerprint)
	switch {
	case !c.Running():
		return needsStart
	case c.Labels[labelDefinition] != definition:
		return needsReplacing
	case c.Labels[labelConfigHash] != digest(definition, leafFingerprint):
		return needsCertificate
	default:
		return needsNothing
	}
}

// unlisted returns the group's containers that the spec does not list: as neighbours
// while another cluster may be using them, and otherwise as unwanted.
func (s Set) unlisted(g group, held docker.Inventory) (neighbours, unwanted []docker.Container) {
	rest := slices.DeleteFunc(g.existing(held.Containers), g.lists)
	if g.shared() && len(activeUsers(held, g.network, s.Domain)) > 0 {
		return rest, nil
	}
	return nil, rest
}

// Check refuses names that are someone else's, and shared mirrors that another
// cluster uses with other settings. It asks nothing of the engine.
func (s Set) Check(held docker.Inventory, certs Certificates) finding.List {
	var problems finding.List
	for _, g := range s.groups() {
		field := "spec.network"
		if g.shared() {
			field = "spec.registries.shared.network"
			problems.Add(network.Check(s.sharedBridge(), held.Networks, field)...)
			problems.Add(s.checkSharing(held, certs.CAFingerprint)...)
		}
		problems.Add(s.checkNames(g, held, field)...)
	}
	return problems
}

// checkNames reports one name for each other owner, since one change avoids them all.
func (s Set) checkNames(g group, held docker.Inventory, field string) finding.List {
	volumes := map[string]docker.Labels{g.tlsVolume(): g.owner}
	for _, r := range g.members {
		volumes[g.dataVolume(r)] = g.owner
	}
	if g.shared() {
		volumes[s.claimName()] = docker.LabelsOf(s.Domain)
	}
	var problems finding.List
	reported := map[string]bool{}
	refuse := func(kind, name string, labels docker.Labels) {
		if !reported[labels.Owner()] {
			reported[labels.Owner()] = true
			problems.Add(finding.Failf("the Docker %s %q belongs to %s", kind, name, labels.Owner()).
				WithHint("%s", labels.WayOut("Give "+field+".name another value")))
		}
	}
	for _, c := range held.Containers {
		if g.lists(c) && (!c.Labels.SameOwner(g.owner) || c.Labels[docker.LabelRegistry] == "") {
			refuse("container", c.Name, c.Labels)
		}
	}
	for _, v := range held.Volumes {
		if owner, wanted := volumes[v.Name]; wanted && !v.Labels.SameOwner(owner) {
			refuse("volume", v.Name, v.Labels)
		}
	}
	return problems
}
