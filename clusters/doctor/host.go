package doctor

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"math/bits"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"lok8s.dev/lo/clusters/docker"
	"lok8s.dev/lo/internal/proc"
)

// host is all that the checks ask of the machine.
type host struct {
	askDocker func(context.Context, proc.Env) (docker.Info, docker.Inventory, error)
	// proc is Linux's /proc. Elsewhere it is empty, and what is read from it is unknown.
	proc       fs.FS
	interfaces func() []route
	bind       func(port int) error
}

func thisHost() host {
	return host{askDocker: askDocker, proc: os.DirFS("/proc"), interfaces: interfaceRoutes, bind: trialBind}
}

func askDocker(ctx context.Context, env proc.Env) (docker.Info, docker.Inventory, error) {
	engine, err := docker.Connect(ctx, env)
	if err != nil {
		return docker.Info{}, docker.Inventory{}, err
	}
	defer engine.Close()
	info, err := engine.Info(ctx)
	if err != nil {
		return docker.Info{}, docker.Inventory{}, err
	}
	inventory, err := engine.Inventory(ctx)
	return info, inventory, err
}

// table splits a file of /proc into rows and columns.
func (h host) table(name string) [][]string {
	data, _ := fs.ReadFile(h.proc, name)
	var rows [][]string
	for line := range strings.Lines(string(data)) {
		rows = append(rows, strings.Fields(line))
	}
	return rows
}

func (h host) sysctl(name string) (value int, known bool) {
	data, _ := fs.ReadFile(h.proc, "sys/"+strings.ReplaceAll(name, ".", "/"))
	value, err := strconv.Atoi(strings.TrimSpace(string(data)))
	return value, err == nil
}

// portInUse asks about loopback, where lo opens its ports.
func (h host) portInUse(port int) bool {
	err := h.bind(port)
	if errors.Is(err, fs.ErrPermission) { // says nothing about the port, which Docker may still bind
		return h.hasListener(port)
	}
	return errors.Is(err, syscall.EADDRINUSE)
}

// hasListener looks for a listener on loopback or on all addresses. One on another
// address alone is not in the way.
func (h host) hasListener(port int) bool {
	const listening = "0A"
	loopback := fmt.Sprintf("%08X", binary.NativeEndian.Uint32([]byte{127, 0, 0, 1}))
	return slices.ContainsFunc(slices.Concat(h.table("net/tcp"), h.table("net/tcp6")), func(row []string) bool {
		if len(row) < 4 || row[3] != listening {
			return false
		}
		address, samePort := strings.CutSuffix(row[1], fmt.Sprintf(":%04X", port))
		return samePort && (address == loopback || strings.Trim(address, "0") == "")
	})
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

// route is a range that this machine reaches through a device.
type route struct {
	to     netip.Prefix
	device string
}

func (h host) routes() []route {
	routes := h.interfaces()
	for _, row := range h.table("net/route") {
		if len(row) < 8 {
			continue
		}
		destination, destinationErr := strconv.ParseUint(row[1], 16, 32)
		mask, maskErr := strconv.ParseUint(row[7], 16, 32)
		if destinationErr == nil && maskErr == nil {
			address := [4]byte(binary.NativeEndian.AppendUint32(nil, uint32(destination)))
			routes = append(routes, route{to: netip.PrefixFrom(netip.AddrFrom4(address), bits.OnesCount64(mask)), device: row[0]})
		}
	}
	return routes
}

func interfaceRoutes() []route {
	var routes []route
	devices, _ := net.Interfaces()
	for _, device := range devices {
		addresses, _ := device.Addrs()
		for _, address := range addresses {
			if prefix, err := netip.ParsePrefix(address.String()); err == nil {
				routes = append(routes, route{to: prefix.Masked(), device: device.Name})
			}
		}
	}
	return routes
}
