package network

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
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
	if PortInUse(port) {
		return "another program"
	}
	return ""
}

// PortInUse reports whether something listens on a TCP port of loopback.
func PortInUse(port int) bool {
	err := trialBind(port)
	if errors.Is(err, fs.ErrPermission) { // says nothing about the port, which Docker may still bind
		return hasListener(os.DirFS("/proc"), port)
	}
	return errors.Is(err, syscall.EADDRINUSE)
}

// hasListener looks in Linux's /proc for a listener on loopback or on all addresses.
// One on another address alone is not in the way.
func hasListener(proc fs.FS, port int) bool {
	const listening = "0A"
	loopback := fmt.Sprintf("%08X", binary.NativeEndian.Uint32([]byte{127, 0, 0, 1}))
	for _, table := range []string{"net/tcp", "net/tcp6"} {
		data, _ := fs.ReadFile(proc, table)
		for line := range strings.Lines(string(data)) {
			row := strings.Fields(line)
			if len(row) < 4 || row[3] != listening {
				continue
			}
			address, samePort := strings.CutSuffix(row[1], fmt.Sprintf(":%04X", port))
			if samePort && (address == loopback || strings.Trim(address, "0") == "") {
				return true
			}
		}
	}
	return false
}

// trialBind binds without listening. On Linux that takes the port from nobody who
// wants it at the same moment, as Tilt or Docker may.
func trialBind(port int) error {
	syscall.ForkLock.RLock() // no child may inherit the socket
	defer syscall.ForkLock.RUnlock()
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		return err
	}
	defer syscall.Close(socket)
	if err := syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1); err != nil {
		return err
	}
	return syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: port})
}
