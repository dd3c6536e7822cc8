package watch

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"maps"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// contents is what was last seen in each file of one watched path.
type contents map[string]content

type content struct {
	stamp  stamp
	digest string
	// fresh marks a file that was read in the clock tick of its last write. Another
	// write in that tick leaves the stamp as it is, so the file must be read again.
	fresh bool
}

func (c content) matches(found stamp) bool { return c.stamp == found && !c.fresh }

// matches reports whether files are sure to hold what was last seen.
func (c contents) matches(files map[string]stamp) bool {
	return maps.EqualFunc(c, files, content.matches)
}

// update reads the files whose stamps have moved, and adds to changed those that differ.
func (c contents) update(files map[string]stamp, changed pathSet) {
	for path := range c {
		if _, exists := files[path]; !exists {
			delete(c, path)
			changed[path] = true
		}
	}
	for path, found := range files {
		old, existed := c[path]
		if existed && old.matches(found) {
			continue
		}
		fresh := time.Since(time.Unix(0, found.touched)).Abs() < found.tick()
		c[path] = content{stamp: found, fresh: fresh, digest: digestOf(path, found)}
		if c[path].digest != old.digest {
			changed[path] = true
		}
	}
}

// digestOf is never empty.
func digestOf(path string, found stamp) string {
	switch found.kind {
	case unix.S_IFREG:
		return hashFile(path)
	case unix.S_IFLNK:
		target, _ := os.Readlink(path)
		return "link to " + target
	case unix.S_IFDIR:
		return "directory"
	default: // reading a pipe or a device might never end
		return "special"
	}
}

func hashFile(path string) string {
	const unreadable = "unreadable"
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0) // it may have become a pipe by now
	if err != nil {
		return unreadable
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return unreadable
	}
	return hex.EncodeToString(hash.Sum(nil))
}
