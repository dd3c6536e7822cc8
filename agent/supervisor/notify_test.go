package supervisor

import (
	"strings"
	"testing"
	"time"

	"lok8s.dev/lo/agent/api"
)

func TestACrashLoopIsToldOnce(t *testing.T) {
	told := herald{}
	for _, step := range []struct {
		second int64
		state  api.ServiceState
		want   string
	}{
		{1, api.ServiceLive, ""}, {2, api.ServiceCrashing, "api does not run: exit 1"},
		{3, api.ServiceLive, ""}, {5, api.ServiceCrashing, ""}, {9, api.ServiceLive, ""}, {13, api.ServiceLive, ""},
		{14, api.ServiceLive, "api is live again"}, {30, api.ServiceLive, ""},
		{31, api.ServiceFailed, "api failed: exit 1"}, {32, api.ServiceOff, ""}, {33, api.ServiceLive, ""}, {60, api.ServiceLive, ""},
	} {
		news := told.news([]api.Service{{Name: "api", State: step.state, Detail: "exit 1"}}, time.Unix(step.second, 0))
		if got := strings.Join(news, "\n"); got != step.want {
			t.Errorf("at %d s: got %q, want %q", step.second, got, step.want)
		}
	}
}
