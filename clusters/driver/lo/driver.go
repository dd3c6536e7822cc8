// Package lo is the driver for kind: Lo. It runs a kind cluster in Docker, on a
// network of its own and beside its registries.
package lo

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"lok8s.dev/lo/clusters/docker"
	"lok8s.dev/lo/clusters/driver"
	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/clusters/kube"
	"lok8s.dev/lo/clusters/registry"
	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/project"
)

// lookLimit is how long a look at the cluster waits for the API server.
const lookLimit = 8 * time.Second

// Driver implements driver.Driver for one domain.
type Driver struct {
	domain project.Domain
	env    proc.Env
	store  intent.Store

	mu     sync.Mutex
	engine *docker.Engine // nil until a connection has succeeded
}

// New touches nothing.
func New(domain project.Domain, env proc.Env, store intent.Store) *Driver {
	return &Driver{domain: domain, env: env, store: store}
}

// Engine connects to Docker, once.
func (d *Driver) Engine(ctx context.Context) (*docker.Engine, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.engine == nil {
		engine, err := docker.Connect(ctx, d.env)
		if err != nil {
			return nil, err
		}
		d.engine = engine
	}
	return d.engine, nil
}

// Close releases the connection to Docker.
func (d *Driver) Close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.engine != nil {
		d.engine.Close()
	}
}

// Watch follows the cluster's containers and the shared mirrors.
func (d *Driver) Watch(ctx context.Context, changed func()) error {
	engine, err := d.Engine(ctx)
	if err != nil {
		return err
	}
	return engine.WatchContainers(ctx, func(labels docker.Labels) bool {
		return labels.OwnedBy(d.domain) || labels[docker.LabelShared] != ""
	}, changed)
}

// Observe asks Docker, and the API server only if the nodes run.
func (d *Driver) Observe(ctx context.Context) (driver.Observed, error) {
	engine, nodes, err := d.findNodes(ctx)
	if err != nil || len(nodes) == 0 {
		return driver.Observed{State: driver.Absent}, err
	}
	observed := driver.Observed{State: driver.Stopped, Name: nodes.clusterName()}
	if _, err := os.Stat(d.KubeconfigPath()); err == nil {
		observed.Kubeconfig = d.KubeconfigPath()
	}
	stopped := nodes.stopped()
	if len(stopped) > 0 {
		observed.Detail = fmt.Sprintf("%s is %s", stopped[0].Name, stopped[0].State)
		return observed, nil
	}
	observed.State = driver.Running
	if err := d.askAPI(ctx, engine, nodes, &observed); err != nil {
		observed.State, observed.Detail = driver.Unreachable, err.Error()
		if record, _ := d.store.Read(); nodes.unfinished(record) {
			observed.Detail = "its creation has not finished"
		}
	}
	return observed, context.Cause(ctx)
}

func (d *Driver) askAPI(ctx context.Context, engine *docker.Engine, nodes nodeList, observed *driver.Observed) error {
	ctx, cancel := context.WithTimeout(ctx, lookLimit)
	defer cancel()
	client, err := d.connectAPI(ctx, engine, nodes)
	if err != nil {
		return err
	}
	defer client.Close()
	if observed.Nodes, err = client.Nodes(ctx); err != nil {
		return err
	}
	observed.Claims, err = client.Claims(ctx)
	return err
}

// connectAPI prefers the private kubeconfig, since reading the node's is slow on some engines.
func (d *Driver) connectAPI(ctx context.Context, engine *docker.Engine, nodes nodeList) (*kube.Client, error) {
	kubeconfig, err := os.ReadFile(d.KubeconfigPath())
	if err != nil {
		if kubeconfig, err = readKubeconfig(ctx, engine, nodes); err != nil {
			return nil, err
		}
	}
	return kube.Connect(kubeconfig)
}

// Registries is those that desired lists, on the network that the nodes are on.
func (d *Driver) Registries(ctx context.Context, desired *spec.Cluster) (registry.Set, error) {
	engine, nodes, err := d.findNodes(ctx)
	if err != nil {
		return registry.Set{}, err
	}
	if built, known := nodes.shape(); known {
		desired = built.imposeOn(desired)
	}
	return d.registries(engine, desired.Spec), nil
}

// Cache is the cluster's cache registry, whether or not it exists.
func (d *Driver) Cache(ctx context.Context) (registry.Cache, error) {
	engine, err := d.Engine(ctx)
	return registry.Cache{Engine: engine, Domain: d.domain, Env: d.env}, err
}

// ForgetImage takes a name from the image that the running nodes hold under it, so that
// the next pod pulls it again. Containers that run it are not disturbed.
func (d *Driver) ForgetImage(ctx context.Context, ref string) error {
	engine, nodes, err := d.findNodes(ctx)
	if err != nil || len(nodes) == 0 {
		return err
	}
	var all errgroup.Group
	for _, node := range nodes.kubernetes() {
		if node.Running() {
			all.Go(func() error {
				// crictl rmi would take all of the image's other names too.
				_, err := engine.Exec(ctx, node, nil, "ctr", "--namespace", "k8s.io", "images", "rm", ref)
				return err
			})
		}
	}
	return all.Wait()
}

func (d *Driver) registries(engine *docker.Engine, s spec.Spec) registry.Set {
	return registry.Set{Engine: engine, Domain: d.domain, Env: d.env, StateDir: d.store.Dir, Spec: s}
}

func (d *Driver) findNodes(ctx context.Context) (*docker.Engine, nodeList, error) {
	engine, err := d.Engine(ctx)
	if err != nil {
		return nil, nil, err
	}
	containers, err := engine.Containers(ctx, docker.Labels{docker.LabelCluster: d.domain.ID()})
	return engine, nodesOf(d.domain, containers), err
}

// nodeList is the containers that kind made for one cluster: its nodes, and the
// load balancer in front of several control planes.
type nodeList []docker.Container

func nodesOf(domain project.Domain, containers []docker.Container) nodeList {
	return slices.DeleteFunc(slices.Clone(containers), func(c docker.Container) bool {
		return !c.Labels.OwnedBy(domain) || c.Labels[docker.LabelKindCluster] == ""
	})
}

func (l nodeList) clusterName() string { return l[0].Labels[docker.LabelKindCluster] }

func (l nodeList) named(name string) (docker.Container, bool) {
	i := slices.IndexFunc(l, func(c docker.Container) bool { return c.Name == name })
	if i < 0 {
		return docker.Container{}, false
	}
	return l[i], true
}

func (l nodeList) stopped() nodeList {
	return slices.DeleteFunc(slices.Clone(l), docker.Container.Running)
}

// kubernetes leaves out the load balancer.
func (l nodeList) kubernetes() nodeList {
	return slices.DeleteFunc(slices.Clone(l), func(c docker.Container) bool { return c.Name == balancerName(l.clusterName()) })
}

// unfinished reports whether these nodes come from a creation that never completed.
// Nobody has been given access to such a cluster, so it holds no data.
func (l nodeList) unfinished(record intent.Record) bool {
	return len(l) > 0 && record.Unfinished != "" &&
		!slices.ContainsFunc(l, func(c docker.Container) bool { return c.Labels[labelCreation] != record.Unfinished })
}
