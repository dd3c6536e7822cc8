package tilt

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"lok8s.dev/lo/services"
	"lok8s.dev/lo/services/deploy"
)

const imageHelper = `
# docker_build cannot set labels, so they go below the Dockerfile's last line. Tilt then
# no longer knows the file's name, so a build with a <name>.dockerignore goes without.
def labelled_build(ref, context, dockerfile="", dockerfile_contents="", target="", **options):
    if dockerfile:
        usual = os.path.join(context, "Dockerfile")
        if dockerfile != usual and any([os.path.exists(path + ".dockerignore") for path in [dockerfile, usual]]):
            docker_build(ref, context, dockerfile=dockerfile, target=target, **options)
            return
        dockerfile_contents = str(read_file(dockerfile))
    text = dockerfile_contents.rstrip(" \t\r\n\\") + "\n"
    if target:
        text += "FROM " + target.lower() + "\n"
    docker_build(ref, context, dockerfile_contents=text + image_labels, **options)
`

// neverInContext holds credentials and addresses that lo writes into the project.
var neverInContext = []string{"**/.kubeconfig", "**/.containerd", "**/.registries.json"}

func (g *generator) images() {
	if len(g.plan.Builds) == 0 {
		return
	}
	g.text.WriteString("\n# lo follows these files itself.\n")
	g.statement(call("watch_settings", keyword("ignore", list(quoteAll(g.unwatched())...))))
	function := "docker_build"
	if labels := labelInstruction(g.opts.ImageLabels); labels != "" {
		function = "labelled_build"
		g.statement("\nimage_labels = " + quote(labels))
		g.text.WriteString(imageHelper)
	}
	g.liveUpdateHelpers()
	for _, build := range g.plan.Builds {
		g.text.WriteString("\n")
		for _, code := range buildCalls(function, build) {
			g.statement(code)
		}
	}
}

// unwatched lists patterns for the configuration files inside build contexts. A file
// that a sync rule covers is also wanted in the container, and stays watched.
func (g *generator) unwatched() []string {
	var patterns []string
	if g.opts.Root != "" {
		for _, name := range []string{"services.yaml", "services.*.yaml", "**/*.lok8s.yaml", "**/clusters/.active"} {
			patterns = append(patterns, filepath.Join(literalPattern(g.opts.Root), name))
		}
	}
	for _, build := range g.plan.Builds {
		patterns = append(patterns, filepath.Join(literalPattern(build.Context), "**/lok8s.yaml"))
		for _, path := range g.opts.Manifests {
			synced := slices.ContainsFunc(build.LiveUpdate.Sync, func(rule services.Sync) bool { return within(rule.Local, path) })
			if within(build.Context, path) && !synced {
				patterns = append(patterns, literalPattern(path))
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(patterns)))
}

func within(dir, path string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

var patternSyntax = regexp.MustCompile(`[\\*?\[\]^]`)

func literalPattern(path string) string { return patternSyntax.ReplaceAllString(path, `\$0`) }

// labelInstruction writes a LABEL line. Single quotes keep $ and backslashes literal. A
// Dockerfile has no way to write a line break, so that becomes a space.
func labelInstruction(labels map[string]string) string {
	if len(labels) == 0 {
		return ""
	}
	literal := strings.NewReplacer("'", `'"'"'`, "\n", " ", "\r", " ")
	line := "LABEL"
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		line += " '" + literal.Replace(key) + "'='" + literal.Replace(labels[key]) + "'"
	}
	return line + "\n"
}

var identifier = regexp.MustCompile(`^[a-z][a-z0-9]*(_[a-z0-9]+)*$`)

func buildArguments(build deploy.Build) []expr {
	args := []expr{quote(build.Image), quote(build.Context)}
	if build.Dockerfile != "" {
		args = append(args, keyword("dockerfile", quote(build.Dockerfile)))
	}
	if len(build.Args) > 0 {
		var pairs []expr
		for _, name := range slices.Compact(slices.Sorted(slices.Values(build.Args))) {
			pairs = append(pairs, quote(name)+": "+call("os.getenv", quote(name), `""`))
		}
		args = append(args, keyword("build_args", enclose("{", pairs, "}")))
	}
	var ignored []string
	var unusual []expr
	for _, option := range build.Options {
		switch {
		case option.Name == "ignore":
			ignored = append(ignored, texts(option.Value)...)
		case identifier.MatchString(option.Name):
			args = append(args, keyword(option.Name, optionValue(option.Value)))
		default:
			unusual = append(unusual, quote(option.Name)+": "+optionValue(option.Value))
		}
	}
	// Ours come last, so that no "!" pattern brings them back.
	args = append(args, keyword("ignore", list(quoteAll(append(ignored, neverInContext...))...)))
	if steps := liveUpdateSteps(build.LiveUpdate); len(steps) > 0 {
		args = append(args, keyword("live_update", list(steps...)))
	}
	if len(unusual) > 0 {
		args = append(args, "**"+enclose("{", unusual, "}"))
	}
	return args
}

func texts(value services.OptionValue) []string {
	switch value := value.(type) {
	case services.Text:
		return []string{string(value)}
	case services.TextList:
		return value
	default:
		return nil
	}
}
