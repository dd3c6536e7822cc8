package supervisor

import (
	"context"
	"strings"
	"time"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/internal/desktop"
)

// recoveryTime is how long a broken service must be live to count as recovered: one in a crash loop is live now and then.
const recoveryTime = 5 * time.Second

// SetNotify switches desktop notifications on or off.
func (s *Supervisor) SetNotify(ctx context.Context, on bool) error {
	if _, err := desktop.Notification(s.board.get().env, "", ""); err != nil && on {
		return err
	}
	return s.remember(ctx, func(record *intent.Record) { record.Notify = on })
}

// herald tells once of each break and each recovery. It maps a broken service to the time since which it has been live.
type herald map[string]time.Time

// news gives a line for each service that has just broken or recovered.
func (h herald) news(services []api.Service, now time.Time) []string {
	var lines []string
	for _, service := range services {
		liveSince, broken := h[service.Name]
		switch {
		case service.State == api.ServiceFailed || service.State == api.ServiceCrashing:
			if h[service.Name] = (time.Time{}); !broken {
				lines = append(lines, serviceFailure(service).Message)
			}
		case !broken:
		case service.State == api.ServiceOff || service.State == api.ServiceDown:
			delete(h, service.Name)
		case service.State != api.ServiceLive:
			h[service.Name] = time.Time{}
		case liveSince.IsZero():
			h[service.Name] = now
		case now.Sub(liveSince) >= recoveryTime:
			delete(h, service.Name)
			lines = append(lines, service.Name+" is live again")
		}
	}
	return lines
}

func (s *Supervisor) followHealth(ctx context.Context) {
	for told := (herald{}); ; sleep(ctx, time.Second) {
		now, err := s.board.await(ctx, func(f facts) bool { return f.record.Notify && f.process != nil })
		if err != nil {
			return
		}
		news := told.news(describeServices(now), time.Now())
		if len(news) == 0 {
			continue
		}
		command, err := desktop.Notification(now.env, "lo: "+describeCluster(now).Name, strings.Join(news, "\n"))
		if err == nil {
			limited, cancel := context.WithTimeout(ctx, lookLimit)
			_, err = command.Output(limited)
			cancel()
		}
		if err != nil {
			s.say("cannot notify the desktop: %s", err)
		}
	}
}
