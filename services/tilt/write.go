package tilt

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lok8s.dev/lo/clusters/kube"
	"lok8s.dev/lo/internal/atomicfile"
	"lok8s.dev/lo/services/deploy"
)

// The files in a Tilt directory.
const (
	tiltfileName = "Tiltfile"
	manifestDir  = "manifests"
	indexName    = "index.json"
	recordName   = "process.json"
	heldName     = "held"
	outputName   = "tilt.log"
	devDirName   = "dev"
)

// unit is one Kubernetes object or one hook, which is one resource in Tilt's own terms.
type unit struct {
	Name string `json:"name"`
	// Resource names the deploy.Resource that it is a part of.
	Resource string          `json:"resource"`
	Object   kube.Ref        `json:"object"`
	Workload bool            `json:"workload,omitempty"`
	Hook     bool            `json:"hook,omitempty"`
	Lifetime deploy.Lifetime `json:"lifetime"`
	// Digest shows in the status of a workload or hook once Tilt has taken up its present form.
	Digest string `json:"digest,omitempty"`
	// Ports are the host ports that must be listening.
	Ports []int `json:"ports,omitempty"`
}

const indexVersion = 1

// index lies beside the Tiltfile, and translates between Tilt's names and the plan's.
type index struct {
	Version int    `json:"version"`
	Hash    string `json:"hash"`
	Units   []unit `json:"units"`
	// Retired lists units of earlier Tiltfiles. A running Tilt deletes their objects,
	// but a new one has never heard of them.
	Retired []unit `json:"retired,omitempty"`
}

// mostRetired bounds the index.
const mostRetired = 1000

func readIndex(dir string) (index, error) {
	var stored index
	content, err := os.ReadFile(filepath.Join(dir, indexName))
	if err == nil {
		err = json.Unmarshal(content, &stored)
	}
	if err == nil && stored.Version != indexVersion {
		err = fmt.Errorf("%s has version %d", indexName, stored.Version)
	}
	if err != nil {
		return index{}, err
	}
	return stored, nil
}

func writeJSON[T index | record](path string, value T) error {
	content, err := json.Marshal(value)
	if err == nil {
		_, err = atomicfile.Write(path, content, 0o600)
	}
	return err
}

// Write puts the Config into dir, which must be Options.Dir, and reports whether Tilt has
// something new to load. Tilt sees all of the change or none: manifests have new names
// when their content is new, and the Tiltfile that names them comes last.
func (c Config) Write(dir string) (changed bool, err error) {
	for name, content := range c.manifests {
		written, err := atomicfile.Write(filepath.Join(dir, manifestDir, name), content, 0o600)
		if err != nil {
			return false, err
		}
		changed = changed || written
	}
	former, _ := readIndex(dir) // one that is missing or damaged retires nothing
	if err := writeJSON(filepath.Join(dir, indexName), c.succeed(former)); err != nil {
		return false, err
	}
	path := filepath.Join(dir, tiltfileName)
	previous, _ := os.ReadFile(path)
	written, err := atomicfile.Write(path, []byte(c.Tiltfile), 0o600)
	if err != nil || !written {
		return changed, err
	}
	return true, c.prune(filepath.Join(dir, manifestDir), string(previous))
}

func (c Config) succeed(former index) index {
	current := map[string]bool{}
	for _, u := range c.units {
		current[u.Name] = true
	}
	retired := slices.DeleteFunc(slices.Concat(former.Retired, former.Units), func(u unit) bool { return current[u.Name] })
	return index{Version: indexVersion, Hash: c.Hash, Units: c.units, Retired: retired[max(0, len(retired)-mostRetired):]}
}

// prune removes old manifests, except those of the previous Tiltfile: Tilt may be reading them now.
func (c Config) prune(dir, previous string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if _, current := c.manifests[entry.Name()]; !current && !strings.Contains(previous, entry.Name()) {
			err = errors.Join(err, os.Remove(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}
