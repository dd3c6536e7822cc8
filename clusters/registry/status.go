package registry

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"lok8s.dev/lo/clusters/docker"
	"lok8s.dev/lo/clusters/network"
	"lok8s.dev/lo/clusters/trust"
)

const (
	probeLimit = 5 * time.Second
	// catalogPage is the most that distribution gives at once.
	catalogPage = 1000
)

// State is a registry's health.
type State string

// The states. An unreachable registry has a running container and does not answer.
const (
	Absent      State = "absent"
	Stopped     State = "stopped"
	Unreachable State = "unreachable"
	Healthy     State = "healthy"
)

// Scope says who uses a registry.
type Scope string

// The scopes.
const (
	ScopeProject Scope = "project"
	ScopeShared  Scope = "shared"
)

// Status is one registry at one moment.
type Status struct {
	Name      string `json:"name"`
	Scope     Scope  `json:"scope"`
	Container string `json:"container"`
	// Endpoint is the URL on the Docker network.
	Endpoint string `json:"endpoint"`
	// Loopback is the address on this machine; empty while it is absent.
	Loopback  string `json:"loopback,omitempty"`
	Running   bool   `json:"running"`
	Reachable bool   `json:"reachable"`
	State     State  `json:"state"`
	// Detail is why it is unreachable.
	Detail string     `json:"detail,omitempty"`
	IP     netip.Addr `json:"ip"`
	// Host is its name in image references.
	Host         string `json:"host"`
	Upstream     string `json:"upstream"`
	TLS          bool   `json:"tls"`
	Repositories int    `json:"repositories"`
	SizeBytes    int64  `json:"sizeBytes"`
}

// Status reports on each listed registry. It probes only those whose container runs, on loopback.
func (s Set) Status(ctx context.Context) ([]Status, error) {
	containers, err := s.Engine.Containers(ctx, nil)
	if err != nil {
		return nil, err
	}
	ca, _ := trust.LoadCA(s.Env) // without it no certificate verifies, and Detail says so
	probe := newProber(ca)
	statuses := make([]Status, 0, len(s.Spec.AllRegistries()))
	var probes sync.WaitGroup
	for _, g := range s.groups() {
		for _, r := range g.members {
			statuses = append(statuses, Status{
				Name: r.Name, Scope: ScopeProject, Container: g.containerName(r), State: Absent,
				IP: r.IP, Host: r.Host, Upstream: r.Upstream, TLS: g.tls, Endpoint: endpoint(r.IP, g.tls),
			})
			status := &statuses[len(statuses)-1]
			if r.Shared {
				status.Scope = ScopeShared
			}
			if c, exists := g.find(containers, r); exists {
				probes.Go(func() { s.examine(ctx, probe, c, status) })
			}
		}
	}
	probes.Wait()
	return statuses, context.Cause(ctx)
}

// examine fills in what is true of the container, which may be behind the spec.
func (s Set) examine(ctx context.Context, probe prober, c docker.Container, status *Status) {
	status.IP, _ = netip.ParseAddr(c.Labels[labelIP])
	status.TLS = servesTLS(c)
	status.Endpoint, status.Loopback = endpoint(status.IP, status.TLS), network.Loopback(loopbackPort(c))
	if status.State, status.Running = Stopped, c.Running(); !status.Running {
		return
	}
	count, err := probe.repositories(ctx, c)
	if err != nil {
		status.State, status.Detail = Unreachable, err.Error()
		return
	}
	status.State, status.Reachable, status.Repositories = Healthy, true, count
	if count > 0 {
		// du fails when an upload ends under it, and still prints the total.
		output, _ := s.Engine.Exec(ctx, c, nil, "du", "-sk", dataDir)
		total, _, _ := strings.Cut(string(output), "\t")
		kibibytes, _ := strconv.ParseInt(total, 10, 64)
		status.SizeBytes = kibibytes << 10
	}
}

func servesTLS(c docker.Container) bool { return c.Labels[labelTLS] == "true" }

func loopbackAPI(c docker.Container) string {
	return scheme(servesTLS(c)) + network.Loopback(loopbackPort(c)) + "/v2/"
}

// prober asks registries on loopback, trusting the development CA alone and using no proxy.
type prober struct{ client *http.Client }

func newProber(ca *trust.CA) prober {
	roots := x509.NewCertPool()
	if ca != nil {
		roots.AppendCertsFromPEM(ca.CertPEM())
	}
	return prober{client: &http.Client{
		Timeout:       probeLimit,
		Transport:     &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// repositories counts what the catalog of a running registry lists.
func (p prober) repositories(ctx context.Context, c docker.Container) (int, error) {
	catalog := loopbackAPI(c) + "_catalog?n=" + strconv.Itoa(catalogPage)
	count := 0
	for last := ""; ; {
		names, err := p.page(ctx, catalog+"&last="+url.QueryEscape(last))
		if count += len(names); err != nil || len(names) < catalogPage || names[len(names)-1] == last {
			return count, err
		}
		last = names[len(names)-1]
	}
}

func (p prober) page(ctx context.Context, address string) ([]string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := p.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("its catalog answers %s", response.Status)
	}
	var catalog struct{ Repositories []string }
	err = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&catalog)
	return catalog.Repositories, err
}
