package spec

import (
	"errors"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/internal/yamldoc"
)

const defaultImport = "./coredns"

// readCoreDNS resolves "gateway" to the given address. noPool says that there is none to be had.
func (l *loader) readCoreDNS(m *yamldoc.Map, gateway netip.Addr, noPool bool) CoreDNS {
	zones := zoneSet{reader: l.reader, defined: map[string]string{".:53": "the cluster's own configuration"}}
	servers, overrides, dir := m.Get("servers"), m.Get("overrides"), m.Get("import")
	dns := CoreDNS{
		Hosts: yamldoc.Each(m.Get("hosts").List(), func(item yamldoc.Value) DNSHost {
			host := item.Map()
			name := host.Get("name").Required("Name the zone, such as shop.test.")
			target := host.Get("target").Required("Write gateway, or an IPv4 address.")
			zone := name.Match("", dnsName)
			zones.define(zone, name.Pos())
			return DNSHost{Name: zone, Target: readTarget(target, gateway, noPool)}
		}),
		Servers:   servers.Text(""),
		Overrides: overrides.Text(""),
		Import:    dir.Text(defaultImport),
	}
	zones.scan(dns.Servers, true, func(int) finding.Pos { return servers.Pos() })
	zones.scan(dns.Overrides, false, func(int) finding.Pos { return overrides.Pos() })
	dns.Imported = l.readImports(dir, dns.Import, zones)
	return dns
}

func readTarget(v yamldoc.Value, gateway netip.Addr, noPool bool) netip.Addr {
	text := v.Text("")
	if text == "gateway" {
		if noPool {
			v.Fail("is gateway, but the cluster has no load balancer pool", "Set spec.loadBalancer.pool, or write an IPv4 address.")
		}
		return gateway
	}
	addr, _ := netip.ParseAddr(text)
	if text != "" && !addr.Is4() {
		v.Reject("gateway or an IPv4 address", "")
	}
	return addr
}

var (
	configMapKey = regexp.MustCompile(`^[\w.-]{1,253}$`)
	generatedKey = regexp.MustCompile(`^(inline\.(server|override)|host-\d+\.server)$`)
)

// readImports reads the *.server and *.override files. The default directory may be missing.
func (l *loader) readImports(field yamldoc.Value, written string, zones zoneSet) map[string]string {
	dir := project.Resolve(l.domain.Dir(), written)
	l.inputs.AddTree(dir)
	entries, err := os.ReadDir(dir)
	if err != nil && (filepath.Clean(written) != filepath.Clean(defaultImport) || !errors.Is(err, fs.ErrNotExist)) {
		field.Fail("points at "+yamldoc.Quote(l.domain.Rel(dir))+", which is no readable directory", "The path counts from the domain's directory.")
	}
	files, size := map[string]string{}, 0
	for _, entry := range entries {
		name, kind := entry.Name(), filepath.Ext(entry.Name())
		if kind != ".server" && kind != ".override" || strings.HasPrefix(name, ".") {
			continue
		}
		path := filepath.Join(dir, name)
		l.inputs.Add(path)
		at := finding.Pos{File: l.domain.Rel(path)}
		if !configMapKey.MatchString(name) || generatedKey.MatchString(name) {
			l.reader.Add(finding.Errorf(at, "this name cannot be a key of CoreDNS's ConfigMap").
				WithHint("Use letters, digits, '_', '.' and '-'. The names inline.* and host-<n>.server are taken by the spec."))
		}
		text, err := yamldoc.ReadText(path, at.File)
		l.reader.Add(finding.From(err)...)
		if size += len(text); size > yamldoc.MaxFileSize {
			field.Fail("holds more than 1 MiB", "That is the most that a ConfigMap takes.")
			break
		}
		zones.scan(text, kind == ".server", func(line int) finding.Pos { return finding.Pos{File: at.File, Line: line} })
		files[name] = text
	}
	if len(files) == 0 {
		return nil
	}
	return files
}

// zoneSet finds the two mistakes that keep CoreDNS from starting at all: a zone
// with two server blocks, and braces that do not match.
type zoneSet struct {
	reader *yamldoc.Reader
	// defined maps zone:port to the place that has it.
	defined map[string]string
}

func (z zoneSet) define(address string, at finding.Pos) {
	plain := strings.TrimPrefix(strings.ToLower(address), "dns://")
	if plain == "" || strings.Contains(plain, "://") {
		return // other transports have ports of their own
	}
	zone, port, hasPort := strings.Cut(plain, ":")
	if !hasPort {
		port = "53"
	}
	key := strings.TrimSuffix(zone, ".") + ".:" + port
	if first, taken := z.defined[key]; taken {
		z.reader.Add(finding.Errorf(at, "DNS zone %s is already defined by %s", yamldoc.Quote(address), first).
			WithHint("CoreDNS does not start with two server blocks for one zone: keep one."))
		return
	}
	z.defined[key] = at.String()
}

var corefileToken = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|#.*|\n|\S+`)

// scan walks Corefile text. With hasServers, the words outside all braces are zones.
func (z zoneSet) scan(text string, hasServers bool, at func(line int) finding.Pos) {
	line, depth, openedOn, importing := 1, 0, 0, false
	for _, token := range corefileToken.FindAllString(text, -1) {
		switch {
		case token == "\n":
			importing = false
		case token == "{":
			if depth++; depth == 1 {
				openedOn = line
			}
		case token == "}":
			if depth--; depth < 0 {
				z.unbalanced(at(line))
				return
			}
		case token == "import" && depth == 0:
			importing = true
		case hasServers && depth == 0 && !importing && token[0] != '#' && token[0] != '(':
			z.define(strings.Trim(token, `",`), at(line))
		}
		line += strings.Count(token, "\n")
	}
	if depth > 0 {
		z.unbalanced(at(openedOn))
	}
}

func (z zoneSet) unbalanced(at finding.Pos) {
	z.reader.Add(finding.Errorf(at, "the braces of this CoreDNS configuration do not match").
		WithHint("Close each block, and put spaces around { and }."))
}
