package spec_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/internal/project/projecttest"
)

type files = projecttest.Files

// lo is a spec whose body starts in line 6, column 3.
func lo(domain, body string) string {
	return "apiVersion: cluster.lok8s.dev/v1beta1\nkind: Lo\nmetadata: {name: shop}\nspec:\n  cluster: {domain: " + domain + "}\n  " +
		strings.ReplaceAll(body, "\n", "\n  ")
}

func newDomain(t *testing.T, name, text string, others files) project.Domain {
	all := files{"clusters/" + name + "/cluster.lok8s.yaml": text}
	maps.Copy(all, others)
	return project.Domain{Project: projecttest.New(t, all), Name: name}
}

func mustLoad(t *testing.T, domain project.Domain) *spec.Cluster {
	t.Helper()
	cluster, findings := spec.Load(domain, nil)
	if len(findings) > 0 {
		t.Fatal(findings)
	}
	return cluster
}

func toJSON(t *testing.T, cluster spec.Cluster) string {
	t.Helper()
	data, err := json.Marshal(cluster)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestValues(t *testing.T) {
	const own = "network: {name: net, cidr: 172.30.0.0/24}\n"
	digest := "@sha256:" + strings.Repeat("a", 64)
	for _, tt := range []struct{ domain, body, want string }{
		{"lok8s.dev", "", `"network":{"name":"shop","cidr":"10.125.125.0/24","dnsSearch":[]}`},
		{"lok8s.dev", "", `"nodes":{"controlPlane":1,"workers":0,"hostPorts":true,"maxConcurrentDownloads":3}`},
		{"lok8s.dev", "", `"runtime":"kind","bootstrap":["cilium"],"tilt":{"port":10465}`},
		{"lok8s.dev", "", `"tls":true,"prefix":"lok8s.local","shared":{"enabled":false,"network":{"name":"lok8s-registries","cidr":"10.125.200.0/24"}}`},
		{"2.lok8s.dev", "", `"pool":"10.125.2.125-10.125.2.150"`},
		{"199.lok8s.dev", "", `"hostPorts":false`},
		{"125.lok8s.dev", "", `"hostPorts":true`},
		{"50.lok8s.dev", own, `"pool":"172.30.0.125-172.30.0.150"`},
		{"shop.test", own, `"hostPorts":false,"maxConcurrentDownloads":3},"coredns"`},
		{"lok8s.dev", "kubernetes: {version: 2.30}", `"version":"2.30"`},
		{"lok8s.dev", "kubernetes:\n  version: |+\n    v1.34.3" + digest + "\n\n", `"version":"v1.34.3` + digest + `"`},
		{"lok8s.dev", `kubernetes: {version: "null"}`, `"spec":{"cluster"`},
		{"lok8s.dev", `kubernetes: {version: ""}`, `"spec":{"cluster"`},
		{"lok8s.dev", "network: {dnsSearch: [Corp.Example., lan]}", `"dnsSearch":["Corp.Example.","lan"]`},
		{"lok8s.dev", "registries: {mirrors: []}", `"mirrors":[{"name":"io-docker"`},
		{"lok8s.dev", "registries: {mirrors: [{name: own, url: 'http://r:5000'}]}", `"mirrors":[{"name":"own","url":"http://r:5000"}]`},
		{"lok8s.dev", "registries: {shared: {network: {cidr: unused}}}", `"cidr":"10.125.200.0/24"`},
		{"lok8s.dev", "nodes: {controlPlane: 9, workers: 99}", `"controlPlane":9,"workers":99`},
		{"lok8s.dev", "nodes: {extraMounts: [{hostPath: ./clusters, containerPath: /c/}]}", `"hostPath":"ROOT/clusters","containerPath":"/c"`},
		{"50.lok8s.dev", "coredns: {hosts: [{name: a.test, target: gateway}]}", `"target":"10.125.50.125"`},
		{"lok8s.dev", "bootstrap: []", `"bootstrap":[]`},
		{"lok8s.dev", "bootstrap: [a, b: {wait: true}]", `"bootstrap":["a",{"b":{"wait":true}}]`},
		{"lok8s.dev", "provider: {name: hetzner}", `"remote":{"mode":"docker","expose":true`},
		{"lok8s.dev", "gitops: {provider: flux}", `"build":{"artifacts":"split"`},
		{"lok8s.dev", "tilt: {port: 4000, preflight: false}", `"tilt":{"port":4000,"preflight":false}`},
	} {
		t.Run(tt.want, func(t *testing.T) {
			domain := newDomain(t, tt.domain, lo(tt.domain, tt.body), nil)
			if got := strings.ReplaceAll(toJSON(t, *mustLoad(t, domain)), domain.Root, "ROOT"); !strings.Contains(got, tt.want) {
				t.Errorf("got %s", got)
			}
		})
	}
}

func TestRules(t *testing.T) {
	mirrors := func(entries ...string) string {
		return "registries:\n  mirrors:\n  - " + strings.Join(entries, "\n  - ")
	}
	for _, tt := range []struct{ body, want string }{
		{"kubernetes: v1", "6:15: spec.kubernetes must be a map"},
		{"kubernetes: {version: [v1]}", "6:16: spec.kubernetes.version must be an image tag, not a list"},
		{"kubernetes: {version: 'kindest/node:v1'}", `6:25: spec.kubernetes.version must be an image tag, not "kindest/node:v1"`},
		{`kubernetes: {version: "v1\t\e\u202e\L"}`, `6:25 ... not "v1????"`},
		{"kubernetes: {version: " + strings.Repeat("v", 129) + "}", `6:25 ... not "` + strings.Repeat("v", 80) + `…"`},
		{"network: {name: host}", "6:19: spec.network.name cannot be host"},
		{"network: {cidr: 'fd00::/64'}", "6:19: spec.network.cidr must be an IPv4 subnet"},
		{"network: {cidr: 10.1.1.7/24}", "6:19 ... Did you mean 10.1.1.0/24?"},
		{"network: {cidr: 10.1.1.0/26}", "6:19 ... no room for registry build at 10.1.1.101"},
		{"network: {cidr: 10.1.1.0/25}\nnodes: {workers: 99}", "6:19 ... too few free addresses for 100 nodes"},
		{"network: {dnsSearch: lan}", "6:24: spec.network.dnsSearch must be a list"},
		{"network: {dnsSearch: [a, -b]}", "6:28: spec.network.dnsSearch[1] must be a DNS name"},
		{"network: {dnsSearch: [" + strings.Repeat("a,", 33) + "]}", "6:13: spec.network.dnsSearch has 33 names"},
		{"nodes: {controlPlane: 0}", "6:25: spec.nodes.controlPlane must be a whole number from 1 to 9"},
		{"nodes: {workers: 100}", "6:20 ... from 0 to 99"},
		{"nodes: {workers: 1.5}", "6:20 ... from 0 to 99"},
		{"nodes: {hostPorts: no}", "6:22 ... must be true or false"},
		{"nodes: {maxConcurrentDownloads: 0}", "6:35 ... from 1 to"},
		{"nodes: {extraMounts: [{hostPath: ., containerPath: data}]}", "6:54 ... must be an absolute path"},
		{"nodes: {extraMounts: [{hostPath: ., containerPath: /a}, {hostPath: ., containerPath: /a/}]}", "6:88 ... is mounted twice"},
		{"registries: {prefix: 'https://x'}", "6:24: spec.registries.prefix must be the start of an image name"},
		{mirrors("{name: cache, url: 'https://a'}"), "8:14 ... cannot be cache"},
		{mirrors("{name: a}"), "8:7: spec.registries.mirrors[0].url is required"},
		{mirrors("{name: a, url: quay.io}"), "8:22 ... must be an http or https URL"},
		{mirrors("{name: a, url: 'https://me:pw@a'}"), "8:22: spec.registries.mirrors[0].url must not hold credentials or a query |"},
		{mirrors("{name: a, url: 'https://a'}", "{name: a, url: 'https://b'}"), "9:14 ... repeats a from line 8"},
		{mirrors("{name: io-quay, url: 'https://a'}", "{name: b, url: 'https://quay.io'}"), "9:22 ... which registry io-quay already serves"},
		{"registries: {shared: {enabled: true, network: {cidr: 10.125.0.0/16}}}", "6:56 ... overlaps spec.network.cidr"},
		{"registries: {shared: {enabled: true, network: {cidr: 10.9.0.0/30}}}", "6:56 ... no room for registry io-quay"},
		{"registries: {shared: {enabled: true, network: {name: shop}}}", "6:56 ... also the name of the cluster's network"},
		{"loadBalancer: {pool: 10.125.125.9-10.125.125.8}", "6:24 ... must be a range"},
		{"loadBalancer: {pool: 10.125.125.200-10.125.125.255}", "6:24 ... must lie inside spec.network.cidr"},
		{"loadBalancer: {pool: 10.125.125.106-10.125.125.120}", "6:24 ... the address of registry io-ghcr"},
		{"coredns: {hosts: [{name: a.test, target: '::1'}]}", "6:44 ... gateway or an IPv4 address"},
		{"coredns:\n  hosts: [{name: a.test, target: 1.1.1.1}]\n  servers: 'A.test.:53 { }'", `8:14: DNS zone "A.test.:53" is already defined by ... :7:20`},
		{"coredns: {servers: '. { }'}", "6:22 ... the cluster's own configuration"},
		{"coredns: {overrides: 'hosts {'}", "6:24: the braces"},
		{"coredns: {import: ./dns}", "6:21 ... no readable directory"},
		{"runtime: k3s", `6:12: spec.runtime must be kind, not "k3s" | Local clusters`},
		{"bootstrap: [./gone]", "6:15 ... not a directory"},
		{"bootstrap: [{a: {}, b: {}}]", "6:15 ... exactly one addon"},
		{"provider: {configRef: a, config: {}}", "6:3: spec.provider sets both"},
		{"kubehz: {access: managed}", "6:3: spec.kubehz.apiUrl is required"},
		{"build: {encrypt: {type: gpg}}", "6:27 ... must be sops"},
	} {
		t.Run(tt.want, func(t *testing.T) {
			cluster, findings := spec.Load(newDomain(t, "lok8s.dev", lo("lok8s.dev", tt.body), nil), nil)
			projecttest.Expect(t, findings, "error clusters/lok8s.dev/cluster.lok8s.yaml:"+tt.want)
			if cluster != nil {
				t.Error("got a cluster")
			}
		})
	}
}

func TestDomainsWithoutSlot(t *testing.T) {
	for _, name := range []string{"1.lok8s.dev", "200.lok8s.dev", "050.lok8s.dev", "test.lok8s.dev", "50.example.com"} {
		_, findings := spec.Load(newDomain(t, name, lo(name, ""), nil), nil)
		projecttest.Expect(t, findings, "4:1: spec.network.cidr is required | "+name+" has no slot", "4:1: spec.network.name is required")
	}
	_, findings := spec.Load(newDomain(t, "a.test", lo("a.test", "network: {name: n, cidr: 10.1.1.0/24}\ncoredns: {hosts: [{name: b, target: gateway}]}"), nil), nil)
	projecttest.Expect(t, findings, "7:39 ... has no load balancer pool")
}

func TestAllProblemsInOneRun(t *testing.T) {
	text := "kind: lo\nmetadata: {name: My_Shop}\nspec:\n  nodes: {wokers: 2, controlPlane: x}\n"
	_, findings := spec.Load(newDomain(t, "lok8s.dev", text, nil), nil)
	projecttest.Expect(t, findings,
		"1:1: apiVersion is required", `1:7: kind must be ... Did you mean "Lo"?`, "2:18: metadata.name must be a name that kind accepts",
		"3:1: spec.cluster.domain is required", `warning ... 4:11: unknown key "wokers" in spec.nodes | Did you mean "workers"?`, "4:36")
}

func TestUnsupported(t *testing.T) {
	const none = "bootstrap: []\n"
	for text, want := range map[string][]string{
		lo("lok8s.dev", none+"kubehz: {hosting: self, access: none}\nremote: {mode: ci}\ndns: {domainFilter: x}"): nil,
		lo("lok8s.dev", ""):                                                                    {"error ... 4:1 ... [cilium] ... Write bootstrap: []"},
		lo("lok8s.dev", "bootstrap: [metallb]"):                                                {`error ... 6:15: the bootstrap addon "metallb" is not supported yet`},
		lo("lok8s.dev", none+"loadBalancer: {}"):                                               {"warning ... 7:3 ... MetalLB"},
		lo("lok8s.dev", none+"oidc: {issuer: id}"):                                             {"error ... 7:3: spec.oidc is not"},
		lo("lok8s.dev", none+"kubehz: {access: managed, apiUrl: 'https://k'}"):                 {"error ... 7:3: the kubehz platform"},
		strings.Replace(lo("lok8s.dev", "kubernetes: {version: v1}\nown: 1"), "Lo", "Capi", 1): {"error ... 2:7: kind Capi is not"},
	} {
		projecttest.Expect(t, mustLoad(t, newDomain(t, "lok8s.dev", text, nil)).Unsupported, want...)
	}
}

func TestCoreDNSImports(t *testing.T) {
	const dir = "clusters/lok8s.dev/coredns"
	domain := newDomain(t, "lok8s.dev", lo("lok8s.dev", ""), files{
		dir + "/a.server": "# a.test {\r\na.test:53 {\r\n  log . \"{ }}\"\r\n}\r\n", dir + "/b.override": "log", dir + "/README": "x",
	})
	var inputs project.Inputs
	cluster, findings := spec.Load(domain, &inputs)
	projecttest.Expect(t, findings)
	if got := cluster.Spec.CoreDNS.Imported; len(got) != 2 || got["b.override"] != "log" || strings.Contains(got["a.server"], "\r") {
		t.Errorf("imported %q", got)
	}
	want := []string{domain.SpecPath(), domain.Root + "/" + dir, domain.Root + "/" + dir + "/a.server", domain.Root + "/" + dir + "/b.override"}
	if !slices.Equal(inputs.Paths(), want) {
		t.Errorf("inputs are %v, want %v", inputs.Paths(), want)
	}

	_, findings = spec.Load(newDomain(t, "lok8s.dev", lo("lok8s.dev", ""), files{
		dir + "/a.server": "a.test { }", dir + "/b.server": "\nb.test, a.test {\n}", dir + "/inline.server": "",
	}), nil)
	projecttest.Expect(t, findings, `b.server:2: DNS zone "a.test" is already defined by `+dir+"/a.server:1", "inline.server: this name cannot be")
}

func TestJSONRoundTrip(t *testing.T) {
	body := "provider: {name: p, config: {a: [1, '<b>', ~]}}\nbootstrap: [a, b: {c: d}]\ncoredns: {hosts: [{name: a, target: gateway}]}"
	for _, body := range []string{body, "bootstrap: []"} {
		cluster := *mustLoad(t, newDomain(t, "lok8s.dev", lo("lok8s.dev", body), files{"clusters/lok8s.dev/coredns/a.override": "log"}))
		cluster.Unsupported = nil
		stored, err := json.MarshalIndent(cluster, "", "  ")
		var back spec.Cluster
		if err = errors.Join(err, json.Unmarshal(stored, &back)); err != nil || !reflect.DeepEqual(cluster, back) {
			t.Errorf("%v\ngot  %+v\nwant %+v", err, back, cluster)
		}
		shown := toJSON(t, cluster.FileFields())
		if again := toJSON(t, *mustLoad(t, newDomain(t, "lok8s.dev", shown, nil))); again != shown {
			t.Errorf("as a spec file\n%s\ngives\n%s", shown, again)
		}
	}
}

func deploy(target string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: Deploy\nmetadata: {name: api}\nspec: {clusterRef: {domain: %s}}", spec.APIVersion, target)
}

func TestSeveralDomains(t *testing.T) {
	p := projecttest.New(t, files{
		"clusters/lok8s.dev/cluster.lok8s.yaml":    lo("lok8s.dev", "nodes: broken"),
		"clusters/42.lok8s.dev/cluster.lok8s.yaml": "kind: Lo\n---\n",
		"clusters/xlok8s.dev/cluster.lok8s.yaml":   "",
		"clusters/api.lok8s.dev/deploy.lok8s.yaml": deploy("lok8s.dev"),
		"clusters/web/deploy.lok8s.yaml":           deploy("api.lok8s.dev"),
	})
	domain := func(name string) project.Domain { return project.Domain{Project: p, Name: name} }
	projecttest.Expect(t, spec.CheckDomains(p), "cluster 42.lok8s.dev is a subdomain of cluster lok8s.dev")

	for name, want := range map[string]spec.Header{
		"lok8s.dev": {Kind: spec.KindLo, Name: "shop"}, "api.lok8s.dev": {Kind: spec.KindDeploy, Name: "api", ClusterRef: "lok8s.dev"},
	} {
		if got, err := spec.Peek(domain(name)); got != want || err != nil {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
	_, err := spec.Peek(domain("42.lok8s.dev"))
	const want = "clusters/42.lok8s.dev/cluster.lok8s.yaml holds more than one YAML document. Remove line 2 (a '---' line after the spec)."
	if !errors.Is(err, spec.ErrSeveralDocuments) || finding.From(err).Error() != want {
		t.Errorf("got %v", err)
	}

	mustLoad(t, domain("api.lok8s.dev"))
	_, findings := spec.Load(domain("web"), nil)
	projecttest.Expect(t, findings, "4:29: spec.clusterRef.domain names no cluster")
	_, findings = spec.Load(domain("xlok8s.dev"), nil)
	projecttest.Expect(t, findings, "is empty | A spec needs")
}
