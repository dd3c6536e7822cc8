// Package tilt drives Tilt: it finds or fetches the program, generates its
// Tiltfile, runs it headless and reads its state and logs.
package tilt

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"

	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/userdirs"
)

// PinnedVersion is the release that Download fetches and that lo is tested with.
const PinnedVersion = "0.36.3"

// oldestMinor is the first 0.x series that has every API that lo reads.
const oldestMinor = 33

// ErrNotInstalled means that there is no usable Tilt, and that Download would provide one.
var ErrNotInstalled = errors.New("tilt is not installed")

// Binary is an installed Tilt.
type Binary struct {
	Path string
	// Version has no leading "v".
	Version string
}

// Find returns the tilt on PATH, else the copy that Download made. A program of
// that name that is too old or is not Tilt (Ruby has one) is passed over. When
// nothing is left, the error matches ErrNotInstalled and says what was passed over.
func Find(ctx context.Context, env proc.Env) (Binary, error) {
	missing := ErrNotInstalled
	for _, candidate := range []string{"tilt", downloadPath(env)} {
		path, err := env.LookPath(candidate)
		if err != nil {
			continue
		}
		binary, err := identify(ctx, path, env)
		if err == nil {
			return binary, nil
		}
		if ctx.Err() != nil {
			return Binary{}, context.Cause(ctx)
		}
		missing = fmt.Errorf("%w: %s", ErrNotInstalled, err.Error())
	}
	return Binary{}, missing
}

func downloadPath(env proc.Env) string {
	return filepath.Join(userdirs.Data(env), "tilt", PinnedVersion, "tilt")
}

var versionLine = regexp.MustCompile(`(?m)^v((\d+)\.(\d+)\.\d+[^,\s]*), built `)

func identify(ctx context.Context, path string, env proc.Env) (Binary, error) {
	// Even this command reports usage and makes ~/.tilt-dev, unless told otherwise.
	env = env.With(proc.Env{"TILT_DISABLE_ANALYTICS": "1", "TILT_DEV_DIR": filepath.Join(userdirs.State(env), "tilt-version")})
	output, err := proc.Command{Program: path, Args: []string{"version"}, Env: env, Dir: "/"}.Output(ctx)
	match := versionLine.FindStringSubmatch(string(output))
	if err != nil || match == nil {
		return Binary{}, finding.Failf("%s does not answer `version` as Tilt does", path)
	}
	if minor, _ := strconv.Atoi(match[3]); match[2] == "0" && minor < oldestMinor {
		return Binary{}, finding.Failf("%s is version %s, and lo needs 0.%d or later", path, match[1], oldestMinor)
	}
	return Binary{Path: path, Version: match[1]}, nil
}
