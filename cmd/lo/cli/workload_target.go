package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/cobra"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/internal/finding"
)

const targetHelp = "TARGET is a service, or a workload written as name, kind/name or namespace/kind/name."

// kindAbbreviations are the short names that kubectl has taught people.
var kindAbbreviations = map[string]string{"deploy": "deployment", "sts": "statefulset", "ds": "daemonset", "cj": "cronjob", "po": "pod"}

// resolveTarget finds the workload that a TARGET argument means. A service's name wins.
func resolveTarget(ctx context.Context, target string, services []api.Service, list func(context.Context) ([]api.Workload, error)) (api.WorkloadRef, error) {
	at := slices.IndexFunc(services, func(service api.Service) bool { return service.Name == target })
	if at >= 0 && len(services[at].Workloads) > 0 {
		return services[at].Workloads[0], nil
	}
	workloads, err := list(ctx)
	if err != nil {
		return api.WorkloadRef{}, err
	}
	var matches []string
	var match api.WorkloadRef
	for _, workload := range workloads {
		if namesWorkload(target, workload.WorkloadRef) {
			match, matches = workload.WorkloadRef, append(matches, workload.String())
		}
	}
	switch {
	case len(matches) == 1:
		return match, nil
	case len(matches) > 1:
		return api.WorkloadRef{}, finding.Failf("%q fits %d workloads", target, len(matches)).WithHint("Use one of %s.", strings.Join(matches, ", "))
	case at >= 0 && !services[at].Enabled:
		return api.WorkloadRef{}, finding.Failf("service %q is off", target).WithHint("Run lo service enable %s.", target)
	case at >= 0:
		return api.WorkloadRef{}, finding.Failf("service %q has no workload in the cluster", target).WithHint("See lo status.")
	default:
		return api.WorkloadRef{}, unknownTarget(target, services, workloads)
	}
}

func namesWorkload(target string, ref api.WorkloadRef) bool {
	parts := strings.Split(target, "/")
	slices.Reverse(parts)
	if parts[0] != ref.Name || len(parts) > 3 || len(parts) == 3 && parts[2] != ref.Namespace {
		return false
	}
	if len(parts) == 1 {
		return true
	}
	written, kind := strings.ToLower(parts[1]), strings.ToLower(ref.Kind)
	return written == kind || written == kind+"s" || kindAbbreviations[written] == kind
}

func unknownTarget(target string, services []api.Service, workloads []api.Workload) error {
	name := target[strings.LastIndex(target, "/")+1:]
	nearest, distance := "", min(3, len(name)) // a suggestion is closer than this
	consider := func(candidate, spelling string) {
		if d := levenshtein.ComputeDistance(name, candidate); d < distance {
			nearest, distance = spelling, d
		}
	}
	for _, service := range services {
		consider(service.Name, service.Name)
	}
	for _, workload := range workloads {
		consider(workload.Name, workload.String())
		if slices.ContainsFunc(workload.Pods, func(pod api.Pod) bool { return pod.Name == name }) {
			consider(name, workload.String())
		}
	}
	problem := finding.Failf("there is no service or workload %q", target)
	if nearest != "" {
		return problem.WithHint("Did you mean %s?", nearest)
	}
	return problem.WithHint("See lo workload list --all.")
}

// takes checks the number of a command's arguments, and shows its usage line otherwise.
func takes(count int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != count {
			return usageError(cmd)
		}
		return nil
	}
}

func usageError(cmd *cobra.Command) error {
	return finding.Failf("usage: %s %s", cmd.Parent().CommandPath(), cmd.Use).WithHint("See %s --help.", cmd.CommandPath())
}

func (a *app) completeTarget(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return a.completeServices(cmd, args, prefix)
}
