package network

import (
	"net"
	"net/netip"
	"testing"
	"testing/fstest"

	"lok8s.dev/lo/clusters/docker"
	"lok8s.dev/lo/clusters/spec"
)

func TestDynamicRangeAvoidsKeptAddresses(t *testing.T) {
	for _, test := range []struct{ subnet, kept, want string }{
		{"10.0.0.0/24", "10.0.0.2-10.0.0.150", "10.0.0.192/26"},
		{"10.0.0.0/24", "10.0.0.200-10.0.0.250", "10.0.0.128/26"},
		{"10.0.0.0/24", "10.0.0.2-10.0.0.230", "10.0.0.240/28"},
		{"10.0.0.0/25", "10.0.0.2-10.0.0.106", "10.0.0.112/28"},
		{"10.0.0.0/16", "10.0.0.2-10.0.0.150", "10.0.192.0/18"},
		{"10.0.0.0/24", "10.0.0.2-10.0.0.254", "invalid Prefix"},
	} {
		var kept spec.AddressRange
		if err := kept.UnmarshalText([]byte(test.kept)); err != nil {
			t.Fatal(err)
		}
		if got := DynamicRange(netip.MustParsePrefix(test.subnet), []spec.AddressRange{kept}); got.String() != test.want {
			t.Errorf("%s without %s gives %s, want %s", test.subnet, test.kept, got, test.want)
		}
	}
}

func TestPortHolder(t *testing.T) {
	listener, err := net.Listen("tcp4", Loopback(0))
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	port := int(netip.MustParseAddrPort(listener.Addr().String()).Port())
	if got := PortHolder(nil, port); got != "another program" {
		t.Errorf("a listener is %q", got)
	}
	web := docker.Container{Name: "web", Ports: []docker.Port{{Host: port, Container: 80}}}
	if got := PortHolder([]docker.Container{web}, port); got != "the container web" {
		t.Errorf("a container is %q", got)
	}
	listener.Close()
	if got := PortHolder(nil, port); got != "" {
		t.Errorf("a free port is held by %q", got)
	}
}

// A user who may not bind a low port can still see who listens on it.
func TestListenersAreReadFromProc(t *testing.T) {
	proc := fstest.MapFS{"net/tcp": {Data: []byte("sl local rem st\n" +
		"0: 00000000:0050 00000000:0000 0A\n1: 0500000A:01BB 00000000:0000 0A\n2: 00000000:0016 0500000A:9000 01\n")}}
	for port, want := range map[int]bool{80: true, 443: false, 22: false, 81: false} {
		if got := hasListener(proc, port); got != want {
			t.Errorf("port %d: got %v", port, got)
		}
	}
}
