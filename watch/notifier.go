package watch

import (
	"maps"
	"path/filepath"
	"sync"

	"github.com/fsnotify/fsnotify"
)

// interest says which events matter. Its paths have no links in them. Only directories
// are watched, because a watch on a file is lost when an editor saves by rename.
type interest struct {
	dirs  map[string]uint64 // the directories to watch, with their inodes
	whole pathSet           // those in which every name matters
	names pathSet           // the names that matter in the others
}

func (i interest) covers(path string) bool {
	_, isWatched := i.dirs[path]
	return isWatched || i.names[path] || i.whole[filepath.Dir(path)] && !isSkipped(filepath.Base(path))
}

// notifier boils the kernel's events down to "look again".
type notifier struct {
	stirred chan struct{}
	kernel  *fsnotify.Watcher // nil when there are no events to be had

	// mu guards the rest. It is never held in a call to kernel, which may wait for listen.
	mu       sync.Mutex
	interest interest
	armed    map[string]uint64 // the inode that each directory's watch was put on
}

// silentNotifier leaves all to the poll.
func silentNotifier() *notifier {
	return &notifier{stirred: make(chan struct{}, 1), armed: map[string]uint64{}}
}

func newNotifier() *notifier {
	n := silentNotifier()
	if kernel, err := fsnotify.NewWatcher(); err == nil { // kind's nodes often use up all instances
		n.kernel = kernel
		go n.listen(kernel.Events, kernel.Errors)
	}
	return n
}

func (n *notifier) close() {
	if n.kernel != nil {
		_ = n.kernel.Close()
	}
}

func (n *notifier) listen(events <-chan fsnotify.Event, failures <-chan error) {
	for {
		select {
		case event, open := <-events:
			if !open {
				return
			}
			n.receive(event)
		case _, open := <-failures:
			if !open {
				return
			}
			n.distrustAll()
		}
	}
}

func (n *notifier) receive(event fsnotify.Event) {
	path := filepath.Clean(event.Name)
	n.mu.Lock()
	defer n.mu.Unlock()
	if _, isArmed := n.armed[path]; isArmed && event.Has(fsnotify.Remove|fsnotify.Rename) {
		n.armed[path] = 0 // its successor may well get the same inode
	}
	if n.interest.covers(path) {
		n.stir()
	}
}

// distrustAll follows an overflow: the lost events may have told of removed directories.
func (n *notifier) distrustAll() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for dir := range n.armed {
		n.armed[dir] = 0
	}
	n.stir()
}

func (n *notifier) isArmed(dir string) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.armed[dir] != 0
}

func (n *notifier) stir() {
	select {
	case n.stirred <- struct{}{}:
	default:
	}
}

// follow moves the watches to wanted, and reports whether it put any in place.
// A directory that cannot be watched is left to the poll, and tried again next time.
func (n *notifier) follow(wanted interest) (newlyArmed bool) {
	if n.kernel == nil {
		return false
	}
	n.mu.Lock()
	before := n.armed
	n.interest, n.armed = wanted, maps.Clone(wanted.dirs)
	n.mu.Unlock()

	for dir, inode := range before {
		if now, stays := wanted.dirs[dir]; !stays || now != inode {
			_ = n.kernel.Remove(dir) // the watch may have gone with its directory
		}
	}
	for dir, inode := range wanted.dirs {
		if before[dir] == inode {
			continue
		}
		if n.kernel.Add(dir) == nil {
			newlyArmed = true
			continue
		}
		n.mu.Lock()
		delete(n.armed, dir)
		n.mu.Unlock()
	}
	return newlyArmed
}
