package lo

import (
	"context"
	"fmt"
	"strings"

	"lok8s.dev/lo/clusters/docker"
	"lok8s.dev/lo/clusters/driver"
	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/clusters/network"
	"lok8s.dev/lo/clusters/registry"
	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/project"
)

// survey is the intent and the observed state that a plan is made from.
type survey struct {
	domain project.Domain
	record intent.Record
	engine docker.Info
	held   docker.Inventory
	certs  registry.Certificates
	// dnsHash is that of the configuration which CoreDNS runs with; nil if nobody asked or answered.
	dnsHash *string
}

// survey refuses an engine other than the one that holds the cluster.
func (d *Driver) survey(ctx context.Context) (*docker.Engine, survey, error) {
	engine, err := d.Engine(ctx)
	if err != nil {
		return nil, survey{}, err
	}
	seen := survey{domain: d.domain}
	if seen.record, err = d.store.Read(); err != nil {
		return nil, survey{}, err
	}
	if seen.engine, err = engine.Info(ctx); err != nil {
		return nil, survey{}, err
	}
	if seen.held, err = engine.Inventory(ctx); err != nil {
		return nil, survey{}, err
	}
	return engine, seen, seen.checkEngine(engine.Host(), d.store.Dir)
}

func (s survey) nodes() nodeList { return nodesOf(s.domain, s.held.Containers) }

// plan is what Up would do.
type plan struct {
	// spec is the desired one, with the shape of the nodes if they exist.
	spec *spec.Cluster
	// create is set when there are no nodes, or only those of an unfinished creation.
	create bool
	// replacesRegistries is set when running registries would get other settings.
	replacesRegistries bool
	changes            []driver.Change
}

func (p *plan) add(impact driver.Impact, format string, args ...any) {
	p.changes = append(p.changes, driver.Change{Impact: impact, Summary: fmt.Sprintf(format, args...)})
}

// addEach adds one change for all of names, if there are any.
func (p *plan) addEach(impact driver.Impact, format string, names []string) {
	if len(names) > 0 {
		p.add(impact, format, strings.Join(names, ", "))
	}
}

// makePlan is a pure function.
func makePlan(desired *spec.Cluster, seen survey) plan {
	nodes := seen.nodes()
	built, known := nodes.shape()
	p := plan{spec: desired, create: len(nodes) == 0 || nodes.unfinished(seen.record), changes: []driver.Change{}}
	if !p.create && known {
		p.spec = built.imposeOn(desired)
	}

	if bridge := bridgeFor(seen.domain, p.spec); !network.Exists(bridge, seen.held.Networks) {
		p.add(driver.Safe, "create the network %s (%s)", bridge.Name, bridge.Subnet)
	}
	diff := registry.Set{Domain: seen.domain, Spec: p.spec.Spec}.Diff(seen.held, seen.certs)
	p.replacesRegistries = len(diff.Replace) > 0
	p.addEach(driver.Safe, "start the registries %s", diff.Start)
	p.addEach(driver.Safe, "remove %s and keep the contents", diff.Remove)
	p.addEach(driver.Disruptive, "restart the registries %s with new settings", diff.Replace)
	p.addEach(driver.Disruptive, "restart the registries %s with a new certificate", diff.Recertify)

	if p.create {
		wanted := shapeOf(desired)
		p.addEach(driver.Safe, "remove %s, left by an interrupted creation", names(nodes))
		p.add(driver.Safe, "create %s from %s", strings.Join(wanted.containerNames(), ", "), wanted.version().NodeImage())
		return p
	}
	p.addEach(driver.Safe, "start %s", names(nodes.stopped()))
	if seen.dnsHash != nil && *seen.dnsHash != dnsHash(dnsFiles(desired.Spec.CoreDNS)) {
		p.add(driver.Safe, "roll out the new DNS configuration")
	}
	if known {
		p.addReshaping(built, shapeOf(desired), nodes)
	}
	return p
}

func (p *plan) addReshaping(built, wanted shape, nodes nodeList) {
	for _, change := range built.changesTo(wanted) {
		p.add(driver.Destructive, "%s", change)
	}
	for _, name := range built.containerNames() {
		if _, exists := nodes.named(name); !exists {
			p.add(driver.Destructive, "replace %s, whose container was removed", name)
		}
	}
}

// pending lists the changes that Up leaves undone.
func (p plan) pending(safeOnly bool) []driver.Change {
	var pending []driver.Change
	for _, change := range p.changes {
		if change.Impact == driver.Destructive || safeOnly && change.Impact == driver.Disruptive {
			pending = append(pending, change)
		}
	}
	return pending
}

func names(containers []docker.Container) []string {
	all := make([]string, len(containers))
	for i, c := range containers {
		all[i] = c.Name
	}
	return all
}

func bridgeFor(domain project.Domain, c *spec.Cluster) docker.Bridge {
	var kept []spec.AddressRange
	if pool := c.Spec.LoadBalancer.Pool; pool.First.IsValid() {
		kept = append(kept, pool)
	}
	for _, ip := range c.Spec.NodeAddresses(len(shapeOf(c).containerNames())) {
		kept = append(kept, spec.AddressRange{First: ip, Last: ip})
	}
	for _, r := range c.Spec.AllRegistries() {
		kept = append(kept, spec.AddressRange{First: r.IP, Last: r.IP})
	}
	return docker.Bridge{
		Name: c.Spec.Network.Name, Subnet: c.Spec.Network.CIDR, Labels: docker.LabelsOf(domain),
		Dynamic: network.DynamicRange(c.Spec.Network.CIDR, kept),
	}
}

// Plan lists the changes, after the same checks as Up.
func (d *Driver) Plan(ctx context.Context, desired *spec.Cluster) ([]driver.Change, error) {
	engine, seen, err := d.surveyFor(ctx, desired)
	if err != nil {
		return nil, err
	}
	if nodes := seen.nodes(); len(nodes) > 0 && len(nodes.stopped()) == 0 {
		limited, cancel := context.WithTimeout(ctx, lookLimit)
		defer cancel()
		if client, err := d.connectAPI(limited, engine, nodes); err == nil {
			defer client.Close()
			if hash, err := runningDNSHash(limited, client); err == nil {
				seen.dnsHash = &hash
			}
		}
	}
	p := makePlan(desired, seen)
	return p.changes, d.check(p, seen).Err()
}

// surveyFor also reads the certificates that desired needs.
func (d *Driver) surveyFor(ctx context.Context, desired *spec.Cluster) (*docker.Engine, survey, error) {
	engine, seen, err := d.survey(ctx)
	if err == nil {
		seen.certs, err = d.registries(engine, desired.Spec).ReadCertificates()
	}
	return engine, seen, err
}
