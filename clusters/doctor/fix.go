package doctor

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"lok8s.dev/lo/internal/atomicfile"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/sudo"
	"lok8s.dev/lo/internal/userdirs"
)

// Means is what the fixes need from their caller, who has the terminal. All are required.
type Means struct {
	// AllowSudo is shown every command line that needs root before any of them runs.
	AllowSudo    func(commandLines []string) bool
	InstallTrust func(context.Context) error
	DownloadTilt func(context.Context) error
}

// fix is a remedy that is safe to apply. Checks may share one, and it then runs once.
type fix struct {
	apply func(context.Context, *exam, Means) error
}

var (
	inotifyFix = &fix{raiseInotifyLimits}
	trustFix   = &fix{func(ctx context.Context, _ *exam, m Means) error { return m.InstallTrust(ctx) }}
	tiltFix    = &fix{func(ctx context.Context, _ *exam, m Means) error { return m.DownloadTilt(ctx) }}
)

// Outcome is what a check says after its fix.
type Outcome struct {
	Name    string `json:"name"`
	Cured   bool   `json:"cured"`
	Message string `json:"message"`
	// Cause is why the fix failed.
	Cause string `json:"cause,omitempty"`
}

// Fix applies the remedies of the named results, or of all fixable ones if names is empty,
// and checks again. A name also stands for those that extend it: trust for trust-system.
// A name that is unknown or has no fix is an error, and then nothing is changed.
func Fix(ctx context.Context, subject Subject, names []string, means Means) ([]Outcome, error) {
	return (&exam{Subject: subject, host: thisHost()}).repair(ctx, names, means)
}

func (e *exam) repair(ctx context.Context, names []string, means Means) ([]Outcome, error) {
	results := e.run(ctx)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	chosen, err := choose(results, names)
	if err != nil {
		return nil, err
	}
	failures := map[*fix]error{}
	for _, r := range chosen {
		if _, tried := failures[r.fix]; r.Fixable && !tried && ctx.Err() == nil {
			failures[r.fix] = r.fix.apply(ctx, e, means)
		}
	}
	if len(failures) > 0 {
		results = e.run(ctx)
	}
	outcomes := []Outcome{}
	for _, r := range chosen {
		outcomes = append(outcomes, judge(r, failures[r.fix], results))
	}
	return outcomes, context.Cause(ctx)
}

func choose(results []Result, names []string) ([]Result, error) {
	fixable := slices.DeleteFunc(slices.Clone(results), func(r Result) bool { return !r.Fixable })
	if len(names) == 0 {
		return fixable, nil
	}
	var chosen []Result
	for _, name := range names {
		named := called(name, results)
		if len(named) == 0 {
			return nil, notAmong(name, fixable)
		}
		if slices.ContainsFunc(named, isAmiss) {
			named = slices.DeleteFunc(named, func(r Result) bool { return !isAmiss(r) })
		}
		for _, r := range named {
			if isAmiss(r) && !r.Fixable {
				return nil, finding.Failf("lo cannot fix %s: %s", r.Name, r.Message).WithHint("%s", r.Remedy)
			}
			if !slices.Contains(chosen, r) {
				chosen = append(chosen, r)
			}
		}
	}
	return chosen, nil
}

// called finds the results that name stands for. A check that gives one result for
// each fault, as in inotify-watches, gives one for them all when it has found none.
func called(name string, results []Result) []Result {
	named := slices.DeleteFunc(slices.Clone(results), func(r Result) bool { return !strings.HasPrefix(r.Name+"-", name+"-") })
	if len(named) > 0 || isCheck(name) {
		return named
	}
	return slices.DeleteFunc(slices.Clone(results), func(r Result) bool { return isAmiss(r) || !strings.HasPrefix(name, r.Name+"-") })
}

func isCheck(name string) bool {
	return slices.ContainsFunc(checks, func(c check) bool { return c.name == name })
}

func isAmiss(r Result) bool { return r.Status != OK }

func notAmong(name string, fixable []Result) error {
	if isCheck(name) {
		return finding.Failf("the check %s does not apply here", name).
			WithHint("It may need Docker to answer and to run on this machine's own kernel, or a project. Run lo doctor.")
	}
	unknown := finding.Failf("no check is called %q", name)
	if len(fixable) == 0 {
		return unknown.WithHint("Nothing needs a fix now.")
	}
	var names []string
	for _, r := range fixable {
		names = append(names, r.Name)
	}
	return unknown.WithHint("These can be fixed now: %s.", strings.Join(names, ", "))
}

// judge takes a fix that failed halfway for no cure, even if the check passes: it may not last.
func judge(before Result, failure error, after []Result) Outcome {
	outcome := Outcome{Name: before.Name, Message: "it could not be checked again"}
	if now := called(before.Name, after); len(now) > 0 {
		outcome.Cured, outcome.Message = !isAmiss(now[0]) && failure == nil, now[0].Message
	}
	if failure != nil {
		outcome.Cause = finding.From(failure).Error()
	}
	return outcome
}

// raiseInotifyLimits gives each low limit a file of its own, so that none is ever lowered.
func raiseInotifyLimits(ctx context.Context, e *exam, means Means) error {
	script := sudo.Script{Sudo: !e.host.isRoot, Commands: [][]string{{"mkdir", "-p", e.host.sysctlDir}}}
	for _, limit := range inotifyLimits {
		if value, _ := e.host.sysctl(limit.setting()); value >= limit.enough {
			continue
		}
		assignment, name := fmt.Sprintf("%s=%d", limit.setting(), limit.enough), "99-lo-inotify-"+limit.what+".conf"
		source := filepath.Join(userdirs.State(e.Env), name)
		if _, err := atomicfile.Write(source, []byte("# Written by lo doctor --fix.\n"+assignment+"\n"), 0o600); err != nil {
			return err
		}
		script.Commands = append(script.Commands,
			[]string{"sysctl", "-w", assignment},
			[]string{"install", "-m", "0644", source, filepath.Join(e.host.sysctlDir, name)})
	}
	if script.Sudo && !means.AllowSudo(script.Lines()) {
		return finding.Failf("it needs root").WithHint("Run the commands above yourself, or add --yes.")
	}
	return script.Run(ctx, e.Env)
}
