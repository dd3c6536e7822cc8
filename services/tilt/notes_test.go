package tilt

import (
	"fmt"
	"testing"
	"time"

	"lok8s.dev/lo/services"
)

func TestNotesInThePodsLogDecideTheState(t *testing.T) {
	const web = "web:deployment:default"
	install := notePrefix + stepName(services.Run{Command: "npm install \"a\"\n  b\n"}, 0)
	hidden := notePrefix + stepName(services.Run{Command: "secret", EchoOff: true}, 1)
	const crash = notePrefix + "the process ended with exit code 7, and starts again after the next sync"
	sync := func(o *observation) {
		o.resources[web].Status.BuildHistory[0] = buildRecord{SpanID: "liveupdate:", StartTime: o.now.Add(time.Second)}
	}
	for _, test := range []struct {
		lines []string
		then  func(*observation)
		want  string
	}{
		{[]string{"unfinished" + install + " runs in the background"}, sync, `building run: npm install "a" b`},
		{[]string{hidden + " runs in the background"}, nil, "building run: step 2"},
		{[]string{hidden + " runs in the background", hidden + " has finished"}, nil, "live "},
		{[]string{hidden + " was ended after 5m: it must exit"}, nil, "failed run step 2 was ended after 5m: it must exit"},
		{[]string{hidden + " failed with exit code 2"}, sync, "live "},
		{[]string{hidden + " runs in the background"}, func(o *observation) { o.discoveries[web].Status.Pods[0].Containers[0].Restarts++ }, "live "},
		{[]string{crash, notePrefix + restartName + " has finished"}, sync, "crashing exit code 7"},
		{[]string{crash, notePrefix + "the process starts again"}, nil, "live "},
		{[]string{notePrefix + "something else"}, nil, "live "},
	} {
		seen, judge := captured(t), newJudge()
		var board noteBoard
		for _, line := range test.lines {
			board.read(segment{SpanID: "pod:" + web + ":" + seen.discoveries[web].Status.Pods[0].Name, Time: seen.now}, line)
		}
		seen.notes, _ = board.snapshot()
		if judge.state(seen); test.then != nil {
			test.then(&seen)
		}
		state, _ := judge.state(seen)
		if got := fmt.Sprint(named(state, "web").Phase, " ", named(state, "web").Detail); got != test.want {
			t.Errorf("%q: %q, want %q", test.lines, got, test.want)
		}
	}
}

func TestAFailedStepIsNamedWithoutTheScript(t *testing.T) {
	name := stepName(services.Run{Command: "test \"a  b\" = 'c'\nfalse"}, 0)
	command := fmt.Sprintf("sh -c %q %s %q 0001", script(processesScript, runScript), runProgram, name)
	got := withoutScript(fmt.Sprintf("Build Failed: command %q failed with exit code: 3", command))
	if want := "Build Failed: " + name + " failed with exit code 3"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
