package network

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"syscall"

	"lok8s.dev/lo/clusters/docker"
)

// Loopback is the address of a port on 127.0.0.1, the only place where lo publishes any.
func Loopback(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }

// PortHolder describes who has a TCP port of this machine, or returns "" if it is free.
func PortHolder(containers []docker.Container, port int) string {
	for _, c := range containers {
		if !slices.ContainsFunc(c.Ports, func(p docker.Port) bool { return p.Host == port }) {
			continue
		}
		if c.Labels[docker.LabelRoot] != "" {
			return fmt.Sprintf("the container %s of %s", c.Name, c.Labels.Owner())
		}
		return "the container " + c.Name
	}
	listener, err := net.Listen("tcp4", Loopback(port))
	if err == nil {
		_ = listener.Close()
	}
	// A low port that we may not bind is not taken: the engine binds it, with its own rights.
	if errors.Is(err, syscall.EADDRINUSE) {
		return "another program"
	}
	return ""
}
