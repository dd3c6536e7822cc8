package cli

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/agent/client"
	"lok8s.dev/lo/clusters/provision"
	"lok8s.dev/lo/clusters/registry"
	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/project"
)

// registryReport is the output of lo registry status.
type registryReport struct {
	Domain     string            `json:"domain"`
	Registries []registry.Status `json:"registries"`
}

func (a *app) registryCommand() *cobra.Command {
	return commandGroup("registry", groupCluster, "Look at the cluster's registries, and delete tags",
		a.registryStatusCommand(), a.registryListCommand(), a.registryDeleteCommand())
}

// clusterWithRegistries is desiredCluster for the one kind that has registries.
func (a *app) clusterWithRegistries() (project.Domain, *spec.Cluster, error) {
	domain, desired, err := a.desiredCluster()
	if err == nil && desired.Kind != spec.KindLo {
		err = finding.Failf("%s is of kind %s, and only kind Lo has registries", domain.Name, desired.Kind)
	}
	return domain, desired, err
}

func (a *app) registryStatusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show each registry's address, health and contents",
		Args:  cobra.NoArgs,
	}
	cmd.Flags().BoolP("shared", "S", false, "accepted for scripts; shared mirrors are always listed")
	output := outputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		domain, desired, err := a.clusterWithRegistries()
		if err != nil {
			return err
		}
		cluster := provision.Open(domain, a.env)
		defer cluster.Close()
		statuses, err := cluster.Registries(cmd.Context(), desired)
		if err != nil {
			return err
		}
		return show(a, *output, registryReport{Domain: domain.Name, Registries: statuses}, a.printRegistryReport)
	}
	return cmd
}

func (a *app) printRegistryReport(report registryReport) {
	rows := [][]string{{"NAME", "STATE", "SCOPE", "ENDPOINT", "LOOPBACK", "HOST", "UPSTREAM", "REPOSITORIES", "SIZE"}}
	var problems finding.List
	for _, r := range report.Registries {
		repositories, size := "-", "-"
		if r.Reachable {
			repositories, size = strconv.Itoa(r.Repositories), humanize.IBytes(uint64(r.SizeBytes))
		}
		rows = append(rows, []string{
			r.Name, string(r.State), string(r.Scope), r.Endpoint, cmp.Or(r.Loopback, "-"), r.Host, cmp.Or(r.Upstream, "-"), repositories, size,
		})
		if r.Detail != "" {
			problems.Add(finding.Warnf(finding.Pos{}, "%s does not answer: %s", r.Name, r.Detail))
		}
	}
	a.printTable(rows)
	a.printFindings(problems)
}

// contentsReport is the output of lo registry list.
type contentsReport struct {
	Registries []registryContents `json:"registries"`
}

type registryContents struct {
	Name         string           `json:"name"`
	Repositories []api.Repository `json:"repositories"`
}

func (a *app) registryListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list [REGISTRY]",
		Short: "List the tags in one registry, or in all",
		Long:  "List each tag with its size and age, newest first, and whether a pod runs it. A mirror's upstream is not asked.",
		Args:  cobra.MaximumNArgs(1),
	}
	output := outputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		handle, names, err := a.openRegistries(cmd.Context(), args)
		if err != nil {
			return err
		}
		var report contentsReport
		var failures finding.List
		for _, name := range names {
			if repositories, err := handle.Repositories(cmd.Context(), name); err != nil {
				failures.Add(finding.From(err)...)
			} else {
				report.Registries = append(report.Registries, registryContents{Name: name, Repositories: repositories})
			}
		}
		if len(report.Registries) == 0 {
			return failures[0]
		}
		return errors.Join(show(a, *output, report, a.printContentsReport), failures.Err())
	}
	return cmd
}

// openRegistries checks the names before it starts an agent. No names stands for all.
func (a *app) openRegistries(ctx context.Context, names []string) (*client.Project, []string, error) {
	domain, desired, err := a.clusterWithRegistries()
	if err != nil {
		return nil, nil, err
	}
	for _, name := range names {
		if _, err := registry.Named(desired.Spec, name); err != nil {
			return nil, nil, err
		}
	}
	if len(names) == 0 {
		names = registry.Names(desired.Spec)
	}
	handle, err := a.startAndOpen(ctx, domain)
	return handle, names, err
}

func (a *app) printContentsReport(report contentsReport) {
	rows := [][]string{{"TAG", "DIGEST", "SIZE", "CREATED", "IN USE"}}
	for _, r := range report.Registries {
		for _, repository := range r.Repositories {
			for _, tag := range repository.Tags {
				inUse := "-"
				if tag.InUse {
					inUse = "yes"
				}
				rows = append(rows, append(tagRow(r.Name+"/"+repository.Name+":"+tag.Name, tag.Digest, tag.SizeBytes, tag.Created), inUse))
			}
		}
	}
	if len(rows) == 1 {
		a.printf("There are no tags.\n")
		return
	}
	a.printTable(rows)
}

func tagRow(name, digest string, size int64, created time.Time) []string {
	_, hex, _ := strings.Cut(digest, ":")
	age := "-"
	if !created.IsZero() {
		age = humanize.Time(created)
	}
	return []string{name, hex[:min(12, len(hex))], humanize.IBytes(uint64(size)), age}
}

func (a *app) registryDeleteCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "delete REGISTRY/REPOSITORY:TAG",
		Short:   "Delete one tag from the build or the cache registry",
		Long:    "Delete one tag, written as lo registry list shows it. A tag that a pod runs is refused.",
		Example: "  lo registry delete build/api:old",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			name, image, _ := strings.Cut(args[0], "/")
			repository, tag, _ := strings.Cut(image, ":")
			if repository == "" || tag == "" || strings.Contains(image, "@") {
				return finding.Failf("%q is not REGISTRY/REPOSITORY:TAG", args[0]).WithHint("Write it as lo registry list shows it.")
			}
			handle, _, err := a.openRegistries(cmd.Context(), []string{name})
			if err != nil {
				return err
			}
			if err := handle.DeleteTag(cmd.Context(), name, repository, tag); err != nil {
				return err
			}
			a.printf("Deleted %s.\n", args[0])
			return nil
		},
	}
}
