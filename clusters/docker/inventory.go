package docker

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"strings"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/events"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/network"
	"github.com/docker/docker/api/types/volume"
	"golang.org/x/sync/errgroup"
)

// Container is a container as the engine lists it.
type Container struct {
	ID   string
	Name string
	// State is Docker's word: created, running, paused, restarting, exited and so on.
	State  string
	Labels Labels
	// Networks names those it is attached to, even while it is stopped.
	Networks []string
	// Ports holds the published TCP ports; none while it is stopped.
	Ports []Port
}

// Running reports whether the container's processes run.
func (c Container) Running() bool { return c.State == container.StateRunning }

// Port is a container's TCP port, published on the host.
type Port struct {
	Host, Container int
}

// Network is a Docker network.
type Network struct {
	ID      string
	Name    string
	Subnets []netip.Prefix
	Labels  Labels
}

// Volume is a Docker volume.
type Volume struct {
	Name   string
	Labels Labels
}

// Inventory is everything that an engine holds, each list sorted by name.
type Inventory struct {
	Containers []Container
	Networks   []Network
	Volumes    []Volume
}

// Inventory lists all containers, networks and volumes.
func (e *Engine) Inventory(ctx context.Context) (Inventory, error) {
	var all Inventory
	var group errgroup.Group
	group.Go(func() (err error) { all.Containers, err = e.Containers(ctx, nil); return err })
	group.Go(func() (err error) { all.Networks, err = e.Networks(ctx); return err })
	group.Go(func() (err error) { all.Volumes, err = e.volumes(ctx); return err })
	err := group.Wait()
	return all, err
}

// Containers lists those that carry the labels, running or not, by name.
func (e *Engine) Containers(ctx context.Context, with Labels) ([]Container, error) {
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	listed, err := e.api.ContainerList(ctx, container.ListOptions{All: true, Filters: with.filter()})
	if err != nil {
		return nil, e.failed(err, "listing containers")
	}
	containers := make([]Container, len(listed))
	for i, raw := range listed {
		containers[i] = containerFrom(raw)
	}
	slices.SortFunc(containers, func(a, b Container) int { return cmp.Compare(a.Name, b.Name) })
	return containers, nil
}

func containerFrom(raw container.Summary) Container {
	c := Container{ID: raw.ID, State: raw.State, Labels: raw.Labels}
	for _, name := range raw.Names {
		// The other names, with a second slash, come from links.
		if name = strings.TrimPrefix(name, "/"); !strings.Contains(name, "/") {
			c.Name = name
		}
	}
	if raw.NetworkSettings != nil {
		for name := range raw.NetworkSettings.Networks {
			c.Networks = append(c.Networks, name)
		}
	}
	for _, port := range raw.Ports {
		if port.PublicPort != 0 && port.Type == "tcp" {
			c.Ports = append(c.Ports, Port{Host: int(port.PublicPort), Container: int(port.PrivatePort)})
		}
	}
	return c
}

// Networks lists all networks, by name.
func (e *Engine) Networks(ctx context.Context) ([]Network, error) {
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	listed, err := e.api.NetworkList(ctx, network.ListOptions{})
	if err != nil {
		return nil, e.failed(err, "listing networks")
	}
	networks := make([]Network, len(listed))
	for i, raw := range listed {
		networks[i] = Network{ID: raw.ID, Name: raw.Name, Labels: raw.Labels}
		for _, config := range raw.IPAM.Config {
			if subnet, err := netip.ParsePrefix(config.Subnet); err == nil {
				networks[i].Subnets = append(networks[i].Subnets, subnet)
			}
		}
	}
	slices.SortFunc(networks, func(a, b Network) int { return cmp.Compare(a.Name, b.Name) })
	return networks, nil
}

func (e *Engine) volumes(ctx context.Context) ([]Volume, error) {
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	listed, err := e.api.VolumeList(ctx, volume.ListOptions{})
	if err != nil {
		return nil, e.failed(err, "listing volumes")
	}
	volumes := make([]Volume, len(listed.Volumes))
	for i, raw := range listed.Volumes {
		volumes[i] = Volume{Name: raw.Name, Labels: raw.Labels}
	}
	slices.SortFunc(volumes, func(a, b Volume) int { return cmp.Compare(a.Name, b.Name) })
	return volumes, nil
}

// WatchContainers calls changed once it is listening, and then whenever a container
// whose labels match starts, stops, is paused or goes. It returns when ctx ends or
// the engine breaks the stream.
func (e *Engine) WatchContainers(ctx context.Context, match func(Labels) bool, changed func()) error {
	wanted := filters.NewArgs(filters.Arg("type", string(events.ContainerEventType)))
	for _, action := range []events.Action{
		events.ActionStart, events.ActionDie, events.ActionPause, events.ActionUnPause, events.ActionDestroy,
	} {
		wanted.Add("event", string(action))
	}
	messages, broken := e.api.Events(ctx, events.ListOptions{Filters: wanted})
	changed()
	for {
		select {
		case message := <-messages:
			if match(message.Actor.Attributes) {
				changed()
			}
		case err := <-broken:
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			return e.failed(err, "following Docker's events")
		}
	}
}
