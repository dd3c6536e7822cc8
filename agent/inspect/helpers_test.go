package inspect

import (
	"context"
	"net"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/clusters/kube"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got error %v, want one with %q", err, words)
	}
}

// await polls until get returns text that matches pattern, and returns that text.
func await(t *testing.T, pattern string, get func() string) string {
	t.Helper()
	wanted := regexp.MustCompile(pattern)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		got := get()
		if wanted.MatchString(got) {
			return got
		}
		if time.Now().After(deadline) {
			t.Fatalf("got %q, want a match for %q", got, pattern)
		}
	}
}

// transcript collects lines from other goroutines.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (r *transcript) Write(data []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.text.Write(data)
}

func (r *transcript) add(line string) { _, _ = r.Write([]byte(line + "\n")) }

func (r *transcript) String() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.text.String()
}

// background runs work until the test ends.
func background(t *testing.T, work func(context.Context) error) {
	done := make(chan error)
	go func() { done <- work(t.Context()) }()
	t.Cleanup(func() { must(t, <-done) })
}

func followed(t *testing.T, client *kube.Client, ref api.WorkloadRef, tail int) *transcript {
	var seen transcript
	background(t, func(ctx context.Context) error {
		return FollowLogs(ctx, client, ref, tail, func(lines []api.LogLine) {
			for _, line := range lines {
				seen.add(line.Text)
			}
		})
	})
	return &seen
}

// forwarded returns the address of a new forward, and its reports, each in brackets.
func forwarded(t *testing.T, client *kube.Client, ref api.WorkloadRef, port int) (*net.TCPAddr, *transcript) {
	t.Helper()
	probe, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	address := probe.Addr().(*net.TCPAddr)
	must(t, probe.Close())
	var reports transcript
	background(t, func(ctx context.Context) error {
		return Forward(ctx, client, ref, api.Port{Host: address.Port, Container: port}, func(detail string) { reports.add("[" + detail + "]") })
	})
	await(t, `^\[\]`, reports.String)
	return address, &reports
}
