package provision

import (
	"context"
	"errors"
	"os"
	"testing"

	"lok8s.dev/lo/clusters/driver"
	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/internal/step"
)

// fakeDriver has a cluster that exists or does not.
type fakeDriver struct {
	driver.Driver
	exists  bool
	failure error // of each change
}

func (f *fakeDriver) steps(begin func(context.Context) error, exists bool) []step.Step {
	return []step.Step{
		{Name: "check", Run: func(ctx context.Context, _ step.Note) error { return begin(ctx) }},
		{Name: driver.StepAPI, Needs: []string{"check"}, Run: func(context.Context, step.Note) error {
			if f.failure == nil {
				f.exists = exists
			}
			return f.failure
		}},
	}
}

func (f *fakeDriver) UpSteps(request driver.UpRequest) []step.Step {
	return f.steps(func(ctx context.Context) error {
		return request.Begin(ctx, driver.Decision{Spec: request.Desired, EngineID: "engine"})
	}, true)
}

func (f *fakeDriver) DownSteps(begin func(context.Context) error) []step.Step {
	return f.steps(begin, false)
}

func (f *fakeDriver) DestroySteps(begin func(context.Context) error) []step.Step {
	return f.steps(begin, false)
}

type fixture struct {
	*Cluster
	t    *testing.T
	fake *fakeDriver
}

func newFixture(t *testing.T) fixture {
	f := fixture{Cluster: Open(project.Domain{Name: "lok8s.dev"}, proc.Env{"HOME": t.TempDir(), "TOKEN": "secret"}), t: t, fake: &fakeDriver{}}
	f.driver = f.fake
	return f
}

func (f fixture) up(opts UpOptions) error {
	_, err := f.Up(f.t.Context(), &spec.Cluster{}, opts, nil)
	return err
}

func (f fixture) expect(err error, want intent.Want, exists bool) intent.Record {
	f.t.Helper()
	record, readErr := f.store.Read()
	if err != nil || readErr != nil || record.Want != want || f.fake.exists != exists {
		f.t.Fatalf("got %s, exists %t, %v, %v; want %s, exists %t", record.Want, f.fake.exists, err, readErr, want, exists)
	}
	return record
}

func TestWishes(t *testing.T) {
	f := newFixture(t)
	if record := f.expect(f.up(UpOptions{}), intent.Provisioned, true); record.Env["TOKEN"] != "" || record.EngineID != "engine" {
		t.Errorf("recorded %+v", record)
	}
	f.expect(f.up(UpOptions{Want: intent.Up, SafeOnly: true}), intent.Provisioned, true)
	f.expect(f.up(UpOptions{Want: intent.Up}), intent.Up, true)
	f.expect(f.up(UpOptions{Want: intent.Provisioned}), intent.Up, true)
	if record := f.expect(f.Down(t.Context(), nil), intent.Down, false); record.EngineID != "" {
		t.Errorf("a cluster that is down is tied to %q", record.EngineID)
	}
	f.expect(f.up(UpOptions{Want: intent.Up, SafeOnly: true}), intent.Down, false)
	f.expect(f.Destroy(t.Context(), nil), intent.Down, false)
	f.expect(f.Down(t.Context(), nil), intent.Down, false)
	if _, err := os.Stat(f.store.Dir); err == nil {
		t.Error("the state directory is there")
	}
}

func TestInterruptedRemovalIsOnRecord(t *testing.T) {
	f := newFixture(t)
	f.expect(f.up(UpOptions{Want: intent.Up}), intent.Up, true)
	f.fake.failure = errors.New("interrupted")
	if err := f.Destroy(t.Context(), nil); !errors.Is(err, f.fake.failure) {
		t.Fatalf("got %v", err)
	}
	if record := f.expect(nil, intent.Down, true); record.EngineID != "engine" {
		t.Error("the engine that still holds the cluster was forgotten")
	}
}

func TestRefusalsChangeNothing(t *testing.T) {
	f := newFixture(t)
	if _, err := f.Up(t.Context(), &spec.Cluster{Unsupported: finding.List{finding.Failf("not yet")}}, UpOptions{}, nil); err == nil {
		t.Error("an unsupported spec was accepted")
	}
	f.expect(nil, intent.Down, false)
}
