// Package intent stores what the user last asked of each cluster, so that the agent
// never undoes it and can carry on after a restart.
package intent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/atomicfile"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/internal/userdirs"
)

const (
	formatVersion = 1
	fileName      = "intent.json"
)

// Want is the state that the user asked for.
type Want string

// The wishes. Provisioned is the cluster alone, without its services.
const (
	Down        Want = "down"
	Provisioned Want = "provisioned"
	Up          Want = "up"
)

// Record is the private state of one cluster.
type Record struct {
	Version int    `json:"version"`
	Root    string `json:"root"`
	Domain  string `json:"domain"`
	Want    Want   `json:"want"`
	// EngineID names the Docker engine that holds the cluster.
	EngineID string `json:"engineID,omitempty"`
	// Unfinished marks a creation that has not completed. Only nodes that carry
	// this value as a label may be removed to try again.
	Unfinished string `json:"unfinished,omitempty"`
	// Env is the part of the client's environment that cannot be secret; see Remembered.
	Env proc.Env `json:"env,omitempty"`
	// Variables names what the services need of the rest, which stays in memory.
	Variables []string `json:"variables,omitempty"`
	// Files lists the optional files that the running services came from, so that one
	// which disappears is an error, not a wish to remove them.
	Files []string `json:"files,omitempty"`
	// Spec is the last one that was provisioned.
	Spec *spec.Cluster `json:"spec,omitempty"`

	Choices  Choices   `json:"choices,omitzero"`
	Forwards []Forward `json:"forwards,omitempty"`
	// Held is set while the user holds rebuilds back.
	Held bool `json:"held,omitempty"`
	// Notify is set when the desktop is to be told of a service that breaks or recovers.
	Notify bool `json:"notify,omitempty"`
	// Approved holds the digests of the hooks that may run on this machine unattended.
	Approved []string `json:"approved,omitempty"`
	// Salt keys the digests of Secrets that pods are annotated with.
	Salt string `json:"salt,omitempty"`
}

// Target is the domain that the record is about.
func (r Record) Target() project.Domain {
	return project.Domain{Project: project.At(r.Root, r.Env), Name: r.Domain}
}

// Remembered returns the variables that say where things are. None of them holds a secret.
func Remembered(env proc.Env) proc.Env {
	return env.Only("HOME", "USER", "PATH", "TMPDIR", "CAROOT",
		"XDG_STATE_HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR",
		"DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG", "DOCKER_CERT_PATH", "DOCKER_TLS_VERIFY",
		"DOCKER_API_VERSION", "DOCKER_BUILDKIT",
		"PATH_CLUSTERS", "PATH_LOK8S", "PATH_BIN", "LOK8S_SERVICE_CONFIG", "TILT_PORT", "LO_RUN_TIMEOUT")
}

// Store is the private directory of one cluster.
type Store struct {
	// Dir also holds the cluster's kubeconfig, certificates and Tilt files.
	Dir    string
	domain project.Domain
	locks  string
}

// For returns the store of domain. Nothing is created until the first Update.
func For(domain project.Domain, env proc.Env) Store {
	state := userdirs.State(env)
	return Store{
		Dir: filepath.Join(state, "clusters", domain.ID()), domain: domain,
		// Locks live outside Dir, so that Remove cannot pull one from under its holder.
		locks: filepath.Join(state, "locks", domain.ID()),
	}
}

// Read returns the record. A cluster that was never asked for is down.
func (s Store) Read() (Record, error) {
	record, err := readFile(filepath.Join(s.Dir, fileName))
	if errors.Is(err, fs.ErrNotExist) {
		return Record{Version: formatVersion, Root: s.domain.Root, Domain: s.domain.Name, Want: Down}, nil
	}
	return record, err
}

// Update changes the record in one step, whoever else is writing it.
func (s Store) Update(ctx context.Context, change func(*Record)) error {
	unlock, err := Lock(ctx, s.locks+".record", nil)
	if err != nil {
		return err
	}
	defer unlock()
	record, err := s.Read()
	if err != nil {
		return err
	}
	change(&record)
	data, err := json.MarshalIndent(record, "", "  ")
	if err != nil {
		return err
	}
	_, err = atomicfile.Write(filepath.Join(s.Dir, fileName), append(data, '\n'), 0o600)
	return err
}

// Remove forgets the cluster.
func (s Store) Remove() error { return os.RemoveAll(s.Dir) }

// LockOperation keeps two operations on the cluster apart, across processes.
func (s Store) LockOperation(ctx context.Context, waiting func()) (unlock func(), err error) {
	return Lock(ctx, s.locks+".operation", waiting)
}

// Lock takes the file lock at path. If another holds it, Lock calls waiting (which
// may be nil) and waits. The kernel releases a lock whose holder was killed.
func Lock(ctx context.Context, path string, waiting func()) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(path)
	held, err := lock.TryLock()
	if err == nil && !held {
		if waiting != nil {
			waiting()
		}
		_, err = lock.TryLockContext(ctx, 20*time.Millisecond)
	}
	if err != nil {
		return nil, fmt.Errorf("locking %s: %w", path, err)
	}
	return func() { _ = lock.Close() }, nil
}

// All returns the user's records. Those that cannot be read are named in the error.
func All(env proc.Env) ([]Record, error) {
	dir := filepath.Join(userdirs.State(env), "clusters")
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var records []Record
	for _, entry := range entries {
		if !entry.IsDir() { // such as a file manager's .DS_Store
			continue
		}
		record, readErr := readFile(filepath.Join(dir, entry.Name(), fileName))
		if readErr == nil {
			records = append(records, record)
		} else if !errors.Is(readErr, fs.ErrNotExist) {
			err = errors.Join(err, readErr)
		}
	}
	return records, err
}

func readFile(path string) (Record, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return Record{}, err
	}
	// The version is read alone, since a newer format may not fit Record at all.
	var header struct {
		Version int `json:"version"`
	}
	if json.Unmarshal(data, &header) == nil && header.Version > formatVersion {
		return Record{}, finding.Errorf(finding.Pos{File: path}, "written by a newer lo (format %d)", header.Version).
			WithHint("Use that version of lo, or a later one.")
	}
	var record Record
	if err := json.Unmarshal(data, &record); err != nil || record.Version != formatVersion {
		return Record{}, finding.Errorf(finding.Pos{File: path}, "this state file is damaged").
			WithHint("Delete it and run lo up. The cluster and its data are not affected.")
	}
	return record, nil
}
