package lo

import (
	"encoding/json"
	"net/netip"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"lok8s.dev/lo/clusters/docker"
	"lok8s.dev/lo/clusters/driver"
	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/project"
)

func domainIn(root string) project.Domain {
	return project.Domain{Project: project.At(root, nil), Name: "lok8s.dev"}
}

func shop() *spec.Cluster {
	return &spec.Cluster{Kind: spec.KindLo, Metadata: spec.Metadata{Name: "shop"}, Spec: spec.Spec{
		Kubernetes: spec.Kubernetes{Version: "v1.34.3"},
		Network:    spec.Network{Name: "shop", CIDR: netip.MustParsePrefix("10.0.1.0/24")},
		Nodes:      spec.Nodes{ControlPlane: 1, Workers: 1, MaxConcurrentDownloads: 3},
	}}
}

// created is the survey of a cluster whose nodes carry the creation "first".
func created(t *testing.T, c *spec.Cluster) survey {
	seen := survey{domain: domainIn("/shop")}
	shapeJSON, err := json.Marshal(shapeOf(c))
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range shapeOf(c).containerNames() {
		seen.held.Containers = append(seen.held.Containers, docker.Container{
			Name: name, State: "running", Labels: docker.LabelsOf(seen.domain).With(docker.Labels{
				docker.LabelKindCluster: c.Metadata.Name, labelShape: string(shapeJSON), labelCreation: "first",
			}),
		})
	}
	return seen
}

func TestOnlyAnUnfinishedCreationIsRepeated(t *testing.T) {
	for unfinished, want := range map[string]bool{"first": true, "": false, "second": false} {
		seen := created(t, shop())
		seen.record.Unfinished = unfinished
		if got := makePlan(shop(), seen).create; got != want {
			t.Errorf("with %q on record, create is %t", unfinished, got)
		}
	}
}

func TestChangedShapeIsPendingAndKeepsTheOldNames(t *testing.T) {
	desired := shop()
	desired.Metadata.Name, desired.Spec.Network.Name = "store", "store"
	desired.Spec.Nodes.ExtraMounts = []spec.Mount{{HostPath: "/a", ContainerPath: "/b", ReadOnly: true}}
	seen := created(t, shop())
	seen.held.Containers = seen.held.Containers[:1]

	p := makePlan(desired, seen)
	if diff := cmp.Diff([]driver.Change{
		{Impact: driver.Destructive, Summary: "change metadata.name from shop to store"},
		{Impact: driver.Destructive, Summary: "change spec.network.name from shop to store"},
		{Impact: driver.Destructive, Summary: "change spec.nodes.extraMounts from [] to [/a:/b:ro]"},
		{Impact: driver.Destructive, Summary: "replace shop-worker, whose container was removed"},
	}, p.pending(false)); diff != "" {
		t.Error(diff)
	}
	if p.create || p.spec.Metadata.Name != "shop" || p.spec.Spec.Network.Name != "shop" || desired.Metadata.Name != "store" {
		t.Errorf("the plan acts on %+v", p.spec)
	}
}

func TestAnotherEngineIsNotAnAbsentCluster(t *testing.T) {
	seen := survey{domain: domainIn("/shop"), record: intent.Record{EngineID: "old"}, engine: docker.Info{ID: "new"}}
	if err := seen.checkEngine("unix:///new", "/state"); err == nil || !strings.Contains(err.Error(), "another Docker engine") {
		t.Errorf("got %v", err)
	}
	seen.held.Networks = []docker.Network{{Labels: docker.LabelsOf(seen.domain)}}
	if err := seen.checkEngine("unix:///new", "/state"); err != nil {
		t.Errorf("an engine that holds the cluster under a new id: %v", err)
	}
}

func TestNewKubernetesIsRefusedOnCgroupV1(t *testing.T) {
	d := New(domainIn("/shop"), proc.Env{}, intent.Store{})
	for version, want := range map[string]bool{"v1.34.3": false, "latest": false, "v1.35.0": true, "": true} {
		for cgroups, old := range map[string]bool{"1": true, "2": false} {
			problems := d.checkCreation(shape{Kubernetes: version}, docker.Info{CgroupVersion: cgroups})
			if strings.Contains(problems.Error(), "needs cgroup v2") != (want && old) {
				t.Errorf("%q on cgroup v%s: %v", version, cgroups, problems)
			}
		}
	}
}

func TestContainerdIsPatchedOnlyWhenNeeded(t *testing.T) {
	s := shapeOf(shop())
	if patches := containerdPatches(s); len(patches) != 0 {
		t.Errorf("the defaults give %q", patches)
	}
	s.Kubernetes = "v1.31.4"
	if patches := containerdPatches(s); len(patches) != 1 || !strings.Contains(patches[0], "config_path") {
		t.Errorf("an old image gives %q", patches)
	}
}

func TestCorefileGetsItsImportsOnce(t *testing.T) {
	const want = ".:53 {\n    import /etc/coredns/custom/*.override\n    errors\n}\nimport /etc/coredns/custom/*.server\n"
	for _, corefile := range []string{".:53 {\n    errors\n}", want} {
		if got, err := withImports(corefile); err != nil || got != want {
			t.Errorf("%q gives %q, %v", corefile, got, err)
		}
	}
	if _, err := withImports("example.:53 {\n}\n"); err == nil {
		t.Error("another zone's block was taken for the default one")
	}
}
