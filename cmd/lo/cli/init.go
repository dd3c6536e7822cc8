package cli

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/services/scaffold"
)

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "init [DIRECTORY]",
		Short:   "Write a project that comes up as it is",
		GroupID: groupProject,
		Long: "Write a cluster spec, a services.yaml and one small service. The name, subnet, port and Kubernetes\n" +
			"version are chosen to fit this machine. In a project, --domain adds another cluster. No file is overwritten.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			target, err := a.initTarget(args)
			if err != nil {
				return err
			}
			result, err := scaffold.Init(cmd.Context(), target, a.domainFlag, a.env)
			if err != nil {
				return err
			}
			for _, path := range result.Files {
				a.printf("wrote %s\n", path)
			}
			if result.WithService {
				a.printf("\nRun lo tui up in %s, then open http://localhost:%d.\n", target.Root, result.Port)
			} else {
				a.printf("\nList your manifests in the new kustomization.yaml, then run lo tui up --domain %s.\n", result.Domain)
			}
			return nil
		},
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
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return project.Project{}, err
	}
	root, err := filepath.Abs(dir)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	return project.At(root, a.env), err
}
