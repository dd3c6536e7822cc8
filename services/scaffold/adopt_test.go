package scaffold

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/internal/atomicfile"
	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/services"
	"lok8s.dev/lo/services/desired"
)

// initialise adopts a repository whose files have CRLF and whose port 3000 is taken. The result must lint clean.
func initialise(t *testing.T, files map[string]string) (adoption, desired.Reading) {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	p := project.At(filepath.Join(t.TempDir(), "My Shop"), nil)
	for name, text := range files {
		_, err := atomicfile.Write(filepath.Join(p.Root, name), []byte(strings.ReplaceAll(text, "\n", "\r\n")), 0o644)
		must(err)
	}
	domain, err := p.Domain("lok8s.dev")
	must(err)
	found, err := adopt(t.Context(), domain, func(port int) bool { return port == 3000 })
	must(err)
	proposal := Proposal{Choices: Choices{Name: "shop", Domain: domain.Name, Version: portableVersion}, project: p}
	proposal.Files, err = render(domain, proposal, found)
	must(err)
	must(proposal.Write())
	if findings := desired.Lint(domain, nil); len(findings) > 0 {
		t.Errorf("lint found %v in %v", findings, proposal.Files)
	}
	return found, desired.Read(domain, nil, intent.Choices{})
}

func TestLiveUpdateFollowsTheDockerfile(t *testing.T) {
	type sync = []services.Sync
	type run = []services.Run
	all := sync{{Local: ".", Remote: "/app"}}
	const node, python = "FROM node:22\nWORKDIR /app\n", "FROM python:3\nWORKDIR /app\n"
	for name, c := range map[string]struct {
		dockerfile string
		want       services.LiveUpdate
		obstacle   string
	}{
		"node restarts": {
			dockerfile: "\ufeff" + node + "COPY package.json .\nRUN apk add git && \\\n# why\n npm i -g pm2 && npm ci --omit=dev\n" +
				"COPY [\"my src\", \"./src\"]\nRUN npm run build\nCMD npm start",
			want: services.LiveUpdate{
				Sync: sync{{Local: "package.json", Remote: "/app/package.json"}, {Local: "my src", Remote: "/app/src"}},
				Run:  run{{Command: "npm ci --omit=dev", Triggers: []string{"package.json"}}, {Command: "npm run build"}}, Restart: true,
			},
		},
		"node watches in a dev stage, through two scripts": {
			dockerfile: "FROM node AS base\nENV HOME=/app\nWORKDIR $HOME\nCOPY . .\nRUN yarn\nFROM base AS dev\nCMD [\"yarn\", \"dev\"]\n" +
				"FROM nginx\nCOPY --from=base /app/dist /www",
			want: services.LiveUpdate{Sync: all, Run: run{{Command: "yarn", Triggers: []string{"package.json"}}}},
		},
		"python reloads": {
			dockerfile: python + "COPY . .\nRUN <<EOF\nFROM=1\npip install -r requirements.txt\nEOF\nCMD [\"uvicorn\", \"a:b\", \"--reload\"]",
			want:       services.LiveUpdate{Sync: all, Run: run{{Command: "pip install -r requirements.txt", Triggers: []string{"requirements.txt"}}}},
		},
		"python installs in another stage": {
			dockerfile: "FROM python AS deps\n" + python + "COPY --from=deps /opt/venv /opt/venv\nCOPY . .\nCMD python a.py",
			want:       services.LiveUpdate{Sync: all, FallBackOn: []string{"requirements.txt"}, Restart: true},
		},
		"go builds in place": {
			dockerfile: "ARG V=1.26\nFROM golang:${V}\nARG OUT=/bin/a\nWORKDIR /app\nCOPY . ./\n" +
				"RUN --mount=type=cache,target=/c go mod download && go build -o $OUT .\nWORKDIR /\nCMD a",
			want: services.LiveUpdate{Sync: all, FallBackOn: []string{"go.mod", "go.sum"}, Run: run{{Command: "cd /app && go build -o /bin/a ."}}, Restart: true},
		},
		"go in two stages":   {dockerfile: "FROM golang\nCOPY . .\nFROM alpine\nCOPY --from=0 /a /a", obstacle: "earlier stage"},
		"files are not ours": {dockerfile: node + "COPY . .\nUSER node", obstacle: "user node"},
	} {
		t.Run(name, func(t *testing.T) {
			found, _ := initialise(t, map[string]string{
				"a b/Dockerfile": c.dockerfile, "a b/my src/a.js": "", "a b/requirements.txt": "", "a b/go.mod": "", "a b/go.sum": "",
				"a b/package.json": `{"scripts": {"start": "node dist", "dev": "npm run serve", "serve": "nodemon"}}`,
			})
			got := found.Images[0].Update
			if diff := cmp.Diff(c.want, got.LiveUpdate); diff != "" || !strings.Contains(got.Obstacle, c.obstacle) {
				t.Errorf("obstacle %q, want %q\n%s", got.Obstacle, c.obstacle, diff)
			}
		})
	}
}

func TestNamesContextsAndPorts(t *testing.T) {
	const plain = "FROM node\nEXPOSE 3000 80/tcp 53/udp\n"
	found, _ := initialise(t, map[string]string{
		"Dockerfile": plain, "1 #: x/Dockerfile": "FROM node", "$x/Dockerfile": plain, "no/Dockerfile": "FROM node", "broken/Dockerfile": "RUN x",
		"apps/no/Dockerfile": "FROM x", "apps/no/Dockerfile.dev": plain + "COPY lib apps/no/a.js /app/", "apps/no/a.js": "", "lib/b.js": "",
		"web/docker/Dockerfile": "FROM node\nCOPY . /app", ".hidden/Dockerfile": plain, "testdata/Dockerfile": plain,
	})
	var got []string
	for _, img := range found.Images {
		got = append(got, fmt.Sprint(img.Name, " ", img.Dockerfile(), " ", img.Context(), " ", img.Only, img.Ports))
	}
	want := []string{
		"my-shop Dockerfile . [] [{3001 3000} {8080 80}]", "app-1-x Dockerfile . [] []", "no Dockerfile . [] []",
		"apps-no Dockerfile.dev ../.. [apps/no/a.js lib] [{3002 3000} {8081 80}]", "web Dockerfile .. [] []",
	}
	notes := []string{
		"$x is left out: services.yaml would read the $ in its path as a variable", "broken is left out: Dockerfile: it has no FROM line",
	}
	if diff := cmp.Diff(want, got); diff != "" || !slices.Equal(found.notes, notes) {
		t.Errorf("notes %q\n%s", found.notes, diff)
	}
}

func deployment(name, image string) string {
	return fmt.Sprintf("apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: %s}\nspec:\n  selector: {matchLabels: {app: %[1]s}}\n"+
		"  template:\n    metadata: {labels: {app: %[1]s}}\n    spec: {containers: [{name: c, image: %q}]}\n", name, image)
}

func TestManifestsGetOnlyALabelAndAnImage(t *testing.T) {
	_, reading := initialise(t, map[string]string{
		"api/Dockerfile": "FROM node", "redis/Dockerfile": "FROM redis", "catalog.yaml": "apiVersion: backstage.io/v1\nkind: Component\nmetadata: {name: a}",
		"k8s/kustomization.yaml": "resources: [api, redis.yaml]", "k8s/redis.yaml": deployment("redis", "redis:7"),
		"k8s/api/kustomization.yaml": "resources: [a.yaml]",
		"k8s/api/a.yaml":             deployment("front", "localhost:5000/shop-api@sha256:"+strings.Repeat("a", 64)),
	})
	var got []string
	for _, object := range reading.Render.Objects {
		spec := object.Object["spec"].(map[string]any)
		if text := fmt.Sprint(spec); strings.Contains(text, "lok8s.dev/name") {
			t.Errorf("the label reached %s", text)
		}
		got = append(got, fmt.Sprint(object.GetName(), " ", object.GetLabels()["lok8s.dev/name"], " ",
			workloadsOf([]source{{objects: []*unstructured.Unstructured{object.Unstructured}}})[0].pod.Spec.Containers[0].Image))
	}
	slices.Sort(got)
	if diff := cmp.Diff([]string{"dev-redis redis lok8s.local/redis", "front api lok8s.local/api:latest", "redis  redis:7"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestFileThatAppearsAfterTheProposalIsKept(t *testing.T) {
	root := t.TempDir()
	if err := os.WriteFile(filepath.Join(root, "b"), nil, 0o644); err != nil {
		t.Fatal(err)
	}
	err := Proposal{Files: []File{{Path: "a"}, {Path: "b", Text: "x"}}, project: project.At(root, nil)}.Write()
	if err == nil || exists(filepath.Join(root, "a")) {
		t.Errorf("error %v; something was written", err)
	}
}
