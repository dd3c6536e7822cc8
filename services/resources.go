package services

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/yamldoc"
)

const hookPrefix = "hook:"

var (
	tiltLabel = yamldoc.Format{
		Pattern: regexp.MustCompile(`^[a-zA-Z0-9]([\w.-]*[a-zA-Z0-9])?$`), MaxLength: 63, Name: "a label",
		Hint: "Use at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end.",
	}
	// resourceName is what Tilt's API takes as a name.
	resourceName = yamldoc.Format{
		Pattern: regexp.MustCompile(`^\.*[^./%\pC][^/%\pC]*$`), MaxLength: 200, Name: "a name without '/' or '%'",
	}
	hookName = yamldoc.Format{
		Pattern: regexp.MustCompile(`^[^:/%\pC]+$`), MaxLength: 100, Name: "a name without ':', '/' or '%'",
	}
	objectSelector = yamldoc.Format{
		Pattern: regexp.MustCompile(`^(\\:|[^:\s\pC])+:[a-zA-Z0-9]+(:[a-z0-9-]+)?$`), Name: "name:kind or name:kind:namespace",
		Hint: `Write one like migrate:job, and a colon inside the name as \:.`,
	}
	selectorText = yamldoc.Format{
		Pattern: regexp.MustCompile(`^[\w./-]+$`), Name: "a label's value", Hint: "Use letters, digits, '.', '_', '/' and '-'.",
	}
)

func (r fileReader) readTilt(m *yamldoc.Map) {
	r.DepPos = map[string]finding.Pos{}
	r.ResourceDeps = r.readDeps(r.Name, m.Get("resource_deps"))
	r.Labels = yamldoc.Matches(m.Get("labels").List(), tiltLabel)
	r.ExtraResources = yamldoc.Each(m.Get("extra_resources").List(), r.readExtraResource)
	lines := map[string]int{}
	r.Hooks = yamldoc.Each(m.Get("hooks").List(), func(item yamldoc.Value) Hook {
		hook := r.readHook(item)
		if first := lines[hook.Name]; first != 0 && hook.Name != "" {
			item.Fail(fmt.Sprintf("repeats the name %s from line %d", yamldoc.Quote(hook.Name), first), "Give each hook a name of its own.")
		}
		lines[hook.Name] = hook.Pos.Line
		return hook
	})
}

// readDeps gives the dependencies as written, and notes them under the name of the
// resource that has them.
func (r fileReader) readDeps(resource string, list yamldoc.Value) []string {
	return yamldoc.Each(list.List(), func(item yamldoc.Value) string {
		written := item.Text("")
		target := written
		if sibling, ok := strings.CutPrefix(written, hookPrefix); ok && !strings.Contains(sibling, ":") {
			target = hookID(r.Name, sibling)
		}
		if written != "" {
			r.needs[resource] = append(r.needs[resource], located[string]{target, item.Pos()})
			r.DepPos[written] = cmp.Or(r.DepPos[written], item.Pos())
		}
		return written
	})
}

func hookID(service, hook string) string { return hookPrefix + service + ":" + hook }

func (r fileReader) readExtraResource(item yamldoc.Value) ExtraResource {
	m := item.Map()
	field := m.Get("name").Required("The objects are shown under it.")
	name := field.Match("", resourceName)
	r.names = append(r.names, located[string]{name, field.Pos()})
	return ExtraResource{
		Name:         name,
		Pos:          item.Pos(),
		Objects:      yamldoc.Matches(m.Get("objects").List(), objectSelector),
		ResourceDeps: r.readDeps(name, m.Get("resource_deps")),
		Labels:       yamldoc.Matches(m.Get("labels").List(), tiltLabel),
	}
}

func (r fileReader) readHook(item yamldoc.Value) Hook {
	m := item.Map()
	name := m.Get("name").Required("The hook is shown under it.").Match("", hookName)
	command, action, targets := m.Get("cmd"), m.Get("do"), m.Get("targets")
	hook := Hook{
		Name:         name,
		Pos:          item.Pos(),
		Command:      command.Text(""),
		Action:       HookAction(action.OneOf("", string(Recreate), string(Restart), string(Apply))),
		Targets:      readPairs(targets, selectorText, func(v yamldoc.Value) string { return v.Required("").Match("", selectorText) }),
		Deps:         r.paths(m.Get("deps").OneOrList()),
		ResourceDeps: r.readDeps(hookID(r.Name, name), m.Get("resource_deps")),
		Env:          readPairs(m.Get("env"), variableName, func(v yamldoc.Value) string { return v.Text("") }),
		Options:      readOptions(m, localResourceOptions),
	}
	const either = "A hook has either cmd, or do with targets."
	switch {
	case !item.IsMap():
	case command.IsSet() && (action.IsSet() || targets.IsSet()):
		command.Fail("cannot be set together with do or targets", either)
	case !command.IsSet() && !action.IsSet():
		item.Fail("does nothing", either)
	case action.IsSet() && len(hook.Targets) == 0:
		action.Fail("needs targets", "Select the objects by label, as in targets: {app: api}.")
	}
	return hook
}

// readPairs reads a map whose keys follow format. An empty one gives nil.
func readPairs(v yamldoc.Value, keys yamldoc.Format, read func(yamldoc.Value) string) map[string]string {
	entries := v.Map().Entries()
	if len(entries) == 0 {
		return nil
	}
	pairs := make(map[string]string, len(entries))
	for _, entry := range entries {
		if !keys.Matches(entry.Key) {
			entry.Value.Fail("has a key that cannot be used", "Use letters, digits and '_'; a label's key may also hold '.', '/' and '-'.")
		}
		pairs[entry.Key] = read(entry.Value)
	}
	return pairs
}
