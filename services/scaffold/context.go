package scaffold

import (
	"path"
	"slices"
	"strings"
)

// isHelperDir tells a directory that only holds the Dockerfile of the one above it.
func isHelperDir(dir string) bool {
	return slices.Contains([]string{"docker", "build", "deploy", "container"}, path.Base(dir))
}

// chooseContext returns the nearest directory at or above dir in which most of what is copied exists.
func (r *repository) chooseContext(dir string, stages []stage) string {
	best, most := dir, -1
	for candidate := dir; ; candidate = path.Dir(candidate) {
		_, found := r.copied(candidate, stages)
		if found > most || found == most && isHelperDir(best) {
			best, most = candidate, found
		}
		if candidate == "." {
			return best
		}
	}
}

// copied lists what the stages copy from a context, and counts the sources that exist in it.
func (r *repository) copied(context string, stages []stage) (paths []string, found int) {
	for _, s := range stages {
		for _, line := range s.copies {
			for _, source := range line.sources {
				switch matches := r.glob(context, source); {
				case line.from:
				case len(matches) > 0:
					paths, found = append(paths, matches...), found+1
				case strings.Contains(source, "$"): // it could be anything
					paths = append(paths, ".")
				}
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), found
}

// mountsContext reports whether a build may read files that it does not copy.
func mountsContext(dockerfile string) bool {
	for field := range strings.FieldsSeq(dockerfile) {
		if strings.HasPrefix(field, "--mount=") && !strings.Contains(field, "type=cache") {
			return true
		}
	}
	return false
}
