package tilt

import (
	_ "embed" // for the scripts
	"fmt"
	"slices"
	"strconv"
	"strings"

	"lok8s.dev/lo/services"
	"lok8s.dev/lo/services/deploy"
)

var (
	//go:embed scripts/processes.sh
	processesScript string
	//go:embed scripts/run.sh
	runScript string
	//go:embed scripts/supervise.sh
	superviseScript string
	//go:embed scripts/wrap.sh
	wrapScript string
)

const (
	// runTimeoutVariable, in Launch.Env, gives the seconds after which a run step is ended.
	runTimeoutVariable = "LO_RUN_TIMEOUT"
	// runProgram is the name under which run.sh shows in a command line.
	runProgram  = "lo-run"
	restartName = "the restart"
)

const runHelper = `
# Tilt has one lock for all live updates, and no time limit. The script returns within a second.
def run_step(name, position, command, **options):
    limit = os.getenv("` + runTimeoutVariable + `", "")
    return run(["sh", "-c", run_script, "` + runProgram + `", name, position, "/proc/1/fd/1", limit, command], echo_off=True, **options)
`

const restartHelper = `
# Tilt cannot restart a process on Kubernetes. A second image puts a supervisor before the command.
def supervised_build(ref, base, **options):
    command = ["sh", "-c", wrap_script, "lo-wrap", supervise_script, "` + deploy.Supervisor + `"]
    # Live update needs each image to have a file watch. Tilt ignores changes to this file.
    custom_build(ref, command, deps=[config.main_path], image_deps=[base], **options)
`

// script joins shell sources, without their comments and indentation.
func script(sources ...string) string {
	var text strings.Builder
	for line := range strings.Lines(strings.Join(sources, "")) {
		if line = strings.TrimLeft(line, "\t"); line != "\n" && !strings.HasPrefix(line, "#") {
			text.WriteString(line)
		}
	}
	return text.String()
}

// liveUpdateHelpers defines the functions that the plan's live updates call.
func (g *generator) liveUpdateHelpers() {
	restarts := slices.ContainsFunc(g.plan.Builds, func(b deploy.Build) bool { return b.LiveUpdate.Restart })
	if restarts || slices.ContainsFunc(g.plan.Builds, func(b deploy.Build) bool { return len(b.LiveUpdate.Run) > 0 }) {
		g.statement("\nrun_script = " + quote(script(processesScript, runScript)))
		g.text.WriteString(runHelper)
	}
	if restarts {
		g.statement("\nsupervise_script = " + quote(script(processesScript, superviseScript)))
		g.statement("wrap_script = " + quote(script(wrapScript)))
		g.text.WriteString(restartHelper)
	}
}

// buildCalls declares an image through function, which takes the arguments of docker_build.
func buildCalls(function string, build deploy.Build) []expr {
	if !build.LiveUpdate.Restart {
		return []expr{call(function, buildArguments(build)...)}
	}
	base := build
	base.Image, base.LiveUpdate, base.Options = build.Image+"/unsupervised", services.LiveUpdate{}, nil
	args := []expr{quote(build.Image), quote(base.Image), keyword("live_update", list(liveUpdateSteps(build.LiveUpdate)...))}
	for _, option := range build.Options {
		if option.Name == "match_in_env_vars" { // it is about the image that is deployed
			args = append(args, keyword(option.Name, optionValue(option.Value)))
		} else {
			base.Options = append(base.Options, option)
		}
	}
	return []expr{call(function, buildArguments(base)...), call("supervised_build", args...)}
}

func liveUpdateSteps(update services.LiveUpdate) []expr {
	if len(update.Sync) == 0 && len(update.Run) == 0 {
		return nil // Tilt refuses fall_back_on alone, and without steps every change rebuilds anyway
	}
	var steps []expr
	if len(update.FallBackOn) > 0 {
		steps = append(steps, call("fall_back_on", list(quoteAll(update.FallBackOn)...)))
	}
	for _, rule := range update.Sync {
		steps = append(steps, call("sync", quote(rule.Local), quote(rule.Remote)))
	}
	for i, run := range update.Run {
		args := []expr{quote(stepName(run, i)), quote(position(i)), quote(run.Command)}
		if len(run.Triggers) > 0 {
			args = append(args, keyword("trigger", list(quoteAll(run.Triggers)...)))
		}
		steps = append(steps, call("run_step", args...))
	}
	if update.Restart {
		steps = append(steps, call("run_step", quote(restartName), quote(position(len(update.Run))), quote("")))
	}
	return steps
}

// position has a fixed width, because the script sorts it as text.
func position(index int) string { return fmt.Sprintf("%04d", index+1) }

// stepName is how logs and states speak of a step: one line, which echo_off keeps free of the command.
func stepName(run services.Run, index int) string {
	if run.EchoOff {
		return fmt.Sprint("run step ", index+1)
	}
	const longest = 120
	command := []rune(strings.TrimSpace(run.Command))
	if len(command) > longest {
		command = append(command[:longest-1], '…')
	}
	return "run step " + strconv.Quote(string(command))
}
