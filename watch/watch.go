// Package watch turns file events into settled sets of changed files.
//
// Events only say when to look. What changed is always found by comparing the files with
// what was seen before, so a lost event costs time, until the next poll, and nothing else.
package watch

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

const (
	defaultQuiet = 150 * time.Millisecond
	defaultPoll  = 2 * time.Second
	// maxQuiets bounds, in quiet periods, how long writes that never stop hold a change back.
	maxQuiets = 12
	// pollRest keeps the polling of a huge tree to a hundredth of a core.
	pollRest = 100
)

// Options tunes a Watcher. The zero value is right for a person at an editor.
type Options struct {
	// Quiet is how long files must rest before they are reported. The default is 150 ms.
	Quiet time.Duration
	// Poll lies between looks for changes that sent no event. The default is 2 s.
	Poll time.Duration
}

// Watcher reports changes to the content of a set of paths. It is safe for concurrent use.
type Watcher struct {
	requests chan request
	changes  chan []string
	stop     func()
	stopped  chan struct{}
}

type request struct {
	paths []string
	since time.Time
	done  chan struct{}
}

// New starts a Watcher that watches nothing yet. Where the kernel gives no events, it polls.
func New(options Options) (*Watcher, error) {
	if options.Quiet < 0 || options.Poll < 0 {
		return nil, errors.New("watch: a period cannot be negative")
	}
	return start(options, newNotifier()), nil
}

func start(options Options, events *notifier) *Watcher {
	closing := make(chan struct{})
	w := &Watcher{
		requests: make(chan request), changes: make(chan []string), stopped: make(chan struct{}),
		stop: sync.OnceFunc(func() { close(closing) }),
	}
	l := &loop{
		quiet: cmp.Or(options.Quiet, defaultQuiet), poll: cmp.Or(options.Poll, defaultPoll),
		events: events, known: map[string]contents{}, found: pathSet{},
	}
	go func() {
		defer close(w.stopped)
		defer close(w.changes)
		defer events.close()
		l.run(w.requests, w.changes, closing)
	}()
	return w
}

// Set replaces the watched paths, which are absolute and need not exist. A directory stands
// for everything below it but .git and node_modules. Symbolic links are followed, except
// those to directories that are found inside a watched directory.
//
// since is when the caller began to read the paths. Whatever was touched from then on is
// reported, even if the content may be the same, since nobody knows what the caller saw.
// The zero time reports nothing of the past.
func (w *Watcher) Set(paths []string, since time.Time) {
	r := request{paths: paths, since: since, done: make(chan struct{})}
	select {
	case w.requests <- r:
		<-r.done
	case <-w.stopped:
	}
}

// Changes delivers the sorted paths that were changed, created or removed, spelled as Set got
// them. Sets are merged while nobody reads. Close closes the channel.
func (w *Watcher) Changes() <-chan []string { return w.changes }

// Close releases everything. It may be called more than once.
func (w *Watcher) Close() {
	w.stop()
	<-w.stopped
}

type pathSet map[string]bool

// loop is the state of a Watcher. One goroutine owns it.
type loop struct {
	quiet, poll time.Duration
	events      *notifier

	known map[string]contents // by watched path
	found pathSet             // changed, but not settled yet
	ready []string            // settled, but not read yet

	settle   <-chan time.Time // nil while all is calm
	deadline time.Time
	// previous is set while events cannot be trusted to show more writes. Then files have
	// settled only when two surveys in a row agree.
	previous *survey
}

func (l *loop) run(requests <-chan request, changes chan<- []string, closing <-chan struct{}) {
	poll := time.After(l.poll)
	for {
		var reader chan<- []string
		if len(l.ready) > 0 {
			reader = changes
		}
		select {
		case <-closing:
			return
		case reader <- l.ready:
			l.ready = nil
		case r := <-requests:
			l.replace(r.paths, r.since)
			close(r.done)
		case <-l.events.stirred:
			l.unsettle()
		case <-l.settle:
			l.conclude()
		case <-poll:
			began := time.Now()
			l.lookForSilentChanges()
			poll = time.After(max(l.poll, pollRest*time.Since(began)))
		}
	}
}

// unsettle starts the quiet period again.
func (l *loop) unsettle() {
	if l.settle == nil {
		l.deadline = time.Now().Add(maxQuiets * l.quiet)
	}
	l.settle = time.After(min(l.quiet, time.Until(l.deadline)))
}

func (l *loop) look(roots []string) (seen *survey, newlyArmed bool) {
	seen = takeSurvey(roots)
	return seen, l.events.follow(seen.interest)
}

func (l *loop) roots() []string { return slices.Collect(maps.Keys(l.known)) }

func (l *loop) lookForSilentChanges() {
	if l.settle != nil {
		return
	}
	seen, _ := l.look(l.roots())
	for root, known := range l.known {
		if !known.matches(seen.trees[root].files) {
			l.previous = seen
			l.unsettle()
			return
		}
	}
}

// conclude reports what has changed, unless more seems to be coming.
func (l *loop) conclude() {
	roots := l.roots()
	seen, newlyArmed := l.look(roots)
	moving := newlyArmed || l.previous != nil && !l.previous.sameFiles(seen) || len(l.events.stirred) > 0
	if time.Now().Before(l.deadline) && (moving || gitIsBusy(roots)) {
		l.previous = seen
		l.unsettle()
		return
	}
	for root, known := range l.known {
		known.update(seen.trees[root].files, l.found)
	}
	for _, path := range l.ready {
		l.found[path] = true
	}
	l.ready, l.found = slices.Sorted(maps.Keys(l.found)), pathSet{}
	l.settle, l.previous = nil, nil
}

func (l *loop) replace(paths []string, since time.Time) {
	roots := make([]string, len(paths))
	for i, path := range paths {
		roots[i] = filepath.Clean(path)
	}
	seen, newlyArmed := l.look(roots)
	if newlyArmed { // a write between the survey and the arming sent no event
		seen, _ = l.look(roots)
	}
	next := make(map[string]contents, len(roots))
	for root, tree := range seen.trees {
		known, watched := l.known[root]
		tree.touchedSince(since, known, l.found)
		if watched {
			known.update(tree.files, l.found)
		} else {
			known = contents{}
			known.update(tree.files, pathSet{})
		}
		next[root] = known
	}
	l.known = next
	if len(l.found) > 0 {
		l.unsettle()
	}
}
