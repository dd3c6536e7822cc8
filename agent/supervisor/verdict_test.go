package supervisor

import (
	"strings"
	"testing"
	"time"

	"lok8s.dev/lo/agent/api"
)

// moment is the services at some time after the wait began, written "name:state".
type moment struct {
	at       time.Duration
	services string
	// want is the note while the wait goes on, "ok", or the failure.
	want string
}

func TestWhenUpStopsWaiting(t *testing.T) {
	const s = time.Second
	for name, moments := range map[string][]moment{
		"all become live; those that are off or have nothing to deploy do not count": {
			{0, "api:building web:waiting old:off bare:down", "waiting for api, web"},
			{5 * s, "api:live web:live old:off bare:down", "ok"},
		},
		"no services": {{0, "", "ok"}},
		"a failed build ends the wait once the others are done, although a dependent still waits": {
			{0, "api:failed web:waiting db:building", "waiting for api, web, db"},
			{9 * s, "api:failed web:waiting db:live", "api failed: why"},
		},
		"a crash is forgiven while another service builds": {
			{0, "api:crashing db:building", "waiting for api, db"},
			{90 * s, "api:crashing db:building", "waiting for api, db"},
			{95 * s, "api:crashing db:live", "waiting for api"},
			{110 * s, "api:live db:live", "ok"},
		},
		"a crash loop fails, although it looks like starting now and then": {
			{0, "api:crashing", "waiting for api"},
			{20 * s, "api:starting", "waiting for api"},
			{26 * s, "api:crashing", "api does not run: why"},
		},
		"a build has no time limit, and a pod that is never ready has": {
			{0, "api:building", "waiting for api"},
			{time.Hour, "api:building", "waiting for api"},
			{time.Hour + 4*time.Minute, "api:starting", "waiting for api"},
			{time.Hour + 6*time.Minute, "api:starting", "api did not become ready: why"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var referee referee
			for _, moment := range moments {
				var services []api.Service
				for field := range strings.FieldsSeq(moment.services) {
					name, state, _ := strings.Cut(field, ":")
					services = append(services, api.Service{Name: name, State: api.ServiceState(state), Detail: "why"})
				}
				verdict := referee.judge(services, time.Unix(1000, 0).Add(moment.at))
				got := verdict.note
				if verdict.over {
					got = "ok"
				}
				if len(verdict.failure) > 0 {
					got = verdict.failure[0].Message
				}
				if got != moment.want || len(verdict.failure) > 1 {
					t.Fatalf("at %s: got %q (%d failures), want %q", moment.at, got, len(verdict.failure), moment.want)
				}
			}
		})
	}
}
