package supervisor

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/agent/inspect"
	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/clusters/kube"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/services"
	"lok8s.dev/lo/services/deploy"
)

// approves reports whether a hook may run unattended: an up has seen it as it is now, or it runs nothing but lo.
func (f facts) approves(hook deploy.Hook) bool {
	digest := hook.Digest()
	return digest == "" || slices.Contains(f.record.Approved, digest)
}

// approvalsKept is ample for all of a project's hooks on several branches.
const approvalsKept = 500

// approve adds the hooks of the services that are on to the earlier approvals.
func approve(approved []string, all []services.Service, choices intent.Choices) []string {
	for _, service := range all {
		for _, hook := range service.Hooks {
			if digest := (deploy.Hook{Service: service.Name, Hook: hook}).Digest(); choices.Runs(service.Name, service.Enabled) {
				approved = append(slices.DeleteFunc(approved, func(known string) bool { return known == digest }), digest)
			}
		}
	}
	return approved[max(0, len(approved)-approvalsKept):]
}

func (f facts) unapprovedHooks() []deploy.Hook {
	return slices.DeleteFunc(slices.Clone(f.settled.Plan.Hooks), f.approves)
}

// RunHookAction does what a hook with do and targets asks, and names the objects that it
// acted on. What may hold data is applied again, never deleted.
func (s *Supervisor) RunHookAction(ctx context.Context, request api.HookRequest) ([]string, error) {
	action := services.HookAction(request.Action)
	if !slices.Contains([]services.HookAction{services.Recreate, services.Restart, services.Apply}, action) || len(request.Selector) == 0 {
		return nil, finding.Failf("a hook's action is recreate, restart or apply, with at least one label to select by")
	}
	s.sync(ctx) // the file that fired the hook may be part of a manifest too
	now := s.board.get()
	if now.process == nil || now.good == nil {
		return nil, finding.Failf("the project is not up").WithHint("Run lo up.")
	}
	client, err := s.Kube(ctx)
	if err != nil {
		return nil, err
	}
	defer client.Close()

	selected := now.settled.Plan.Select(request.Selector)
	var acted []*unstructured.Unstructured
	if action != services.Restart {
		acted = selected.Kept
		for _, resource := range selected.Resources {
			acted = append(acted, resource.Objects...)
		}
		_, err = client.Apply(ctx, acted, now.spec().Spec.Cluster.Namespace)
	}
	for _, resource := range selected.Resources {
		if resource.Workload == nil || action == services.Restart && resource.Lifetime() != deploy.Runs {
			continue
		}
		acted = append(acted, resource.Workload)
		err = errors.Join(err, actOnWorkload(ctx, now, client, action, resource))
	}
	names := []string{}
	for _, object := range acted {
		names = append(names, object.GetKind()+"/"+object.GetName())
	}
	return names, err
}

// actOnWorkload goes through Tilt to make a workload, because only Tilt knows its built images.
func actOnWorkload(ctx context.Context, now facts, client *kube.Client, action services.HookAction, resource deploy.Resource) error {
	switch action {
	case services.Restart:
		return inspect.Restart(ctx, client, workloadOf(resource))
	case services.Apply:
		if _, err := client.Get(ctx, kube.RefOf(resource.Workload)); !kube.IsNotFound(err) {
			return err // Tilt has applied each change already
		}
	case services.Recreate:
	}
	return now.process.Trigger(ctx, resource.Name)
}
