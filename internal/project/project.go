// Package project knows where a project's files are, and which domain is meant.
package project

import (
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"strings"

	"lok8s.dev/lo/internal/proc"
)

// Project is a directory tree with a clusters directory in it.
type Project struct {
	// Root is absolute, with symbolic links resolved.
	Root string
	// ClustersDir holds a directory for each domain.
	ClustersDir string
}

// At describes the project whose root is already known.
func At(root string, env proc.Env) Project {
	clusters := env["PATH_CLUSTERS"]
	if clusters == "" {
		clusters = "clusters"
	}
	if !filepath.IsAbs(clusters) {
		clusters = filepath.Join(root, clusters)
	}
	return Project{Root: root, ClustersDir: clusters}
}

// Rel shortens path for a message: relative to the root when it lies inside.
func (p Project) Rel(path string) string {
	if rel, err := filepath.Rel(p.Root, path); err == nil && filepath.IsLocal(rel) {
		return rel
	}
	return path
}

// Domain is one cluster of a project. Root and Name together are its identity.
type Domain struct {
	Project
	Name string
}

// ID is a short, stable name for the identity, safe in paths, URLs and labels.
func (d Domain) ID() string {
	sum := sha256.Sum256([]byte(d.Root + "\x00" + d.Name))
	return hex.EncodeToString(sum[:6])
}

// Below reports whether the domain's name lies under another's, as a.example.com does under example.com.
func (d Domain) Below(outer Domain) bool {
	return strings.HasSuffix(strings.ToLower(d.Name), "."+strings.ToLower(outer.Name))
}

// Dir holds the domain's spec and kustomization.
func (d Domain) Dir() string { return filepath.Join(d.ClustersDir, d.Name) }
