package spec

import (
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"strings"

	"lok8s.dev/lo/internal/yamldoc"
)

// readRegistries also returns the fields of the shared network, for the checks that come later.
func readRegistries(m *yamldoc.Map) (Registries, *yamldoc.Map) {
	shared := m.Get("shared").Map()
	network := shared.Get("network").Map()
	enabled := shared.Get("enabled").Bool(false)
	return Registries{
		TLS:     m.Get("tls").Bool(true),
		Prefix:  m.Get("prefix").Match(BuildHost, yamldoc.ImagePrefix),
		Shared:  Shared{Enabled: enabled, Network: readSharedNetwork(network, enabled)},
		Mirrors: readMirrors(m.Get("mirrors")),
	}, network
}

func readSharedNetwork(m *yamldoc.Map, enabled bool) SharedNetwork {
	name, cidr := m.Get("name"), m.Get("cidr")
	network := SharedNetwork{Name: "lok8s-registries", CIDR: netip.MustParsePrefix("10.125.200.0/24")}
	if enabled {
		return SharedNetwork{Name: readNetworkName(name, network.Name), CIDR: readSubnet(cidr, network.CIDR)}
	}
	// A network that is not used is shown as far as it makes sense, and never refused.
	if subnet, err := netip.ParsePrefix(cidr.Text("")); err == nil {
		network.CIDR = subnet
	}
	network.Name = name.Text(network.Name)
	return network
}

func defaultMirrors() []Mirror {
	return []Mirror{
		{Name: "io-docker", URL: "https://registry-1.docker.io"},
		{Name: "io-quay", URL: "https://quay.io"},
		{Name: "io-k8s", URL: "https://registry.k8s.io"},
		{Name: "io-ghcr", URL: "https://ghcr.io"},
	}
}

var mirrorName = yamldoc.Format{
	Pattern: regexp.MustCompile(`^[a-z0-9][a-z0-9-]*$`), MaxLength: 63,
	Name: "a mirror name",
	Hint: "Use at most 63 lower-case letters, digits and '-', starting with a letter or digit.",
}

// readMirrors keeps the defaults for an empty list too.
func readMirrors(list yamldoc.Value) []Mirror {
	names := map[string]int{}
	hosts := map[string]string{BuildHost: BuildRegistry, CacheHost: CacheRegistry}
	mirrors := yamldoc.Each(list.List(), func(item yamldoc.Value) Mirror {
		m := item.Map()
		name := m.Get("name").Required("Name the mirror, as in name: io-docker.")
		upstream := m.Get("url").Required("Give the registry to mirror, as in url: https://quay.io.")
		mirror := Mirror{Name: name.Match("", mirrorName), URL: readUpstream(upstream)}
		host := strings.ToLower(mirror.servedHost())
		switch {
		case mirror.Name == "":
		case mirror.Name == BuildRegistry || mirror.Name == CacheRegistry:
			name.Fail("cannot be "+mirror.Name+": that name is reserved", "Every cluster has the build and cache registries. Remove the entry or rename it.")
		case names[mirror.Name] != 0:
			name.Fail(fmt.Sprintf("repeats %s from line %d", mirror.Name, names[mirror.Name]), "Give each mirror a name of its own.")
		case host != "" && hosts[host] != "":
			upstream.Fail("mirrors "+host+", which registry "+hosts[host]+" already serves", "A host can have one registry: remove this entry.")
		default:
			names[mirror.Name], hosts[host] = name.Pos().Line, mirror.Name
		}
		return mirror
	})
	if len(mirrors) == 0 {
		return defaultMirrors()
	}
	return mirrors
}

var upstreamURL = regexp.MustCompile(`^https?://[a-zA-Z0-9]([\w.-]*[a-zA-Z0-9])?(:\d{1,5})?(/[\w./~%-]*)?$`)

func readUpstream(v yamldoc.Value) string {
	text := v.Text("")
	_, err := url.Parse(text)
	switch {
	case text == "":
	case strings.ContainsAny(text, "@?"):
		// The URL ends up in labels, logs and a ConfigMap, so it is not repeated here either.
		v.Fail("must not hold credentials or a query", "Remove them: a mirror's URL is visible to everything in the cluster.")
	case err != nil || !upstreamURL.MatchString(text):
		v.Reject("an http or https URL", "Write one like https://quay.io.")
	default:
		return text
	}
	return ""
}
