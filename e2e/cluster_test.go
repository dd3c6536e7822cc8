//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The engine's side of slot 60, where the test's upstream registry is published.
const upstreamHost = "10.125.60.1:5060"

func TestClusterWithRegistries(t *testing.T) {
	u := newUser(t)
	before := u.dockerHolds()
	// The comma and the quote have to survive Docker's option syntax.
	c := u.cluster(`one, "two"`, "c60", 60, `
  nodes: {workers: 1, maxConcurrentDownloads: 2}
  network: {dnsSearch: [corp.test]}
  registries:
    prefix: images.test
    mirrors: [{name: own, url: "http://`+upstreamHost+`"}]
  coredns:
    hosts: [{name: shop.test, target: 10.125.60.77}]
`)
	check(t, contains(c.must(c.lo("provision", "--dry-run")), "create c60-control-plane, c60-worker"))
	check(t, same("Docker after a dry run", before, u.dockerHolds()))
	t.Log(c.must(c.lo("provision")))

	for _, phase := range []struct {
		name string
		run  func(*checkout)
	}{
		{"the nodes are as the spec says", nodesFollowSpec},
		{"an image pushed over TLS runs", pushedImageRuns},
		{"a second provision changes nothing", secondProvisionIsIdle},
		{"another checkout is refused", otherCheckoutIsRefused},
		{"coredns.hosts resolves", hostsResolve},
		{"a mirror outlives its upstream", mirrorOutlivesUpstream},
		{"a new mirror gets a new certificate", leafFollowsNames},
		{"pulls work after git clean", hostsFilesAreRepaired},
		{"a changed shape waits", changedShapeWaits},
		{"nodes keep their addresses", nodesKeepAddresses},
	} {
		t.Log(phase.name)
		phase.run(c)
	}

	c.buildLabelledImage("c60")
	c.must(c.lo("destroy"))
	check(t, same("Docker after destroy", before, u.dockerHolds()))
	check(t, same("built images", "", u.must(u.docker("images", "-q", "built-for-c60"))))
	for _, pattern := range []string{c.root + "/.kubeconfig", c.root + "/clusters/*/.containerd", u.home + "/.local/state/lo/clusters/*", u.home + "/.kube/config"} {
		if left, _ := filepath.Glob(pattern); len(left) > 0 {
			t.Errorf("destroy left %s", left)
		}
	}
	check(t, contains(c.read("clusters/60.lok8s.dev/.registries.json"), `"ip": "10.125.60.101"`))
}

func nodesFollowSpec(c *checkout) {
	check(c.t, same("addresses", "10.125.60.2 10.125.60.3", c.nodeAddresses()))
	check(c.t, same("ingress nodes", "node/c60-control-plane", c.must(c.kubectl("get", "nodes", "-l", "ingress-ready=true", "-o", "name"))))
	check(c.t, contains(c.must(c.docker("exec", "c60-worker", "cat", "/etc/resolv.conf")), "search corp.test"))
	check(c.t, contains(c.must(c.docker("exec", "c60-worker", "containerd", "config", "dump")), "max_concurrent_downloads = 2"))
	c.must(c.docker("exec", "c60-control-plane", "test", "-S", "/var/run/docker.sock"))
	check(c.t, same("the registries' ConfigMap", "10.125.60.103:443",
		c.must(c.kubectl("-n", "kube-system", "get", "configmap", "lok8s-registries", "-o", `jsonpath={.data.own\.ip}:{.data.own\.port}`))))
	check(c.t, same("the kubeconfig", strings.TrimSpace(c.read(".kubeconfig/c60.yaml")), c.must(c.lo("kubeconfig"))))
	info, err := os.Stat(filepath.Join(c.root, ".kubeconfig/c60.yaml"))
	check(c.t, err)
	check(c.t, same("its mode", "-rw-------", info.Mode().String()))
}

func pushedImageRuns(c *checkout) {
	// Docker does not trust the CA, so it is sent to the loopback port.
	build := c.registries()["build"]
	host := strings.Replace(build.Loopback, "127.0.0.1", "localhost", 1)
	hosting := c.must(c.kubectl("-n", "kube-public", "get", "configmap", "local-registry-hosting", "-o", "jsonpath={.data.*}"))
	check(c.t, contains(hosting, fmt.Sprintf("host: %q\nhostFromContainerRuntime: %q", host, build.IP)))
	c.push(host + "/team/probe:1")
	c.runPod("probe", "lok8s.local/team/probe:1")
	c.runPod("by-prefix", "images.test/team/probe:1")
	if build = c.registries()["build"]; !build.TLS || build.State != "healthy" || build.Repositories != 1 || build.SizeBytes < 100_000 {
		c.t.Errorf("after a push, the build registry is %+v", build)
	}
}

func secondProvisionIsIdle(c *checkout) {
	state := func() string {
		return c.containerStarts() + c.must(c.run(c.home, "find", c.root, c.home+"/.local/state/lo/clusters", c.home+"/ca", "-printf", `%p %T@\n`)) +
			c.must(c.kubectl("get", "configmaps,deployments", "-A", "-o", "jsonpath={.items[*].metadata.resourceVersion}"))
	}
	before := state()
	check(c.t, same("the plan", "Nothing to change.", c.must(c.lo("provision", "--dry-run"))))
	c.t.Log(c.must(c.lo("provision")))
	check(c.t, same("everything", before, state()))
}

func otherCheckoutIsRefused(c *checkout) {
	before := c.containerStarts() + c.dockerHolds()
	other := c.cluster("other", "c60", 61, "")
	other.refused(`the Docker network "c60" belongs to 60.lok8s.dev in ` + c.root)
	other.write(specPath(61), clusterSpec("c60", 61, "  network: {name: c61}\n"))
	other.refused(`the cluster name "c60" belongs to 60.lok8s.dev in ` + c.root)
	other.must(other.lo("destroy"))
	check(c.t, same("the first checkout's cluster", before, c.containerStarts()+c.dockerHolds()))
}

func hostsResolve(c *checkout) {
	c.awaitName("shop.test", "10.125.60.77")
	c.awaitName("any.name.shop.test", "10.125.60.77")
	c.edit(specPath(60), "10.125.60.77", "gateway")
	check(c.t, contains(c.must(c.lo("provision", "--dry-run")), "DNS"))
	c.must(c.lo("provision"))
	c.awaitName("shop.test", "10.125.60.125")
}

func mirrorOutlivesUpstream(c *checkout) {
	const image = upstreamHost + "/far/away:1"
	stopUpstream := c.serveUpstream("c60")
	c.runPod("first-pull", image)
	eventually(c.t, "the mirror to hold the image", func() error {
		return same("repositories", "1", fmt.Sprint(c.registries()["own"].Repositories))
	})
	c.must(stopUpstream())
	c.must(c.kubectl("delete", "pod", "first-pull", "--now"))
	c.must(c.docker("exec", "c60-worker", "crictl", "rmi", image))
	c.must(c.docker("restart", "-t", "0", "c60-registry-own"))
	c.runPod("second-pull", image)
	c.must(c.kubectl("exec", "second-pull", "--", "test", "-f", "/from-upstream"))
}

func leafFollowsNames(c *checkout) {
	old := c.registries()["build"].Loopback
	if c.handshake(old, "10.125.60.104") == nil {
		c.t.Error("the certificate covers a mirror that is not there yet")
	}
	c.edit(specPath(60), `"}]`, `"}, {name: io-quay, url: "https://quay.io"}]`)
	check(c.t, contains(c.must(c.lo("provision", "--dry-run")), "restart the registries build, cache, own with a new certificate"))
	c.must(c.lo("provision"))
	now := c.registries()
	check(c.t, same("the loopback address", old, now["build"].Loopback))
	check(c.t, errors.Join(c.handshake(old, "10.125.60.104"), c.handshake(old, "lok8s.local")))
	check(c.t, same("the offline mirror", "healthy", now["io-quay"].State))
	check(c.t, same("repositories", "1", fmt.Sprint(now["build"].Repositories)))
}

func hostsFilesAreRepaired(c *checkout) {
	check(c.t, os.RemoveAll(filepath.Join(c.root, "clusters/60.lok8s.dev/.containerd")))
	check(c.t, os.RemoveAll(filepath.Join(c.root, ".kubeconfig")))
	c.must(c.lo("provision"))
	c.runPod("after-clean", "lok8s.local/team/probe:1")
}

func changedShapeWaits(c *checkout) {
	before, original := c.containerStarts()+c.dockerHolds(), c.read(specPath(60))
	c.edit(specPath(60), "workers: 1", "workers: 0")
	c.edit(specPath(60), "name: c60", "name: renamed")
	provisioned := c.lo("provision")
	c.must(provisioned)
	for _, want := range []string{"change spec.nodes.workers from 1 to 0", "change spec.network.name from c60 to renamed", "lo down"} {
		check(c.t, contains(provisioned.stderr, want))
	}
	check(c.t, same("the cluster", before, c.containerStarts()+c.dockerHolds()))
	c.write(specPath(60), original)
}

func nodesKeepAddresses(c *checkout) {
	c.must(c.docker("stop", "-t", "0", "c60-control-plane", "c60-worker"))
	c.must(c.docker("start", "c60-worker"))
	c.must(c.lo("provision"))
	check(c.t, same("Docker's addresses", "10.125.60.2\n10.125.60.3",
		c.must(c.docker("inspect", "-f", "{{.NetworkSettings.Networks.c60.IPAddress}}", "c60-control-plane", "c60-worker"))))
	c.runPod("after-restart", "lok8s.local/team/probe:1")
	check(c.t, same("the nodes' addresses", "10.125.60.2 10.125.60.3", c.nodeAddresses()))
}
