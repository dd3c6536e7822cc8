package tilt

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"lok8s.dev/lo/services/deploy"
)

// captured is what a real Tilt answered in the middle of TestOnACluster, less the fields that lo does not read.
func captured(t *testing.T) observation {
	t.Helper()
	var answers struct {
		Index                 index
		UIResources           []uiResource
		KubernetesApplys      []kubernetesApply
		KubernetesDiscoveries []kubernetesDiscovery
		PortForwards          []portForward
	}
	content, err := os.ReadFile("testdata/tilt-0.36.3.json")
	must(t, err)
	must(t, json.Unmarshal(content, &answers))
	return observation{
		index: answers.Index, now: answers.PortForwards[0].Metadata.CreationTimestamp.Add(time.Hour),
		resources: byName(answers.UIResources), applies: byName(answers.KubernetesApplys),
		discoveries: byName(answers.KubernetesDiscoveries), forwards: byName(answers.PortForwards),
	}
}

func byName[T interface{ meta() metadata }](all []T) map[string]T {
	named := map[string]T{}
	for _, one := range all {
		named[one.meta().Name] = one
	}
	return named
}

func TestPhases(t *testing.T) {
	const web, crash = "web:deployment:default", "crash:deployment:default"
	podOf := func(o *observation, name string) *pod { return &o.discoveries[name].Status.Pods[0] }
	asJob := func(o *observation) {
		for i := range o.index.Units {
			if o.index.Units[i].Name == web {
				o.index.Units[i].Lifetime = deploy.Finishes
			}
		}
	}
	for name, test := range map[string]struct {
		edit     func(*observation)
		resource string
		want     string
	}{
		"ready and forwarded":            {nil, "web", "live "},
		"a failed build":                 {nil, "broken", `failed "/absent" not found`},
		"a crash":                        {nil, "crash", "crashing exit code 3"},
		"no image":                       {nil, "absent", "crashing ErrImageNeverPull: absent"},
		"a refused object":               {nil, "refused", "failed Service Capital: "},
		"a port is taken":                {nil, "clash", "failed port 39001 on this machine is taken"},
		"but not for long":               {func(o *observation) { o.now = time.Time{} }, "clash", "starting waits for the forward"},
		"no forward yet":                 {func(o *observation) { clear(o.forwards) }, "web", "starting waits for the forward"},
		"another pod's forward":          {func(o *observation) { podOf(o, web).Name = "newer" }, "web", "starting waits for the forward"},
		"an older template":              {func(o *observation) { podOf(o, web).PodTemplateSpecHash = "older" }, "web", "starting waits for a pod"},
		"a replaced workload":            {func(o *observation) { podOf(o, web).AncestorUID = "older" }, "web", "starting waits for a pod"},
		"an older pod's crash":           {func(o *observation) { podOf(o, crash).PodTemplateSpecHash = "older" }, "crash", "starting waits for a pod"},
		"a node that restarts":           {func(o *observation) { podOf(o, crash).Containers[0].State.Terminated.Reason = "Unknown" }, "crash", "starting"},
		"the apply's news is late":       {func(o *observation) { o.resources[web].Status.BuildHistory[0].StartTime = o.now }, "web", "starting"},
		"its Service was refused":        {func(o *observation) { o.resources["web:service:default"].Status.BuildHistory[0].Error = "no" }, "web", "failed Service web: no"},
		"a status from before the write": {func(o *observation) { o.index.Units[2].Digest = "newer" }, "web", "waiting"},
		"not loaded yet":                 {func(o *observation) { delete(o.resources, web) }, "web", "waiting"},
		"a running Job":                  {asJob, "web", "starting runs"},
		"a finished Job":                 {func(o *observation) { asJob(o); podOf(o, web).Phase = "Succeeded" }, "web", "live finished"},
	} {
		t.Run(name, func(t *testing.T) {
			seen := captured(t)
			if test.edit != nil {
				test.edit(&seen)
			}
			state, _ := newJudge().state(seen)
			if state.Loaded != seen.index.Hash || len(state.Resources) != 6 {
				t.Fatalf("state = %+v", state)
			}
			if found := named(state, test.resource); !strings.HasPrefix(string(found.Phase)+" "+found.Detail, test.want) {
				t.Errorf("got %+v, want %s", found, test.want)
			}
		})
	}
}

func TestALoadErrorBelongsToTheWriteBeforeIt(t *testing.T) {
	seen := captured(t)
	load := &seen.resources[tiltfileResource].Status.BuildHistory[0]
	load.Error = "Traceback (most recent call last):\n  Tiltfile:3:1: in <toplevel>\nError in read_file: open /a: no such file"
	if state, _ := newJudge().state(seen); state.LoadError != "open /a: no such file" || state.Refused != seen.index.Hash {
		t.Errorf("state = %+v", state)
	}
	seen.written = load.StartTime.Add(time.Millisecond)
	if state, _ := newJudge().state(seen); state.LoadError != "" {
		t.Errorf("an earlier error shows: %s", state.LoadError)
	}
}

func TestAReplayedEventDoesNotTurnTimeBack(t *testing.T) {
	at := func(version string) portForward {
		return portForward{apiObject: apiObject{metadata{Name: "a", ResourceVersion: version}}}
	}
	m := mirror[portForward]{objects: map[string]portForward{"a": at("10")}}
	if m.apply("ADDED", at("9")); m.objects["a"].Metadata.ResourceVersion != "10" {
		t.Error("an older state replaced a newer one")
	}
	if m.apply("DELETED", at("10")); len(m.objects) != 0 {
		t.Error("a deletion was lost")
	}
}
