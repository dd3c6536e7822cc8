package step

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"lok8s.dev/lo/internal/finding"
)

// taking is a step that takes that long on the test's fake clock, and then returns err.
func taking(name string, duration time.Duration, err error, needs ...string) Step {
	return Step{Name: name, Title: name, Needs: needs, Run: func(ctx context.Context, _ Note) error {
		select {
		case <-time.After(duration):
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}}
}

func runAll(ctx context.Context, t *testing.T, steps []Step, want ...State) (last []Status, err error) {
	t.Helper()
	err = Run(ctx, steps, func(statuses []Status) { last = statuses })
	if !slices.EqualFunc(last, want, func(s Status, state State) bool { return s.State == state }) {
		t.Fatalf("got %+v, want %v", last, want)
	}
	return last, err
}

func TestStepsWaitOnlyForWhatTheyNeed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		last, err := runAll(t.Context(), t, []Step{
			taking("a", time.Second, nil), taking("b", 5*time.Second, nil), taking("c", 2*time.Second, nil, "a"),
		}, Done, Done, Done)
		if err != nil || time.Since(began) != 5*time.Second ||
			last[2].Started.Sub(began) != time.Second || last[2].Elapsed(time.Now()) != 2*time.Second {
			t.Fatalf("got %v, %+v", err, last)
		}
	})
}

func TestFailureSkipsOnlyItsDependants(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		failure := finding.Failf("no network").WithHint("Plug it in.")
		last, err := runAll(t.Context(), t, []Step{
			taking("a", 0, failure), taking("b", 0, nil, "a"), taking("c", 0, nil, "b"), taking("d", time.Hour, nil),
		}, Failed, Skipped, Skipped, Done)
		if !errors.Is(err, failure) || last[0].Note != "no network" || last[1].Elapsed(time.Now()) != 0 {
			t.Fatalf("got %v, %+v", err, last)
		}
	})
}

func TestCancellingReturnsTheCause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cause := errors.New("interrupted")
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Second, cause)
		defer cancel()
		if _, err := runAll(ctx, t, []Step{taking("a", time.Hour, nil), taking("b", 0, nil, "a")}, Failed, Skipped); !errors.Is(err, cause) {
			t.Fatalf("got %v", err)
		}
	})
}

func TestOnlyItsOwnLimitIsBlamedOnAStep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow, quick := taking("slow", time.Hour, nil), taking("quick", 0, context.DeadlineExceeded)
		slow.Timeout, quick.Timeout = time.Minute, time.Minute
		last, _ := runAll(t.Context(), t, []Step{slow, quick}, Failed, Failed)
		if !strings.HasPrefix(last[0].Note, "slow did not finish within 1m0s") || strings.Contains(last[1].Note, "within") {
			t.Fatalf("got %+v", last)
		}
	})
}

func TestLastNoteIsTheResult(t *testing.T) {
	var kept Note
	var last []Status
	err := Run(t.Context(), []Step{{Name: "a", Run: func(_ context.Context, note Note) error {
		note("pulling")
		note("3 images")
		kept = note
		return nil
	}}}, func(statuses []Status) { last = statuses })
	kept("too late")
	if err != nil || last[0].Note != "3 images" {
		t.Fatalf("got %v, %+v", err, last)
	}
}

func TestBadListRunsNothing(t *testing.T) {
	first := Step{Name: "a", Run: func(context.Context, Note) error {
		t.Error("a step ran")
		return nil
	}}
	for _, second := range []Step{{Name: "a"}, {Name: "b", Needs: []string{"b"}}, {Name: "b", Needs: []string{"absent"}}} {
		if Run(t.Context(), []Step{first, second}, nil) == nil {
			t.Errorf("%+v was accepted", second)
		}
	}
}

func TestARepeatedNoteIsReportedOnce(t *testing.T) {
	reports := 0
	err := Run(t.Context(), []Step{{Name: "a", Run: func(_ context.Context, note Note) error {
		for range 100 {
			note("waiting")
		}
		return nil
	}}}, func([]Status) { reports++ })
	if err != nil || reports != 4 { // waiting, running, the note, done
		t.Errorf("got %d reports and %v", reports, err)
	}
}
