package scaffold

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"lok8s.dev/lo/services"
)

// The bounds keep lo init quick in a directory that is no repository, such as a home.
const (
	maxDepth     = 8
	maxEntries   = 100_000
	maxFileBytes = 4 << 20
)

// dockerfileNames is in order of preference.
var dockerfileNames = []string{"lok8s.Dockerfile", "Dockerfile.dev", "dev.Dockerfile", "Dockerfile", "Containerfile"}

var skippedDirs = strings.Fields(`node_modules vendor third_party testdata test-data test tests __tests__ e2e
	fixtures __fixtures__ venv site-packages __pycache__ dist target`)

// repository is what a walk found. Its paths count from the root, which is ".".
type repository struct {
	root                                   string
	serviceDirs, kustomizations, yamlFiles []string
	notes                                  []string
}

func (r *repository) notef(format string, args ...any) {
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}

// walk goes breadth first, so that a bound cuts off only the deepest directories. It follows no link to a directory.
func walk(ctx context.Context, root string) (*repository, error) {
	r := &repository{root: root}
	if !exists(root) {
		return r, nil
	}
	seen := 0
	for queue := []string{"."}; len(queue) > 0 && ctx.Err() == nil; queue = queue[1:] {
		dir := queue[0]
		if seen > maxEntries || strings.Count(dir, "/") >= maxDepth {
			r.notef("the search stopped at %s: it covers %d levels and %d files", dir, maxDepth, maxEntries)
			break
		}
		entries, err := os.ReadDir(r.abs(dir))
		if err != nil {
			r.notef("%s is left out: %v", dir, err)
		}
		seen += len(entries)
		queue = append(queue, r.visit(dir, entries)...)
	}
	return r, ctx.Err()
}

func (r *repository) visit(dir string, entries []fs.DirEntry) (below []string) {
	var names []string
	for _, entry := range entries {
		switch name := entry.Name(); {
		case strings.HasPrefix(name, "."):
		case !entry.IsDir():
			names = append(names, name)
		case !slices.Contains(skippedDirs, name):
			below = append(below, path.Join(dir, name))
		}
	}
	has := func(wanted ...string) bool {
		return slices.ContainsFunc(wanted, func(name string) bool { return slices.Contains(names, name) })
	}
	if has(dockerfileNames...) || has(services.ServiceFile) {
		r.serviceDirs = append(r.serviceDirs, dir)
	}
	switch {
	case has("Chart.yaml"):
		r.notef("%s is left out: it is a Helm chart. Save the output of helm template, and list that in the kustomization", dir)
		return slices.DeleteFunc(below, func(sub string) bool { return slices.Contains([]string{"templates", "charts", "crds"}, path.Base(sub)) })
	case has(konfig.RecognizedKustomizationFileNames()...):
		r.kustomizations = append(r.kustomizations, dir)
	default:
		for _, name := range names {
			if ext := path.Ext(name); ext == ".yaml" || ext == ".yml" {
				r.yamlFiles = append(r.yamlFiles, path.Join(dir, name))
			}
		}
	}
	return below
}

func (r *repository) abs(file string) string { return filepath.Join(r.root, file) }

// read returns a file's text without BOM and carriage returns.
func (r *repository) read(file string) (string, error) {
	if info, err := os.Stat(r.abs(file)); err == nil && (!info.Mode().IsRegular() || info.Size() > maxFileBytes) {
		return "", fmt.Errorf("it is not a plain file of at most %d MiB", maxFileBytes>>20)
	}
	data, err := os.ReadFile(r.abs(file))
	return strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n"), err
}

// glob lists what a source of COPY matches in a context, counting from that context.
func (r *repository) glob(context, source string) []string {
	pattern := path.Join(".", path.Clean("/"+source))
	matches, _ := fs.Glob(os.DirFS(r.abs(context)), pattern)
	return matches
}

func (r *repository) isDir(file string) bool {
	info, err := os.Stat(r.abs(file))
	return err == nil && info.IsDir()
}
