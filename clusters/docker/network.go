package docker

import (
	"context"
	"net/netip"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/network"
	"github.com/docker/docker/api/types/versions"
	"github.com/docker/docker/api/types/volume"
)

const mtuOption = "com.docker.network.driver.mtu"

// Bridge describes a bridge network.
type Bridge struct {
	Name   string
	Subnet netip.Prefix
	// Dynamic is the part of Subnet from which Docker hands out addresses; zero for all of it.
	Dynamic netip.Prefix
	Labels  Labels
}

// CreateBridge makes the network, with the MTU that the engine's default bridge was given.
func (e *Engine) CreateBridge(ctx context.Context, bridge Bridge) error {
	ctx, cancel := context.WithTimeout(ctx, changeLimit)
	defer cancel()
	// Without a gateway Docker takes the first address of the dynamic range.
	addresses := network.IPAMConfig{Subnet: bridge.Subnet.String(), Gateway: bridge.Subnet.Addr().Next().String()}
	if bridge.Dynamic.IsValid() {
		addresses.IPRange = bridge.Dynamic.String()
	}
	options := map[string]string{"com.docker.network.bridge.enable_ip_masquerade": "true"}
	if standard, err := e.api.NetworkInspect(ctx, network.NetworkBridge, network.InspectOptions{}); err == nil && standard.Options[mtuOption] != "" {
		options[mtuOption] = standard.Options[mtuOption]
	}
	_, err := e.api.NetworkCreate(ctx, bridge.Name, network.CreateOptions{
		Driver: "bridge", IPAM: &network.IPAM{Config: []network.IPAMConfig{addresses}}, Options: options, Labels: bridge.Labels,
	})
	return e.failed(err, "creating the network %s", bridge.Name)
}

// RemoveNetwork removes the network, if it is still there.
func (e *Engine) RemoveNetwork(ctx context.Context, n Network) error {
	ctx, cancel := context.WithTimeout(ctx, changeLimit)
	defer cancel()
	return e.failed(unlessGone(e.api.NetworkRemove(ctx, n.ID)), "removing the network %s", n.Name)
}

// Attach connects a container to a further network. From Docker 28 its default route stays where it is.
func (e *Engine) Attach(ctx context.Context, c Container, networkName string) error {
	ctx, cancel := context.WithTimeout(ctx, changeLimit)
	defer cancel()
	settings := &network.EndpointSettings{}
	if versions.GreaterThanOrEqualTo(e.api.ClientVersion(), "1.48") {
		settings.GwPriority = -1
	}
	return e.failed(e.api.NetworkConnect(ctx, networkName, c.ID, settings), "attaching %s to %s", c.Name, networkName)
}

// Detach disconnects a container from a network.
func (e *Engine) Detach(ctx context.Context, c Container, networkName string) error {
	ctx, cancel := context.WithTimeout(ctx, changeLimit)
	defer cancel()
	return e.failed(unlessGone(e.api.NetworkDisconnect(ctx, networkName, c.ID, true)), "detaching %s from %s", c.Name, networkName)
}

// CreateVolume makes a volume. One that exists is left as it is.
func (e *Engine) CreateVolume(ctx context.Context, name string, labels Labels) error {
	ctx, cancel := context.WithTimeout(ctx, changeLimit)
	defer cancel()
	_, err := e.api.VolumeCreate(ctx, volume.CreateOptions{Name: name, Labels: labels})
	return e.failed(err, "creating the volume %s", name)
}

// RemoveVolume removes the volume, if it is still there.
func (e *Engine) RemoveVolume(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, changeLimit)
	defer cancel()
	return e.failed(unlessGone(e.api.VolumeRemove(ctx, name, false)), "removing the volume %s", name)
}

func unlessGone(err error) error {
	if cerrdefs.IsNotFound(err) {
		return nil
	}
	return err
}
