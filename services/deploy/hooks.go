package deploy

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"lok8s.dev/lo/services"
)

// Hook is one entry of a service's tilt.hooks.
type Hook struct {
	Service string
	services.Hook
	// After names the resources, and the hooks by title, that must have been ready once before it first runs.
	After []string
}

// Title names the hook wherever a resource's name would stand.
func (h Hook) Title() string { return "» " + h.Service + ":" + h.Name }

// Digest covers all that the project has the hook execute on the host, and when. It is empty when
// that is only lo itself: a do: hook with no env and no serve_cmd, either of which could
// run any program.
func (h Hook) Digest() string {
	if h.Command == "" && len(h.Env) == 0 && h.Option("serve_cmd") == nil {
		return ""
	}
	text := fmt.Appendf(nil, "%q %q %q %q %q", h.Service, h.Name, h.Command, h.Env, h.Deps) // maps print sorted
	for _, name := range []string{"dir", "serve_cmd", "serve_dir", "auto_init"} {
		text = fmt.Appendf(text, " %#v", h.Option(name))
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}

// Option is the value of a further argument, or nil.
func (h Hook) Option(name string) services.OptionValue {
	for _, option := range h.Options {
		if option.Name == name {
			return option.Value
		}
	}
	return nil
}

// RunsAtStart reports whether the hook runs once without any change.
func (h Hook) RunsAtStart() bool { return h.Option("auto_init") == services.Flag(true) }

// Watches reports whether a change of path fires the hook.
func (h Hook) Watches(path string) bool {
	return slices.ContainsFunc(h.Deps, func(dep string) bool {
		inside, err := filepath.Rel(dep, path)
		return err == nil && filepath.IsLocal(inside)
	})
}

// worthWaitingFor reports whether the hook is about to run when waiter is. To wait for
// one that no change has fired would be to wait for ever.
func (h Hook) worthWaitingFor(waiter *group) bool {
	if other := waiter.hook; other != nil && !h.RunsAtStart() {
		return !other.RunsAtStart() && (slices.ContainsFunc(other.Deps, h.Watches) || slices.ContainsFunc(h.Deps, other.Watches))
	}
	return h.RunsAtStart()
}

// groupHooks gives each hook a group, so that dependencies are resolved for all alike.
func (d *division) groupHooks() {
	for _, service := range d.catalog.Services {
		if !service.Enabled {
			continue
		}
		for _, written := range service.Hooks {
			hook := Hook{Service: service.Name, Hook: written}
			d.groups = append(d.groups, &group{
				Resource: Resource{Name: hook.Title(), Service: service.Name}, hook: &hook, wants: hook.ResourceDeps, pos: hook.Pos,
			})
		}
	}
}

// hookNamed reads hook:<name> and hook:<service>:<name>.
func hookNamed(dependency, ownService string) (hook Hook, isHook bool) {
	rest, isHook := strings.CutPrefix(dependency, "hook:")
	service, name, qualified := strings.Cut(rest, ":")
	if !qualified {
		service, name = ownService, rest
	}
	return Hook{Service: service, Hook: services.Hook{Name: name}}, isHook
}
