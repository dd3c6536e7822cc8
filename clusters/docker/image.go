package docker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/image"
	"github.com/dustin/go-humanize"

	"lok8s.dev/lo/internal/finding"
)

// HasImage reports whether the engine holds ref.
func (e *Engine) HasImage(ctx context.Context, ref string) (bool, error) {
	id, err := e.imageID(ctx, ref)
	return id != "", err
}

// imageID is empty for an image that the engine does not hold.
func (e *Engine) imageID(ctx context.Context, ref string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	found, err := e.api.ImageInspect(ctx, ref)
	return found.ID, e.failed(unlessGone(err), "looking for the image %s", ref)
}

// EnsureImage pulls ref unless the engine has it, so that an image which is here
// needs no network. progress gets a short text whenever the pull has moved on.
func (e *Engine) EnsureImage(ctx context.Context, ref string, progress func(string)) error {
	if here, err := e.HasImage(ctx, ref); here || err != nil {
		return err
	}
	progress("pulling " + ref)
	stream, err := e.api.ImagePull(ctx, ref, image.PullOptions{})
	if err == nil {
		defer stream.Close()
		err = followTransfer(stream, func(done string) { progress("pulling " + ref + ": " + done) })
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	default:
		return finding.Failf("the image %s is not here and cannot be pulled: %s", ref, err).
			WithHint("Check the name and the network. If the pull needs your credentials, run: docker pull %s", ref)
	}
}

// followTransfer reads the engine's messages to their end, and reports the bytes downloaded.
func followTransfer(stream io.Reader, progress func(string)) error {
	type transfer struct{ Current, Total uint64 }
	layers := map[string]transfer{}
	var last string
	for decoder := json.NewDecoder(stream); ; {
		var message struct {
			ID, Status, Error string
			ProgressDetail    transfer
		}
		switch err := decoder.Decode(&message); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case message.Error != "":
			return errors.New(message.Error)
		case message.Status == "Downloading":
			layers[message.ID] = message.ProgressDetail
		case message.Status == "Download complete":
			layers[message.ID] = transfer{Current: layers[message.ID].Total, Total: layers[message.ID].Total}
		}
		var sum transfer
		for _, layer := range layers {
			sum.Current += layer.Current
			sum.Total += layer.Total
		}
		if text := fmt.Sprintf("%s of %s", humanize.Bytes(sum.Current), humanize.Bytes(sum.Total)); sum.Total > 0 && text != last {
			last = text
			progress(text)
		}
	}
}

// RemoveImages removes the images that carry the labels, and returns how many it
// had to keep because a container or another image still needs them.
func (e *Engine) RemoveImages(ctx context.Context, with Labels) (kept int, err error) {
	ctx, cancel := context.WithTimeout(ctx, changeLimit)
	defer cancel()
	images, err := e.api.ImageList(ctx, image.ListOptions{Filters: with.filter()})
	if err != nil {
		return 0, e.failed(err, "listing images")
	}
	// The engine lists the newest first, so an image goes before the one it was built on.
	for _, built := range images {
		// Force is for an image with several tags; the engine still keeps one that runs.
		_, err := e.api.ImageRemove(ctx, built.ID, image.RemoveOptions{Force: true, PruneChildren: true})
		if cerrdefs.IsConflict(err) {
			kept++
		} else if unlessGone(err) != nil {
			return kept, e.failed(err, "removing the image %s", built.ID)
		}
	}
	return kept, nil
}
