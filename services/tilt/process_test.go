package tilt

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lok8s.dev/lo/internal/proc"
)

func TestOnlyTheRecordedProcessIsSignalled(t *testing.T) {
	dir := t.TempDir()
	output, err := os.Create(filepath.Join(dir, outputName))
	must(t, err)
	defer output.Close()
	sleeper, err := proc.Command{Program: "sleep", Args: []string{"30"}, Env: proc.CurrentEnv()}.Detach(output)
	must(t, err)
	birth := birthOf(sleeper.PID)

	for _, recorded := range []string{"another process with that id", "", birth} {
		must(t, writeJSON(filepath.Join(dir, recordName), record{Version: recordVersion, PID: sleeper.PID, Birth: recorded}))
		_, running := Running(dir)
		must(t, StopOrphan(t.Context(), dir))
		if ours, ended := recorded == birth, birthOf(sleeper.PID) == ""; running != ours || ended != ours {
			t.Fatalf("birth %q: running %t, ended %t", recorded, running, ended)
		}
	}
}

func fakeLaunch(t *testing.T, script string) Launch {
	dir := t.TempDir()
	return Launch{
		Binary: put(t, filepath.Join(dir, "tilt"), "#!/bin/sh\n"+script), Dir: dir, Kubeconfig: put(t, filepath.Join(dir, "kubeconfig"), "one"),
		Env: proc.Env{"TOKEN": "a", "TILT_HOST": "elsewhere"}, Variables: []string{"TOKEN"},
	}
}

func TestAFailedStartGivesTheLastWords(t *testing.T) {
	launch := fakeLaunch(t, `echo chatter; echo "Error: no cluster $TILT_HOST" >&2; exit 1`)
	_, err := Start(t.Context(), launch)
	if err == nil || !strings.HasSuffix(err.Error(), "Error: no cluster") || strings.Contains(err.Error(), "chatter") {
		t.Errorf("err = %v", err)
	}
}

func TestMatches(t *testing.T) {
	launch := fakeLaunch(t, "")
	fingerprint, err := launch.fingerprint()
	must(t, err)
	process := &Process{record: record{Launch: fingerprint}}
	launch.Env["TERM"], launch.Port = "dumb", 1
	if !process.Matches(launch) {
		t.Error("an unrelated change needs a new Tilt")
	}
	if launch.Env["TOKEN"] = "b"; process.Matches(launch) {
		t.Error("a changed build argument goes unnoticed")
	}
	launch.Env["TOKEN"] = "a"
	if put(t, launch.Kubeconfig, "two"); process.Matches(launch) {
		t.Error("a new cluster goes unnoticed")
	}
}
