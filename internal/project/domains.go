package project

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"lok8s.dev/lo/internal/atomicfile"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/proc"
)

// DefaultDomain is meant when nothing names another.
const DefaultDomain = "lok8s.dev"

// The names of a domain's spec file. The first wins when both exist.
const (
	ClusterSpecFile = "cluster.lok8s.yaml"
	DeploySpecFile  = "deploy.lok8s.yaml"
)

var domainName = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9._-]{0,252}$`)

// ValidDomainName reports whether name can be a directory of ClustersDir.
func ValidDomainName(name string) bool { return domainName.MatchString(name) }

// Domain describes the named domain, which need not exist.
func (p Project) Domain(name string) (Domain, error) {
	if !ValidDomainName(name) {
		return Domain{}, invalidName("", name)
	}
	return Domain{Project: p, Name: name}, nil
}

func invalidName(source, name string) finding.Finding {
	return finding.Failf("%s%.80q is not a domain name", source, name).
		WithHint("A domain is named like its directory in clusters/: letters, digits, '.', '_' and '-', starting with a letter or digit.")
}

// Domains lists the directories that hold a spec file, by name.
func (p Project) Domains() ([]Domain, error) {
	entries, err := os.ReadDir(p.ClustersDir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, finding.Failf("cannot list the domains: %s", err)
	}
	var domains []Domain
	for _, entry := range entries {
		if domain, err := p.Domain(entry.Name()); err == nil && domain.HasSpec() {
			domains = append(domains, domain)
		}
	}
	return domains, nil
}

// Select picks the domain to act on: flag, else $DOMAIN_NAME, else the active one,
// else lok8s.dev or, when that does not exist, the project's only domain. The result
// need not exist, and is the zero Domain when the findings hold an error.
func (p Project) Select(flag string, env proc.Env) (Domain, finding.List) {
	if flag != "" {
		domain, err := p.Domain(flag)
		return domain, finding.From(err)
	}
	active, findings := p.active()
	name := env["DOMAIN_NAME"]
	switch {
	case name == "" && active == "":
		name = p.fallback()
	case name == "":
		name = active
	case !ValidDomainName(name):
		return Domain{}, append(findings, invalidName("DOMAIN_NAME=", name))
	case active != "" && active != name:
		findings.Add(finding.Warnf(finding.Pos{}, "using %s from DOMAIN_NAME, although %s is the active domain", name, active).
			WithHint("Unset DOMAIN_NAME to follow lo use."))
	}
	return Domain{Project: p, Name: name}, findings
}

func (p Project) fallback() string {
	if domains, err := p.Domains(); err == nil && len(domains) == 1 {
		return domains[0].Name
	}
	return DefaultDomain
}

func (p Project) activePath() string { return filepath.Join(p.ClustersDir, ".active") }

// active reads the choice of lo use. A file that cannot be used warns and gives "".
func (p Project) active() (string, finding.List) {
	data, err := os.ReadFile(p.activePath())
	name := strings.TrimSpace(strings.TrimPrefix(string(data), "\ufeff"))
	if errors.Is(err, fs.ErrNotExist) || ValidDomainName(name) {
		return name, nil
	}
	at := finding.Pos{File: p.Rel(p.activePath())}
	problem := finding.Warnf(at, "%.80q is not a domain name, so the file is ignored", name)
	if err != nil {
		problem = finding.Warnf(at, "the file is ignored: %s", err)
	}
	return "", finding.List{problem.WithHint("Run lo use <domain> to write it again.")}
}

// SpecPath is the domain's spec file, or where a cluster spec would be if it has none.
func (d Domain) SpecPath() string {
	cluster, deploy := filepath.Join(d.Dir(), ClusterSpecFile), filepath.Join(d.Dir(), DeploySpecFile)
	if !exists(cluster) && exists(deploy) {
		return deploy
	}
	return cluster
}

// HasSpec reports whether the domain has a spec file, valid or not.
func (d Domain) HasSpec() bool { return exists(d.SpecPath()) }

// RequireSpec returns nil if the domain has a spec file, and otherwise an error
// that names the domains there are, or lo init when there are none.
func (d Domain) RequireSpec() error {
	if d.HasSpec() {
		return nil
	}
	domains, err := d.Domains()
	if err != nil {
		return err
	}
	if len(domains) == 0 {
		return finding.Failf("no project here: %s has no %s", d.Root, d.Rel(filepath.Join(d.ClustersDir, "<domain>", ClusterSpecFile))).
			WithHint("Run lo init to start one, or change to a project's directory.")
	}
	names := make([]string, len(domains))
	for i, domain := range domains {
		names[i] = domain.Name
	}
	return finding.Failf("there is no domain %s: %s does not exist", d.Name, d.Rel(d.SpecPath())).
		WithHint("This project has %s. Choose with lo use <domain> or --domain.", strings.Join(names, ", "))
}

// Activate makes this the domain that commands act on. It needs a spec file.
func (d Domain) Activate() error {
	if err := d.RequireSpec(); err != nil {
		return err
	}
	_, err := atomicfile.Write(d.activePath(), []byte(d.Name+"\n"), 0o644)
	return err
}

// exists counts a broken link too, so that reading it reports what is wrong.
func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
