package registry

import (
	"maps"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"lok8s.dev/lo/clusters/docker"
	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/clusters/trust"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/project"
)

func newSet(name string, shared bool, mirrors ...string) Set {
	s := Set{Domain: project.Domain{Project: project.Project{Root: "/" + name}, Name: "lok8s.dev"}, Env: proc.Env{"HOME": "/home"}}
	s.Spec.Network = spec.Network{Name: name, CIDR: netip.MustParsePrefix("10.0.1.0/24")}
	s.Spec.Registries = spec.Registries{TLS: true, Prefix: spec.BuildHost, Shared: spec.Shared{
		Enabled: shared, Network: spec.SharedNetwork{Name: defaultSharedNetwork, CIDR: netip.MustParsePrefix("10.0.2.0/24")},
	}}
	for _, mirror := range mirrors {
		s.Spec.Registries.Mirrors = append(s.Spec.Registries.Mirrors, spec.Mirror{Name: mirror, URL: "https://" + mirror + ".test"})
	}
	return s
}

// running is what Docker and the disk hold after s has come up.
func running(s Set) (docker.Inventory, Certificates) {
	held := docker.Inventory{Networks: []docker.Network{{Name: s.Spec.Network.Name, Labels: docker.LabelsOf(s.Domain)}}}
	certs := Certificates{CAFingerprint: "ca"}
	for _, g := range s.groups() {
		leaf := trust.Leaf{Fingerprint: g.network, Names: g.certificateNames(nil)}
		if g.shared() {
			certs.Shared = leaf
			held.Volumes = []docker.Volume{{Name: s.claimName(), Labels: docker.LabelsOf(s.Domain).With(docker.Labels{labelUses: g.network})}}
		} else {
			certs.Own = leaf
		}
		for _, r := range g.members {
			server := s.server(g, launch{Registry: r}, "ca", leaf)
			held.Containers = append(held.Containers, docker.Container{Name: server.Name, State: "running", Labels: server.Labels})
		}
	}
	return held, certs
}

func TestDiff(t *testing.T) {
	held, certs := running(newSet("shop", false, "a", "b"))
	otherCA := certs
	otherCA.CAFingerprint = "another"
	for name, test := range map[string]struct {
		mirrors []string
		certs   Certificates
		want    Diff
	}{
		"unchanged": {[]string{"a", "b"}, certs, Diff{}},
		"appended":  {[]string{"a", "b", "c"}, certs, Diff{Start: []string{"c"}, Recertify: []string{"build", "cache", "a", "b"}}},
		"swapped":   {[]string{"b", "a"}, certs, Diff{Replace: []string{"b", "a"}}},
		"renamed":   {[]string{"a", "c"}, certs, Diff{Start: []string{"c"}, Remove: []string{"shop-registry-b"}}},
		"new CA":    {[]string{"a", "b"}, otherCA, Diff{Replace: []string{"build", "cache", "a", "b"}}},
	} {
		if diff := cmp.Diff(test.want, newSet("shop", false, test.mirrors...).Diff(held, test.certs)); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestSharedMirrorsOfAnotherClusterAreKept(t *testing.T) {
	held, certs := running(newSet("first", true, "a", "b"))

	fewer := newSet("second", true, "a")
	if diff := cmp.Diff(Diff{Start: []string{"build", "cache"}}, fewer.Diff(held, certs)); diff != "" || fewer.Check(held, certs).HasErrors() {
		t.Errorf("a shorter list: %s%v", diff, fewer.Check(held, certs))
	}
	clashing := newSet("second", true, "c")
	if got := clashing.Check(held, certs).Error(); !strings.Contains(got, `"a" has the address 10.0.2.2 that "c" would get, and lok8s.dev in /first uses it`) {
		t.Errorf("a clashing list: %s", got)
	}
	held.Networks = nil // the first cluster is down
	if problems := clashing.Check(held, certs); problems.HasErrors() {
		t.Errorf("with nobody else up: %s", problems)
	}
}

func TestPortsAreKeptAndNeverShared(t *testing.T) {
	g := newSet("shop", false, "a").groups()[0]
	launches := []launch{{Registry: g.members[0], port: 20001}, {Registry: g.members[1], port: 20002}, {Registry: g.members[2], port: 20003}}
	stopped := []docker.Container{{Labels: docker.Labels{labelPort: "20002"}}}
	err := g.assignPorts(launches, stopped, func(_ []docker.Container, port int) string {
		if port == 20003 || port > 20005 {
			return "another program"
		}
		return ""
	})
	if got := []int{launches[0].port, launches[1].port, launches[2].port}; err != nil || !slices.Equal(got, []int{20001, 20000, 20004}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestMirrorNamedTLSKeepsOutOfTheKeysVolume(t *testing.T) {
	g := newSet("shop", false, "tls").groups()[0]
	if g.dataVolume(g.members[2]) == g.tlsVolume() {
		t.Error("one volume holds both")
	}
}

func TestHostsFiles(t *testing.T) {
	s := newSet("shop", false, "far").Spec
	always := []string{
		".ca/rootCA.pem", "10.0.1.101/hosts.toml", "10.0.1.102/hosts.toml", "10.0.1.103/hosts.toml",
		"far.test/hosts.toml", "lok8s.cache/hosts.toml", "lok8s.local/hosts.toml",
	}
	for prefix, aliased := range map[string]bool{"my.test:5000": true, "far.test": false, "my.test/team": false, "team": false, "..": false} {
		s.Registries.Prefix = prefix
		files, want := HostsFiles(s, []byte("ca")), always
		if aliased {
			want = append(slices.Clone(always), prefix+"/hosts.toml")
		}
		if got := slices.Sorted(maps.Keys(files)); !slices.Equal(got, want) {
			t.Errorf("%s gives %v", prefix, got)
		}
		// With no server line, containerd falls back to the registry that the image names.
		const mirror = "[host.\"https://10.0.1.103\"]\ncapabilities = [\"pull\", \"resolve\"]\nca = \"/etc/containerd/certs.d/.ca/rootCA.pem\"\n"
		if got := string(files["far.test/hosts.toml"]); got != mirror {
			t.Errorf("%s gives the mirror:\n%s", prefix, got)
		}
	}
}

func TestLoopbackProxyStaysOutOfMirrors(t *testing.T) {
	got := proxySettings(proc.Env{"HTTP_PROXY": "localhost:3128", "https_proxy": "http://proxy.test:3128", "NO_PROXY": "localhost", "TOKEN": "x"})
	if want := []string{"NO_PROXY=localhost", "https_proxy=http://proxy.test:3128"}; !slices.Equal(got.Pairs(), want) {
		t.Errorf("got %v", got)
	}
}
