package tilt

import (
	"strings"
	"testing"

	"lok8s.dev/lo/services"
	"lok8s.dev/lo/services/deploy"
)

func TestNothingWaitsForARemovedHook(t *testing.T) {
	first := deploy.Hook{Service: "api", Hook: services.Hook{Name: "first", Command: "true"}}
	second := deploy.Hook{Service: "api", Hook: services.Hook{Name: "second", Command: "true"}, After: []string{first.Title()}}
	plan := deploy.Plan{
		Resources: []deploy.Resource{{Name: "api", Workload: deployment("api", "image: api"), Deps: []string{first.Title()}}},
		Hooks:     []deploy.Hook{first, second},
	}
	if text := Generate(plan, Options{}).Tiltfile; strings.Count(text, `resource_deps=["» api:first"]`) != 2 {
		t.Errorf("not both wait for the hook:\n%s", text)
	}
	plan.Hooks = plan.Hooks[1:]
	if text := Generate(plan, Options{}).Tiltfile; strings.Contains(text, "api:first") {
		t.Errorf("the hook is still named:\n%s", text)
	}
}

func TestAManifestThatFiresAHookStaysWatched(t *testing.T) {
	plan := deploy.Plan{
		Builds: []deploy.Build{{Image: "api", Build: services.Build{Context: "/p"}}},
		Hooks:  []deploy.Hook{{Hook: services.Hook{Deps: []string{"/p/jobs"}}}},
	}
	text := Generate(plan, Options{Manifests: []string{"/p/jobs/seed.yaml", "/p/api.yaml"}}).Tiltfile
	if strings.Contains(text, "seed.yaml") || !strings.Contains(text, "api.yaml") {
		t.Errorf("the wrong files are ignored:\n%s", text)
	}
}

func TestAWorkloadsDigestFollowsItsOwnBuildOnly(t *testing.T) {
	for image, own := range map[string]bool{"r.test:5/api": true, "r.test:5/api:1": true, "r.test:5/api@sha256:1": true, "r.test:5/api-2": false} {
		digestWith := func(context string) string {
			return Generate(deploy.Plan{
				Resources: []deploy.Resource{{Name: "api", Workload: deployment("api", "image: '"+image+"'")}},
				Builds:    []deploy.Build{{Image: "r.test:5/api", Build: services.Build{Context: context}}},
			}, Options{}).units[0].Digest
		}
		if follows := digestWith("/a") != digestWith("/b"); follows != own {
			t.Errorf("%s: follows = %v", image, follows)
		}
	}
}

func TestAFailedHookShowsItsCauseFirst(t *testing.T) {
	if got := buildCause(`Command "echo \"a\"; false" failed: exit status 1`); got != "exit status 1" {
		t.Errorf("cause = %q", got)
	}
}
