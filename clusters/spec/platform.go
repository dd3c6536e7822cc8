package spec

import (
	"regexp"

	"lok8s.dev/lo/internal/yamldoc"
)

// Provider says who supplies the machines of a cluster that is not local.
type Provider struct {
	Name        string `json:"name,omitempty"`
	ConfigRef   string `json:"configRef,omitempty"`
	Config      Opaque `json:"config,omitempty"`
	Credentials Opaque `json:"credentials,omitempty"`
}

func readProvider(v yamldoc.Value) Provider {
	m := v.Map()
	provider := Provider{
		Name:        m.Get("name").Text(""),
		ConfigRef:   m.Get("configRef").Text(""),
		Config:      opaque(m.Get("config")),
		Credentials: opaque(m.Get("credentials")),
	}
	if provider.ConfigRef != "" && provider.Config != "" {
		v.Fail("sets both config and configRef", "Keep the settings inline or in the file, not both.")
	}
	return provider
}

// Remote says how a Lo cluster runs on a provider's machine. It is zero when the
// spec has neither a provider nor this block.
type Remote struct {
	Mode   string     `json:"mode"`
	Expose bool       `json:"expose"`
	Sync   RemoteSync `json:"sync"`
	Tilt   bool       `json:"tilt"`
}

// RemoteSync says what is copied to that machine.
type RemoteSync struct {
	Path    string   `json:"path"`
	Exclude []string `json:"exclude"`
	Dest    string   `json:"dest"`
}

func readRemote(v yamldoc.Value, provider Provider) Remote {
	hasProvider := provider != Provider{}
	if !v.IsSet() && !hasProvider {
		return Remote{}
	}
	m := v.Map()
	sync := m.Get("sync").Map()
	exclude := []string{".git", "node_modules", ".secrets", ".kubeconfig"}
	if written := sync.Get("exclude"); written.IsSet() {
		exclude = append([]string{}, yamldoc.Texts(written.List())...)
	}
	return Remote{
		Mode:   m.Get("mode").OneOf("docker", "docker", "ci"),
		Expose: m.Get("expose").Bool(hasProvider),
		Sync:   RemoteSync{Path: sync.Get("path").Text("."), Exclude: exclude, Dest: sync.Get("dest").Text("/workspace")},
		Tilt:   m.Get("tilt").Bool(true),
	}
}

// Kubehz is the cluster's tie to the kubehz platform.
type Kubehz struct {
	Hosting           string   `json:"hosting"`
	Access            string   `json:"access"`
	Agent             string   `json:"agent"`
	APIURL            string   `json:"apiUrl,omitempty"`
	Space             Opaque   `json:"space,omitempty"`
	Upgrades          Upgrades `json:"upgrades"`
	MaintenanceWindow Opaque   `json:"maintenanceWindow,omitempty"`
}

// Upgrades says how far and when the platform may upgrade the cluster.
type Upgrades struct {
	Channel string `json:"channel"`
	Defer   string `json:"defer"`
}

var httpsURL = yamldoc.Format{Pattern: regexp.MustCompile(`^https://[^\s/]+\S*$`), Name: "an https URL"}

func (l *loader) readKubehz(body *yamldoc.Map, kind Kind) Kubehz {
	block := body.Get("kubehz")
	m := block.Map()
	upgrades := m.Get("upgrades").Map()
	kubehz := Kubehz{
		Hosting: m.Get("hosting").OneOf("self", "self", "hosted", "shared"),
		Access:  m.Get("access").OneOf("none", "none", "registered", "managed"),
		Agent:   m.Get("agent").OneOf("cronjob", "cronjob", "operator"),
		APIURL:  m.Get("apiUrl").Match("", httpsURL),
		Space:   opaque(m.Get("space")),
		Upgrades: Upgrades{
			Channel: upgrades.Get("channel").OneOf("patch", "none", "patch", "minor"),
			Defer:   upgrades.Get("defer").OneOf("window", "window", "immediate"),
		},
		MaintenanceWindow: opaque(m.Get("maintenanceWindow")),
	}
	if kubehz.Hosting != "self" || kubehz.Access != "none" {
		m.Get("apiUrl").Required("The platform's address is needed unless hosting is self and access is none.")
		l.notYet(block, "the kubehz platform", "Remove spec.kubehz, or write hosting: self and access: none.")
	}
	if (kubehz.Hosting == "shared") != (kind == KindKubehz) {
		m.Get("hosting").Fail("does not fit kind "+string(kind), "kind: Kubehz and hosting: shared go together.")
	}
	if kubehz.Hosting == "hosted" && kind == KindLo {
		body.Get("runner").Required("A Lo cluster with kubehz.hosting: hosted needs it.")
	}
	if kubehz.Agent == "operator" && (kubehz.Access == "none" || kubehz.Hosting == "shared") {
		m.Get("agent").Fail("cannot be operator here", "It needs access: registered or managed, and hosting other than shared.")
	}
	return kubehz
}

// Build is the shape of the rendered manifests.
type Build struct {
	Artifacts string     `json:"artifacts"`
	Encrypt   Encryption `json:"encrypt"`
}

// Encryption says how and when rendered Secrets are encrypted.
type Encryption struct {
	Type string `json:"type"`
	On   string `json:"on"`
}

func readBuild(m *yamldoc.Map, gitops yamldoc.Value) Build {
	artifacts := "single"
	gitopsFields := gitops.Map()
	gitopsFields.IgnoreRest()
	if gitopsFields.Get("provider").IsSet() {
		artifacts = "split"
	}
	encrypt := m.Get("encrypt").Map()
	return Build{
		Artifacts: m.Get("artifacts").OneOf(artifacts, "single", "split"),
		Encrypt: Encryption{
			Type: encrypt.Get("type").OneOf("sops", "sops"),
			On:   encrypt.Get("on").OneOf("change", "change", "always"),
		},
	}
}
