package trust

import (
	"net/netip"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"lok8s.dev/lo/clusters/docker"
	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/proc"
)

var (
	localEngine = docker.Info{Socket: "/run/docker.sock"}
	tlsCluster  = spec.Spec{
		Network:    spec.Network{CIDR: netip.MustParsePrefix("10.125.70.0/24")},
		Registries: spec.Registries{TLS: true, Mirrors: []spec.Mirror{{Name: "io-docker", URL: "https://mirror.test"}}},
	}
)

// newMachine is a Debian in a directory, with stand-ins for sudo and the refresh program.
func newMachine(t *testing.T) machine {
	env, top := newEnv(t), t.TempDir()
	check(t, os.MkdirAll(filepath.Join(top, "usr/local/share/ca-certificates"), 0o755))
	put(t, filepath.Join(top, linuxBundles[0]), nil, 0o644)
	for name, script := range map[string]string{
		"sudo":                   `echo "$1" >>"$TOP/sudo.log"; exec "$@"`,
		"update-ca-certificates": `cat "$TOP"/usr/local/share/ca-certificates/*.crt >"$TOP/etc/ssl/certs/ca-certificates.crt"`,
	} {
		put(t, filepath.Join(top, "bin", name), []byte("#!/bin/sh\n"+script+"\n"), 0o755)
	}
	env = env.With(proc.Env{"TOP": top, "PATH": filepath.Join(top, "bin") + ":" + env["PATH"]})
	return machine{ca: newCA(t, env), env: env, goos: "linux", top: top}
}

func expectStates(t *testing.T, m machine, stores []store, allowSudo func([]string) bool, want ...State) []Outcome {
	t.Helper()
	outcomes, err := m.install(t.Context(), stores, allowSudo)
	check(t, err)
	if !slices.EqualFunc(outcomes, want, func(o Outcome, state State) bool { return o.State == state }) {
		t.Fatalf("got %+v, want %q", outcomes, want)
	}
	return outcomes
}

func neverAsked(t *testing.T) func([]string) bool {
	return func(lines []string) bool {
		t.Errorf("asked to run %q", lines)
		return false
	}
}

func TestSudoRunsOnlyWhatWasShownAndAllowed(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it needs Linux's install -D")
	}
	m := newMachine(t)
	log := filepath.Join(m.top, "sudo.log")
	stores := func() []store { return append(m.docker(localEngine, tlsCluster), m.system()) }

	var shown []string
	expectStates(t, m, stores(), func(lines []string) bool { shown = lines; return false }, Declined, Declined, Declined)
	if exists(log) {
		t.Fatal("sudo ran without leave")
	}
	expectStates(t, m, stores(), func([]string) bool { return true }, Installed, Installed, Installed)
	ran := strings.Fields(string(read(t, log)))
	if !slices.EqualFunc(shown, ran, func(line, program string) bool { return strings.HasPrefix(line, "sudo "+program) }) {
		t.Errorf("showed %q, ran %q", shown, ran)
	}
	expectStates(t, m, stores(), neverAsked(t), Present, Present, Present)

	// The lines also work when pasted into a shell, whatever the home directory is called.
	check(t, os.RemoveAll(filepath.Join(m.top, "etc/docker")))
	_, err := proc.Command{Program: "sh", Args: []string{"-ec", strings.Join(shown, "\n")}, Env: m.env}.Output(t.Context())
	check(t, err)
	if !m.inFile(filepath.Join(m.top, "etc/docker/certs.d/10.125.70.101/ca.crt")) {
		t.Error("the pasted commands did not install the CA")
	}
}

func TestRootNeedsNoSudo(t *testing.T) {
	m := newMachine(t)
	m.isRoot = true
	expectStates(t, m, []store{m.system()}, neverAsked(t), Installed)
	if exists(filepath.Join(m.top, "sudo.log")) {
		t.Error("sudo ran")
	}
}

func TestFailureIsReportedAndStopsNoOtherStore(t *testing.T) {
	for script, want := range map[string]string{"echo disk full >&2; exit 1": "disk full", "exit 0": "does not have the CA"} {
		m := newMachine(t)
		m.isRoot = true
		put(t, filepath.Join(m.top, "bin/update-ca-certificates"), []byte("#!/bin/sh\n"+script), 0o755)
		stores := append([]store{m.system()}, m.docker(docker.Info{Socket: "s", Rootless: true}, tlsCluster)...)
		if got := expectStates(t, m, stores, neverAsked(t), Failed, Installed, Installed)[0]; !strings.Contains(got.Note, want) {
			t.Errorf("got %+v, want %q", got, want)
		}
	}
}

func TestDockerDirectoriesOfTheUser(t *testing.T) {
	for dir, engine := range map[string]docker.Info{
		".config/docker": {Socket: "s", Rootless: true},
		".docker":        {Socket: "s", InVM: true},
	} {
		m := newMachine(t)
		certs := filepath.Join(m.env["HOME"], dir, "certs.d")
		theirs := filepath.Join(certs, "10.125.70.102", "ca.crt")
		put(t, theirs, []byte("somebody else's"), 0o644)
		before := m.ca.KnownToDocker(t.Context(), m.env, engine, tlsCluster)
		expectStates(t, m, m.docker(engine, tlsCluster), neverAsked(t), Installed, Installed)
		if before || !m.ca.KnownToDocker(t.Context(), m.env, engine, tlsCluster) || !m.inFile(filepath.Join(certs, "10.125.70.101", "ca.crt")) {
			t.Errorf("%s: the CA did not arrive", dir)
		}
		if string(read(t, theirs)) != "somebody else's" {
			t.Errorf("%s: another CA was overwritten", dir)
		}
	}
}

func TestWhatDoesNotApplyIsSkipped(t *testing.T) {
	m := newMachine(t)
	m.top = t.TempDir()
	stores := slices.Concat([]store{m.system()}, m.browsers(), m.askDocker(t.Context(), nil),
		m.docker(docker.Info{}, tlsCluster), m.docker(localEngine, spec.Spec{}))
	expectStates(t, m, stores, neverAsked(t), Skipped, Skipped, Skipped, Skipped, Skipped)
}

func TestBrowserStores(t *testing.T) {
	m := newMachine(t)
	if _, err := m.env.LookPath("certutil"); err != nil {
		t.Skip("certutil is not installed")
	}
	for _, profile := range []string{".pki/nssdb", "snap/firefox/common/.mozilla/firefox/a1.default"} {
		dir := filepath.Join(m.env["HOME"], profile)
		check(t, os.MkdirAll(dir, 0o700))
		_, err := proc.Command{Program: "certutil", Args: []string{"-N", "--empty-password", "-d", "sql:" + dir}, Env: m.env}.Output(t.Context())
		check(t, err)
	}
	expectStates(t, m, m.browsers(), neverAsked(t), Installed, Installed)
	expectStates(t, m, m.browsers(), neverAsked(t), Present, Present)
	m.env = m.env.Without("PATH")
	expectStates(t, m, m.browsers(), neverAsked(t), Skipped, Skipped)
}
