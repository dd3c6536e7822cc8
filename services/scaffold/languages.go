package scaffold

import (
	"regexp"
	"slices"
	"strings"
)

// language is what live update has to know about a toolchain.
type language struct {
	name string
	// images matches the base images that have the toolchain, and tools the commands that show it.
	images, tools *regexp.Regexp
	// install matches a command that installs dependencies; without one, they need a full build.
	install *regexp.Regexp
	// build matches a command that turns sources into what runs.
	build *regexp.Regexp
	// watcher matches a command that picks up changed files by itself.
	watcher *regexp.Regexp
	// dependencyFiles matches the names of manifests and lock files.
	dependencyFiles *regexp.Regexp
	// hostFiles are made by the toolchain on this machine, and do not belong in the container.
	hostFiles []string
}

var languages = []language{
	{
		name:            "Go",
		images:          regexp.MustCompile(`^(golang|go)$`),
		tools:           regexp.MustCompile(`\bgo (build|run|install \.)`),
		build:           regexp.MustCompile(`\bgo (build\b|install( [^@&;]*)?($|&|;))|(^|&& )make\b`),
		watcher:         regexp.MustCompile(`\b(air|reflex|CompileDaemon|watchexec|gow|wgo)\b`),
		dependencyFiles: regexp.MustCompile(`^go\.(mod|sum|work)$`),
	},
	{
		name:    "Node",
		images:  regexp.MustCompile(`^(node|nodejs.*|bun)$`),
		tools:   regexp.MustCompile(`\b(node|npm|npx|yarn|pnpm|bun)\b`),
		install: regexp.MustCompile(`\b(npm|pnpm|yarn|bun) (ci|install|i)( +--?[^g ]\S*( (dev|production))?)*$|^yarn( +--\S+)*$`),
		build:   regexp.MustCompile(`\b(npm|pnpm|yarn|bun) (run )?(build|compile)\b|\btsc\b`),
		watcher: regexp.MustCompile(`\b(nodemon|ts-node-dev|node-dev|webpack-dev-server|(next|nuxt|nuxi|astro|remix) dev|tsx watch|` +
			`(ng|webpack|vue-cli-service) serve|react-scripts start)\b|\bvite( dev| serve| -|\s*$)|--(watch|hot)\b`),
		dependencyFiles: regexp.MustCompile(`^(package(-lock)?\.json|npm-shrinkwrap\.json|yarn\.lock|pnpm-lock\.yaml|bun\.lockb?)$`),
		hostFiles:       []string{"**/node_modules"},
	},
	{
		name:   "Python",
		images: regexp.MustCompile(`^(python.*|pypy|uv)$`),
		tools:  regexp.MustCompile(`\b(python[\d.]*|pip3?|uvicorn|gunicorn|poetry)\b`),
		install: regexp.MustCompile(`\bpip3? install\b.* (-r|--requirement)|\b(poetry|pipenv|pdm) (install|sync)\b|\buv sync\b|` +
			`\bpip3? install\b.* (-e|--editable) `),
		build:           regexp.MustCompile(`\bpip3? install( +--\S+)* +["']?\.(\[|["']|\s|$)`),
		watcher:         regexp.MustCompile(`--reload\b|\bflask\b.* --debug\b|\brunserver( +[^- ]\S*)?\s*$|\b(fastapi dev|watchfiles|watchmedo)\b`),
		dependencyFiles: regexp.MustCompile(`^(requirements.*\.txt|pyproject\.toml|(poetry|uv|pdm)\.lock|Pipfile(\.lock)?|setup\.(py|cfg))$`),
		hostFiles:       []string{"**/__pycache__", "**/.venv"},
	},
}

// languageOf trusts the base image most, then the command, and then the build's steps.
func languageOf(s stage) (language, bool) {
	for _, shows := range []func(language) bool{
		func(l language) bool { return l.images.MatchString(imageBase(s.base)) },
		func(l language) bool { return l.tools.MatchString(s.entrypoint + " " + s.command) },
		func(l language) bool {
			return slices.ContainsFunc(s.runs, func(run runLine) bool { return l.tools.MatchString(run.command) })
		},
	} {
		if i := slices.IndexFunc(languages, shows); i >= 0 {
			return languages[i], true
		}
	}
	return language{}, false
}

var scriptCall = regexp.MustCompile(`\b(?:npm|pnpm|yarn|bun) (?:run(?:-script)? )?([\w:.-]+)`)

// spellOut returns a command, and the scripts of package.json that it leads to.
func spellOut(command string, scripts map[string]string) []string {
	commands := []string{strings.ReplaceAll(command, "'", "")}
	for i := 0; i < len(commands); i++ {
		for _, call := range scriptCall.FindAllStringSubmatch(commands[i], -1) {
			if script, defined := scripts[call[1]]; defined && !slices.Contains(commands, script) {
				commands = append(commands, script)
			}
		}
	}
	return commands
}
