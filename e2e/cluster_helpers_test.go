//go:build e2e

package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

func specPath(slot int) string { return fmt.Sprintf("clusters/%d.lok8s.dev/cluster.lok8s.yaml", slot) }

// clusterSpec takes more lines of the spec's body in rest.
func clusterSpec(name string, slot int, rest string) string {
	return fmt.Sprintf(`apiVersion: cluster.lok8s.dev/v1beta1
kind: Lo
metadata: {name: %s}
spec:
  kubernetes: {version: %s}
  cluster: {domain: %d.lok8s.dev}
  bootstrap: []
%s`, name, kubernetesVersion, slot, rest)
}

// cluster makes a project that has a spec and no services.
func (u *user) cluster(dir, name string, slot int, rest string) *checkout {
	return u.checkout(dir, map[string]string{
		specPath(slot): clusterSpec(name, slot, rest), "clusters/.active": fmt.Sprintf("%d.lok8s.dev\n", slot),
	})
}

func (c *checkout) refused(reason string) {
	c.t.Helper()
	provisioned := c.lo("provision")
	if provisioned.code != 1 {
		c.t.Fatalf("want a refusal, got %s", provisioned)
	}
	check(c.t, contains(provisioned.stderr, reason))
}

type registryStatus struct {
	IP                                     string
	Name, Scope, State, Endpoint, Loopback string
	TLS                                    bool
	Repositories, SizeBytes                int
}

func (c *checkout) registries() map[string]registryStatus {
	c.t.Helper()
	byName := map[string]registryStatus{}
	for _, r := range decode[struct{ Registries []registryStatus }](c.t, c.must(c.lo("registry", "status", "-o", "json"))).Registries {
		byName[r.Name] = r
	}
	return byName
}

// push sends busybox to a registry under another name.
func (c *checkout) push(image string) {
	c.t.Helper()
	c.must(c.docker("tag", "busybox", image))
	defer c.docker("rmi", image)
	c.must(c.docker("push", image))
}

// serveUpstream runs a registry on the engine's port 5060. It holds far/away:1, in one layer that no node
// has, since a mirror gets only the layers that a node asks for.
func (c *checkout) serveUpstream(network string) (stop func() result) {
	c.t.Helper()
	const image = "localhost:5060/far/away:1"
	stop = func() result { return c.docker("rm", "-fv", "upstream") }
	c.t.Cleanup(func() { stop() })
	c.must(c.docker("run", "-d", "--name", "upstream", "--network", network, "-p", "5060:5000", "registry:3"))
	c.must(c.docker("run", "--name", "draft", "--network", "none", "busybox", "touch", "/from-upstream"))
	flattened := filepath.Join(c.home, "draft.tar")
	c.must(c.docker("export", "-o", flattened, "draft"))
	c.must(c.docker("import", flattened, image))
	c.must(c.docker("rm", "draft"))
	eventually(c.t, "the upstream", func() error { return c.docker("push", image).err() })
	c.must(c.docker("rmi", image))
	return stop
}

// runPod returns when a pod has pulled image and runs.
func (c *checkout) runPod(name, image string) {
	c.t.Helper()
	eventually(c.t, "a pod to be accepted", func() error {
		return c.kubectl("run", name, "--image", image, "--image-pull-policy", "Always", "--", "sleep", "3600").err()
	})
	if c.kubectl("wait", "--for", "condition=Ready", "--timeout", "3m", "pod/"+name).code != 0 {
		c.t.Fatalf("the pod does not run: %s", c.kubectl("describe", "pod", name))
	}
}

// awaitName asks from the pod named probe.
func (c *checkout) awaitName(name, address string) {
	c.t.Helper()
	eventually(c.t, name, func() error {
		return contains(c.kubectl("exec", "probe", "--", "nslookup", "-type=a", name+".").String(), "Address: "+address+"\n")
	})
}

func (c *checkout) nodeAddresses() string {
	return c.must(c.kubectl("get", "nodes", "-o", `jsonpath={.items[*].status.addresses[?(@.type=="InternalIP")].address}`))
}

// containerStarts changes when any container is made, restarted or removed.
func (u *user) containerStarts() string {
	ids := strings.Fields(u.must(u.docker("ps", "-aq")))
	return u.must(u.docker(append([]string{"inspect", "-f", "{{.Name}} {{.Id}} {{.State.StartedAt}}"}, ids...)...))
}

// handshake succeeds if the server at address has a certificate for name from the user's CA.
func (u *user) handshake(address, name string) error {
	ca, err := os.ReadFile(filepath.Join(u.env["CAROOT"], "rootCA.pem"))
	check(u.t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(ca)
	connection, err := tls.Dial("tcp", address, &tls.Config{RootCAs: roots, ServerName: name})
	if err != nil {
		return err
	}
	return connection.Close()
}

// buildLabelledImage makes the image built-for-<network>, labelled as Tilt's builds for that cluster are.
func (c *checkout) buildLabelledImage(network string) {
	c.t.Helper()
	id := c.must(c.docker("network", "inspect", "-f", `{{index .Labels "lok8s.dev/cluster"}}`, network))
	c.write("image/Dockerfile", "FROM busybox\n")
	c.must(c.docker("build", "-t", "built-for-"+network, "--label", "lok8s.dev/cluster="+id, filepath.Join(c.root, "image")))
}
