package cli

import (
	"context"
	"strings"
	"testing"

	"lok8s.dev/lo/agent/api"
)

func TestResolveTarget(t *testing.T) {
	ref := func(text string) api.WorkloadRef {
		parts := strings.Split(text, "/")
		return api.WorkloadRef{Namespace: parts[0], Kind: parts[1], Name: parts[2]}
	}
	services := []api.Service{
		{Name: "api", Enabled: true, Workloads: []api.WorkloadRef{ref("shop/Deployment/api-server"), ref("shop/Job/migrate")}},
		{Name: "billing"},
	}
	list := func(context.Context) ([]api.Workload, error) {
		return []api.Workload{
			{WorkloadRef: ref("other/Deployment/api")},
			{WorkloadRef: ref("shop/StatefulSet/db"), Pods: []api.Pod{{Name: "db-0"}}},
			{WorkloadRef: ref("shop/Job/db")},
			{WorkloadRef: ref("shop/Cluster/postgres")},
		}, nil
	}
	for target, want := range map[string]string{
		"api":             "shop/Deployment/api-server",
		"deploy/api":      "other/Deployment/api",
		"postgres":        "shop/Cluster/postgres",
		"statefulsets/db": "shop/StatefulSet/db",
		"shop/Job/db":     "shop/Job/db",
		"db":              "Use one of shop/StatefulSet/db, shop/Job/db.",
		"other/job/db":    `there is no service or workload "other/job/db"`,
		"a/shop/Job/db":   "there is no service or workload",
		"db-0":            "Did you mean shop/StatefulSet/db?",
		"apii":            "Did you mean api?",
		"billing":         "Run lo service enable billing.",
		"":                "See lo workload list --all.",
	} {
		found, err := resolveTarget(t.Context(), target, services, list)
		if err == nil && found.String() != want || err != nil && (!strings.Contains(want, " ") || !strings.Contains(err.Error(), want)) {
			t.Errorf("%q gives %v, %v; want %s", target, found, err, want)
		}
	}
}

func TestParseForwardPorts(t *testing.T) {
	for text, want := range map[string]api.Port{"80": {Container: 80}, "8080:80": {Host: 8080, Container: 80}, ":80": {Container: 80}} {
		if got, err := parseForwardPorts(text); got != want || err != nil {
			t.Errorf("%q gives %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "0", "80:", "80:0", "65536", "-1:80", "1:2:3", "http"} {
		if got, err := parseForwardPorts(text); err == nil {
			t.Errorf("%q gives %v; want an error", text, got)
		}
	}
}
