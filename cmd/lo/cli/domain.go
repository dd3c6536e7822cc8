package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/project"
)

// project finds the project around the working directory. It may have no domains.
func (a *app) project() (project.Project, error) {
	workDir, err := os.Getwd()
	if err != nil {
		return project.Project{}, finding.Failf("cannot read the working directory: %s", err)
	}
	return project.Find(workDir, a.env)
}

// selectedDomain is the domain that the user means, whether or not it has a spec
// file. It prints the warnings about that choice.
func (a *app) selectedDomain() (project.Domain, error) {
	found, err := a.project()
	if err != nil {
		return project.Domain{}, err
	}
	domain, findings := found.Select(a.domainFlag, a.env)
	if err := findings.Err(); err != nil {
		return project.Domain{}, err
	}
	a.printFindings(findings)
	return domain, nil
}

// domain is the domain to act on. It has a spec file, which may be invalid.
func (a *app) domain() (project.Domain, error) {
	domain, err := a.selectedDomain()
	if err == nil {
		err = domain.RequireSpec()
	}
	if err != nil {
		return project.Domain{}, err
	}
	return domain, nil
}

// completeDomains offers the project's domains to the shell.
func (a *app) completeDomains(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	found, err := a.project()
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	domains, err := found.Domains()
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	var names []cobra.Completion
	for _, domain := range domains {
		if strings.HasPrefix(domain.Name, typed) {
			names = append(names, domain.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
