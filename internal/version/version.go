// Package version says which lo this is.
package version

import (
	"os"
	"runtime/debug"
	"time"

	"golang.org/x/mod/semver"
)

// unreleased stands in when the build recorded no version.
const unreleased = "devel"

// Program identifies one build of lo.
type Program struct {
	Version string    `json:"version"`
	Built   time.Time `json:"built"`
}

// Current is the running program. The version is the one that the Go toolchain recorded.
func Current() Program {
	program := Program{Version: unreleased}
	if info, ok := debug.ReadBuildInfo(); ok && semver.IsValid(info.Main.Version) {
		program.Version = info.Main.Version
	}
	if path, err := os.Executable(); err == nil {
		if file, err := os.Stat(path); err == nil {
			program.Built = file.ModTime().UTC()
		}
	}
	return program
}

// NewerThan compares versions where both have one and they differ, and build times otherwise.
func (p Program) NewerThan(other Program) bool {
	if semver.IsValid(p.Version) && semver.IsValid(other.Version) {
		if order := semver.Compare(p.Version, other.Version); order != 0 {
			return order > 0
		}
	}
	return p.Built.After(other.Built)
}
