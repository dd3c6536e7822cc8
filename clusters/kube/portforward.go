package kube

import (
	"context"
	"errors"
	"io"
	"strconv"
	"time"
)

const (
	// The channels of a port-forward. Each begins with the port's number, in two bytes.
	forwardData  = 0
	forwardError = 1
	portPrefix   = 2

	// forwardLinger is how long the pod may stay silent once the client has finished sending.
	// The protocol cannot close one direction alone. containerd allows the same second.
	forwardLinger = time.Second
)

// Tunnel is one TCP connection to a port of a pod.
type Tunnel struct{ link channels }

// OpenTunnel reaches a pod. Whether anything listens on the port shows only in Carry,
// which must follow.
func (c *Client) OpenTunnel(ctx context.Context, namespace, pod string, port int) (Tunnel, error) {
	link, err := c.openChannels(ctx, c.podRequest(namespace, pod, "portforward").Param("ports", strconv.Itoa(port)), channelsV4)
	return Tunnel{link}, err
}

// Carry copies both ways until either side or ctx ends, and then closes the tunnel and client.
// Its error is the node's reason for giving up, such as a refused connection.
func (t Tunnel) Carry(ctx context.Context, client io.ReadWriteCloser) error {
	defer t.link.close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = client.Close() })
	answered := make(chan struct{}, 1)
	go func() {
		defer cancel()
		if t.link.sendAll(ctx, forwardData, client) == nil {
			awaitSilence(ctx, answered)
		}
	}()
	var begun [forwardError + 1]bool
	for {
		channel, data, err := t.link.receive(ctx)
		if err != nil || channel > forwardError {
			return nil // however the stream ends, the client sees its connection close
		}
		if !begun[channel] {
			begun[channel], data = true, data[min(portPrefix, len(data)):]
		}
		if len(data) == 0 {
			continue
		}
		if channel == forwardError {
			return errors.New(string(data))
		}
		if _, err := client.Write(data); err != nil {
			return nil // the client hung up, which is no fault of the tunnel
		}
		select {
		case answered <- struct{}{}:
		default:
		}
	}
}

func awaitSilence(ctx context.Context, answered <-chan struct{}) {
	for {
		select {
		case <-answered:
		case <-time.After(forwardLinger):
			return
		case <-ctx.Done():
			return
		}
	}
}
