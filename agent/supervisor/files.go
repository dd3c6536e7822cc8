package supervisor

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"time"

	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/internal/finding"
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
		// Halfway through a rebase the files are nobody's wish. The first reading is only looked at.
		_, _ = s.board.await(ctx, func(f facts) bool { return !f.gitBusy || !f.read })
		if ctx.Err() != nil {
			return
		}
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
	reading, settled := assess(now, asked, finding.From(recordErr))
	domains := domainNames(now)
	s.board.update(func(f *facts) {
		f.read, f.problems, f.inputs, f.domains = true, settled.Findings, inputs{reading.Inputs, since}, domains
		if f.blocked = settled.Blocked; !f.blocked {
			f.good, f.settled = &reading, settled
		}
	})
	s.probeRegistries.send()
	if !settled.Blocked {
		return nil
	}
	s.settleAgain() // a choice or a pull still counts
	return settled.Findings
}

// settleAgain plans the last good reading in the present situation. The caller holds syncing.
func (s *Supervisor) settleAgain() {
	if now := s.board.get(); now.good != nil {
		if settled := now.good.Settle(now.situation()); !settled.Blocked {
			s.board.update(func(f *facts) { f.settled = settled })
		}
	}
}

func (f facts) situation() desired.Situation {
	situation := desired.Situation{Choices: f.record.Choices, Salt: f.record.Salt, BuildEnv: f.env.With(nil)}
	if f.record.Want != intent.Down {
		situation.Deployed = f.deployed
	}
	if f.pulling {
		situation.Uncached = f.uncached
	}
	return situation
}

// assess reads the files, and adds to errors all else that stands in the way of running them.
func assess(now facts, asked attendance, errors finding.List) (desired.Reading, desired.Settlement) {
	reading := desired.Read(now.domain, now.env, now.record.Choices)
	if reading.Cluster != nil {
		errors.Add(reading.Cluster.Unsupported...)
	}
	keptUp := asked == unattended && now.record.Want == intent.Up
	for _, path := range reading.Gone(now.record.Files) {
		file := now.domain.Rel(path)
		told := slices.ContainsFunc(reading.Findings, func(f finding.Finding) bool { return f.File == file && f.Severity == finding.Error })
		if keptUp && !told {
			errors.Add(finding.Errorf(finding.Pos{File: file}, "the file is gone or empty").
				WithHint("Put it back or, if you meant that, run lo up."))
		}
	}
	if lost := reading.Lost(now.record.Variables, now.env); len(lost) > 0 && now.record.Want != intent.Down {
		errors.Add(finding.Failf("what runs was deployed with %s, which is not set here", strings.Join(lost, ", ")).
			WithHint("Values are never stored. Export it, even as empty, and run lo up."))
	}
	// The errors stay with the reading, so that settling it again comes to the same result.
	reading.Findings = slices.Concat(reading.Findings, errors)
	return reading, reading.Settle(now.situation())
}

func domainNames(now facts) []string {
	domains, _ := now.domain.Domains() // an unreadable directory is among the reading's problems
	names := []string{}
	for _, domain := range domains {
		names = append(names, domain.Name)
	}
	return names
}
