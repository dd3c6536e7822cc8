package project

import (
	"os"
	"path/filepath"

	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/yamldoc"
)

// Find locates the project that workDir belongs to: $PATH_BASE, else the nearest
// ancestor with a clusters directory or a lok8s.yaml of kind Project, else workDir
// itself, which is then a project without domains.
func Find(workDir string, env proc.Env) (Project, error) {
	if base := env["PATH_BASE"]; base != "" {
		root, err := filepath.EvalSymlinks(Resolve(workDir, base))
		if err != nil || !isDir(root) {
			return Project{}, finding.Failf("PATH_BASE is %q, which is not a directory", base).
				WithHint("Set it to the project's root, or unset it to search from the working directory.")
		}
		return At(root, env), nil
	}
	start, err := filepath.EvalSymlinks(workDir)
	if err != nil {
		return Project{}, finding.Failf("cannot read the working directory: %s", err)
	}
	for dir := start; ; dir = filepath.Dir(dir) {
		if isRoot(dir, env) {
			return At(dir, env), nil
		}
		if dir == filepath.Dir(dir) {
			return At(start, env), nil
		}
	}
}

// Resolve makes path absolute, counting a relative one from dir.
func Resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func isRoot(dir string, env proc.Env) bool {
	renamed := env["PATH_CLUSTERS"]
	return isDir(filepath.Join(dir, "clusters")) ||
		filepath.IsLocal(renamed) && isDir(filepath.Join(dir, renamed)) ||
		isProjectFile(filepath.Join(dir, "lok8s.yaml"))
}

// isProjectFile tells a project's lok8s.yaml from a service's, which has no kind.
func isProjectFile(path string) bool {
	document, err := new(yamldoc.Reader).File(path, path)
	return err == nil && document.Map().Get("kind").Text("") == "Project"
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
