package tilt

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

const recordVersion = 1

// record identifies the Tilt that was started for a directory.
type record struct {
	Version int    `json:"version"`
	PID     int    `json:"pid"`
	Birth   string `json:"birth"`
	Port    int    `json:"port"`
	// Launch is the fingerprint of what it was started with.
	Launch string `json:"launch"`
}

func (r record) alive() bool { return r.PID > 1 && r.Birth != "" && birthOf(r.PID) == r.Birth }

func readRecord(dir string) (stored record, found bool) {
	content, err := os.ReadFile(filepath.Join(dir, recordName))
	found = err == nil && json.Unmarshal(content, &stored) == nil && stored.Version == recordVersion
	return stored, found
}

// Running reports the process id of the Tilt that was started for dir, if it still runs.
func Running(dir string) (pid int, running bool) {
	if stored, found := readRecord(dir); found && stored.alive() {
		return stored.PID, true
	}
	return 0, false
}

// StopOrphan ends the Tilt that was started for dir, if there is one. Its workloads stay.
func StopOrphan(ctx context.Context, dir string) error {
	stored, found := readRecord(dir)
	if !found {
		stored = askForPID(ctx, dir)
	}
	if err := stored.end(ctx); err != nil {
		return err
	}
	// The kubeconfig goes first, so that it never outlasts the record of its Tilt.
	for _, path := range []string{apiConfigPath(dir), filepath.Join(dir, recordName)} {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// askForPID finds a Tilt whose starter died before it could write the record. The
// certificate and token in dir prove that the answer comes from that very Tilt.
func askForPID(ctx context.Context, dir string) record {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	server, err := connect(dir)
	if err != nil {
		return record{}
	}
	defer server.http.CloseIdleConnections()
	for {
		pid, err := server.pid(ctx)
		if pid != 0 {
			return record{PID: pid, Birth: birthOf(pid)}
		}
		if err != nil || pause(ctx, 20*time.Millisecond) != nil {
			return record{}
		}
	}
}

// end asks the process to stop, and kills it when it takes longer than Tilt allows itself.
func (r record) end(ctx context.Context) error {
	const patience = 3 * time.Second
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		if !r.alive() {
			return nil
		}
		// Tilt leads its own process group.
		if err := syscall.Kill(-r.PID, signal); err != nil && r.alive() {
			return fmt.Errorf("stop Tilt (pid %d): %w", r.PID, err)
		}
		for deadline := time.Now().Add(patience); r.alive() && time.Now().Before(deadline); {
			if err := pause(ctx, 10*time.Millisecond); err != nil {
				return err
			}
		}
	}
	if r.alive() {
		return fmt.Errorf("stop Tilt: process %d survives being killed", r.PID)
	}
	return nil
}

func pause(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(duration):
		return nil
	}
}
