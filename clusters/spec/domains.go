package spec

import (
	"path/filepath"
	"regexp"

	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/internal/yamldoc"
)

// Header is what a spec says about itself, unchecked. A field that it lacks is empty.
type Header struct {
	Kind Kind
	Name string
	// ClusterRef is the domain that a Deploy spec targets.
	ClusterRef string
}

// Peek reads the header of a spec that may be invalid otherwise, so that such a domain
// can still be listed or taken down. It fails only when the file is not one YAML
// document; the error is a finding, and may match ErrSeveralDocuments or fs.ErrNotExist.
func Peek(domain project.Domain) (Header, error) {
	document, err := open(newReader(), domain, nil)
	if err != nil {
		return Header{}, err
	}
	top := document.Map()
	header := Header{Kind: Kind(top.Get("kind").Text("")), Name: top.Get("metadata").Map().Get("name").Text("")}
	if header.Kind == KindDeploy {
		header.ClusterRef = top.Get("spec").Map().Get("clusterRef").Map().Get("domain").Text("")
	}
	return header, nil
}

// CheckDomains applies the rule that spans a project: no cluster's domain lies below another's.
func CheckDomains(p project.Project) finding.List {
	domains, err := p.Domains()
	if err != nil {
		return finding.From(err)
	}
	var findings finding.List
	for _, inner := range domains {
		for _, outer := range domains {
			if isCluster(inner) && isCluster(outer) && inner.Below(outer) {
				at := finding.Pos{File: p.Rel(inner.SpecPath())}
				findings.Add(finding.Errorf(at, "cluster %s is a subdomain of cluster %s", inner.Name, outer.Name).
					WithHint("Every name below %s belongs to that cluster. Rename one of the two, or move it to another project.", outer.Name))
			}
		}
	}
	return findings
}

func isCluster(domain project.Domain) bool {
	return filepath.Base(domain.SpecPath()) == project.ClusterSpecFile
}

// Deployment is the body of a Deploy spec: workloads for another domain's cluster.
type Deployment struct {
	Domain     string     `json:"domain,omitempty"`
	ClusterRef ClusterRef `json:"clusterRef,omitzero"`
	Namespace  string     `json:"namespace,omitempty"`
}

// ClusterRef names a cluster domain of the same project.
type ClusterRef struct {
	Domain string `json:"domain"`
}

var anyText = yamldoc.Format{Pattern: regexp.MustCompile(`^\PC+$`), Name: "one line of text"}

func (l *loader) readDeployment(body *yamldoc.Map) Deployment {
	body.IgnoreRest()
	ref := body.Get("clusterRef").Map().Get("domain").Required("Name the domain of the cluster to deploy to.")
	deployment := Deployment{
		Domain:     body.Get("domain").Match("", dnsName),
		ClusterRef: ClusterRef{Domain: ref.Match("", dnsName)},
		Namespace:  body.Get("namespace").Match("", yamldoc.Namespace),
	}
	target, err := l.domain.Domain(deployment.ClusterRef.Domain)
	if err != nil {
		return deployment // reported as missing or as no DNS name
	}
	path := filepath.Join(target.Dir(), project.ClusterSpecFile)
	l.inputs.Add(path)
	if !target.HasSpec() || !isCluster(target) {
		ref.Fail("names no cluster: "+l.domain.Rel(path)+" does not exist", "Name a domain of this project that has a cluster spec.")
	} else if _, err := Peek(target); err != nil {
		l.reader.Add(finding.From(err)...)
	}
	return deployment
}
