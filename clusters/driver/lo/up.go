package lo

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"lok8s.dev/lo/clusters/docker"
	"lok8s.dev/lo/clusters/driver"
	"lok8s.dev/lo/clusters/kube"
	"lok8s.dev/lo/clusters/network"
	"lok8s.dev/lo/clusters/registry"
	"lok8s.dev/lo/clusters/trust"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/step"
)

const (
	stepCheck      = "engine"
	stepNetwork    = "network"
	stepFiles      = "certificates"
	stepImages     = "images"
	stepRegistries = "registries"
	stepNodes      = "nodes"
	stepDNS        = "dns"

	// The limits only end a hopeless wait: a busy laptop needs a fraction of each.
	createLimit = 20 * time.Minute
	apiLimit    = 4 * time.Minute
	readyLimit  = 6 * time.Minute
)

// upRun is one Up. Each field is set by one step, and read by those that need that step.
type upRun struct {
	*Driver
	request driver.UpRequest

	// Set by checkAll.
	engine *docker.Engine
	seen   survey
	plan   plan
	// holdRegistries leaves the registries, and all that describes them, as they are.
	holdRegistries bool

	ca         *trust.CA    // set by writeFiles; nil for plain HTTP
	hostsFiles docker.Files // set by writeFiles
	nodes      nodeList     // set by ensureNodes
	client     *kube.Client // set by ensureDNS
}

// UpSteps start the registries beside the nodes, and roll out DNS as soon as the API server answers.
func (d *Driver) UpSteps(request driver.UpRequest) []step.Step {
	u := &upRun{Driver: d, request: request}
	return []step.Step{
		{Name: stepCheck, Title: "Docker", Purpose: step.Check, Run: u.checkAll},
		{Name: stepNetwork, Title: "Network", Needs: []string{stepCheck}, Run: u.ensureNetwork},
		{Name: stepFiles, Title: "Certificates", Needs: []string{stepCheck}, Run: u.writeFiles},
		{Name: stepImages, Title: "Images", Needs: []string{stepCheck}, Run: u.pullImages},
		{Name: stepRegistries, Title: "Registries", Needs: []string{stepNetwork, stepFiles, stepImages}, Run: u.ensureRegistries},
		{Name: stepNodes, Title: "Nodes", Needs: []string{stepNetwork, stepFiles, stepImages}, Timeout: createLimit, Run: u.ensureNodes},
		// After the registries, because leaving the shared network can cut connections to the API server.
		{Name: stepDNS, Title: "DNS", Needs: []string{stepNodes, stepRegistries}, Timeout: apiLimit, Run: u.ensureDNS},
		{Name: driver.StepAPI, Title: "Registry access", Needs: []string{stepDNS}, Timeout: apiLimit, Run: u.connectRegistries},
		{Name: driver.StepReady, Title: "Cluster ready", Purpose: step.Check, Needs: []string{driver.StepAPI}, Timeout: readyLimit, Run: u.awaitReady},
	}
}

func (u *upRun) checkAll(ctx context.Context, note step.Note) (err error) {
	if u.engine, u.seen, err = u.surveyFor(ctx, u.request.Desired); err != nil {
		return err
	}
	u.plan = makePlan(u.request.Desired, u.seen)
	if err := u.check(u.plan, u.seen).Err(); err != nil {
		return err
	}
	safeOnly := u.request.SafeOnly && !u.plan.create
	// Addresses follow from the order of the mirrors, so half of such a change cannot be made.
	if u.holdRegistries = safeOnly && u.plan.replacesRegistries; u.holdRegistries && u.seen.record.Spec != nil {
		held := *u.plan.spec
		held.Spec.Registries = u.seen.record.Spec.Spec.Registries
		u.plan.spec = &held
	}
	note(u.seen.engine.Version)
	return u.request.Begin(ctx, driver.Decision{Spec: u.plan.spec, Pending: u.plan.pending(safeOnly), EngineID: u.seen.engine.ID})
}

func (u *upRun) ensureNetwork(ctx context.Context, note step.Note) error {
	if u.plan.create {
		// Those of an unfinished creation, which may be on a network that has to go.
		if err := u.engine.Remove(ctx, u.seen.nodes()...); err != nil {
			return err
		}
	}
	bridge := bridgeFor(u.domain, u.plan.spec)
	note(fmt.Sprintf("%s, %s", bridge.Name, bridge.Subnet))
	return network.Ensure(ctx, u.engine, bridge)
}

func (u *upRun) writeFiles(ctx context.Context, note step.Note) (err error) {
	if u.holdRegistries {
		note("left as they are")
		return nil
	}
	var caPEM []byte
	if u.plan.spec.Spec.Registries.TLS {
		if u.ca, err = trust.EnsureCA(ctx, u.env); err != nil {
			return err
		}
		caPEM = u.ca.CertPEM()
		note("signed by the development CA")
	} else {
		note("none: plain HTTP")
	}
	u.hostsFiles = stamped(registry.HostsFiles(u.plan.spec.Spec, caPEM))
	return u.writeRegistryFiles(u.plan.spec.Spec, u.hostsFiles)
}

func (u *upRun) pullImages(ctx context.Context, note step.Note) error {
	images := []string{registry.Image}
	if u.plan.create {
		images = append(images, shapeOf(u.plan.spec).version().NodeImage())
	}
	for _, image := range images {
		if err := u.engine.EnsureImage(ctx, image, note); err != nil {
			return err
		}
	}
	note("present")
	return nil
}

func (u *upRun) ensureRegistries(ctx context.Context, note step.Note) error {
	if u.holdRegistries {
		note("a change is pending")
		return nil
	}
	set := u.registries(u.engine, u.plan.spec.Spec)
	down, err := set.Ensure(ctx, registry.EnsureOptions{CA: u.ca, KeepRunning: u.request.SafeOnly && !u.plan.create})
	if err != nil {
		return err
	}
	summary := fmt.Sprintf("%d running", len(set.Spec.AllRegistries())-len(down))
	if len(down) > 0 {
		summary += "; down: " + strings.Join(down, ", ")
	}
	note(summary)
	return nil
}

func (u *upRun) ensureNodes(ctx context.Context, note step.Note) (err error) {
	if u.plan.create {
		err = u.createNodes(ctx, note)
	} else {
		err = u.startNodes(ctx, note)
	}
	if err != nil {
		return err
	}
	if _, u.nodes, err = u.findNodes(ctx); err != nil {
		return err
	}
	kubeconfig, err := readKubeconfig(ctx, u.engine, u.nodes)
	if err != nil {
		return err
	}
	note(strings.Join(names(u.nodes), ", "))
	return u.writeKubeconfig(u.nodes.clusterName(), kubeconfig)
}

func (u *upRun) startNodes(ctx context.Context, note step.Note) error {
	var all errgroup.Group
	for _, node := range u.seen.nodes().stopped() {
		note("starting")
		all.Go(func() error { return u.engine.Start(ctx, node) })
	}
	err := all.Wait()
	if err != nil && ctx.Err() == nil {
		return finding.Failf("%s", err).WithHint("If that cannot be put right, start again with lo down and lo up; this deletes the cluster's data.")
	}
	return err
}

func (u *upRun) awaitAPI(ctx context.Context, note step.Note) error {
	for err := u.client.Ping(ctx); err != nil; err = u.client.Ping(ctx) {
		note("waiting for the API server")
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w (the API server's last answer: %s)", context.Cause(ctx), err.Error())
		case <-time.After(250 * time.Millisecond):
		}
	}
	return nil
}

func (u *upRun) ensureDNS(ctx context.Context, note step.Note) (err error) {
	if u.client, err = u.connectAPI(ctx, u.engine, u.nodes); err != nil {
		return err
	}
	if err := u.awaitAPI(ctx, note); err != nil {
		return err
	}
	rolled, err := applyDNS(ctx, u.client, u.plan.spec.Spec.CoreDNS)
	if rolled {
		note("configured")
	} else {
		note("unchanged")
	}
	return err
}

// joinShared attaches the nodes to the shared network. Before Docker 28 that can publish
// their ports anew, so it must not run beside a request to the API server.
func (u *upRun) joinShared(ctx context.Context, shared string, note step.Note) error {
	// Listed again, because the registries' step may have detached them meanwhile.
	_, nodes, err := u.findNodes(ctx)
	if err != nil {
		return err
	}
	for _, node := range nodes.kubernetes() {
		if !slices.Contains(node.Networks, shared) {
			if err := u.engine.Attach(ctx, node, shared); err != nil {
				return err
			}
		}
	}
	return u.awaitAPI(ctx, note)
}

// connectRegistries lets the nodes reach the registries, and tells tools where they are.
func (u *upRun) connectRegistries(ctx context.Context, note step.Note) error {
	if u.holdRegistries {
		note("left as it is")
		return nil
	}
	set := u.registries(u.engine, u.plan.spec.Spec)
	if shared := set.SharedNetwork(); shared != "" {
		if err := u.joinShared(ctx, shared, note); err != nil {
			return err
		}
	}
	var all errgroup.Group
	for _, node := range u.nodes.kubernetes() {
		all.Go(func() error { return repairHostsFiles(ctx, u.engine, node, u.hostsFiles) })
	}
	all.Go(func() error {
		hosting, err := set.Hosting(ctx)
		if err != nil {
			return err
		}
		note("push to " + hosting.Host)
		_, err = u.client.Apply(ctx, []*unstructured.Unstructured{
			kube.ConfigMap("kube-system", "lok8s-registries", registry.Directory(set.Spec)),
			kube.ConfigMap("kube-public", "local-registry-hosting", hosting.Data()),
		}, "")
		return err
	})
	return all.Wait()
}

func (u *upRun) awaitReady(ctx context.Context, note step.Note) error {
	note("waiting for the nodes")
	count := len(u.nodes.kubernetes())
	if err := u.client.WaitNodesReady(ctx, count); err != nil {
		return err
	}
	note("waiting for DNS")
	if err := awaitDNS(ctx, u.client, u.plan.create || len(u.seen.nodes().stopped()) > 0); err != nil {
		return err
	}
	note(fmt.Sprintf("%d of %d nodes", count, count))
	return nil
}
