package registry

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/distribution/reference"

	"lok8s.dev/lo/clusters/docker"
	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/clusters/trust"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/proc"
)

// Repository is one image name in a registry.
type Repository struct {
	Name string `json:"name"`
	// Tags has the newest first. It is empty if all were deleted, or images were pulled by digest alone.
	Tags []Tag `json:"tags"`
}

// Tag is one image.
type Tag struct {
	Name   string `json:"name"`
	Digest string `json:"digest"`
	// SizeBytes is the compressed size, of the platforms that the registry holds.
	SizeBytes int64 `json:"sizeBytes"`
	// Created is zero for an image that does not say.
	Created time.Time `json:"created,omitzero"`

	// parts holds the digests of the manifests under an index.
	parts []string
}

// Repositories lists what a running registry holds, by name.
func (s Set) Repositories(ctx context.Context, name string) ([]Repository, error) {
	r, err := Named(s.Spec, name)
	if err != nil {
		return nil, err
	}
	server, err := s.running(ctx, r)
	if err != nil {
		return nil, err
	}
	return storage{dir: storageDir, exec: func(ctx context.Context, stdin []byte, command ...string) ([]byte, error) {
		return s.Engine.Exec(ctx, server, stdin, command...)
	}}.repositories(ctx)
}

// DeleteTag removes one tag. The image stays, under its digest and its other tags.
func (s Set) DeleteTag(ctx context.Context, name, repository, tag string) error {
	r, err := Named(s.Spec, name)
	if err != nil {
		return err
	}
	if r.Upstream != "" {
		return finding.Failf("%s is a mirror of %s, and its tags cannot be deleted", name, r.Host).
			WithHint("Only %s and %s have tags of their own. A mirror follows its upstream, and lo destroy empties it.", spec.BuildRegistry, spec.CacheRegistry)
	}
	// In the place of a tag, a digest would take all of the image's tags with it.
	if parsed, err := parseTagged(r.Host + "/" + repository + ":" + tag); err != nil || reference.Path(parsed) != repository || parsed.Tag() != tag {
		return finding.Failf("%q is not a repository and a tag", repository+":"+tag)
	}
	server, err := s.running(ctx, r)
	if err != nil {
		return err
	}
	found, err := askAboutTag(ctx, s.Env, server, http.MethodDelete, repository, tag)
	if err == nil && !found {
		return finding.Failf("the registry %s has no %s:%s", name, repository, tag).WithHint("lo registry list %s shows what it has.", name)
	}
	return err
}

// Names lists build, cache and then the mirrors.
func Names(s spec.Spec) []string {
	var names []string
	for _, r := range s.AllRegistries() {
		names = append(names, r.Name)
	}
	return names
}

// Named finds one of the spec's registries, or says which there are.
func Named(s spec.Spec, name string) (spec.Registry, error) {
	names := Names(s)
	if i := slices.Index(names, name); i >= 0 {
		return s.AllRegistries()[i], nil
	}
	return spec.Registry{}, finding.Failf("there is no registry %q", name).WithHint("The cluster has %s.", strings.Join(names, ", "))
}

func (s Set) running(ctx context.Context, r spec.Registry) (docker.Container, error) {
	containers, err := s.Engine.Containers(ctx, docker.Labels{docker.LabelRegistry: r.Name})
	if err != nil {
		return docker.Container{}, err
	}
	for _, g := range s.groups() {
		if server, _ := g.find(containers, r); server.Running() && g.lists(server) {
			return server, nil
		}
	}
	return docker.Container{}, notRunning(r.Name)
}

func notRunning(name string) error {
	return finding.Failf("the registry %s is not running", name).WithHint("Run lo up, or lo provision.")
}

// askAboutTag sends a request about one tag to a running registry, which must not be a mirror.
func askAboutTag(ctx context.Context, env proc.Env, server docker.Container, method, repository, tag string) (found bool, err error) {
	request, err := http.NewRequestWithContext(ctx, method, loopbackAPI(server)+repository+"/manifests/"+tag, nil)
	if err != nil {
		return false, err
	}
	// The registry denies having a manifest of a type that is not accepted.
	request.Header["Accept"] = []string{
		"application/vnd.oci.image.index.v1+json", "application/vnd.oci.image.manifest.v1+json",
		"application/vnd.docker.distribution.manifest.list.v2+json", "application/vnd.docker.distribution.manifest.v2+json",
	}
	ca, _ := trust.LoadCA(env) // without it no certificate verifies, and the error says so
	response, err := newProber(ca).client.Do(request)
	if err != nil {
		return false, fmt.Errorf("the registry %s does not answer: %w", server.Name, err)
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK, http.StatusAccepted:
		return true, nil
	case http.StatusNotFound:
		return false, nil
	default:
		return false, finding.Failf("the registry %s answers %s", server.Name, response.Status).WithHint("See docker logs %s.", server.Name)
	}
}

// InUse reports whether one of images, as pods name them, means this tag of r. prefix is
// spec.registries.prefix. A reference that has a digest means every tag with that digest.
func InUse(r spec.Registry, prefix, repository string, tag Tag, images []string) bool {
	ip := r.IP.String()
	hosts := []string{r.Host, ip, ip + ":" + strconv.Itoa(listenPort(true)), ip + ":" + strconv.Itoa(listenPort(false))}
	if r.Name == spec.BuildRegistry && hostName.MatchString(prefix) {
		hosts = append(hosts, prefix)
	}
	return slices.ContainsFunc(images, func(image string) bool {
		// Parsing is slow, and this is asked for every tag.
		if !strings.Contains(image, strings.TrimPrefix(repository, "library/")) {
			return false
		}
		named, err := reference.ParseDockerRef(image)
		if err != nil || reference.Path(named) != repository || !slices.Contains(hosts, reference.Domain(named)) {
			return false
		}
		if pinned, ok := named.(reference.Digested); ok {
			return pinned.Digest().String() == tag.Digest || slices.Contains(tag.parts, pinned.Digest().String())
		}
		tagged, ok := named.(reference.Tagged)
		return ok && tagged.Tag() == tag.Name
	})
}
