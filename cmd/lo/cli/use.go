package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/project"
)

// domainList is what lo use prints.
type domainList struct {
	Active  string        `json:"active"`
	Domains []domainEntry `json:"domains"`
}

type domainEntry struct {
	Name string `json:"name"`
	// Kind is "?" when the spec cannot be read.
	Kind       string `json:"kind"`
	ClusterRef string `json:"clusterRef,omitempty"`
}

func (a *app) useCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "use [domain]",
		GroupID: groupProject,
		Short:   "Choose the domain that commands act on, or list the domains",
		Args:    cobra.MaximumNArgs(1),
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			if len(args) > 0 {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return a.completeDomains(cmd, args, typed)
		},
	}
	output := outputFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return a.showDomains(*output)
		}
		return a.useDomain(args[0], *output)
	}
	return cmd
}

func (a *app) useDomain(name string, output format) error {
	found, err := a.project()
	if err != nil {
		return err
	}
	domain, err := found.Domain(name)
	if err != nil {
		return err
	}
	if err := domain.Activate(); err != nil {
		return err
	}
	// Say so now if DOMAIN_NAME is going to overrule the choice.
	_, notices := found.Select("", a.env)
	a.printFindings(notices)
	list, err := listDomains(domain)
	if err != nil {
		return err
	}
	return show(a, output, list, func(list domainList) { a.printf("Active domain: %s\n", list.Active) })
}

func (a *app) showDomains(output format) error {
	active, err := a.selectedDomain()
	if err != nil {
		return err
	}
	list, err := listDomains(active)
	if err != nil {
		return err
	}
	if len(list.Domains) == 0 {
		return active.RequireSpec()
	}
	return show(a, output, list, func(list domainList) {
		note := ""
		if !active.HasSpec() {
			note = " (not in this project)"
		}
		a.printf("Active: %s%s\n", list.Active, note)
		for _, domain := range list.Domains {
			if domain.ClusterRef != "" {
				domain.Kind += " -> " + domain.ClusterRef
			}
			a.printf("  %s (%s)\n", domain.Name, domain.Kind)
		}
	})
}

func listDomains(active project.Domain) (domainList, error) {
	domains, err := active.Domains()
	list := domainList{Active: active.Name}
	for _, domain := range domains {
		header, _ := spec.Peek(domain) // lo lint says what is wrong with it
		list.Domains = append(list.Domains, domainEntry{Name: domain.Name, Kind: cmp.Or(string(header.Kind), "?"), ClusterRef: header.ClusterRef})
	}
	return list, err
}
