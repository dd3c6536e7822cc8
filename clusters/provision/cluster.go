// Package provision is where each operation on a cluster is written, once, for the
// agent and the command line alike. An operation holds the cluster's lock, and
// records what the user wants before it changes anything.
package provision

import (
	"context"

	"lok8s.dev/lo/clusters/docker"
	"lok8s.dev/lo/clusters/driver"
	"lok8s.dev/lo/clusters/driver/lo"
	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/project"
)

// Cluster is the cluster of one domain, whether or not it exists. It is safe for concurrent use.
type Cluster struct {
	env    proc.Env
	store  intent.Store
	driver driver.Driver
	// local is the driver again, for what only a cluster in Docker has.
	local *lo.Driver
}

// Open touches nothing: connections are made when they are first needed.
func Open(domain project.Domain, env proc.Env) *Cluster {
	store := intent.For(domain, env)
	local := lo.New(domain, env, store)
	return &Cluster{env: env, store: store, driver: local, local: local}
}

// Close releases the connections.
func (c *Cluster) Close() { c.driver.Close() }

// Observe looks at the cluster. An error means that Docker does not answer.
func (c *Cluster) Observe(ctx context.Context) (driver.Observed, error) { return c.driver.Observe(ctx) }

// Watch calls changed once it is listening, and then whenever a node or a registry
// starts, stops or goes. It returns when ctx ends or Docker breaks the stream.
func (c *Cluster) Watch(ctx context.Context, changed func()) error {
	return c.driver.Watch(ctx, changed)
}

// Plan lists the differences between desired and what exists, or says why Up would refuse.
func (c *Cluster) Plan(ctx context.Context, desired *spec.Cluster) ([]driver.Change, error) {
	if err := desired.Unsupported.Err(); err != nil {
		return nil, err
	}
	return c.driver.Plan(ctx, desired)
}

// Kubeconfig gives access to this cluster and no other. It fails if there is no cluster.
func (c *Cluster) Kubeconfig(ctx context.Context) ([]byte, error) { return c.driver.Kubeconfig(ctx) }

// KubeconfigPath is where Up keeps the private copy of the kubeconfig, from StepAPI on.
func (c *Cluster) KubeconfigPath() string { return c.local.KubeconfigPath() }

// Engine is the Docker engine that holds the cluster. Close closes it.
func (c *Cluster) Engine(ctx context.Context) (*docker.Engine, error) { return c.local.Engine(ctx) }
