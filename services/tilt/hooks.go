package tilt

import (
	"maps"
	"slices"
	"strings"

	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/services/deploy"
)

// displacedVariables point Tilt at its private directory. Their values from before are
// kept under displacedPrefix and given back to hooks, which are the user's programs.
var displacedVariables = []string{"XDG_CACHE_HOME", "XDG_STATE_HOME"}

const displacedPrefix = "LO_USER_"

func (g *generator) hook(hook deploy.Hook) {
	args := slices.Concat([]expr{quote(hook.Title())}, g.hookCommand(hook), g.hookOptions(hook))
	args = append(args, keyword("deps", list(quoteAll(hook.Deps)...)))
	own := unit{Name: hook.Title(), Resource: hook.Title(), Hook: true, Lifetime: deploy.Exists, Digest: digest([]byte(list(args...)))}
	links := append(texts(hook.Option("links")), markerLink+own.Digest)
	g.text.WriteString("\n")
	g.statement(call("local_resource", append(args, keyword("links", list(quoteAll(links)...)),
		keyword("resource_deps", list(quoteAll(g.unitsOf(hook.After))...)), followsHold)...))
	g.config.units = append(g.config.units, own)
}

// hookCommand says what runs, where, and in which environment.
func (g *generator) hookCommand(hook deploy.Hook) []expr {
	command, dir := quote(hook.Command), g.hookDir(hook, "dir")
	if hook.Action != "" {
		var selector []string
		for _, key := range slices.Sorted(maps.Keys(hook.Targets)) {
			selector = append(selector, key+"="+hook.Targets[key])
		}
		argv := append(slices.Clone(g.opts.Lo), "hooks", string(hook.Action), "--selector", strings.Join(selector, ","))
		command, dir = list(quoteAll(argv)...), quote(g.opts.Root)
	}
	args := []expr{keyword("cmd", command), keyword("dir", dir), keyword("env", hookEnv(hook))}
	if hook.Option("serve_cmd") != nil {
		args = append(args, keyword("serve_dir", g.hookDir(hook, "serve_dir")), keyword("serve_env", hookEnv(hook)))
	}
	return args
}

// hookDir counts from the project's root, as it would in a Tiltfile that lay there.
func (g *generator) hookDir(hook deploy.Hook, option string) expr {
	return quote(project.Resolve(g.opts.Root, strings.Join(texts(hook.Option(option)), "")))
}

func hookEnv(hook deploy.Hook) expr {
	values := map[string]expr{}
	for _, name := range displacedVariables {
		values[name] = call("os.getenv", quote(displacedPrefix+name), `""`)
	}
	for name, value := range hook.Env {
		values[name] = quote(value)
	}
	values["LOK8S_SERVICE"], values["LOK8S_HOOK"] = quote(hook.Service), quote(hook.Name)
	var pairs []expr
	for _, name := range slices.Sorted(maps.Keys(values)) {
		pairs = append(pairs, quote(name)+": "+values[name])
	}
	return enclose("{", pairs, "}")
}

func (g *generator) hookOptions(hook deploy.Hook) []expr {
	args := []expr{keyword("auto_init", boolean(hook.RunsAtStart()))}
	if hook.Option("allow_parallel") == nil {
		// A slow hook must not stop all builds, but one that follows another must not overlap it.
		follows := slices.ContainsFunc(hook.After, func(name string) bool { return g.byName[name].Name == "" })
		args = append(args, keyword("allow_parallel", boolean(!follows)))
	}
	for _, option := range hook.Options {
		switch option.Name {
		case "auto_init", "dir", "serve_dir", "links":
		case "ignore":
			var patterns []expr
			for _, pattern := range texts(option.Value) {
				path := strings.TrimPrefix(pattern, "!")
				patterns = append(patterns, quote(strings.TrimSuffix(pattern, path)+project.Resolve(literalPattern(g.opts.Root), path)))
			}
			args = append(args, keyword("ignore", list(patterns...)))
		default:
			args = append(args, keyword(option.Name, optionValue(option.Value)))
		}
	}
	return args
}

// unhooked leaves out the paths that a hook watches: Tilt cannot ignore a file for builds alone.
func unhooked(paths []string, hooks []deploy.Hook) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return slices.ContainsFunc(hooks, func(hook deploy.Hook) bool { return hook.Watches(path) })
	})
}
