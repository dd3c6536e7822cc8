//go:build e2e

package tilt

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/services"
	"lok8s.dev/lo/services/deploy"
)

// privateEnv is the test's environment with a home of its own, and the real Tilt.
func privateEnv(t *testing.T) (proc.Env, Binary) {
	t.Helper()
	home := t.TempDir()
	env := proc.CurrentEnv().Only("PATH", "DOCKER_HOST").With(proc.Env{
		"HOME": home, "XDG_RUNTIME_DIR": home, "KUBECONFIG": filepath.Join(home, "kubeconfig"), "TILT_DISABLE_ANALYTICS": "1",
	})
	binary, err := Find(t.Context(), env)
	must(t, err)
	return env, binary
}

type evaluated struct {
	Manifests []struct {
		Name                 string
		ResourceDependencies []string
		DeployTarget         struct{ Links []struct{ Name string } }
		ImageTargets         []struct {
			BuildDetails struct {
				Context, DockerfileContents string
				Args                        []string
			}
			LiveUpdateSpec struct {
				Syncs []struct{ ContainerPath string }
				Execs []struct{ Args []string }
			}
		}
	}
}

func evaluate(t *testing.T, env proc.Env, binary Binary, plan deploy.Plan, opts Options) (result evaluated) {
	t.Helper()
	config := Generate(plan, opts)
	_, err := config.Write(opts.Dir)
	must(t, err)
	output, err := proc.Command{Program: binary.Path, Args: []string{"alpha", "tiltfile-result"}, Env: env, Dir: opts.Dir}.Output(t.Context())
	if err != nil {
		t.Fatalf("%v\n%s", err, config.Tiltfile)
	}
	must(t, json.Unmarshal(output, &result))
	return result
}

func TestTiltReadsUserTextUnchanged(t *testing.T) {
	env, binary := privateEnv(t)
	const nasty = "a \"b\" 'c' $HOME `d` \\n \\ %s {e} # \n\t\x01\x7f é 日本 \u2028 🙂 \"\"\") fail(\"x\""
	root := filepath.Join(t.TempDir(), `it's "a" $dir`)
	role := object(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: "app:reader"}}`)
	outside := object(`{apiVersion: v1, kind: Service, metadata: {name: mail, namespace: other}, spec: {type: ExternalName, externalName: mail.test}}`)
	plan := deploy.Plan{
		Resources: []deploy.Resource{
			{
				Name: nasty, Workload: deployment("api", "image: lok8s.local/api"), Objects: []*unstructured.Unstructured{service("api")},
				Uses: []*unstructured.Unstructured{role}, Links: []services.Link{{URL: "http://localhost:1/a", Name: nasty}}, Labels: []string{"backend"},
			},
			{Name: deploy.Shared, Objects: []*unstructured.Unstructured{role, outside}},
		},
		Builds: []deploy.Build{{Image: "lok8s.local/api", Build: services.Build{
			Context: root, Dockerfile: put(t, filepath.Join(root, "dev.Dockerfile"), "FROM busybox AS Dev\r\nRUN true \\"),
			Args:    []string{"TOKEN"},
			Options: []services.Option{{Name: "target", Value: services.Text("Dev")}, {Name: "ignore", Value: services.Text("tmp")}, {Name: "pull", Value: services.Flag(false)}},
			LiveUpdate: services.LiveUpdate{
				FallBackOn: []string{filepath.Join(root, "go.mod")},
				Sync:       []services.Sync{{Local: filepath.Join(root, "s r c"), Remote: "/" + nasty}},
				Run:        []services.Run{{Command: nasty, Triggers: []string{filepath.Join(root, "s r c")}, EchoOff: true}},
			},
		}}},
	}
	opts := Options{Dir: filepath.Join(root, "tilt"), Root: root, ImageLabels: map[string]string{"owner": "x"}, Manifests: []string{filepath.Join(root, "[a]^.yaml")}}
	result := evaluate(t, env.With(proc.Env{"TOKEN": nasty}), binary, plan, opts)

	var names []string
	for _, manifest := range result.Manifests {
		names = append(names, manifest.Name)
	}
	if want := []string{"api:service:default", "api:deployment:default", "app:reader:clusterrole:default", "mail:service:other", markerName}; !slices.Equal(names, want) {
		t.Fatalf("resources = %q, want %q", names, want)
	}
	api := result.Manifests[1]
	image := api.ImageTargets[0]
	for what, pair := range map[string][2]string{
		"link":       {api.DeployTarget.Links[0].Name, nasty},
		"dependency": {strings.Join(api.ResourceDependencies, ","), "app:reader:clusterrole:default"},
		"context":    {image.BuildDetails.Context, root},
		"argument":   {strings.Join(image.BuildDetails.Args, ","), "TOKEN=" + nasty},
		"dockerfile": {image.BuildDetails.DockerfileContents, "FROM busybox AS Dev\r\nRUN true\nFROM dev\nLABEL 'owner'='x'\n"},
		"sync":       {image.LiveUpdateSpec.Syncs[0].ContainerPath, "/" + nasty},
		"run":        {image.LiveUpdateSpec.Execs[0].Args[8], nasty},
	} {
		if pair[0] != pair[1] {
			t.Errorf("%s = %q, want %q", what, pair[0], pair[1])
		}
	}
}

func TestTiltAcceptsAnEmptyPlan(t *testing.T) {
	env, binary := privateEnv(t)
	if result := evaluate(t, env, binary, deploy.Plan{}, Options{Dir: t.TempDir()}); len(result.Manifests) != 1 {
		t.Errorf("resources = %+v, want the marker alone", result.Manifests)
	}
}

func TestWhereTheLabelsGo(t *testing.T) {
	env, binary := privateEnv(t)
	root := t.TempDir()
	put(t, filepath.Join(root, "dev.Dockerfile.dockerignore"), "private")
	for want, build := range map[string]services.Build{
		"FROM inline\nLABEL 'a'='b'\n": {Context: root, Options: []services.Option{{Name: "dockerfile_contents", Value: services.Text("FROM inline")}}},
		// Its own ignore file matters more than the labels.
		"FROM file": {Context: root, Dockerfile: put(t, filepath.Join(root, "dev.Dockerfile"), "FROM file")},
	} {
		plan := deploy.Plan{
			Resources: []deploy.Resource{{Name: "api", Workload: deployment("api", "image: api")}},
			Builds:    []deploy.Build{{Image: "api", Build: build}},
		}
		result := evaluate(t, env, binary, plan, Options{Dir: t.TempDir(), ImageLabels: map[string]string{"a": "b"}})
		if got := result.Manifests[0].ImageTargets[0].BuildDetails.DockerfileContents; got != want {
			t.Errorf("Dockerfile = %q, want %q", got, want)
		}
	}
}
