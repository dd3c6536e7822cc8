//go:build e2e

package e2e

import (
	"fmt"
	"testing"
)

// The network's name sorts before the clusters' own, which makes an older Docker move a node's gateway to it.
const sharedMirrors = `
  registries:
    tls: %t
    shared: {enabled: true, network: {name: a-shared, cidr: 10.125.69.0/24}}
    mirrors: [{name: own, url: "http://10.125.69.1:5060"}]
`

func TestClusterWithSharedPlainMirrors(t *testing.T) {
	u := newUser(t)
	before := u.dockerHolds()
	first := u.cluster("first", "c62", 62, fmt.Sprintf(sharedMirrors, false)+
		"  nodes: {hostPorts: true, extraMounts: [{hostPath: "+u.home+"/bin, containerPath: /mounted, readOnly: true}]}\n")
	first.must(first.lo("provision"))
	check(t, same("port 443", "127.0.0.1:443", u.must(u.docker("port", "c62-control-plane", "443"))))
	u.must(u.docker("exec", "c62-control-plane", "test", "-L", "/mounted/lo"))

	build, mirror := first.registries()["build"], first.registries()["own"]
	if mirror.Scope != "shared" || mirror.Endpoint != "http://10.125.69.2" || mirror.State != "healthy" {
		t.Fatalf("the mirror is %+v", mirror)
	}
	first.push(build.Loopback + "/plain:1")
	first.runPod("plain", "lok8s.local/plain:1")
	const mirrored = "10.125.69.1:5060/far/away:1"
	stopUpstream := first.serveUpstream("a-shared")
	first.runPod("mirrored", mirrored)
	u.must(stopUpstream())

	t.Log("a node with two networks keeps its address")
	u.must(u.docker("stop", "-t", "0", "c62-control-plane"))
	first.must(first.lo("provision"))
	first.runPod("after-restart", "lok8s.local/plain:1")
	check(t, same("the node's address", "10.125.62.2", first.nodeAddresses()))

	t.Log("a second cluster must agree on the mirrors")
	started := u.containerStarts()
	second := u.cluster("second", "c63", 63, fmt.Sprintf(sharedMirrors, true))
	second.refused(`the shared mirror "own" runs with other settings, and 62.lok8s.dev in ` + first.root + " uses it")
	check(t, same("the containers", started, u.containerStarts()))
	second.edit(specPath(63), "tls: true", "tls: false")
	second.must(second.lo("provision"))

	t.Log("down keeps what the registries hold")
	first.must(first.lo("down"))
	check(t, same("the build registry", "absent", first.registries()["build"].State))
	u.must(u.docker("run", "--rm", "--network", "none", "-v", "c62-registry-build:/data", "busybox",
		"test", "-d", "/data/docker/registry/v2/repositories/plain"))
	if u.docker("network", "inspect", "c62").code == 0 {
		t.Error("down left the network")
	}

	t.Log("the mirror's contents outlive the cluster that fetched them")
	first.must(first.lo("destroy"))
	second.runPod("mirrored", mirrored)

	t.Log("a running cluster can leave the shared mirrors and come back")
	second.edit(specPath(63), "enabled: true", "enabled: false")
	second.must(second.lo("provision"))
	check(t, same("its own mirror", "http://10.125.63.103", second.registries()["own"].Endpoint))
	if u.docker("network", "inspect", "a-shared").code == 0 {
		t.Error("the shared network outlived its last user")
	}
	second.edit(specPath(63), "enabled: false", "enabled: true")
	second.must(second.lo("provision"))
	u.must(u.docker("exec", "c63-control-plane", "curl", "-fsS", mirror.Endpoint+"/v2/"))
	second.must(second.lo("destroy"))
	check(t, same("Docker after destroy", before, u.dockerHolds()))
}

func TestClusterRefusesWhatIsNotOurs(t *testing.T) {
	u := newUser(t)
	c := u.cluster("project", "c64", 64, "  nodes: {hostPorts: true}\n")
	for _, theirs := range []struct {
		create, remove []string
		refusal        string
	}{
		{
			[]string{"network", "create", "--subnet", "10.125.65.0/24", "c64"}, []string{"network", "rm", "c64"},
			`the Docker network "c64" belongs to something other than lo`,
		},
		{
			[]string{"network", "create", "--subnet", "10.125.64.128/25", "c64-theirs"}, []string{"network", "rm", "c64-theirs"},
			`the subnet 10.125.64.0/24 overlaps 10.125.64.128/25 of the Docker network "c64-theirs"`,
		},
		{
			[]string{"volume", "create", "c64-registry-cache"}, []string{"volume", "rm", "c64-registry-cache"},
			`the Docker volume "c64-registry-cache" belongs to something other than lo`,
		},
		{
			[]string{"create", "--name", "c64-registry-build", "busybox"}, []string{"rm", "c64-registry-build"},
			`the Docker container "c64-registry-build" belongs to something other than lo`,
		},
		{
			[]string{"create", "--name", "c64-node", "--label", "io.x-k8s.kind.cluster=c64", "busybox"}, []string{"rm", "c64-node"},
			`the cluster name "c64" belongs to the kind cluster "c64", which lo did not create`,
		},
		{
			[]string{"run", "-d", "--name", "c64-web", "-p", "127.0.0.1:8080:80", "busybox", "sleep", "600"}, []string{"rm", "-f", "c64-web"},
			"port 8080 is taken by the container c64-web",
		},
	} {
		u.must(u.docker(theirs.create...))
		t.Cleanup(func() { u.docker(theirs.remove...) })
		before := u.dockerHolds()
		c.refused(theirs.refusal)
		check(t, same("Docker after a refusal", before, u.dockerHolds()))
		c.must(c.lo("destroy"))
		check(t, same("Docker after destroy", before, u.dockerHolds()))
		u.must(u.docker(theirs.remove...))
	}

	c.edit(specPath(64), kubernetesVersion, "v1.34.999")
	c.refused("the image kindest/node:v1.34.999 is not here and cannot be pulled")
}
