package doctor

import (
	"context"
	"errors"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"testing/synctest"

	"lok8s.dev/lo/clusters/docker"
	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/clusters/trust"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/project"
)

// panelWidth is what the dashboard has left for a message.
const panelWidth = 41

// world is a healthy machine with a project on it, for a test to spoil.
type world struct {
	*testing.T
	Subject
	cluster   *spec.Spec
	engine    docker.Info
	inventory docker.Inventory
	dockerErr error
	proc      fstest.MapFS
	inUse     map[int]bool
}

func newWorld(t *testing.T) *world {
	w := &world{T: t, proc: fstest.MapFS{}, inUse: map[int]bool{}}
	bin := t.TempDir()
	w.must(os.WriteFile(filepath.Join(bin, "docker"), nil, 0o755))
	w.Subject = Subject{
		Domain: project.Domain{Project: project.At(t.TempDir(), nil), Name: "lok8s.dev"},
		Env:    proc.Env{"HOME": t.TempDir(), "PATH": bin},
		Spec: &spec.Cluster{Kind: spec.KindLo, Spec: spec.Spec{
			Network:    spec.Network{Name: "shop", CIDR: netip.MustParsePrefix("10.125.70.0/24")},
			Registries: spec.Registries{TLS: true}, Nodes: spec.Nodes{ControlPlane: 1, HostPorts: true},
		}},
		FindTilt: func(context.Context) (string, error) { return "0.36.3", nil },
	}
	w.cluster = &w.Spec.Spec
	w.engine = docker.Info{Version: "28.5.2", CgroupVersion: "2", MemoryBytes: 4 << 30, Socket: "/run/docker.sock"}
	w.procFile("sys/fs/inotify/max_user_instances", "512\n")
	w.procFile("sys/fs/inotify/max_user_watches", "524288\n")
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) procFile(name, text string) { w.proc[name] = &fstest.MapFile{Data: []byte(text)} }

func (w *world) network(name, subnet string, labels docker.Labels) {
	w.inventory.Networks = append(w.inventory.Networks, docker.Network{Name: name, Subnets: []netip.Prefix{netip.MustParsePrefix(subnet)}, Labels: labels})
}

func (w *world) publish(port int, container docker.Container) {
	container.Ports = []docker.Port{{Host: port}}
	w.inventory.Containers = append(w.inventory.Containers, container)
	w.inUse[port] = true
}

func (w *world) makeCA() *trust.CA {
	ca, err := trust.EnsureCA(w.Context(), w.Env)
	w.must(err)
	return ca
}

func (w *world) examine() []Result { return w.exam().run(w.Context()) }

func (w *world) exam() *exam {
	return &exam{Subject: w.Subject, host: host{
		askDocker: func(context.Context, proc.Env) (docker.Info, docker.Inventory, error) {
			return w.engine, w.inventory, w.dockerErr
		},
		proc: w.proc, interfaces: func() []route { return nil }, portInUse: func(port int) bool { return w.inUse[port] },
	}}
}

var scenarios = []struct {
	name  string
	spoil func(*world)
	// want is "name status message". No other result may be worse than info.
	want string
}{
	{"healthy", func(*world) {}, "ports ok ports available: 80, 443, 8080"},
	{"no engine", func(w *world) { w.dockerErr, w.engine.MemoryBytes = errors.New("refused"), 1 }, "docker bad Docker does not answer"},
	{"no command", func(w *world) { delete(w.Env, "PATH") }, "docker-cli bad the docker command is not on PATH"},
	{"Tilt hangs", func(w *world) {
		w.FindTilt = func(ctx context.Context) (string, error) { <-ctx.Done(); return "", ctx.Err() }
	}, "tilt warn no usable Tilt"},

	{"cgroup v1, old", func(w *world) { w.engine.CgroupVersion, w.cluster.Kubernetes.Version = "1", "v1.34.3@sha256:ab" }, "cgroups ok cgroup v1 suits Kubernetes 1.34"},
	{"cgroup v1, new", func(w *world) { w.engine.CgroupVersion, w.cluster.Kubernetes.Version = "1", "v1.35.0" }, "cgroups bad Kubernetes 1.35 cannot"},
	{"cgroup v1, default", func(w *world) { w.engine.CgroupVersion = "1" }, "cgroups bad Kubernetes 1."},
	{"many nodes", func(w *world) { w.cluster.Nodes.Workers = 3 }, "memory warn Docker has only 4.0 GiB"},
	{"inotify", func(w *world) { w.procFile("sys/fs/inotify/max_user_instances", "128\n") }, "inotify-instances warn inotify instances low (128)"},
	{"inotify of another kernel", func(w *world) {
		w.engine.InVM = true
		w.procFile("sys/fs/inotify/max_user_instances", "128\n")
	}, "docker ok"},

	{"port of a container", func(w *world) { w.publish(443, docker.Container{Name: "traefik"}) }, "ports-443 bad port 443 is held by traefik"},
	{"port of our node", func(w *world) {
		w.network("shop", "10.125.70.0/24", docker.LabelsOf(w.Domain))
		w.publish(80, docker.Container{Labels: docker.Labels{docker.LabelKindCluster: "shop"}, Networks: []string{"shop"}})
	}, "ports ok"},
	{"port not wanted", func(w *world) { w.cluster.Nodes.HostPorts, w.inUse[80] = false, true }, "docker ok"},
	{"port of a service", func(w *world) {
		w.HostPorts, w.inUse[3000] = []HostPort{{Port: 3000, Owner: "api"}}, true
	}, "ports-3000 warn"},

	{"network overlaps", func(w *world) { w.network("compose", "10.125.0.0/16", nil) }, "subnet bad another Docker network"},
	{"name taken", func(w *world) { w.network("shop", "172.20.0.0/16", nil) }, "subnet bad another Docker network"},
	{"VPN route", func(w *world) { w.procFile("net/route", "tun0 0000000A 0 1 0 0 0 000000FF\n") }, "subnet warn subnet overlaps a route on tun0"},
	{"own bridge and default routes", func(w *world) {
		w.network("shop", "10.125.70.0/24", docker.LabelsOf(w.Domain))
		w.procFile("net/route", "Iface Destination G F R U M Mask\nbr-1 00467D0A 0 1 0 0 0 00FFFFFF\ntun0 00000000 0 1 0 0 0 00000080\n")
	}, "subnet ok"},
	{"shared network", func(w *world) {
		w.cluster.Registries.Shared = spec.Shared{Enabled: true, Network: spec.SharedNetwork{Name: "mirrors", CIDR: netip.MustParsePrefix("10.125.200.0/24")}}
		w.network("mirrors", "10.125.200.0/24", docker.Labels{docker.LabelShared: "mirrors"})
	}, "subnet-shared ok"},

	{"untrusted", func(w *world) { w.makeCA() }, "trust-docker info Docker lacks the CA"},
	{"broken CA", func(w *world) { w.must(os.WriteFile(w.makeCA().Path(), nil, 0o644)) }, "trust bad the CA cannot be used"},
	{"unreadable spec", func(w *world) { w.Spec, w.SpecErr = nil, finding.Failf("two documents") }, "domain warn lok8s.dev (driver: ?)"},
	{"invalid spec", func(w *world) {
		w.Spec = nil
		w.must(os.MkdirAll(w.Domain.Dir(), 0o755))
		w.must(os.WriteFile(w.Domain.SpecPath(), []byte("kind: Lo"), 0o644))
	}, "domain warn lok8s.dev (driver: lo)"},
	{"no project", func(w *world) { w.Spec, w.Domain = nil, project.Domain{} }, "domain info no project here"},
}

func TestScenarios(t *testing.T) {
	for _, scenario := range scenarios {
		t.Run(scenario.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := newWorld(t)
				scenario.spoil(w)
				results := w.examine()
				isWanted := func(r Result) bool {
					return strings.HasPrefix(r.Name+" "+string(r.Status)+" "+r.Message, scenario.want)
				}
				if !slices.ContainsFunc(results, isWanted) || Healthy(results) == strings.Contains(scenario.want, " bad") {
					t.Errorf("want %q in %+v", scenario.want, results)
				}
				for _, r := range results {
					troubling := r.Status == Warn || r.Status == Bad
					if troubling && (!isWanted(r) || r.Remedy == "") || len(r.Message) > panelWidth {
						t.Errorf("unexpected, too long or without a remedy: %+v", r)
					}
				}
			})
		})
	}
}

func TestNothingIsCreated(t *testing.T) {
	w := newWorld(t)
	w.examine()
	if entries, _ := os.ReadDir(w.Env["HOME"]); len(entries) > 0 {
		t.Fatalf("made %v", entries)
	}
}
