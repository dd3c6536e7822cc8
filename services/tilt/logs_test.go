package tilt

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestLinesAreWholeAndComeOnce(t *testing.T) {
	var empty view
	must(t, json.Unmarshal([]byte(`{"logList": {"spans": {"pod:x": {"manifestName": "api:deployment:default"}, "tiltfile:1": {}}}}`), &empty))
	pod := func(second int64, text string) segment {
		return segment{SpanID: "pod:x", Time: time.Unix(second, 0), Text: text}
	}
	lines := newAssembler()
	for _, step := range []struct {
		replay   bool
		segments []segment
		want     []string
	}{
		{true, []segment{pod(1, "a\n"), pod(2, "b"), {SpanID: "tiltfile:1", Text: "\nloaded\n"}}, []string{"api pod a", " tilt loaded"}},
		{false, []segment{pod(2, "c\x1b[2J\n"), pod(2, "same\n")}, []string{"api pod bc", "api pod same"}},
		// After a reconnect: Tilt has dropped its oldest segment, and two are new.
		{true, []segment{pod(2, "b"), pod(2, "c\x1b[2J\n"), pod(2, "same\n"), pod(2, "same\n"), pod(3, "d\n")}, []string{"api pod same", "api pod d"}},
		{true, []segment{pod(2, "same\n"), pod(3, "d\n")}, nil},
		{false, []segment{pod(3, "Detected container restart. Pod: x."), pod(3, "e\n")}, []string{"api pod Detected container restart. Pod: x.", "api pod e"}},
		{false, []segment{pod(4, strings.Repeat("x", longestLine+1))}, []string{"api pod " + strings.Repeat("x", longestLine+1)}},
	} {
		frame := empty
		frame.IsComplete, frame.LogList.Segments = step.replay, step.segments
		var got []string
		for _, line := range lines.add(frame, map[string]string{"api:deployment:default": "api"}) {
			got = append(got, fmt.Sprintf("%s %s %s", line.Resource, line.Source, line.Text))
		}
		if diff := cmp.Diff(step.want, got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestOnlyTiltsChatterIsDropped(t *testing.T) {
	for _, c := range []struct {
		line LogLine
		want string
	}{
		{LogLine{Source: FromBuild, Text: "     cdc2053a92c8: Pushing [====>   ]     512B"}, ""},
		{LogLine{Source: FromBuild, Text: "     \x1b[34mStep 2 - 0.08s (Deploying)\x1b[0m"}, ""},
		{LogLine{Source: FromSync, Text: "Will copy 1 file(s) to container: [web-1/web]"}, ""},
		{LogLine{Source: FromBuild, Text: "       → Building image"}, "       → Building image"},
		{LogLine{Source: FromBuild, Text: "     cdc2053a92c8: Retrying in 5 seconds"}, "     cdc2053a92c8: Retrying in 5 seconds"},
		{LogLine{Source: FromPod, Text: "     Sending image data"}, "     Sending image data"},
		{LogLine{Source: FromEvent, Text: "[event: pod web-1] Pulling"}, "pod web-1: Pulling"},
	} {
		line, got := c.line, ""
		if line.tidy() {
			got = line.Text
		}
		if got != c.want {
			t.Errorf("%q: got %q, want %q", c.line.Text, got, c.want)
		}
	}
}
