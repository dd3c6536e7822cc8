package registry

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/proc"
)

// shelf is a registry's storage in a directory, read by this machine's shell.
type shelf struct {
	*testing.T
	dir      string
	commands int
}

func (s *shelf) write(path, text string) {
	path = filepath.Join(s.dir, path)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		s.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		s.Fatal(err)
	}
}

func (s *shelf) blob(text string) (digest string) {
	hex := fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
	s.write(filepath.Join("blobs/sha256", hex[:2], hex, "data"), text)
	return "sha256:" + hex
}

// image has a configuration of 10 bytes, and a layer of 100 that all images share.
func (s *shelf) image(created time.Time) (digest string) {
	config := s.blob(fmt.Sprintf(`{"created": %q, "config": {"Env": []}}`, created.Format(time.RFC3339)))
	return s.blob(fmt.Sprintf(`{"config": {"digest": %q, "size": 10}, "layers": [{"digest": "sha256:base", "size": 100}]}`, config))
}

func (s *shelf) tag(repository, name, digest string) {
	s.write(filepath.Join("repositories", repository, "_manifests/tags", name, "current/link"), digest)
}

func (s *shelf) list() []Repository {
	listed, err := storage{dir: s.dir, exec: func(ctx context.Context, stdin []byte, command ...string) ([]byte, error) {
		s.commands++
		return proc.Command{Program: command[0], Args: command[1:], Env: proc.Env{"PATH": "/usr/bin:/bin"}, Stdin: bytes.NewReader(stdin)}.Output(ctx)
	}}.repositories(s.Context())
	if err != nil {
		s.Fatal(err)
	}
	return listed
}

func day(n int) time.Time { return time.Date(2026, 1, n, 0, 0, 0, 0, time.UTC) }

func TestStorageGivesTagsNewestFirst(t *testing.T) {
	s := &shelf{T: t, dir: t.TempDir()}
	if got := s.list(); len(got) != 0 {
		t.Errorf("an empty registry has %v", got)
	}
	older, newer, timeless := s.image(day(1)), s.image(day(2)), s.image(time.Unix(0, 0))
	absent := "sha256:" + strings.Repeat("0", 64)
	index := s.blob(fmt.Sprintf(`{"manifests": [{"digest": %q}, {"digest": %q}, {"digest": %q}]}`, older, newer, absent))
	s.tag("team/api", "a", timeless)
	s.tag("team/api", "b", older)
	s.tag("team/api", "c", index)
	s.tag("team", "_manifests", absent)
	s.write("repositories/bare/_manifests/revisions/link", older)
	want := []Repository{
		{Name: "bare", Tags: []Tag{}},
		{Name: "team", Tags: []Tag{{Name: "_manifests", Digest: absent}}},
		{Name: "team/api", Tags: []Tag{
			{Name: "c", Digest: index, SizeBytes: 120, Created: day(2), parts: []string{older, newer, absent}},
			{Name: "b", Digest: older, SizeBytes: 110, Created: day(1)},
			{Name: "a", Digest: timeless, SizeBytes: 110},
		}},
	}
	if got := s.list(); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestManyTagsTakeNoMoreCommands(t *testing.T) {
	s := &shelf{T: t, dir: t.TempDir()}
	for i := 1; i <= 500; i++ {
		s.tag("api", fmt.Sprint("v", i), s.image(day(i)))
	}
	if tags := s.list()[0].Tags; len(tags) != 500 || tags[0].Name != "v500" || s.commands != 3 {
		t.Errorf("%d tags, from %s, by %d commands", len(tags), tags[0].Name, s.commands)
	}
}

func TestInUse(t *testing.T) {
	digestOf := func(digit string) string { return "sha256:" + strings.Repeat(digit, 64) }
	tag := Tag{Name: "latest", Digest: digestOf("1"), parts: []string{digestOf("2")}}
	build := spec.Registry{Name: spec.BuildRegistry, Host: spec.BuildHost, IP: netip.MustParseAddr("10.125.50.101")}
	for image, want := range map[string]bool{
		"lok8s.local/api:latest": true, "lok8s.local/api": true, "10.125.50.101/api": true, "10.125.50.101:443/api": true, "dev.test/api": true,
		"lok8s.local/api@" + digestOf("1"): true, "lok8s.local/api:other@" + digestOf("2"): true, "lok8s.local/api:latest@" + digestOf("3"): false,
		"lok8s.local/api:v2": false, "lok8s.local/team/api": false, "lok8s.cache/api": false, "api": false, "not an api": false,
	} {
		if got := InUse(build, "dev.test", "api", tag, []string{"postgres", image}); got != want {
			t.Errorf("%s: got %t", image, got)
		}
	}
	if hub := (spec.Registry{Name: "io-docker", Host: "docker.io"}); !InUse(hub, "", "library/nginx", tag, []string{"nginx"}) {
		t.Error("a short name does not mean Docker Hub's image")
	}
}

func TestAFaultyImageNameIsNotEchoedWithItsPassword(t *testing.T) {
	if _, err := parseTagged("ada:hunter2@reg.test/api:v1"); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}
