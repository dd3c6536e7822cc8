package cli

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/spf13/cobra"

	"lok8s.dev/lo/agent/supervisor"
	"lok8s.dev/lo/internal/desktop"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/services"
)

func (a *app) editCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "edit [SERVICE | FILE[:LINE]]",
		Short:   "Edit the config, at the faulty line if there is one",
		GroupID: groupDaily,
		Long: "Open $VISUAL or $EDITOR at the first error in the project's files, or else on services.yaml.\n" +
			"With a service, open its lok8s.yaml. A FILE counts from the project's root.",
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: a.completeServices,
		RunE: func(cmd *cobra.Command, args []string) error {
			domain, err := a.domain()
			if err != nil {
				return err
			}
			at, err := a.placeToEdit(cmd.Context(), domain, args)
			if err != nil {
				return err
			}
			at.File = project.Resolve(domain.Root, at.File)
			editor := desktop.Editor(a.env, at)
			editor.Stdin, editor.Stdout, editor.Stderr = a.stdin, a.stdout, a.stderr
			// An interrupt belongs to the editor: ending it could lose what is not saved.
			if err := editor.RunAttached(context.WithoutCancel(cmd.Context())); err != nil {
				return finding.Failf("the editor failed: %s", err).WithHint("Set $EDITOR to the one that you use.")
			}
			return nil
		},
	}
}

var placeArgument = regexp.MustCompile(`^(.+?)(?::(\d+))?(?::(\d+))?$`)

func (a *app) placeToEdit(ctx context.Context, domain project.Domain, args []string) (finding.Pos, error) {
	if len(args) > 0 {
		if parts := placeArgument.FindStringSubmatch(args[0]); parts != nil {
			line, _ := strconv.Atoi(parts[2])
			column, _ := strconv.Atoi(parts[3])
			// A file that is gone may be just what needs writing.
			if info, err := os.Stat(project.Resolve(domain.Root, parts[1])); err == nil && !info.IsDir() || err != nil && filepath.Ext(parts[1]) == ".yaml" {
				return finding.Pos{File: parts[1], Line: line, Column: column}, nil
			}
		}
	}
	state, err := a.projectState(ctx, domain)
	if err != nil {
		return finding.Pos{}, err
	}
	if len(args) > 0 {
		service, err := supervisor.FindService(state.Services, args[0])
		if err == nil && service.Config.File == "" {
			err = finding.Failf("%s is not listed in services.yaml, so it has no config of its own", service.Name)
		}
		return service.Config, err
	}
	for _, problem := range state.Problems {
		if problem.Severity == finding.Error && problem.File != "" {
			return problem.Pos, nil
		}
	}
	return finding.Pos{File: services.CatalogFile}, nil
}
