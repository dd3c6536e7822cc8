package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/services/scaffold"
)

func (a *app) initCommand() *cobra.Command {
	var yes, dryRun bool
	cmd := &cobra.Command{
		Use:     "init [DIRECTORY]",
		Short:   "Write a project that comes up as it is",
		GroupID: groupProject,
		Long: "Find the Dockerfiles and manifests of a repository, and propose a cluster spec, a services.yaml and each\n" +
			"service's lok8s.yaml. Where there is no Dockerfile, write one small service to start from. Name, subnet,\n" +
			"ports and Kubernetes version fit this machine. In a project, --domain adds another cluster.\n" +
			"No file is overwritten.",
		Args: cobra.MaximumNArgs(1),
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "accept the proposal without asking")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "print the proposal, and write nothing")
	output := outputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		target, err := a.initTarget(args)
		if err != nil {
			return err
		}
		proposal, err := scaffold.Propose(cmd.Context(), target, a.domainFlag, a.env)
		if err != nil {
			return err
		}
		mustAsk := len(proposal.Services) > 0 && !yes
		if err := show(a, *output, proposal, func(p scaffold.Proposal) { a.printProposal(p, dryRun || mustAsk) }); err != nil || dryRun {
			return err
		}
		if mustAsk {
			if err := a.confirmProposal(cmd.Context(), proposal); err != nil {
				return err
			}
		}
		if err := proposal.Write(); err != nil {
			return err
		}
		if *output == formatText {
			a.printWritten(proposal, target)
		}
		return nil
	}
	return cmd
}

func (a *app) printProposal(proposal scaffold.Proposal, withFiles bool) {
	if withFiles {
		for _, file := range proposal.Files {
			a.printf("── %s\n%s\n", file.Path, file.Text)
		}
	}
	// The summary comes last, to be on screen with the question.
	for _, service := range proposal.Services {
		a.printf("%s, from %s\n", service.Name, service.Source)
		a.printf("  runs in  %s\n", cmp.Or(strings.Join(service.Workloads, ", "), "a generated Deployment"))
		a.printf("  on save  %s\n", service.OnSave)
		for _, port := range service.Ports {
			a.printf("  port     localhost:%d → %d\n", port.From, port.To)
		}
	}
	for _, note := range proposal.Notes {
		a.printf("note: %s\n", note)
	}
	if len(proposal.Services)+len(proposal.Notes) > 0 {
		a.printf("\n")
	}
}

func (a *app) confirmProposal(ctx context.Context, proposal scaffold.Proposal) error {
	if !a.canAsk() {
		return finding.Failf("there is no terminal to ask on").WithHint("Run lo init -y to accept this proposal. Nothing was changed.")
	}
	if !a.confirm(ctx, fmt.Sprintf("Write these %d files?", len(proposal.Files))) {
		return finding.Failf("not confirmed").WithHint("Nothing was changed.")
	}
	return nil
}

func (a *app) printWritten(proposal scaffold.Proposal, target project.Project) {
	for _, file := range proposal.Files {
		a.printf("wrote %s\n", file.Path)
	}
	switch {
	case proposal.Starter:
		a.printf("\nRun lo tui up in %s, then open http://localhost:%d.\n", target.Root, proposal.Port)
	case len(proposal.Services) > 0:
		a.printf("\nRun lo tui up in %s.\n", target.Root)
	default:
		a.printf("\nList your manifests in the new kustomization.yaml, then run lo tui up --domain %s.\n", proposal.Domain)
	}
}

// initTarget is the named directory, else the project around the working directory, else that directory.
func (a *app) initTarget(args []string) (project.Project, error) {
	dir := "."
	if len(args) > 0 {
		dir = args[0]
	} else if around, err := a.project(); err != nil {
		return around, err
	} else if domains, _ := around.Domains(); len(domains) > 0 {
		return around, nil
	}
	root, err := filepath.Abs(dir)
	if err == nil {
		root, err = resolveExisting(root)
	}
	if info, statErr := os.Stat(root); statErr == nil && !info.IsDir() {
		err = finding.Failf("%s is not a directory", dir).WithHint("Name the directory of the project.")
	}
	return project.At(root, a.env), err
}

// resolveExisting follows the symbolic links in as much of an absolute path as exists.
func resolveExisting(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return resolved, err
	}
	parent, err := resolveExisting(filepath.Dir(path))
	return filepath.Join(parent, filepath.Base(path)), err
}
