package tilt

import (
	"context"
	"os"
	"path/filepath"
	"reflect"
	"sync"
	"time"
)

// State is a whole snapshot of what Tilt is doing.
type State struct {
	// Loaded is the Config.Hash of the Tiltfile in effect; empty before the first. Once it
	// is that of a Config, Resources shows at least as waiting whatever that Config changed.
	Loaded string
	// LoadError says why the Tiltfile was refused; the previous one stays in effect.
	// Refused is the hash of the Config that it is about, which tells an error from
	// before a write from the answer to it.
	LoadError, Refused string
	// Resources has one entry for each resource of the plan that was written last, in its order,
	// and then one for each hook.
	Resources []Resource
}

// Phase is what a resource is doing.
type Phase string

// The phases.
const (
	Waiting  Phase = "waiting"
	Building Phase = "building"
	// Starting is deployed and not ready yet.
	Starting Phase = "starting"
	// Live means that a pod of the newest build is ready and its ports are forwarded, or that a Job has finished.
	Live Phase = "live"
	// Failed could not be built, deployed, synced or forwarded. An older version may still run.
	Failed Phase = "failed"
	// Crashing means that a pod of the newest build does not run.
	Crashing Phase = "crashing"
)

// Resource is the state of a deploy.Resource, or of a deploy.Hook under its title.
type Resource struct {
	Name  string
	Phase Phase
	// Detail is one line on what it waits for, or why it is not well.
	Detail string
	// Pod belongs to the newest build, and Restarts to that pod.
	Pod       string
	Namespace string
	Restarts  int
	// LastUpdate is zero before the first.
	LastUpdate Update
	// Updates holds those that Tilt still remembers, which are few, newest first. Started identifies one.
	Updates []Update
	// Changed is set while changes wait for the release of a hold.
	Changed bool
}

// Update is one build, or one sync of files.
type Update struct {
	Sync bool
	// Finished is zero while it runs.
	Started, Finished time.Time
	// Reason and Error are one line each. Error is empty unless it failed.
	Reason, Error string
}

// Watch calls deliver with the present state and then after each change, until ctx is
// done or Tilt ends (ErrEnded). A slow deliver skips states, and never holds Tilt up.
// Slow run steps and supervised processes show only while Logs runs too.
func (p *Process) Watch(ctx context.Context, deliver func(State)) error {
	ctx, cancel := p.whileRunning(ctx)
	var readers sync.WaitGroup
	defer readers.Wait()
	defer cancel()

	changed := make(chan struct{}, 1)
	resources := &mirror[uiResource]{kind: "uiresources", changed: changed}
	applies := &mirror[kubernetesApply]{kind: "kubernetesapplys", changed: changed}
	discoveries := &mirror[kubernetesDiscovery]{kind: "kubernetesdiscoveries", changed: changed}
	forwards := &mirror[portForward]{kind: "portforwards", changed: changed}
	watches := &mirror[fileWatch]{kind: "filewatches", changed: changed}
	for _, run := range []func(context.Context, *apiServer){resources.run, applies.run, discoveries.run, forwards.run, watches.run} {
		readers.Go(func() { run(ctx, p.api) })
	}

	plan := indexCache{dir: p.dir}
	judge := newJudge()
	var last *State
	var again <-chan time.Time
	var noted <-chan struct{}
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-changed:
		case <-again:
		case <-noted:
		}
		seen := observation{resources: resources.snapshot(), applies: applies.snapshot(), discoveries: discoveries.snapshot(), forwards: forwards.snapshot()}
		seen.notes, noted = p.notes.snapshot()
		seen.watches = watches.snapshot()
		if seen.watches == nil || seen.resources == nil || seen.applies == nil || seen.discoveries == nil || seen.forwards == nil {
			continue
		}
		plan.refresh()
		seen.index, seen.written, seen.now = plan.index, plan.written(), time.Now()
		state, provisional := judge.state(seen)
		if again = nil; provisional {
			again = time.After(reconnectDelay)
		}
		if last == nil || !reflect.DeepEqual(*last, state) {
			last = &state
			deliver(state)
		}
	}
}

// indexCache reads the index again only when the file was replaced.
type indexCache struct {
	dir   string
	file  os.FileInfo
	index index
	// owners maps each unit, retired ones too, to its resource.
	owners map[string]string
}

func (c *indexCache) refresh() {
	file, err := os.Stat(filepath.Join(c.dir, indexName))
	if err != nil || c.file != nil && os.SameFile(c.file, file) && c.file.ModTime().Equal(file.ModTime()) {
		return
	}
	fresh, err := readIndex(c.dir)
	if err != nil {
		return
	}
	c.file, c.index, c.owners = file, fresh, map[string]string{}
	for _, units := range [][]unit{fresh.Retired, fresh.Units} {
		for _, u := range units {
			c.owners[u.Name] = u.Resource
		}
	}
}

// written is when the Tiltfile that goes with the index was written, or a time before that.
func (c *indexCache) written() time.Time {
	if c.file == nil {
		return time.Time{}
	}
	return c.file.ModTime()
}
