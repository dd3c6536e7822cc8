package lo

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	kindexec "sigs.k8s.io/kind/pkg/exec"

	"lok8s.dev/lo/clusters/docker"
	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/internal/proc"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestShimPinsAndLabelsNodesAndLeavesTextAlone(t *testing.T) {
	bin, shimDir := t.TempDir(), t.TempDir()
	must(t, os.WriteFile(filepath.Join(bin, "docker"), []byte("#!/bin/sh\nprintf '%s\\000' \"$@\"\n"), 0o700))
	must(t, os.WriteFile(filepath.Join(shimDir, "docker"), dockerShim, 0o700))
	const root = "/a b/$HOME/*,\"c\"\nd"
	env, err := kindEnv(proc.Env{"PATH": bin, "DOCKER_DEFAULT_PLATFORM": "linux/amd64"}, shimDir, domainIn(root), shop(), "first")
	must(t, err)
	run := func(args ...string) []string {
		output, err := proc.Command{Program: "docker", Args: args, Env: env}.Output(t.Context())
		must(t, err)
		return strings.Split(strings.TrimSuffix(string(output), "\x00"), "\x00")
	}

	if got := run("exec", "", "--volume", "/var"); !slices.Equal(got, []string{"exec", "", "--volume", "/var"}) {
		t.Errorf("another command became %q", got)
	}
	got := run("run", "--name", "shop-worker", "--volume", "/var", "-e", "A=b *", "image")
	if want := []string{"run", "--name", "shop-worker", "--ip", "10.0.1.3"}; !slices.Equal(got[:5], want) {
		t.Errorf("it starts with %q", got[:5])
	}
	if want := []string{"--mount", env["LO_VAR_VOLUME"], "-e", "A=b *", "image"}; !slices.Equal(got[len(got)-5:], want) {
		t.Errorf("it ends with %q", got[len(got)-5:])
	}
	if !slices.Contains(got, docker.LabelRoot+"="+root) || env["DOCKER_DEFAULT_PLATFORM"] != "" {
		t.Errorf("got %q in %v", got, env)
	}
}

func TestKindsFailureHidesItsArguments(t *testing.T) {
	got := describeFailure(&kindexec.RunError{
		Command: []string{"docker", "run", "-e", "HTTP_PROXY=http://me:secret@proxy.test"},
		Output:  []byte("no space left\nmain.main\n\tcmd/kubeadm.go:25 +0x1\n"), Inner: errors.New("exit status 125"),
	})
	if strings.Contains(got.Failure, "secret") || !strings.Contains(got.Failure, "docker run") || got.Output != "no space left" {
		t.Errorf("got %+v", got)
	}
}

func TestKindsStagesBecomeNotes(t *testing.T) {
	var output bytes.Buffer
	log := &kindLog{out: json.NewEncoder(&output)}
	log.V(0).Infof(" • %s  ...\n", "Installing CNI 🔌")
	log.V(0).Info(" ✓ Installing CNI 🔌\n")
	log.V(1).Info(" • Noise")
	var notes []string
	followKind(&output, func(text string) { notes = append(notes, text) })
	if !slices.Equal(notes, []string{"installing CNI"}) {
		t.Errorf("got %q", notes)
	}
}

func TestTreeIsRewrittenInPlaceAndFollowsNoLinks(t *testing.T) {
	dir, elsewhere := t.TempDir(), t.TempDir()
	must(t, writeTree(dir, docker.Files{"old/hosts.toml": []byte("old"), "kept/hosts.toml": []byte("kept")}))
	must(t, os.Symlink(elsewhere, filepath.Join(dir, "new")))
	before, err := os.Stat(filepath.Join(dir, "kept/hosts.toml"))
	must(t, err)

	must(t, writeTree(dir, docker.Files{"new/hosts.toml": []byte("new"), "kept/hosts.toml": []byte("kept")}))
	after, err := os.Stat(filepath.Join(dir, "kept/hosts.toml"))
	must(t, err)
	files, _ := filepath.Glob(filepath.Join(dir, "*/*"))
	leaked, _ := os.ReadDir(elsewhere)
	if !os.SameFile(before, after) || len(leaked) > 0 || !slices.Equal(files, []string{dir + "/kept/hosts.toml", dir + "/new/hosts.toml"}) {
		t.Errorf("the tree holds %v, and %v was written elsewhere", files, leaked)
	}
}

func TestOnlyOurOwnKubeconfigIsRemoved(t *testing.T) {
	root := t.TempDir()
	ours, theirs := New(domainIn(root), nil, intent.Store{Dir: t.TempDir()}), New(domainIn(root), nil, intent.Store{Dir: t.TempDir()})
	must(t, ours.writeKubeconfig("shop", []byte("ours")))
	must(t, theirs.writeKubeconfig("shop", []byte("theirs")))
	must(t, ours.removeKubeconfigs())
	if text, _ := os.ReadFile(filepath.Join(root, ".kubeconfig/shop.yaml")); string(text) != "theirs" {
		t.Errorf("another domain's file holds %q", text)
	}
	must(t, theirs.removeKubeconfigs())
	if left, _ := os.ReadDir(root); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}
