package docker

import (
	"bufio"
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/distribution/reference"
	"github.com/docker/docker/api/types/image"

	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/proc"
)

// Relay pulls from with the user's credentials, for the engine's own platform, and pushes it
// as to, which must ask for none. However it ends, the engine's tags are as they were.
// Two relays of the same image must not overlap.
func (e *Engine) Relay(ctx context.Context, from reference.NamedTagged, to string, progress func(string)) (err error) {
	theirs, err := e.imageID(ctx, from.String())
	if err != nil {
		return err
	}
	defer func() {
		restored := e.restoreTags(context.WithoutCancel(ctx), from.String(), theirs, to)
		if err == nil {
			err = restored
		}
	}()
	if err := e.pullAsUser(ctx, from, progress); err != nil {
		return err
	}
	if err := e.tag(ctx, from.String(), to); err != nil {
		return err
	}
	progress("storing it")
	// The engine wants credentials, if only empty ones.
	stream, err := e.api.ImagePush(ctx, to, image.PushOptions{RegistryAuth: base64.URLEncoding.EncodeToString([]byte("{}"))})
	if err == nil {
		defer stream.Close()
		err = followTransfer(stream, progress)
	}
	return e.failed(err, "pushing %s", to)
}

// restoreTags points pulled at the image that it named before, if any, and removes pushed.
func (e *Engine) restoreTags(ctx context.Context, pulled, before, pushed string) error {
	failure := e.untag(ctx, pushed)
	now, err := e.imageID(ctx, pulled)
	if err != nil || now == before {
		return errors.Join(failure, err)
	}
	// Merely moving the tag back would leave the new image behind, under its digest.
	failure = errors.Join(failure, e.untag(ctx, pulled))
	if before == "" {
		return failure
	}
	return errors.Join(failure, e.tag(ctx, before, pulled))
}

func (e *Engine) tag(ctx context.Context, source, target string) error {
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	return e.failed(e.api.ImageTag(ctx, source, target), "tagging %s", target)
}

// untag also removes the image if that was its last name, unless a container needs it.
func (e *Engine) untag(ctx context.Context, ref string) error {
	ctx, cancel := context.WithTimeout(ctx, changeLimit)
	defer cancel()
	_, err := e.api.ImageRemove(ctx, ref, image.RemoveOptions{})
	if cerrdefs.IsConflict(err) {
		// Given a name and not an ID, force takes only the name from an image that is in use.
		_, err = e.api.ImageRemove(ctx, ref, image.RemoveOptions{Force: true})
	}
	return e.failed(unlessGone(err), "removing the tag %s", ref)
}

// pullAsUser runs the docker command, because logins and credential helpers are the client's business.
func (e *Engine) pullAsUser(ctx context.Context, ref reference.NamedTagged, progress func(string)) error {
	progress("pulling " + ref.String())
	var complaint bytes.Buffer
	output, toOutput := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		defer toOutput.Close()
		ended <- proc.Command{
			Program: "docker", Args: []string{"pull", ref.String()}, Env: e.Env().Without("DOCKER_DEFAULT_PLATFORM"),
			Stdout: toOutput, Stderr: &complaint,
		}.Run(ctx)
	}()
	countLayers(output, func(done, all int) { progress(fmt.Sprintf("pulling %s: %d of %d layers", ref, done, all)) })
	switch err := <-ended; {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case complaint.Len() == 0:
		return fmt.Errorf("pulling %s: %w", ref, err)
	default:
		return explainPull(ref, complaint.String())
	}
}

// countLayers reads the output of docker pull to its end.
func countLayers(output io.Reader, progress func(done, all int)) {
	seen, done := map[string]bool{}, 0
	lines := bufio.NewScanner(output)
	for lines.Scan() {
		switch layer, status, _ := strings.Cut(lines.Text(), ": "); status {
		case "Pull complete", "Already exists":
			done++
			fallthrough
		case "Pulling fs layer":
			seen[layer] = true
			progress(done, len(seen))
		}
	}
	_, _ = io.Copy(io.Discard, output) // after a line too long to scan
}

// urlSecrets matches the parts of a URL that may hold a password or a token.
var urlSecrets = regexp.MustCompile(`(://)[^/\s"]*@|\?[^\s"]+`)

// explainPull names the cause of a failed pull. Docker has no error codes, only words,
// which differ between its image stores and between registries.
func explainPull(ref reference.NamedTagged, complaint string) finding.Finding {
	host := reference.Domain(ref)
	said := urlSecrets.ReplaceAllString(strings.Join(strings.Fields(complaint), " "), "$1")
	said = strings.TrimPrefix(said, "Error response from daemon: ")
	// An image may well be called access-denied.
	words := strings.ToLower(said)
	for _, name := range []string{ref.String(), reference.FamiliarString(ref), ref.Name(), "/v2/" + reference.Path(ref) + "/manifests/" + ref.Tag()} {
		words = strings.ReplaceAll(words, strings.ToLower(name), "")
	}
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(words, phrase) })
	}
	cause := said
	switch {
	case says("error getting credentials"):
		cause = "Docker's credential helper failed for " + host
	case says("docker daemon", "docker api"):
		cause = "Docker does not answer"
	case says("toomanyrequests", "too many requests"):
		cause = host + " limits the rate of pulls: wait, or run docker login " + host
	case says("x509:", "http response to https client"):
		cause = "Docker does not trust " + host
	case says("dial tcp", "no such host", "timeout", "deadline exceeded", "connection reset", "proxyconnect"):
		cause = host + " is unreachable"
	case says("no basic auth credentials", "unauthorized", "authentication required", "authorization failed", "denied", "forbidden"):
		cause = "not logged in, or no access: run docker login " + host
	case says("no matching manifest", "no match for platform"):
		cause = "it is not built for this machine's platform"
	case says("manifest unknown", "name unknown", "not found"):
		cause = "no such tag"
	}
	failure := finding.Failf("cannot pull %s: %s", ref, cause)
	if cause != said {
		return failure.WithHint("Docker said: %s", said)
	}
	return failure
}
