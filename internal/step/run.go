package step

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"lok8s.dev/lo/internal/finding"
)

// Run runs each step as soon as those it needs have succeeded, and returns when all
// have ended. A failure skips the steps that depend on it and stops no other, so
// work under way is kept for the next attempt. report may be nil.
func Run(ctx context.Context, steps []Step, report Reporter) error {
	r := &run{report: report, index: map[string]int{}, errs: make([]error, len(steps))}
	for i, s := range steps {
		if err := r.add(i, s); err != nil {
			return err
		}
	}
	r.update(func() {})

	var group sync.WaitGroup
	for i, s := range steps {
		group.Go(func() { r.execute(ctx, i, s) })
	}
	group.Wait()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return errors.Join(r.errs...)
}

type run struct {
	report Reporter
	index  map[string]int
	ended  []chan struct{}
	errs   []error // each element is written by its own step only

	mu       sync.Mutex
	statuses []Status
}

// add accepts only needs that point backwards, which rules out cycles.
func (r *run) add(i int, s Step) error {
	if _, taken := r.index[s.Name]; taken {
		return fmt.Errorf("two steps are named %q", s.Name)
	}
	for _, need := range s.Needs {
		if _, known := r.index[need]; !known {
			return fmt.Errorf("step %q needs %q, which is not listed before it", s.Name, need)
		}
	}
	r.index[s.Name] = i
	r.ended = append(r.ended, make(chan struct{}))
	r.statuses = append(r.statuses, Status{Name: s.Name, Title: s.Title, State: Waiting})
	return nil
}

func (r *run) update(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
	r.publish()
}

// note drops what a step's stray goroutine says after the step has ended, which would
// hide the result, or reach the reporter after Run has returned. It drops a repeat too, so
// that a step which notes on each change of something that its reports change does not spin.
func (r *run) note(status *Status, text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if status.State == Running && status.Note != text {
		status.Note = text
		r.publish()
	}
}

// publish needs mu.
func (r *run) publish() {
	if r.report != nil {
		r.report(slices.Clone(r.statuses))
	}
}

func (r *run) needsMet(s Step) bool {
	for _, need := range s.Needs {
		i := r.index[need]
		<-r.ended[i]
		r.mu.Lock()
		state := r.statuses[i].State
		r.mu.Unlock()
		if state != Done {
			return false
		}
	}
	return true
}

func (r *run) execute(ctx context.Context, i int, s Step) {
	defer close(r.ended[i])
	status := &r.statuses[i]
	if !r.needsMet(s) || ctx.Err() != nil {
		r.update(func() { status.State = Skipped })
		return
	}
	r.update(func() { status.State, status.Started = Running, time.Now() })
	err := s.call(ctx, func(text string) { r.note(status, text) })
	r.errs[i] = err
	r.update(func() {
		status.State, status.Finished = Done, time.Now()
		if err != nil {
			status.State, status.Note = Failed, finding.OneLine(err)
		}
	})
}

// call runs the step within its time limit.
func (s Step) call(ctx context.Context, note Note) error {
	if s.Timeout == 0 {
		return s.Run(ctx, note)
	}
	limited, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	err := s.Run(limited, note)
	if errors.Is(err, context.DeadlineExceeded) && limited.Err() != nil && ctx.Err() == nil {
		return fmt.Errorf("%s did not finish within %s: %w", s.Title, s.Timeout, err)
	}
	return err
}
