package supervisor

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"testing"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/internal/project/projecttest"
	"lok8s.dev/lo/internal/step"
)

func openEmpty(t *testing.T) *Supervisor {
	home := t.TempDir()
	env := proc.Env{"HOME": home, "DOCKER_HOST": "unix://" + filepath.Join(home, "none")}
	s := Open(project.Domain{Project: projecttest.New(t, nil), Name: "lok8s.dev"}, env, slog.New(slog.DiscardHandler))
	t.Cleanup(func() { s.Close(false) })
	return s
}

// heldJob runs until it is let go or cancelled.
type heldJob struct {
	job
	began, letGo chan struct{}
}

func hold(name string, kind api.OperationKind, asked attendance) heldJob {
	held := heldJob{began: make(chan struct{}), letGo: make(chan struct{})}
	held.job = job{name: name, kind: kind, asked: asked, work: func(ctx context.Context, _ step.Reporter) error {
		close(held.began)
		select {
		case <-held.letGo:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}}
	return held
}

func TestASecondUpWaitsForTheFirstAndThenDoesItsOwnWork(t *testing.T) {
	s := openEmpty(t)
	first, second := hold("up", api.OperationUp, attended), hold("up", api.OperationUp, attended)
	running, _ := s.begin(first.job)
	<-first.began
	s.begin(second.job)
	close(first.letGo)
	<-second.began
	if running.err != nil {
		t.Errorf("the first up ended with %v", running.err)
	}
}

func TestADownCancelsEveryQueuedUp(t *testing.T) {
	s := openEmpty(t)
	first, down := hold("up", api.OperationUp, attended), hold("down", api.OperationDown, attended)
	running, _ := s.begin(first.job)
	<-first.began
	queued, _ := s.begin(hold("up", api.OperationUp, attended).job)
	s.begin(down.job)
	<-down.began
	if !errors.Is(running.err, context.Canceled) || !errors.Is(queued.err, context.Canceled) {
		t.Errorf("the ups ended with %v and %v", running.err, queued.err)
	}
}

func TestWhatTheUserAsksForCancelsAnUp(t *testing.T) {
	for name, pair := range map[string][2]heldJob{
		"down, the user's up": {hold("up", api.OperationUp, attended), hold("down", api.OperationDown, attended)},
		"up, the agent's own": {hold("update", api.OperationUp, unattended), hold("up", api.OperationUp, attended)},
	} {
		s := openEmpty(t)
		first, _ := s.begin(pair[0].job)
		<-pair[0].began
		_, second := s.begin(pair[1].job)
		<-pair[1].began
		if !errors.Is(first.err, context.Canceled) {
			t.Errorf("%s: the first job ended with %v", name, first.err)
		}
		if state, _ := s.State(); state.Operation.ID != second.ID || !state.Operation.Running() {
			t.Errorf("%s: the cancelled job overwrote its successor: %+v", name, state.Operation)
		}
	}
}

func TestADownIsFinishedBeforeTheNextUp(t *testing.T) {
	s := openEmpty(t)
	down, up := hold("down", api.OperationDown, attended), hold("up", api.OperationUp, attended)
	first, operation := s.begin(down.job)
	<-down.began
	if _, own := s.begin(hold("update", api.OperationUp, unattended).job); own.ID != operation.ID {
		t.Error("the agent began a job of its own during a down")
	}
	s.begin(up.job)
	close(down.letGo)
	<-up.began
	if first.err != nil {
		t.Errorf("the down ended with %v", first.err)
	}
}
