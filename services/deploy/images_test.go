package deploy

import (
	"fmt"
	"strings"
	"testing"

	"lok8s.dev/lo/clusters/build"
	"lok8s.dev/lo/services"
)

func TestRestartContainerSupervisesTheCommand(t *testing.T) {
	for _, test := range []struct {
		container string
		options   []services.Option
		want      string
	}{
		{"image: lok8s.local/api, args: [a]", nil, "[map[args:[a] image:lok8s.local/api]]"},
		{"image: 'lok8s.local/api:dev', command: [serve], args: [a]", nil, "[map[args:[a] command:[sh /.lo-supervise serve] image:lok8s.local/api:dev]]"},
		{"image: lok8s.local/api}, {image: other, command: [serve]", nil, "map[command:[serve] image:other]"},
		{
			"image: lok8s.local/api, command: [serve], args: [a]",
			[]services.Option{{Name: "entrypoint", Value: services.Text("debug")}, {Name: "container_args", Value: services.TextList{"b"}}},
			"[map[args:[b] command:[sh /.lo-supervise sh -c debug] image:lok8s.local/api]]",
		},
	} {
		plan, findings := Divide(catalog(built("api", func(s *services.Service) {
			s.Components[0].Build.Options = test.options
			s.Components[0].Build.LiveUpdate = services.LiveUpdate{Restart: true, Sync: []services.Sync{{Local: "/a", Remote: "/b"}}}
		})), []build.Object{object("v1 Pod api api", "spec: {containers: [{"+test.container+"}]}")}, "", nil)
		if len(findings) > 0 || !plan.Builds[0].LiveUpdate.Restart || len(plan.Builds[0].Options) > 0 {
			t.Fatalf("builds = %+v; %v", plan.Builds, findings)
		}
		if got := fmt.Sprint(plan.Resources[0].Workload.Object["spec"]); !strings.Contains(got, test.want) {
			t.Errorf("spec = %s, want %s", got, test.want)
		}
	}
}
