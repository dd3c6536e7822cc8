package doctor

import (
	"context"
	"encoding/binary"
	"io/fs"
	"math/bits"
	"net"
	"net/netip"
	"os"
	"strconv"
	"strings"

	"lok8s.dev/lo/clusters/docker"
	"lok8s.dev/lo/clusters/network"
	"lok8s.dev/lo/internal/proc"
)

// host is all that the checks ask of the machine.
type host struct {
	askDocker func(context.Context, proc.Env) (docker.Info, docker.Inventory, error)
	// proc is Linux's /proc. Elsewhere it is empty, and what is read from it is unknown.
	proc       fs.FS
	interfaces func() []route
	portInUse  func(port int) bool
	// sysctlDir holds the kernel settings that are applied at boot.
	sysctlDir string
	isRoot    bool
}

func thisHost() host {
	return host{
		askDocker: askDocker, proc: os.DirFS("/proc"), interfaces: interfaceRoutes, portInUse: network.PortInUse,
		sysctlDir: "/etc/sysctl.d", isRoot: os.Geteuid() == 0,
	}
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
