package lo

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"lok8s.dev/lo/clusters/docker"
	"lok8s.dev/lo/clusters/registry"
	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/atomicfile"
	"lok8s.dev/lo/internal/finding"
)

const (
	// stampFile holds a hash of its tree, to ask a node in one read whether it sees that tree.
	stampFile = ".stamp"
	ignoreAll = "*\n"
)

func (d *Driver) containerdDir() string { return filepath.Join(d.domain.Dir(), ".containerd") }
func (d *Driver) hostsDir() string      { return filepath.Join(d.containerdDir(), "certs.d") }
func (d *Driver) indexPath() string     { return filepath.Join(d.domain.Dir(), ".registries.json") }

// checkGeneratedPaths refuses links, through which a checkout could have lo overwrite files elsewhere.
func (d *Driver) checkGeneratedPaths(c *spec.Cluster) finding.List {
	var problems finding.List
	for _, path := range []string{
		d.containerdDir(), d.hostsDir(), d.indexPath(), d.kubeconfigDir(), filepath.Join(d.kubeconfigDir(), c.Metadata.Name+".yaml"),
	} {
		if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			problems.Add(finding.Errorf(finding.Pos{File: d.domain.Rel(path)}, "this is a symbolic link, where lo writes files of its own").
				WithHint("Remove the link."))
		}
	}
	return problems
}

func (d *Driver) writeRegistryFiles(s spec.Spec, hosts docker.Files) error {
	index, err := registry.IndexFile(s)
	if err != nil {
		return err
	}
	if _, err := atomicfile.Write(d.indexPath(), index, 0o644); err != nil {
		return err
	}
	if err = hideFromGit(d.containerdDir()); err == nil {
		err = writeTree(d.hostsDir(), hosts)
	}
	return d.explainRootOwned(err)
}

// explainRootOwned knows that Docker makes a missing mount source again, as root, when it starts a node.
func (d *Driver) explainRootOwned(err error) error {
	if !errors.Is(err, fs.ErrPermission) {
		return err
	}
	return finding.Failf("%s", err).WithHint("Docker may have created %s as root. Delete it with sudo, and run this again.", d.containerdDir())
}

func stamped(files docker.Files) docker.Files {
	all := maps.Clone(files)
	all[stampFile] = []byte(hashFiles(files) + "\n")
	return all
}

func hashFiles[Text string | []byte](files map[string]Text) string {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(hash, "%q%q", name, files[name])
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// writeTree makes dir hold exactly files. dir itself is never replaced, because
// running nodes have it mounted.
func writeTree(dir string, files docker.Files) error {
	directories := map[string]bool{".": true}
	for name := range files {
		if !filepath.IsLocal(name) {
			return fmt.Errorf("%q cannot be a file of %s", name, dir)
		}
		directories[filepath.Dir(name)] = true
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if _, wanted := files[name]; err != nil || wanted && entry.Type().IsRegular() || directories[name] && entry.IsDir() {
			return err
		}
		if err := os.RemoveAll(filepath.Join(dir, name)); err != nil || !entry.IsDir() {
			return err
		}
		return fs.SkipDir
	})
	if err != nil {
		return err
	}
	for name, text := range files {
		if _, err := atomicfile.Write(filepath.Join(dir, name), text, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// replaceHostsDir unpacks its input in place of the mount at $1. It empties the
// directory only once that is the node's own.
const replaceHostsDir = `set -e
if mountpoint -q "$1"; then umount --lazy "$1"; fi
rm -rf "$1"
mkdir -p "$1"
tar -x -m -f - -C "$1"`

// repairHostsFiles copies the files into a node that does not see them. A directory
// that was deleted and made again, as by git clean, stays empty for a running node.
func repairHostsFiles(ctx context.Context, engine *docker.Engine, node docker.Container, files docker.Files) error {
	stamp, err := engine.Exec(ctx, node, nil, "cat", registry.NodeHostsDir+"/"+stampFile)
	if err == nil && bytes.Equal(stamp, files[stampFile]) {
		return nil
	}
	packed, err := files.Tar(0o644)
	if err == nil {
		_, err = engine.Exec(ctx, node, packed, "sh", "-c", replaceHostsDir, "sh", registry.NodeHostsDir)
	}
	return err
}

// hideFromGit gives dir a .gitignore, unless the user has put one there.
func hideFromGit(dir string) error {
	path := filepath.Join(dir, ".gitignore")
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	_, err := atomicfile.Write(path, []byte(ignoreAll), 0o644)
	return err
}

// removeIfOnlyHidden undoes hideFromGit when nothing else is left in dir.
func removeIfOnlyHidden(dir string) {
	entries, _ := os.ReadDir(dir)
	path := filepath.Join(dir, ".gitignore")
	if text, _ := os.ReadFile(path); len(entries) == 1 && string(text) == ignoreAll {
		_ = os.RemoveAll(dir) // what stays is harmless
	}
}
