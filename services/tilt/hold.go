package tilt

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"lok8s.dev/lo/internal/atomicfile"
)

// followsHold is the argument of each workload and hook that a hold applies to.
const followsHold expr = "trigger_mode=on_change"

// holdSettings has each load ask whether rebuilds are held, since a load undoes what
// was set through the API. The answer is not part of the Tiltfile, so a hold costs no load.
func (g *generator) holdSettings() {
	marker := filepath.Join(g.opts.Dir, heldName)
	g.statement(call("watch_settings", keyword("ignore", list(quote(literalPattern(marker))))))
	g.statement("on_change = TRIGGER_MODE_MANUAL if " + call("os.path.exists", quote(marker)) + " else TRIGGER_MODE_AUTO")
}

// triggerMode is Tilt's number for when a resource is built unasked.
type triggerMode int

const (
	always triggerMode = iota
	atStartOnly
	never
	onChangeOnly
)

func (m triggerMode) held() bool    { return m == atStartOnly || m == never }
func (m triggerMode) atStart() bool { return m == always || m == atStartOnly }

// toggled is the mode that differs in nothing but the hold.
func (m triggerMode) toggled() triggerMode {
	return map[triggerMode]triggerMode{always: atStartOnly, atStartOnly: always, never: onChangeOnly, onChangeOnly: never}[m]
}

// SetHeld holds or releases rebuilds. While they are held, no change to a file or a
// workload starts a build, a sync or a hook; first builds and Trigger still do. A release
// catches up once with each resource that changed, by a sync where that is enough.
//
// The choice is stored in Tilt's directory, so it outlasts loads and Tilt itself. It takes
// effect at once, but during a load the call returns only after it. Repeating a call is harmless.
func (p *Process) SetHeld(ctx context.Context, held bool) error {
	p.holding.Lock()
	defer p.holding.Unlock()
	if err := storeHeld(filepath.Join(p.dir, heldName), held); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	wasLoading := p.loading(ctx)
	err := p.applyHold(ctx, held)
	if wasLoading || p.loading(ctx) { // that load may have asked too early
		for p.loading(ctx) && pause(ctx, 10*time.Millisecond) == nil {
			continue
		}
		err = p.applyHold(ctx, held)
	}
	if err != nil {
		return fmt.Errorf("hold or release rebuilds: %w", err)
	}
	return nil
}

func storeHeld(path string, held bool) error {
	if held {
		_, err := atomicfile.Write(path, nil, 0o600)
		return err
	}
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (p *Process) loading(ctx context.Context) bool {
	files, _ := listAll[tiltfile](ctx, p.api, "tiltfiles") // the next request reports a Tilt that is gone
	return len(files) > 0 && files[0].Status.Terminated == nil
}

// applyHold sets both of Tilt's switches: builds obey one, and live updates the other.
func (p *Process) applyHold(ctx context.Context, held bool) error {
	var both errgroup.Group
	both.Go(func() error { return p.holdBuilds(ctx, held) })
	both.Go(func() error { return p.holdSyncs(ctx, held) })
	return both.Wait()
}

func (p *Process) holdBuilds(ctx context.Context, held bool) error {
	resources, err := listAll[uiResource](ctx, p.api, "uiresources")
	wanted := map[triggerMode][]string{}
	for _, resource := range resources {
		name, mode := resource.Metadata.Name, resource.Status.TriggerMode
		if resource.digest() == "" || name == markerName {
			continue
		}
		// A mode that looks right is set too: the status may lag behind the previous call.
		if mode.held() != held {
			mode = mode.toggled()
		}
		wanted[mode] = append(wanted[mode], name)
	}
	for mode, names := range wanted {
		err = errors.Join(err, p.post(ctx, "/api/override/trigger_mode", webRequest{Names: names, Mode: mode}))
	}
	return err
}

func (p *Process) holdSyncs(ctx context.Context, held bool) error {
	const annotation = "tilt.dev/update-mode"
	mode := "auto"
	if held {
		mode = "manual"
	}
	updates, err := listAll[apiObject](ctx, p.api, "liveupdates")
	if err != nil {
		return err
	}
	var patches errgroup.Group
	patches.SetLimit(16)
	var units []string
	for _, update := range updates {
		// One that a load has released already may still have files waiting.
		units = append(units, update.Metadata.Annotations[resourceAnnotation])
		if update.Metadata.Annotations[annotation] == mode {
			continue
		}
		patches.Go(func() error {
			var change mergePatch
			change.Metadata.Annotations = map[string]string{annotation: mode}
			return p.api.patch(ctx, "liveupdates/"+url.PathEscape(update.Metadata.Name), change)
		})
	}
	if err := patches.Wait(); err != nil || held || len(units) == 0 {
		return err
	}
	return p.flushSyncs(ctx, units)
}

// flushSyncs makes live updates look at the files that waited, which a change of mode does
// not. They follow Tilt's published copy of its trigger queue, while builds follow the queue
// itself. So a moment in the copy starts a sync, and unlike a trigger never replaces a pod.
func (p *Process) flushSyncs(ctx context.Context, units []string) error {
	const queue = "configmaps/tilt-trigger-queue"
	// The stamp stays, so that a reader who misses the moment still finds a change.
	stamp := time.Now().Format(time.RFC3339Nano)
	enter, leave := map[string]*string{"lo-released": &stamp}, map[string]*string{}
	for i := range units {
		key := "lo" + strconv.Itoa(i) + "-name"
		enter[key], leave[key] = &units[i], nil
	}
	err := p.api.patch(ctx, queue, mergePatch{Data: enter})
	// A name that stayed would slip through the next hold.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestLimit)
	defer cancel()
	return errors.Join(err, p.api.patch(ctx, queue, mergePatch{Data: leave}))
}
