package supervisor

import (
	"fmt"
	"strings"
	"time"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/internal/finding"
)

const (
	// crashPatience lets a service crash a few times while what it needs is still coming up.
	crashPatience = 25 * time.Second
	// stallPatience ends the wait for a pod that is neither ready nor crashing. A build has no limit.
	stallPatience = 5 * time.Minute
)

// referee decides when to stop waiting for the services. The zero value is ready to use.
type referee struct {
	// progressed is when a service was last seen building, or to become live.
	progressed time.Time
	live       map[string]bool
	crashed    map[string]time.Time
}

// verdict is the state of the wait.
type verdict struct {
	over    bool
	failure finding.List
	note    string
}

// judge is called with each new state of the services, and from time to time.
func (r *referee) judge(services []api.Service, now time.Time) verdict {
	if r.live == nil {
		r.progressed, r.live, r.crashed = now, map[string]bool{}, map[string]time.Time{}
	}
	var wanted int
	var unready []api.Service
	for _, service := range services {
		if service.State == api.ServiceOff || service.State == api.ServiceDown {
			continue
		}
		wanted++
		r.note(service, now)
		if service.State != api.ServiceLive {
			unready = append(unready, service)
		}
	}
	if len(unready) == 0 {
		return verdict{over: true, note: fmt.Sprintf("%d live", wanted)}
	}

	var failure finding.List
	var names []string
	busy, stalled := false, now.Sub(r.progressed) > stallPatience
	for _, service := range unready {
		names = append(names, service.Name)
		switch {
		case r.hasFailed(service, now) || stalled:
			failure.Add(serviceFailure(service))
		case service.State != api.ServiceWaiting: // a waiting one may wait for the failed one
			busy = true
		}
	}
	if len(failure) > 0 && !busy {
		return verdict{over: true, failure: failure}
	}
	return verdict{note: "waiting for " + strings.Join(names, ", ")}
}

func (r *referee) note(service api.Service, now time.Time) {
	switch {
	case service.State == api.ServiceBuilding:
		r.progressed = now
		delete(r.crashed, service.Name)
	case service.State == api.ServiceLive && !r.live[service.Name]:
		r.progressed, r.live[service.Name] = now, true
	case service.State == api.ServiceCrashing && r.crashed[service.Name].IsZero():
		r.crashed[service.Name] = now
	}
}

func (r *referee) hasFailed(service api.Service, now time.Time) bool {
	return service.State == api.ServiceFailed || service.State == api.ServiceCrashing &&
		now.Sub(r.crashed[service.Name]) > crashPatience && now.Sub(r.progressed) > crashPatience
}

func serviceFailure(service api.Service) finding.Finding {
	message := map[api.ServiceState]string{api.ServiceFailed: "failed", api.ServiceCrashing: "does not run"}[service.State]
	if message == "" {
		message = "did not become ready"
	}
	if service.Detail != "" {
		message += ": " + service.Detail
	}
	return finding.Failf("%s %s", service.Name, message).
		WithHint("lo logs %s has its output. The rest keeps running, and a saved fix is picked up.", service.Name)
}
