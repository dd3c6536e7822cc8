package registry

import (
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"lok8s.dev/lo/clusters/docker"
	"lok8s.dev/lo/clusters/spec"
)

// NodeHostsDir is where containerd looks for the files of HostsFiles.
const NodeHostsDir = "/etc/containerd/certs.d"

const nodeCAFile = ".ca/rootCA.pem"

// hostName matches a prefix that containerd takes for a registry: one with a dot or a port, and no path.
var hostName = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9-]*((\.[a-zA-Z0-9-]+)+(:\d+)?|:\d+)$`)

// HostsFiles is the tree that sends a node's pulls to the registries, by name and by
// address. caPEM is not used for plain HTTP.
func HostsFiles(s spec.Spec, caPEM []byte) docker.Files {
	tls := s.Registries.TLS
	files := docker.Files{}
	if tls {
		files[nodeCAFile] = caPEM
	}
	add := func(host string, text []byte) {
		if path := host + "/hosts.toml"; files[path] == nil {
			files[path] = text
		}
	}
	all := s.AllRegistries()
	for _, r := range all {
		add(r.IP.String(), onlyThrough(r, tls))
		if r.Upstream == "" {
			add(r.Host, onlyThrough(r, tls))
		} else {
			add(r.Host, firstThrough(r, tls))
		}
	}
	if hostName.MatchString(s.Registries.Prefix) {
		add(s.Registries.Prefix, onlyThrough(all[0], tls))
	}
	return files
}

// onlyThrough makes r its own fallback too, so that no name is ever looked up outside.
func onlyThrough(r spec.Registry, tls bool) []byte {
	return fmt.Appendf(nil, "server = %q\n%s\n%s", endpoint(r.IP, tls), caLine(tls), hostTable(r, tls))
}

// firstThrough lets a pull that the mirror cannot serve, such as a private image, go to the registry itself.
func firstThrough(r spec.Registry, tls bool) []byte {
	// containerd's own fallback is the image's host over HTTPS.
	if upstream, err := url.Parse(r.Upstream); err == nil && upstream.Scheme == "http" && upstream.Host == r.Host {
		return fmt.Appendf(nil, "server = %q\n\n%s", "http://"+r.Host, hostTable(r, tls))
	}
	return []byte(hostTable(r, tls))
}

func hostTable(r spec.Registry, tls bool) string {
	capabilities := `"pull", "resolve"`
	if r.Upstream == "" {
		capabilities += `, "push"`
	}
	return fmt.Sprintf("[host.%q]\ncapabilities = [%s]\n%s", endpoint(r.IP, tls), capabilities, caLine(tls))
}

func caLine(tls bool) string {
	if !tls {
		return ""
	}
	return fmt.Sprintf("ca = %q\n", NodeHostsDir+"/"+nodeCAFile)
}

func upstreamURL(r spec.Registry) string { return strings.TrimRight(r.Upstream, "/") }

// IndexFile is the text of .registries.json. It follows from the spec alone, so it can be committed.
func IndexFile(s spec.Spec) ([]byte, error) {
	type entry struct {
		Name   string     `json:"name"`
		IP     netip.Addr `json:"ip"`
		URL    string     `json:"url"`
		Domain string     `json:"domain"`
		Host   string     `json:"host"`
		Type   string     `json:"type"`
	}
	index := struct {
		Version        int                `json:"version"`
		Shared         bool               `json:"shared"`
		TLS            bool               `json:"tls"`
		Port           int                `json:"port"`
		Network        spec.SharedNetwork `json:"network"`
		ProjectNetwork string             `json:"project_network"`
		Registries     []entry            `json:"registries"`
	}{
		Version: 1, Shared: s.Registries.Shared.Enabled, TLS: s.Registries.TLS, Port: listenPort(s.Registries.TLS),
		Network: s.Registries.Shared.Network, ProjectNetwork: s.Network.Name,
	}
	for _, r := range s.AllRegistries() {
		if r.Upstream == "" {
			index.Registries = append(index.Registries, entry{Name: r.Name, IP: r.IP, Host: r.Host, Type: "framework"})
		} else {
			index.Registries = append(index.Registries, entry{Name: r.Name, IP: r.IP, URL: r.Upstream, Domain: r.Host, Type: "mirror"})
		}
	}
	text, err := json.MarshalIndent(index, "", "  ")
	return append(text, '\n'), err
}

// Directory is the data of the ConfigMap kube-system/lok8s-registries.
func Directory(s spec.Spec) map[string]string {
	data := map[string]string{}
	for _, r := range s.AllRegistries() {
		data[r.Name+".ip"], data[r.Name+".port"] = r.IP.String(), strconv.Itoa(listenPort(s.Registries.TLS))
		if r.Upstream != "" {
			data[r.Name+".url"] = r.Upstream
		}
	}
	return data
}

// Hosting says where to push images for the cluster.
type Hosting struct {
	// Host is the build registry, as the Docker engine reaches it.
	Host string
	// IP is the build registry, as pods name it. lok8s.local would not do: Tilt renames
	// lok8s.local/api when it pushes, but leaves a name alone that starts with this host.
	IP string
}

// Data is that of the ConfigMap kube-public/local-registry-hosting, which Tilt reads.
func (h Hosting) Data() map[string]string {
	return map[string]string{
		"localRegistryHosting.v1": fmt.Sprintf("host: %q\nhostFromContainerRuntime: %q\nhostFromClusterNetwork: %q\n", h.Host, h.IP, spec.BuildHost),
	}
}

// Hosting names the build registry's address if the engine can push there, and
// otherwise its loopback port, where Docker asks for no trust.
func (s Set) Hosting(ctx context.Context) (Hosting, error) {
	own := s.groups()[0]
	containers, err := s.Engine.Containers(ctx, own.owner)
	if err != nil {
		return Hosting{}, err
	}
	build, exists := own.find(containers, own.members[0])
	if !exists {
		return Hosting{}, fmt.Errorf("the container %s is gone", own.containerName(own.members[0]))
	}
	ip := build.Labels[labelIP]
	if build.Running() && s.Engine.CanPush(ctx, ip) == nil {
		return Hosting{Host: ip, IP: ip}, nil
	}
	return Hosting{Host: "localhost:" + build.Labels[labelPort], IP: ip}, context.Cause(ctx)
}
