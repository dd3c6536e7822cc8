package supervisor

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"lok8s.dev/lo/clusters/docker"
	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/clusters/kube"
	"lok8s.dev/lo/clusters/provision"
	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/services/deploy"
	"lok8s.dev/lo/services/desired"
	"lok8s.dev/lo/services/tilt"
)

const applyLimit = 2 * time.Minute

// deployment is what the cluster has been told. Supervisor.syncing guards it.
type deployment struct {
	// binary is set from the first deploy of an up until Tilt is stopped.
	binary tilt.Binary
	keeper *keeper
	// spec is the last one that an up was tried with, so that a failure is not tried in a loop.
	spec spec.Spec
	// kept holds the objects that our applier has sent without an error, so that a save sends only those that it changed.
	kept map[kube.Ref]*unstructured.Unstructured
}

func (d *deployment) serving() bool { return d.binary.Path != "" }

// TiltDir holds a cluster's Tiltfile and Tilt's own files.
func TiltDir(store intent.Store) string { return filepath.Join(store.Dir, "tilt") }

// TiltConfig is what an up in env would give Tilt, or nil if the findings keep it from that.
func TiltConfig(domain project.Domain, env proc.Env) (*tilt.Config, finding.List) {
	store := intent.For(domain, env)
	record, err := store.Read()
	reading := desired.Read(domain, env, record.Choices)
	settled := reading.Settle(desired.Situation{Choices: record.Choices, Salt: record.Salt})
	if settled.Findings.Add(finding.From(err)...); settled.Findings.HasErrors() {
		return nil, settled.Findings
	}
	config := generate(domain, store, reading, settled.Plan)
	return &config, settled.Findings
}

func generate(domain project.Domain, store intent.Store, reading desired.Reading, plan deploy.Plan) tilt.Config {
	self, err := os.Executable()
	if err != nil {
		self = "lo"
	}
	return tilt.Generate(plan, tilt.Options{
		Dir: TiltDir(store), ImageLabels: docker.Labels{docker.LabelCluster: domain.ID()},
		Root: domain.Root, Manifests: reading.Render.Manifests, Lo: []string{self, "--domain=" + domain.Name},
	})
}

func (s *Supervisor) startServing(ctx context.Context, binary tilt.Binary) error {
	s.syncing.Lock()
	defer s.syncing.Unlock()
	// An up applies everything again, and does not wait out a keeper's pause.
	s.deployment.binary, s.deployment.kept = binary, nil
	if s.board.get().process == nil {
		s.dismissKeeper()
	}
	s.board.update(func(f *facts) { f.pulling = true })
	s.settleAgain() // with the images that have been pulled since the files were read
	return s.deploy(ctx)
}

// deploy makes the cluster and Tilt follow the last good state. Without one, as when
// the agent starts on a broken file, the Tiltfile from before stands in. The caller holds syncing.
func (s *Supervisor) deploy(ctx context.Context) error {
	now := s.board.get()
	if now.good != nil {
		err := s.remember(ctx, func(record *intent.Record) {
			record.Files = now.good.OptionalFiles(record.Files)
			variables := now.good.Variables(now.env)
			if len(now.settled.Faults) > 0 { // a service that stays as it was still needs what its faulty file no longer says
				variables = slices.Compact(slices.Sorted(slices.Values(slices.Concat(variables, record.Variables))))
			}
			if record.Variables = variables; !now.blocked {
				record.Choices = now.good.Standing(record.Choices)
			}
		})
		if err != nil {
			return err
		}
		if err := s.applyKept(ctx, now); err != nil {
			return err
		}
		if err := s.writeTiltfile(ctx, now); err != nil {
			return err
		}
		if err := s.noteDeployed(now); err != nil {
			return err
		}
	}
	return s.keepTilt(ctx)
}

// applyKept applies the objects that Tilt never gets. Pods cannot start without those of
// Kubernetes' core group, so only a failure there is returned. The others may be waiting
// for an operator that Tilt has yet to deploy: their failure is posted, and tried again.
func (s *Supervisor) applyKept(ctx context.Context, now facts) error {
	var core, others []*unstructured.Unstructured
	wanted := map[kube.Ref]*unstructured.Unstructured{}
	for _, object := range now.settled.Plan.Kept {
		ref := kube.RefOf(object)
		switch wanted[ref] = object; {
		case reflect.DeepEqual(object, s.deployment.kept[ref]):
		case object.GroupVersionKind().Group == "":
			core = append(core, object)
		default:
			others = append(others, object)
		}
	}
	coreErr := s.apply(ctx, now, core)
	err := errors.Join(coreErr, s.apply(ctx, now, others))
	if s.deployment.kept = wanted; err != nil {
		s.deployment.kept = nil // some were written and some were not
	}
	s.board.update(func(f *facts) { f.applyErr = err })
	if err != nil && now.applyErr == nil {
		s.reread.send() // starts the retries
	}
	return coreErr
}

func (s *Supervisor) apply(ctx context.Context, now facts, objects []*unstructured.Unstructured) error {
	if len(objects) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, applyLimit)
	defer cancel()
	client, err := s.connect()
	if err != nil {
		return err
	}
	defer client.Close()
	changes, err := client.Apply(ctx, objects, now.spec().Spec.Cluster.Namespace)
	if changes.Changed() {
		s.say("applied: %s", changes)
	}
	return err
}

// finishApplying gives refused objects one more try, now that the services run.
func (s *Supervisor) finishApplying(ctx context.Context) error {
	if s.board.get().applyErr == nil {
		return nil
	}
	s.syncing.Lock()
	defer s.syncing.Unlock()
	_ = s.applyKept(ctx, s.board.get()) // applyErr holds all of it
	return s.board.get().applyErr
}

func (s *Supervisor) writeTiltfile(ctx context.Context, now facts) error {
	plan := now.settled.Plan
	plan.Hooks = slices.DeleteFunc(slices.Clone(plan.Hooks), func(hook deploy.Hook) bool { return !now.approves(hook) })
	config := generate(s.domain, s.store, *now.good, plan)
	changed, err := config.Write(TiltDir(s.store))
	if err != nil {
		return err
	}
	s.board.update(func(f *facts) { f.tiltfile = config.Hash })
	if changed && now.process != nil {
		_ = now.process.Reload(ctx) // only a short cut: Tilt also sees the file change
	}
	return nil
}

// launch describes the Tilt that the present facts call for.
func (s *Supervisor) launch(ctx context.Context) (tilt.Launch, error) {
	now := s.board.get()
	cluster := provision.Open(s.domain, now.env)
	defer cluster.Close()
	engine, err := cluster.Engine(ctx)
	if err != nil {
		return tilt.Launch{}, err
	}
	port, err := strconv.Atoi(now.env["TILT_PORT"])
	if err != nil {
		port = now.spec().Spec.Tilt.Port
	}
	return tilt.Launch{
		Binary: s.deployment.binary.Path, Dir: TiltDir(s.store), Kubeconfig: cluster.KubeconfigPath(),
		Namespace: now.spec().Spec.Cluster.Namespace, Port: port,
		Env: engine.Env(), Variables: now.record.Variables,
	}, nil
}
