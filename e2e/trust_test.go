//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"lok8s.dev/lo/clusters/trust"
)

const (
	trustNetwork  = "trust-test"
	trustRegistry = "10.125.70.101"
	trustSpecPath = "clusters/70.lok8s.dev/cluster.lok8s.yaml"
	trustSpec     = `apiVersion: cluster.lok8s.dev/v1beta1
kind: Lo
metadata: {name: trusting}
spec:
  kubernetes: {version: ` + kubernetesVersion + `}
  cluster: {domain: 70.lok8s.dev}
  bootstrap: []
`
)

// unprovisioned is a project that never gets a cluster, so there is none to destroy.
func unprovisioned(t *testing.T) *checkout {
	u := newUser(t)
	c := &checkout{user: u, root: filepath.Join(u.home, "trusting")}
	c.write(trustSpecPath, trustSpec)
	return c
}

// takeSubnet makes a network that is not lo's on the project's addresses.
func takeSubnet(t *testing.T, u *user) {
	u.must(u.docker("network", "create", "--subnet", "10.125.70.0/24", trustNetwork))
	t.Cleanup(func() { u.must(u.docker("network", "rm", trustNetwork)) })
}

// serveRegistry runs a registry with a certificate from the user's CA, and returns that certificate's file.
func serveRegistry(t *testing.T, u *user) string {
	ca, err := trust.EnsureCA(t.Context(), u.env)
	check(t, err)
	dir := filepath.Join(u.home, "tls")
	leaf, _, err := ca.EnsureLeaf(dir, []string{trustRegistry})
	check(t, err)
	check(t, os.WriteFile(filepath.Join(dir, "tls.crt"), leaf.CertPEM, 0o600))
	check(t, os.WriteFile(filepath.Join(dir, "tls.key"), leaf.KeyPEM, 0o600))
	takeSubnet(t, u)
	id := u.must(u.docker("run", "--detach", "--network", trustNetwork, "--ip", trustRegistry, "--volume", dir+":/tls:ro",
		"--env", "REGISTRY_HTTP_ADDR=:443", "--env", "REGISTRY_HTTP_TLS_CERTIFICATE=/tls/tls.crt", "--env", "REGISTRY_HTTP_TLS_KEY=/tls/tls.key",
		"registry:3"))
	t.Cleanup(func() { u.must(u.docker("rm", "--force", "--volumes", id)) })
	return filepath.Join(dir, "tls.crt")
}

// restoreTrustStores puts back, when the test ends, the directories that lo trust writes to.
func restoreTrustStores(t *testing.T) {
	for _, dir := range []string{"/usr/local/share/ca-certificates", "/etc/ssl/certs", "/etc/docker"} {
		_, absent := os.Stat(dir)
		saved := t.TempDir()
		if absent == nil {
			check(t, exec.Command("cp", "-a", dir+"/.", saved).Run())
		}
		t.Cleanup(func() {
			if absent != nil {
				check(t, os.RemoveAll(dir))
				return
			}
			check(t, exec.Command("find", dir, "-mindepth", "1", "-delete").Run())
			check(t, exec.Command("cp", "-a", saved+"/.", dir).Run())
		})
	}
}

func TestTrustMakesPushesWork(t *testing.T) {
	c := unprovisioned(t)
	restoreTrustStores(t)
	leaf := serveRegistry(t, c.user)
	const image = trustRegistry + "/trusted:1"
	c.must(c.docker("tag", "busybox", image))
	t.Cleanup(func() { c.must(c.docker("rmi", image)) })
	verify := func() result {
		return c.run(c.home, "openssl", "verify", "-x509_strict", "-purpose", "sslserver", leaf)
	}

	eventually(t, "a push that fails for want of trust", func() error {
		return contains(c.docker("push", image).stderr, "unknown authority")
	})
	check(t, contains(verify().String(), "unable to get local issuer"))
	expectCheck(t, c.lo("doctor", "-o", "json"), "trust-system", "info")
	expectCheck(t, c.lo("doctor", "-o", "json"), "trust-docker", "info")

	// Outside a project there is only the system to teach, and a running Docker does not look there.
	check(t, contains(c.must(c.run(c.home, "lo", "trust")), "skipped: run lo trust in a project"))
	c.must(verify())
	check(t, contains(c.docker("push", image).stderr, "unknown authority"))

	c.must(c.lo("trust"))
	c.must(c.docker("push", image))
	expectCheck(t, c.lo("doctor", "-o", "json"), "trust-system", "ok")
	expectCheck(t, c.lo("doctor", "-o", "json"), "trust-docker", "ok")
	if again := c.must(c.lo("trust")); strings.Count(again, "already trusted") != 3 {
		t.Errorf("a second run said:\n%s", again)
	}
}

func TestDoctorNamesWhatIsInTheWay(t *testing.T) {
	c := unprovisioned(t)
	healthy := c.lo("doctor", "-o", "json")
	c.must(healthy)
	expectCheck(t, healthy, "subnet", "ok")
	expectCheck(t, healthy, "tilt", "ok")
	if _, err := os.Stat(c.env["CAROOT"]); err == nil {
		t.Error("the doctor made a CA")
	}
	check(t, contains(c.must(c.run(c.home, "lo", "doctor")), "no project here"))

	takeSubnet(t, c.user)
	overlap := c.lo("doctor")
	check(t, contains(overlap.String(), "exit 1"))
	check(t, contains(overlap.stdout, trustNetwork))

	c.write(trustSpecPath, trustSpec+"---\n"+trustSpec)
	check(t, contains(c.must(c.lo("doctor")), "70.lok8s.dev (driver: ?)"))
}

func expectCheck(t *testing.T, doctor result, name, status string) {
	t.Helper()
	type outcome struct{ Name, Status string }
	type report struct{ Sections []struct{ Checks []outcome } }
	for _, section := range decode[report](t, doctor.stdout).Sections {
		if slices.Contains(section.Checks, outcome{name, status}) {
			return
		}
	}
	t.Errorf("want %s to be %s in: %s", name, status, doctor)
}
