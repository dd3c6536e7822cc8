//go:build e2e

package tilt

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/services"
	"lok8s.dev/lo/services/deploy"
)

// app says its arguments and the synced word, crashes on one word, and otherwise stays.
const app = `word=$(cat /app/src/word); echo "started $* with $word"; [ "$word" != crash ] || exit 7; sleep 1000`

// synced is a build whose src directory is synced.
func (b *bench) synced(name, dockerfile string, steps ...services.Run) deploy.Build {
	build := b.build(name, dockerfile)
	put(b.t, filepath.Join(build.Context, "start"), app)
	b.save(name, "src/word", "one")
	build.LiveUpdate = services.LiveUpdate{Sync: []services.Sync{{Local: filepath.Join(build.Context, "src"), Remote: "/app/src"}}, Run: steps}
	return build
}

func (b *bench) save(name, path, content string) string {
	return put(b.t, filepath.Join(b.opts.Root, name, path), content)
}

func (b *bench) countLines(text string) (count int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, line := range b.lines {
		count += strings.Count(line.Text, text)
	}
	return count
}

func (b *bench) expectSamePod(before Resource) {
	b.t.Helper()
	if now := b.awaitPhase(before.Name, Live, ""); now.Pod != before.Pod || now.Restarts != 0 || !now.LastUpdate.Sync {
		b.t.Fatalf("%+v became %+v", before, now)
	}
}

// onReadOnlyRoot leaves the container nothing to write to but its synced directory and /dev/shm.
func onReadOnlyRoot(t *testing.T, name, container string) *unstructured.Unstructured {
	workload := deployment(name, container+", securityContext: {readOnlyRootFilesystem: true}, volumeMounts: [{name: src, mountPath: /app/src}]")
	must(t, unstructured.SetNestedSlice(workload.Object, []any{map[string]any{"name": "src"}}, "spec", "template", "spec", "volumes"))
	return workload
}

func TestLiveUpdate(t *testing.T) {
	b := newBench(t)
	b.launch.Env = b.env.With(proc.Env{runTimeoutVariable: "5", "FLAVOUR": "mint"})
	const plain = "FROM busybox\nCOPY . /app\nCMD [\"sh\", \"/app/start\"]\n"

	steps := b.synced("steps", "FROM busybox AS dev\nARG FLAVOUR\nENV FLAVOUR=$FLAVOUR\nCOPY . /app\nFROM dev\nRUN false\n",
		services.Run{Command: "sleep 2; echo installed-$FLAVOUR", Triggers: []string{b.save("steps", "src/packages", "")}},
		services.Run{Command: "word=$(cat /app/src/word)\necho \"saw '$word'\"; [ $word != bad ] # private", EchoOff: true},
	)
	b.save("steps", "left-out", "")
	b.save("steps", "src/ignored", "")
	steps.LiveUpdate.FallBackOn = []string{b.save("steps", "src/schema", "")}
	steps.Args = []string{"FLAVOUR"}
	steps.Options = []services.Option{
		{Name: "target", Value: services.Text("dev")}, {Name: "only", Value: services.TextList{"src", "start"}}, {Name: "ignore", Value: services.Text("src/ignored")},
	}
	restarts := b.synced("restarts", "FROM busybox AS base\nENTRYPOINT [\"sh\", \"/app/start\", \"it's $A\"]\nCMD [\"cmd\"]\nFROM base\nCOPY --chown=1000 . /app\nUSER 1000\n")
	restarts.LiveUpdate.Restart = true
	restarts.LiveUpdate.FallBackOn = []string{b.save("restarts", "src/schema", "")}
	plan := deploy.Plan{
		Builds: []deploy.Build{b.synced("sync", plain), b.synced("hangs", plain+"USER 1000\n", services.Run{Command: "echo serving; sleep 999 & sleep 999"}), steps, restarts},
		Resources: []deploy.Resource{
			{Name: "sync", Workload: deployment("sync", "image: lok8s.local/sync")},
			{Name: "hangs", Workload: onReadOnlyRoot(t, "hangs", "image: lok8s.local/hangs")},
			{Name: "steps", Workload: deployment("steps", "image: lok8s.local/steps, command: [sh, /app/start]")},
			{Name: "image", Workload: deployment("image", "image: lok8s.local/restarts")},
			{Name: "args", Workload: deployment("args", "image: lok8s.local/restarts, args: [args]")},
			{Name: "manifest", Workload: deployment("manifest", "image: lok8s.local/restarts, command: [sh, "+deploy.Supervisor+", sh, /app/start, command]")},
		},
	}
	b.write(plan)
	b.start()
	first := map[string]Resource{}
	for _, resource := range plan.Resources {
		first[resource.Name] = b.awaitPhase(resource.Name, Live, "")
	}
	inside := func(name, command string) string {
		return b.run("kubectl", "exec", first[name].Pod, "--", "sh", "-c", command)
	}
	if files := strings.Fields(inside("steps", "cd /app; find . -type f | sort")); !slices.Equal(files, []string{"./src/packages", "./src/schema", "./src/word", "./start"}) {
		t.Errorf("only and ignore left %q", files)
	}

	t.Log("A step that hangs is named and ended, and another service syncs meanwhile.")
	b.save("hangs", "src/word", "two")
	b.awaitPhase("hangs", Building, "run: echo serving; sleep 999")
	b.save("sync", "src/word", "two")
	b.await("the sync", func(state State) bool {
		update := named(state, "sync").LastUpdate
		return update.Sync && !update.Finished.IsZero()
	})
	b.awaitPhase("hangs", Building, "run: ")
	if word := inside("sync", "cat /app/src/word"); word != "two" {
		t.Errorf("word = %q", word)
	}
	b.expectSamePod(first["sync"])
	b.awaitLine("hangs", FromSync, "serving")
	b.awaitPhase("hangs", Failed, `run step "echo serving; sleep 999 & sleep 999" was ended after 5s: it must exit`)
	if processes := inside("hangs", "ps"); strings.Contains(processes, "999") {
		t.Errorf("these are left:\n%s", processes)
	}

	t.Log("A quick step fails in the sync, and one with a trigger waits for its file.")
	b.save("steps", "src/word", "bad")
	if failed := b.awaitPhase("steps", Failed, "exit code 1"); failed.Detail != "run step 2 failed with exit code 1" {
		t.Errorf("detail = %q", failed.Detail)
	}
	b.awaitLine("steps", FromSync, "saw 'bad'")
	if b.countLines("installed") > 0 {
		t.Error("the step ran without its trigger")
	}

	t.Log("A slow step goes on in the background, with the next one after it.")
	b.save("steps", "src/word", "good")
	b.save("steps", "src/packages", "more")
	b.awaitPhase("steps", Building, "run: sleep 2")
	b.awaitLine("steps", FromPod, "installed-mint")
	b.awaitLine("steps", FromPod, "saw 'good'")
	b.expectSamePod(first["steps"])
	if b.countLines("# private")+b.countLines(runProgram) > 0 {
		t.Error("the log shows a command with echo_off, or the script")
	}

	t.Log("The process restarts in its container, also after a crash.")
	commands := map[string]string{"image": "it's $A cmd", "args": "it's $A args", "manifest": "command"}
	for _, word := range []string{"two", "crash", "three"} {
		saved := time.Now()
		b.save("restarts", "src/word", word)
		for name, command := range commands {
			b.awaitLine(name, FromPod, "started "+command+" with "+word)
			if word == "crash" {
				b.awaitPhase(name, Crashing, "exit code 7")
			} else {
				b.expectSamePod(first[name])
			}
		}
		t.Logf("three restarts took %s", time.Since(saved))
	}

	t.Log("A fall_back_on file builds the image, and so does one that no rule syncs.")
	for _, change := range []struct{ name, build, file string }{
		{"steps", "steps", "src/schema"}, {"image", "restarts", "src/schema"}, {"image", "restarts", "unsynced"},
	} {
		name := change.name
		b.save(change.build, change.file, "new")
		first[name] = named(b.await("a new pod", func(state State) bool {
			now := named(state, name)
			return now.Phase == Live && now.Pod != first[name].Pod
		}), name)
		if content := inside(name, "cat /app/"+change.file); content != "new" {
			t.Errorf("%s: %s holds %q", name, change.file, content)
		}
	}
}
