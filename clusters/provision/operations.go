package provision

import (
	"context"
	"slices"
	"time"

	"lok8s.dev/lo/clusters/driver"
	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/step"
)

// The steps of Up that those in UpOptions.After may need.
const (
	// StepAPI ends when the API server answers and both registry ConfigMaps are applied.
	StepAPI = driver.StepAPI
	// StepReady ends when the nodes are ready and DNS is rolled out.
	StepReady = driver.StepReady
)

// UpOptions adjusts an Up.
type UpOptions struct {
	// Want is recorded once the checks have passed. Provisioned, the default, never lowers a recorded Up.
	Want intent.Want
	// After may need StepAPI or StepReady. A step that needs nothing starts as soon as the checks have passed.
	After []step.Step
	// SafeOnly is for a spec that was merely saved: whatever would restart something
	// stays pending, the recorded wish is kept, and a cluster that is down stays down.
	SafeOnly bool
}

// Result is what an Up left undone.
type Result struct {
	Pending []driver.Change
}

// Up makes the cluster match desired as far as that destroys nothing. It finishes an
// Up that was interrupted, and changes nothing when all is in place. report may be nil.
func (c *Cluster) Up(ctx context.Context, desired *spec.Cluster, opts UpOptions, report step.Reporter) (Result, error) {
	if err := desired.Unsupported.Err(); err != nil {
		return Result{}, err
	}
	unlock, err := c.lock(ctx, report)
	if err != nil {
		return Result{}, err
	}
	defer unlock()
	record, err := c.store.Read()
	if err != nil || opts.SafeOnly && record.Want == intent.Down {
		return Result{}, err
	}

	var result Result
	own := c.driver.UpSteps(driver.UpRequest{
		Desired: desired, SafeOnly: opts.SafeOnly,
		Begin: func(ctx context.Context, decision driver.Decision) error {
			result.Pending = decision.Pending
			return c.store.Update(ctx, func(r *intent.Record) {
				r.Want = opts.raise(r.Want)
				r.Env, r.Spec, r.EngineID = intent.Remembered(c.env), decision.Spec, decision.EngineID
			})
		},
	})
	err = step.Run(ctx, slices.Concat(own, following(own[0], opts.After)), report)
	return result, err
}

func (o UpOptions) raise(recorded intent.Want) intent.Want {
	switch {
	case o.SafeOnly:
		return recorded
	case o.Want == intent.Up || recorded == intent.Up:
		return intent.Up
	default:
		return intent.Provisioned
	}
}

// following returns copies of steps that also need first.
func following(first step.Step, steps []step.Step) []step.Step {
	gated := slices.Clone(steps)
	for i := range gated {
		gated[i].Needs = append(slices.Clone(gated[i].Needs), first.Name)
	}
	return gated
}

// Down removes the nodes, the registry containers and the network, and keeps what the
// registries hold. It finds them by their labels, so it needs no spec.
func (c *Cluster) Down(ctx context.Context, report step.Reporter) error {
	return c.remove(ctx, c.driver.DownSteps(c.recordDown), report, func() error {
		return c.amend(ctx, func(r *intent.Record) { r.EngineID, r.Unfinished = "", "" })
	})
}

// Destroy leaves nothing of the cluster, in Docker, the project or the state
// directory, except .registries.json, which may be committed.
func (c *Cluster) Destroy(ctx context.Context, report step.Reporter) error {
	return c.remove(ctx, c.driver.DestroySteps(c.recordDown), report, c.store.Remove)
}

func (c *Cluster) remove(ctx context.Context, steps []step.Step, report step.Reporter, finish func() error) error {
	unlock, err := c.lock(ctx, report)
	if err != nil {
		return err
	}
	defer unlock()
	if err := step.Run(ctx, steps, report); err != nil {
		return err
	}
	return finish()
}

func (c *Cluster) recordDown(ctx context.Context) error {
	return c.amend(ctx, func(r *intent.Record) { r.Want = intent.Down })
}

// amend changes the record, unless the cluster was never asked for: that needs no record to be down.
func (c *Cluster) amend(ctx context.Context, change func(*intent.Record)) error {
	record, err := c.store.Read()
	if err != nil || record.Want == intent.Down && record.Spec == nil {
		return err
	}
	return c.store.Update(ctx, change)
}

// lock takes the operation lock, and shows a wait for it as a step.
func (c *Cluster) lock(ctx context.Context, report step.Reporter) (unlock func(), err error) {
	return c.store.LockOperation(ctx, func() {
		if report != nil {
			report([]step.Status{{
				Name: "lock", Title: "Waiting", State: step.Running, Started: time.Now(),
				Note: "another operation on this cluster is under way",
			}})
		}
	})
}
