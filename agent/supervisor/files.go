package supervisor

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/services"
	"lok8s.dev/lo/services/deploy"
	"lok8s.dev/lo/services/desired"
	"lok8s.dev/lo/watch"
)

// retryTime lies between attempts at a deploy that failed, such as that of a
// custom resource whose operator is still starting.
const retryTime = 10 * time.Second

// followFiles reads the project whenever a file that it read has changed.
func (s *Supervisor) followFiles(ctx context.Context) {
	watcher, err := watch.New(watch.Options{})
	if err != nil {
		s.board.update(func(f *facts) { f.read, f.problems = true, finding.From(err) })
		return
	}
	defer watcher.Close()
	for {
		s.sync(ctx)
		now := s.board.get()
		watcher.Set(now.inputs.paths, now.inputs.since)

		var retry <-chan time.Time
		if now.applyErr != nil || now.deployErr != nil {
			retry = time.After(retryTime)
		}
		select {
		case paths := <-watcher.Changes():
			s.sayChanged(paths)
		case <-s.reread:
		case <-retry:
		case <-ctx.Done():
			return
		}
	}
}

func (s *Supervisor) sayChanged(paths []string) {
	if len(paths) == 1 {
		s.say("%s changed", s.domain.Rel(paths[0]))
	} else if len(paths) > 1 {
		s.say("%s and %d more files changed", s.domain.Rel(paths[0]), len(paths)-1)
	}
}

// sync reads the files and, if the project is being served, makes the cluster follow them.
func (s *Supervisor) sync(ctx context.Context) {
	s.syncing.Lock()
	defer s.syncing.Unlock()
	_ = s.readFiles(unattended) // its problems are on the board, and the last good state stands
	if !s.deployment.serving() {
		return
	}
	err := s.deploy(ctx)
	s.board.update(func(f *facts) { f.deployErr = err })
	// An operation under way reads the files again when it ends.
	if now := s.board.get(); now.good != nil && !now.operation.Running() && !reflect.DeepEqual(now.good.Cluster.Spec, s.deployment.spec) {
		s.deployment.spec = now.good.Cluster.Spec
		s.begin(s.unattendedUp())
	}
}

// attendance says whether the user has just asked for what is being done.
type attendance bool

const (
	attended   attendance = true
	unattended attendance = false
)

// readFiles posts a new good state, or returns the errors that keep the old one in place.
// The caller holds syncing.
func (s *Supervisor) readFiles(asked attendance) error {
	since := time.Now()
	recordErr := s.loadRecord()
	now := s.board.get()
	reading, plan, problems := assess(now, asked)
	problems.Add(finding.From(recordErr)...)
	s.board.update(func(f *facts) {
		f.read, f.problems, f.inputs = true, problems.Sorted(), inputs{reading.Inputs, since}
		if !problems.HasErrors() {
			f.good, f.plan = &reading, plan
		}
	})
	s.probeRegistries.send()
	return problems.Sorted().Err()
}

// assess reads the files and finds all that stands in the way of running them.
func assess(now facts, asked attendance) (reading desired.Reading, plan deploy.Plan, problems finding.List) {
	reading = desired.Read(now.domain, now.env)
	problems = slices.Clone(reading.Findings)
	if reading.Cluster != nil {
		problems.Add(reading.Cluster.Unsupported...)
	}
	if asked == unattended && now.record.Want == intent.Up {
		for _, path := range reading.Gone(now.record.Files) {
			file := now.domain.Rel(path)
			if !slices.ContainsFunc(problems, func(f finding.Finding) bool { return f.File == file && f.Severity == finding.Error }) {
				problems.Add(finding.Errorf(finding.Pos{File: file}, "the file is gone or empty").
					WithHint("Put it back or, if you meant that, run lo up."))
			}
		}
	}
	if problems.HasErrors() {
		return reading, plan, problems
	}
	if lost := reading.Lost(now.record.Variables, now.env); len(lost) > 0 && now.record.Want != intent.Down {
		problems.Add(finding.Failf("what runs was deployed with %s, which is not set here", strings.Join(lost, ", ")).
			WithHint("Values are never stored. Export it, even as empty, and run lo up."))
	}
	plan, found := planFor(reading.State, now)
	return reading, plan, append(problems, found...)
}

// planFor plans with the user's toggles, and refuses builds that lack something.
func planFor(state desired.State, now facts) (deploy.Plan, finding.List) {
	plan, problems := state.Plan(now.record.Toggles)
	for _, service := range state.Services(now.record.Toggles) {
		if service.Enabled {
			problems.Add(service.Obstacles(now.env)...)
		}
	}
	return plan, problems
}

// liveToggles drops the toggles that services.yaml has caught up with, so that the
// file decides again from then on.
func liveToggles(toggles map[string]bool, catalog *services.Catalog) map[string]bool {
	live := maps.Clone(toggles)
	for _, service := range catalog.Services {
		if enabled, toggled := live[service.Name]; toggled && enabled == service.Enabled {
			delete(live, service.Name)
		}
	}
	return live
}
