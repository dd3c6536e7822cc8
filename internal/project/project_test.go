package project_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/internal/project/projecttest"
)

type files = projecttest.Files

func TestFind(t *testing.T) {
	top := projecttest.New(t, files{
		"shop/clusters/.active": "", "shop/api/lok8s.yaml": "build: {}", "shop/api/.git/HEAD": "", "shop/api/clusters": "a file",
		"shop/inner/lok8s.yaml": "kind: Project", "shop/inner/src/main.go": "",
		"moved/envs/a/cluster.lok8s.yaml": "", "moved/src/main.go": "", "plain/file": "",
	}).Root
	if err := os.Symlink(filepath.Join(top, "shop/api"), filepath.Join(top, "link")); err != nil {
		t.Fatal(err)
	}
	for _, tt := range []struct {
		from string
		env  proc.Env
		want string
	}{
		{"shop", nil, "shop"},
		{"shop/api", nil, "shop"},
		{"link", nil, "shop"},
		{"shop/inner/src", nil, "shop/inner"},
		{"plain", nil, "plain"},
		{"shop", proc.Env{"PATH_BASE": "../link"}, "shop/api"},
		{"moved/src", proc.Env{"PATH_CLUSTERS": "envs"}, "moved"},
	} {
		got, err := project.Find(filepath.Join(top, tt.from), tt.env)
		if err != nil || got.Root != filepath.Join(top, tt.want) {
			t.Errorf("from %s with %v: got %s, %v; want %s", tt.from, tt.env, got.Root, err, tt.want)
		}
	}
	_, err := project.Find(top, proc.Env{"PATH_BASE": "plain/file"})
	projecttest.Expect(t, finding.From(err), `PATH_BASE is "plain/file", which is not a directory`)
}

func TestSelect(t *testing.T) {
	const a, b, active = "clusters/a/cluster.lok8s.yaml", "clusters/b/deploy.lok8s.yaml", "clusters/.active"
	for name, tt := range map[string]struct {
		files                files
		flag, variable, want string
		findings             []string
	}{
		"flag wins":           {files{active: "a\n"}, "c", "b", "c", nil},
		"variable over file":  {files{active: "a\n"}, "", "b", "b", []string{"warning ... using b from DOMAIN_NAME, although a is"}},
		"both agree":          {files{active: "a\n"}, "", "a", "a", nil},
		"file from Windows":   {files{active: "\ufeffb\r\n"}, "", "", "b", nil},
		"invalid file":        {files{active: "../x\n"}, "", "", "lok8s.dev", []string{"warning clusters/.active: ... is not a domain name"}},
		"the only domain":     {files{a: "", "clusters/.shared/cluster.lok8s.yaml": "", "clusters/notes/x": ""}, "", "", "a", nil},
		"several domains":     {files{a: "", b: ""}, "", "", "lok8s.dev", nil},
		"path as flag":        {nil, "../a", "", "", []string{`error ... "../a" is not a domain name`}},
		"path in environment": {nil, "", "a/b", "", []string{`error ... DOMAIN_NAME="a/b" is not`}},
	} {
		t.Run(name, func(t *testing.T) {
			got, findings := projecttest.New(t, tt.files).Select(tt.flag, proc.Env{"DOMAIN_NAME": tt.variable})
			if got.Name != tt.want {
				t.Errorf("got %q, want %q", got.Name, tt.want)
			}
			projecttest.Expect(t, findings, tt.findings...)
		})
	}
}

func TestClusterSpecWinsOverDeploySpec(t *testing.T) {
	p := projecttest.New(t, files{"clusters/a/cluster.lok8s.yaml": "", "clusters/a/deploy.lok8s.yaml": ""})
	if got := p.Rel(project.Domain{Project: p, Name: "a"}.SpecPath()); got != "clusters/a/cluster.lok8s.yaml" {
		t.Errorf("got %s", got)
	}
}

func TestInputs(t *testing.T) {
	var none *project.Inputs
	none.Add("/a")
	var inputs project.Inputs
	for _, path := range []string{"/b", "/a/", "/b"} {
		inputs.Add(path)
	}
	if none.Paths() != nil || !slices.Equal(inputs.Paths(), []string{"/a", "/b"}) {
		t.Errorf("got %v and %v", none.Paths(), inputs.Paths())
	}
}
