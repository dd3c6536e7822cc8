package scaffold

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"lok8s.dev/lo/services"
)

// update is how a container follows its sources. Local paths count from the service's directory.
type update struct {
	services.LiveUpdate
	Ignore []string
	// Obstacle says why there is no live update, and Remedy what would allow it.
	Obstacle, Remedy string
	language         string
}

var (
	noShell = regexp.MustCompile(`^scratch$|distroless|chiseled`)
	// dependencyPath matches what a stage hands on when it only installed dependencies.
	dependencyPath = regexp.MustCompile(`node_modules|venv|site-packages|\.local|/wheels|^/install|^/usr/local|package.*\.json|requirements`)
)

func (r *repository) planUpdate(img *image) update {
	s := img.stage
	lang, known := languageOf(s)
	syncs := r.syncRules(img)
	const devImage = "Add a lok8s.Dockerfile with one stage that has the toolchain and the sources, and sync them."
	switch {
	case noShell.MatchString(s.base):
		return update{Obstacle: "the image has no shell and no toolchain", Remedy: devImage}
	case s.takesBuildOutput():
		return update{Obstacle: "the final stage runs what an earlier stage built", Remedy: devImage}
	case len(syncs) == 0:
		return update{Obstacle: "the image copies no files from here", Remedy: "Copy the sources in the Dockerfile, and sync them."}
	case !known:
		return update{
			Obstacle: "the base image is not one for Go, Node or Python",
			Remedy:   "Add live_update: {sync: {local_path: DIR, remote_path: /DIR}} for each COPY line, and restart_container: {} if the process reads its files once.",
		}
	case !s.ownsItsFiles():
		return update{
			Obstacle: fmt.Sprintf("user %s cannot replace the copied files", s.user),
			Remedy:   fmt.Sprintf("Write COPY --chown=%s in the Dockerfile, and sync the sources.", s.user),
		}
	}
	command := spellOut(cmp.Or(img.command, s.entrypoint+" "+s.command), r.scripts(syncs))
	u := update{language: lang.name}
	u.Restart = !slices.ContainsFunc(command, lang.watcher.MatchString)
	for _, rule := range syncs {
		u.Sync = append(u.Sync, services.Sync{Local: relative(img.dir, rule.Local), Remote: rule.Remote})
	}
	dependencies := r.dependencyFiles(img, lang, syncs)
	if install := s.installCommand(lang); install != "" && len(dependencies) > 0 {
		u.Run, u.Ignore = []services.Run{{Command: install, Triggers: dependencies}}, lang.hostFiles
	} else {
		u.FallBackOn = dependencies
	}
	if u.Restart {
		u.Run = append(u.Run, s.buildSteps(lang)...)
	}
	return u
}

func (u update) String() string {
	if u.Obstacle != "" {
		return "rebuild, because " + u.Obstacle
	}
	steps := "sync"
	if slices.ContainsFunc(u.Run, func(run services.Run) bool { return len(run.Triggers) == 0 }) {
		steps += ", build"
	}
	if u.Restart {
		return steps + " and restart (" + u.language + ")"
	}
	return steps + "; the command reloads by itself (" + u.language + ")"
}

func (s *stage) takesBuildOutput() bool {
	return slices.ContainsFunc(s.copies, func(line copyLine) bool {
		return line.fromStage && slices.ContainsFunc(line.sources, func(source string) bool { return !dependencyPath.MatchString(source) })
	})
}

// ownsItsFiles matters because a sync writes as the container's user.
func (s *stage) ownsItsFiles() bool {
	return slices.Contains([]string{"", "root", "0"}, s.user) ||
		slices.ContainsFunc(s.copies, func(line copyLine) bool { return line.chown && !line.from }) ||
		slices.ContainsFunc(s.runs, func(run runLine) bool { return strings.Contains(run.command, "chown") })
}

// syncRules follows the COPY lines. Its local paths count from the root.
func (r *repository) syncRules(img *image) []services.Sync {
	var rules []services.Sync
	for _, line := range img.stage.copies {
		if line.from || strings.Contains(line.target, "$") {
			continue
		}
		for _, source := range line.sources {
			for _, match := range r.glob(img.context, source) {
				rule := services.Sync{Local: path.Join(img.context, match), Remote: path.Clean(line.target)}
				if strings.HasSuffix(line.target, "/") && !r.isDir(rule.Local) {
					rule.Remote = path.Join(rule.Remote, path.Base(match))
				}
				if !slices.ContainsFunc(rules, func(other services.Sync) bool { return covers(other, rule) }) {
					rules = append(slices.DeleteFunc(rules, func(other services.Sync) bool { return covers(rule, other) }), rule)
				}
			}
		}
	}
	return rules
}

func covers(wide, narrow services.Sync) bool {
	return within(wide.Local, narrow.Local) && path.Join(wide.Remote, relative(wide.Local, narrow.Local)) == narrow.Remote
}

// topFiles lists the synced files, those at the top of each synced directory, and those in the further ones.
func (r *repository) topFiles(syncs []services.Sync, further ...string) []string {
	var files []string
	for _, rule := range syncs {
		files = append(files, rule.Local)
		for _, dir := range append([]string{rule.Local}, further...) {
			if !within(rule.Local, dir) {
				continue
			}
			for _, name := range r.glob(dir, "*") {
				files = append(files, path.Join(dir, name))
			}
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

func (r *repository) dependencyFiles(img *image, lang language, syncs []services.Sync) (files []string) {
	for _, file := range r.topFiles(syncs, img.dir) {
		if lang.dependencyFiles.MatchString(path.Base(file)) {
			files = append(files, relative(img.dir, file))
		}
	}
	return files
}

// scripts returns those of the first package.json that is synced.
func (r *repository) scripts(syncs []services.Sync) map[string]string {
	for _, file := range r.topFiles(syncs) {
		if path.Base(file) != "package.json" {
			continue
		}
		var manifest struct{ Scripts map[string]string }
		if text, err := r.read(file); err == nil && json.Unmarshal([]byte(text), &manifest) == nil {
			return manifest.Scripts
		}
	}
	return nil
}

var commandBreak = regexp.MustCompile(`\s*(?:&&|;|\n)\s*`)

// installCommand takes the installs out of the RUN lines, and leaves the rest, such as system packages.
func (s *stage) installCommand(lang language) string {
	var steps []string
	at := s.workdir
	for _, run := range s.runs {
		dir := stage{workdir: run.workdir}
		for _, command := range commandBreak.Split(run.command, -1) {
			if name, target := firstWord(command); name == "cd" {
				dir.workdir = dir.resolve(strings.Trim(target, `"'`))
			} else if lang.install != nil && lang.install.MatchString(command) {
				steps, at = append(steps, runLine{command, dir.workdir}.from(at)), dir.workdir
			}
		}
	}
	return strings.Join(steps, " && ")
}

// buildSteps repeats whole RUN lines, because what follows a build may put its result in place.
func (s *stage) buildSteps(lang language) (steps []services.Run) {
	for _, run := range s.runs {
		if lang.build.MatchString(run.command) {
			steps = append(steps, services.Run{Command: run.withoutSetup(lang).from(s.workdir)})
		}
	}
	return steps
}

var systemSetup = regexp.MustCompile(`^(apk|apt|apt-get|dnf|yum|adduser|addgroup|useradd|groupadd|go mod download)\b`)

// withoutSetup drops the parts of a line that are not worth repeating on each save.
func (run runLine) withoutSetup(lang language) runLine {
	parts := strings.Split(run.command, "&&")
	for i := range parts {
		parts[i] = strings.TrimSpace(parts[i])
	}
	run.command = strings.Join(slices.DeleteFunc(parts, func(part string) bool {
		setup := systemSetup.MatchString(part) || lang.install != nil && lang.install.MatchString(part)
		return setup && !lang.build.MatchString(part)
	}), " && ")
	return run
}

// from returns the command for a shell that starts in dir.
func (run runLine) from(dir string) string {
	if run.workdir == dir {
		return run.command
	}
	return "cd " + shellescape.Quote(run.workdir) + " && " + run.command
}
