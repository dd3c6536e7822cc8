package main

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/agent/client"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"lo": main})
}

// TestScripts runs each transcript in testdata against the real command, in a
// fresh directory with a home of its own and no Docker.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, ".home")
			env.Setenv("HOME", home)
			env.Setenv("DOCKER_HOST", "unix://"+filepath.Join(home, "no-docker.sock"))
			// A script that fails halfway must not leave its agent behind.
			env.Defer(func() {
				_ = client.New(client.Socket(map[string]string{"HOME": home})).Stop(t.Context(), api.StopRequest{})
			})
			return nil
		},
	})
}
