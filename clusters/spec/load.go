package spec

import (
	"cmp"
	"errors"
	"path/filepath"
	"regexp"
	"strings"

	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/internal/yamldoc"
)

// APIVersion is the version of the spec format.
const APIVersion = "cluster.lok8s.dev/v1beta1"

// ErrSeveralDocuments matches the error of Peek for a file that breaks the one-document rule.
var ErrSeveralDocuments = yamldoc.ErrSeveralDocuments

// loader is one reading of one domain's spec.
type loader struct {
	domain      project.Domain
	inputs      *project.Inputs
	reader      *yamldoc.Reader
	unsupported finding.List
}

// Load reads the domain's spec, fills in the defaults and checks it, with no need for
// Docker. It returns every problem at once, and a nil cluster if any is an error.
// What is valid but cannot be provided is in Cluster.Unsupported instead.
func Load(domain project.Domain, inputs *project.Inputs) (*Cluster, finding.List) {
	l := loader{domain: domain, inputs: inputs, reader: newReader()}
	document, err := open(l.reader, domain, inputs)
	if err != nil {
		return nil, finding.From(err)
	}
	cluster := l.readCluster(document.Map())
	findings := l.reader.Findings()
	if findings.HasErrors() {
		return nil, findings
	}
	cluster.Unsupported = l.unsupported.Sorted()
	return &cluster, findings
}

func newReader() *yamldoc.Reader {
	return &yamldoc.Reader{
		Subject: "the spec", WarnUnknown: true,
		Confusions: map[string]string{
			"addons": "bootstrap", "subnet": "cidr", "metallb": "loadBalancer", "range": "pool",
			"masters": "controlPlane", "mounts": "extraMounts", "upstream": "url", "ip": "target", "registry": "registries",
		},
	}
}

func open(reader *yamldoc.Reader, domain project.Domain, inputs *project.Inputs) (yamldoc.Value, error) {
	path := domain.SpecPath()
	inputs.Add(filepath.Join(domain.Dir(), project.ClusterSpecFile))
	if path != filepath.Join(domain.Dir(), project.ClusterSpecFile) || !domain.HasSpec() {
		inputs.Add(filepath.Join(domain.Dir(), project.DeploySpecFile))
	}
	document, err := reader.File(path, domain.Rel(path))
	if empty, _ := errors.AsType[finding.Finding](err); errors.Is(err, yamldoc.ErrEmpty) {
		err = empty.WithHint("A spec needs apiVersion, kind, metadata.name and spec.cluster.domain.")
	}
	return document, err
}

var kindNames = []string{
	string(KindLo), string(KindKubeOne), string(KindCapi), string(KindKkp), string(KindKubehz), string(KindDeploy),
}

func (l *loader) readCluster(top *yamldoc.Map) Cluster {
	top.Get("status") // an operator's, in a spec copied from a cluster
	metadata := top.Get("metadata").Map()
	metadata.IgnoreRest()
	name := metadata.Get("name").Required("Name the cluster, as in metadata: {name: local}.")
	kind := top.Get("kind").Required("Write kind: Lo for a cluster on this machine.")
	cluster := Cluster{
		APIVersion: top.Get("apiVersion").Required("Write apiVersion: "+APIVersion+".").OneOf("", APIVersion),
		Kind:       Kind(kind.OneOf("", kindNames...)),
	}
	if cluster.Kind == "" && !kind.IsMap() && !kind.IsList() {
		// Go on with the likeliest kind, so that the rest is checked in the same run.
		cluster.Kind = Kind(cmp.Or(yamldoc.Closest(kind.Text(""), kindNames), string(KindLo)))
	}
	body := top.Get("spec").Map()
	switch cluster.Kind {
	case KindLo:
		cluster.Metadata.Name = name.Match("", localName)
		cluster.Spec = l.readLo(body, cluster.Metadata.Name)
		checkNameFits(name, cluster)
		return cluster
	case KindDeploy:
		cluster.Spec = Spec{Deployment: l.readDeployment(body)}
	default:
		body.IgnoreRest()
		cluster.Spec = l.readCommon(body, cluster.Kind)
	}
	cluster.Metadata.Name = name.Match("", dnsName)
	l.unsupported = finding.List{finding.Errorf(kind.Pos(), "kind %s is not supported yet", cluster.Kind).
		WithHint("Only kind: Lo, a cluster on this machine, can be provisioned.")}
	return cluster
}

const dnsLabel = `[a-zA-Z0-9]([a-zA-Z0-9_-]{0,61}[a-zA-Z0-9])?`

var (
	dnsName = yamldoc.Format{
		Pattern: regexp.MustCompile(`^` + dnsLabel + `(\.` + dnsLabel + `)*\.?$`), MaxLength: 253,
		Name: "a DNS name",
		Hint: "Write labels of letters, digits and '-' with dots between them, such as shop.example.com.",
	}
	// localName leaves room for kind's "-control-plane" in a host name of 63 characters.
	localName = yamldoc.Format{
		Pattern: regexp.MustCompile(`^[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$`), MaxLength: 49,
		Name: "a name that kind accepts",
		Hint: "Use at most 49 lower-case letters, digits, '-' and '.', with a letter or digit at each end.",
	}
	// nodeImageTag takes "" too: a block scalar of blank lines is as unset as that.
	nodeImageTag = yamldoc.Format{
		Pattern: regexp.MustCompile(`^$|^\w[\w.-]{0,127}(@sha256:[0-9a-fA-F]{64})?$`),
		Name:    "an image tag",
		Hint:    "Write only the tag of kindest/node, such as v1.34.3, with an optional @sha256:<64 hex digits>.",
	}
)

// checkNameFits covers the longest host name that kind makes, <name>-external-load-balancer.
func checkNameFits(name yamldoc.Value, cluster Cluster) {
	if cluster.Spec.Nodes.ControlPlane > 1 && len(cluster.Metadata.Name) > 40 {
		name.Fail("is too long for a cluster with several control planes", "Use at most 40 characters.")
	}
}

// readCommon reads the fields that every kind of cluster has.
func (l *loader) readCommon(body *yamldoc.Map, kind Kind) Spec {
	gitops := body.Get("gitops")
	return Spec{
		Kubernetes: Kubernetes{Version: readVersion(body.Get("kubernetes").Map().Get("version"), kind)},
		Cluster:    l.readIdentity(body.Get("cluster").Map()),
		Bootstrap:  l.readBootstrap(body.Get("bootstrap"), kind),
		Provider:   readProvider(body.Get("provider")),
		Kubehz:     l.readKubehz(body, kind),
		Build:      readBuild(body.Get("build").Map(), gitops),
		Carried:    readCarried(body, kind),
	}
}

func readVersion(version yamldoc.Value, kind Kind) string {
	if kind != KindLo {
		version = version.Required("Name a Kubernetes release, such as v1.34.3.")
	}
	tag := version.Match("", nodeImageTag)
	if kind == KindLo && partialVersion.MatchString(tag) {
		version.Warn("is "+tag+", and kind publishes no image with such a tag", "Write it with a v and all three numbers, such as v1.34.3.")
	}
	if tag == "null" {
		return ""
	}
	return tag
}

var partialVersion = regexp.MustCompile(`^(v?1\.\d+|1\.\d+\.\d+)$`)

func (l *loader) readIdentity(m *yamldoc.Map) Identity {
	domain := m.Get("domain").Required("Write the name of the spec's directory: " + l.domain.Name + ".")
	identity := Identity{
		Domain:    domain.Match("", dnsName),
		Namespace: m.Get("namespace").Match("default", yamldoc.Namespace),
	}
	if identity.Domain != "" && !strings.EqualFold(identity.Domain, l.domain.Name) {
		domain.Warn("is "+identity.Domain+", but its directory is named "+l.domain.Name,
			"Commands go by the directory and the defaults by this field, so give both one name.")
	}
	return identity
}

// notYet notes something valid that lo cannot provide.
func (l *loader) notYet(v yamldoc.Value, what, hint string) {
	l.unsupported.Add(finding.Errorf(v.Pos(), "%s is not supported yet", what).WithHint("%s", hint))
}
