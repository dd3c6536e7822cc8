package supervisor

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"time"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/services/tilt"
)

// A Tilt that ends is started again, after a pause that doubles while it keeps ending.
const (
	firstPause   = 250 * time.Millisecond
	longestPause = 30 * time.Second
	// steadyTime is how long Tilt must have run for its end to count as a first one.
	steadyTime = time.Minute
)

// keeper is the goroutine that keeps one launch of Tilt running.
type keeper struct {
	cancel context.CancelFunc
	ended  chan struct{}
}

// keepTilt makes sure that a keeper runs the right launch. The caller holds syncing.
func (s *Supervisor) keepTilt(ctx context.Context) error {
	launch, err := s.launch(ctx)
	if err != nil {
		return err
	}
	if process := s.board.get().process; process != nil && process.Matches(launch) {
		return nil
	}
	if s.deployment.keeper != nil && s.board.get().process == nil {
		s.board.update(func(f *facts) { f.launch = launch })
		return nil
	}
	s.dismissKeeper()
	s.board.update(func(f *facts) { f.launch = launch })
	life, cancel := context.WithCancel(s.life)
	started := &keeper{cancel: cancel, ended: make(chan struct{})}
	s.deployment.keeper = started
	s.workers.Go(func() {
		defer close(started.ended)
		s.keep(life)
	})
	return nil
}

// dismissKeeper leaves Tilt itself running, to be adopted or stopped. The caller holds syncing.
func (s *Supervisor) dismissKeeper() {
	if dismissed := s.deployment.keeper; dismissed != nil {
		dismissed.cancel()
		<-dismissed.ended
		s.deployment.keeper = nil
	}
	s.board.update(func(f *facts) { f.tiltErr = nil })
}

// stopTilt ends the serving of the project. Its pods stay; forwarded ports close.
func (s *Supervisor) stopTilt(ctx context.Context) error {
	s.syncing.Lock()
	defer s.syncing.Unlock()
	s.dismissKeeper()
	s.deployment = deployment{}
	s.board.update(func(f *facts) {
		f.provisionErr, f.applyErr, f.deployErr, f.tiltfile = nil, nil, nil, ""
		f.pulling = false
	})
	return tilt.StopOrphan(ctx, TiltDir(s.store))
}

func (s *Supervisor) keep(ctx context.Context) {
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		// A Tilt that starts without its cluster never connects to it.
		now, err := s.board.await(ctx, facts.clusterRuns)
		if err != nil {
			return
		}
		began := time.Now()
		err = s.runTilt(ctx, now.launch)
		if ctx.Err() != nil {
			return
		}
		if time.Since(began) > steadyTime {
			pause = firstPause
		}
		s.board.update(func(f *facts) { f.tiltErr = err })
		s.say("%s; starting it again in %s", err, pause)
		s.observe.send()
		sleep(ctx, pause)
	}
}

// runTilt follows one process until it ends or ctx does.
func (s *Supervisor) runTilt(ctx context.Context, launch tilt.Launch) error {
	process, err := tilt.Start(ctx, launch)
	if err != nil {
		return err
	}
	s.board.update(func(f *facts) { f.process, f.tiltState, f.tiltErr = process, tilt.State{}, nil })
	defer s.board.update(func(f *facts) { f.process, f.tiltState, f.tiltHolds = nil, tilt.State{}, false })
	s.reread.send() // the launch may have changed while Tilt was starting

	ctx, cancel := context.WithCancel(ctx)
	var followers sync.WaitGroup
	defer followers.Wait()
	defer cancel()
	// Both reconnect by themselves, and return only when the process or ctx ends.
	followers.Go(func() {
		_ = process.Watch(ctx, s.postTiltState)
	})
	followers.Go(func() { _ = process.Logs(ctx, s.storeLogs) })
	followers.Go(func() { s.passHold(ctx, process) })
	select {
	case <-process.Done():
		return cmp.Or(process.Err(), tilt.ErrEnded)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *Supervisor) storeLogs(lines []tilt.LogLine) {
	owners := s.board.get().owners()
	stored := make([]api.LogLine, len(lines))
	for i, line := range lines {
		if line.Source != tilt.FromPod { // Tilt names files by their whole path
			line.Text = strings.ReplaceAll(line.Text, s.domain.Root+"/", "")
		}
		stored[i] = api.LogLine{Time: line.Time, Service: owners[line.Resource], Source: api.LogSource(line.Source), Text: line.Text}
	}
	s.Logs.Append(stored...)
}
