package trust

import (
	"bytes"
	"context"
	"crypto/x509"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"lok8s.dev/lo/clusters/docker"
	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/atomicfile"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/userdirs"
)

// store is one place where clients look for CAs.
type store struct {
	name string
	// obstacle says why the store cannot be used; if it is set, the rest is not.
	obstacle string
	holds    func(context.Context) bool
	// The CA gets in by commands, or else by write.
	commands  [][]string
	write     func() error
	needsRoot bool
	// blind marks a store that only root can read, so that holds proves nothing.
	blind bool
	// afterwards is what the user must do before the store's clients see the CA.
	afterwards string
}

// machine finds the stores for one CA.
type machine struct {
	ca     *CA
	env    proc.Env
	goos   string
	isRoot bool
	// top is the directory that holds etc and usr.
	top string
}

func thisMachine(ca *CA, env proc.Env) machine {
	return machine{ca: ca, env: env, goos: runtime.GOOS, isRoot: os.Geteuid() == 0, top: "/"}
}

// InSystemStore reports whether programs such as curl trust the CA. It changes nothing.
func (ca *CA) InSystemStore(ctx context.Context) bool {
	return thisMachine(ca, nil).system().holds(ctx)
}

// KnownToDocker reports whether the engine has been given the CA for each of the
// cluster's own registries. It changes nothing.
func (ca *CA) KnownToDocker(ctx context.Context, env proc.Env, engine docker.Info, cluster spec.Spec) bool {
	return !slices.ContainsFunc(thisMachine(ca, env).docker(engine, cluster), func(s store) bool {
		return s.obstacle != "" || !s.holds(ctx)
	})
}

// nickname is mkcert's name for a CA in a store. Sharing it means that neither tool
// installs the CA twice, and that mkcert -uninstall removes it.
func (m machine) nickname() string { return "mkcert development CA " + m.ca.cert.SerialNumber.String() }

// source is a copy of the certificate for commands to read. The CA's own file is not
// handed out, because it may hold more, such as the key.
func (m machine) source() string {
	return filepath.Join(userdirs.State(m.env), "ca-"+m.ca.Fingerprint()[:12]+".crt")
}

// inFile reports whether a PEM file holds the CA.
func (m machine) inFile(path string) bool {
	data, _ := os.ReadFile(path)
	return slices.ContainsFunc(blocks(data, certBlock), func(der []byte) bool { return bytes.Equal(der, m.ca.cert.Raw) })
}

// linuxLayouts says, for each family of distributions, where a CA is put and what
// then rebuilds the bundle.
var linuxLayouts = []struct {
	anchors, extension string
	refresh            []string
}{
	{"etc/pki/ca-trust/source/anchors", ".pem", []string{"update-ca-trust", "extract"}},
	{"usr/local/share/ca-certificates", ".crt", []string{"update-ca-certificates"}},
	{"etc/ca-certificates/trust-source/anchors", ".crt", []string{"trust", "extract-compat"}},
	{"usr/share/pki/trust/anchors", ".pem", []string{"update-ca-certificates"}},
}

// linuxBundles are the files that clients read.
var linuxBundles = []string{
	"etc/ssl/certs/ca-certificates.crt", "etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "etc/ssl/ca-bundle.pem",
}

func (m machine) system() store {
	s := store{name: "System", needsRoot: true}
	if m.goos == "darwin" {
		s.holds = func(context.Context) bool {
			_, err := m.ca.cert.Verify(x509.VerifyOptions{}) // asks the keychain afresh
			return err == nil
		}
		s.commands = [][]string{{"security", "add-trusted-cert", "-d", "-k", "/Library/Keychains/System.keychain", m.source()}}
		return s
	}
	s.holds = func(context.Context) bool {
		return slices.ContainsFunc(linuxBundles, func(bundle string) bool { return m.inFile(filepath.Join(m.top, bundle)) })
	}
	for _, layout := range linuxLayouts {
		if anchors := filepath.Join(m.top, layout.anchors); exists(anchors) {
			file := filepath.Join(anchors, strings.ReplaceAll(m.nickname(), " ", "_")+layout.extension)
			s.commands = [][]string{{"install", "-m", "0644", m.source(), file}, layout.refresh}
			return s
		}
	}
	if !s.holds(context.Background()) {
		s.obstacle = "no store of a known kind; install the ca-certificates package, or add the CA by hand"
	}
	return s
}

// nssPlaces are the patterns, below the home directory, of browsers' own stores.
var nssPlaces = []struct{ browser, pattern string }{
	{"Chrome", ".pki/nssdb"},
	{"Chrome", ".local/share/pki/nssdb"},
	{"Chromium", "snap/chromium/current/.pki/nssdb"},
	{"Chromium", "snap/chromium/current/.local/share/pki/nssdb"},
	{"Firefox", ".mozilla/firefox/*"},
	{"Firefox", ".config/mozilla/firefox/*"},
	{"Firefox", "snap/firefox/common/.mozilla/firefox/*"},
	{"Firefox", ".var/app/org.mozilla.firefox/.mozilla/firefox/*"},
	{"Firefox", "Library/Application Support/Firefox/Profiles/*"},
}

func (m machine) browsers() []store {
	home := userdirs.Home(m.env)
	var stores []store
	for _, place := range nssPlaces {
		databases, _ := fs.Glob(os.DirFS(home), place.pattern+"/cert9.db")
		for _, database := range databases {
			dir := filepath.Dir(database)
			stores = append(stores, m.nss(place.browser+" ~/"+dir, "sql:"+filepath.Join(home, dir)))
		}
	}
	if len(stores) == 0 {
		return []store{{name: "Browsers", obstacle: "none has a store of its own here"}}
	}
	return stores
}

func (m machine) nss(name, database string) store {
	certutil, err := m.env.LookPath("certutil")
	if err != nil {
		return store{name: name, obstacle: "certutil is missing; install libnss3-tools, nss-tools or nss, and run lo trust again"}
	}
	return store{
		name: name, afterwards: "restart the browser",
		holds: func(ctx context.Context) bool {
			verify := []string{"-V", "-d", database, "-u", "L", "-n", m.nickname()}
			return proc.Command{Program: certutil, Args: verify, Env: m.env}.Run(ctx) == nil
		},
		commands: [][]string{{certutil, "-A", "-d", database, "-t", "C,,", "-n", m.nickname(), "-i", m.source()}},
	}
}

// docker lists a certs.d directory for each registry that takes pushes. The engine
// reads those at every push, whereas it reads the system store only when it starts.
func (m machine) docker(engine docker.Info, cluster spec.Spec) []store {
	switch {
	case !cluster.Registries.TLS:
		return []store{{name: "Docker", obstacle: "this cluster's registries use no TLS"}}
	case engine.Socket == "":
		return []store{{name: "Docker", obstacle: "the engine is on another machine; copy the CA into its /etc/docker/certs.d"}}
	}
	var stores []store
	for _, registry := range cluster.AllRegistries() {
		if registry.Upstream == "" {
			stores = append(stores, m.certsD(engine, registry.IP.String()))
		}
	}
	return stores
}

func (m machine) certsD(engine docker.Info, address string) store {
	s := store{name: "Docker " + address}
	var base string
	switch home := userdirs.Home(m.env); {
	case engine.InVM:
		base, s.afterwards = filepath.Join(home, ".docker"), "restart Docker, which copies it into its virtual machine"
	case engine.Rootless && filepath.IsAbs(m.env["XDG_CONFIG_HOME"]):
		base = filepath.Join(m.env["XDG_CONFIG_HOME"], "docker")
	case engine.Rootless:
		base = filepath.Join(home, ".config", "docker")
	default:
		base, s.needsRoot = filepath.Join(m.top, "etc", "docker"), true
	}
	dir := filepath.Join(base, "certs.d", address)
	s.holds = func(context.Context) bool {
		entries, _ := os.ReadDir(dir)
		return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
			return filepath.Ext(entry.Name()) == ".crt" && m.inFile(filepath.Join(dir, entry.Name()))
		})
	}
	// Docker reads every .crt file, so somebody else's ca.crt can stay.
	file := filepath.Join(dir, "ca.crt")
	if _, err := os.Lstat(file); !errors.Is(err, fs.ErrNotExist) {
		file, s.blind = filepath.Join(dir, filepath.Base(m.source())), errors.Is(err, fs.ErrPermission)
	}
	if s.needsRoot {
		s.commands = [][]string{{"install", "-D", "-m", "0644", m.source(), file}}
	} else {
		s.write = func() error {
			_, err := atomicfile.Write(file, m.ca.CertPEM(), 0o644)
			return err
		}
	}
	return s
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
