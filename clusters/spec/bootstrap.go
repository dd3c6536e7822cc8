package spec

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"lok8s.dev/lo/internal/yamldoc"
)

// Addon is one entry of spec.bootstrap.
type Addon struct {
	// Ref is an addon's name, or a path.
	Ref string
	// Settings is what an entry written as a one-key map holds.
	Settings Opaque
}

// MarshalJSON writes the entry as the file does: a string, or a map with one key.
func (a Addon) MarshalJSON() ([]byte, error) {
	if a.Settings == "" {
		return json.Marshal(a.Ref)
	}
	return json.Marshal(map[string]Opaque{a.Ref: a.Settings})
}

// UnmarshalJSON reads either form.
func (a *Addon) UnmarshalJSON(data []byte) error {
	*a = Addon{}
	if json.Unmarshal(data, &a.Ref) == nil {
		return nil
	}
	var entry map[string]Opaque
	err := json.Unmarshal(data, &entry)
	for ref, settings := range entry {
		*a = Addon{Ref: ref, Settings: settings}
	}
	return err
}

const (
	defaultAddon = "cilium"
	noAddonsHint = "Write bootstrap: [] under spec to use kind's own network plugin."
)

func (l *loader) readBootstrap(list yamldoc.Value, kind Kind) []Addon {
	if !list.IsSet() && kind == KindLo {
		l.notYet(list, "the default of spec.bootstrap, ["+defaultAddon+"],", noAddonsHint)
		return []Addon{{Ref: defaultAddon}}
	}
	addons := []Addon{}
	for _, item := range list.List() {
		addon := readAddon(item)
		l.checkAddonPath(item, addon.Ref)
		l.notYet(item, "the bootstrap addon "+yamldoc.Quote(addon.Ref), noAddonsHint)
		addons = append(addons, addon)
	}
	return addons
}

func readAddon(item yamldoc.Value) Addon {
	if !item.IsMap() {
		return Addon{Ref: item.Match("", anyText)}
	}
	entries := item.Map().Entries()
	if len(entries) != 1 {
		item.Fail("must name exactly one addon", "Start each addon with '- ', and indent its settings below its name.")
		return Addon{}
	}
	settings := entries[0].Value
	if settings.IsSet() && !settings.IsMap() {
		settings.Reject("a map of settings", "")
	}
	return Addon{Ref: entries[0].Key, Settings: opaque(settings)}
}

// checkAddonPath wants a directory behind ./path, counted from the domain's
// directory, and behind /path, counted from the project's root.
func (l *loader) checkAddonPath(item yamldoc.Value, ref string) {
	var dir string
	switch {
	case strings.HasPrefix(ref, "./"), strings.HasPrefix(ref, "../"):
		dir = filepath.Join(l.domain.Dir(), ref)
	case strings.HasPrefix(ref, "/"):
		dir = filepath.Join(l.domain.Root, ref)
	default:
		return
	}
	l.inputs.Add(dir)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		item.Fail("points at "+yamldoc.Quote(l.domain.Rel(dir))+", which is not a directory",
			"./path counts from the domain's directory, and /path from the project's root.")
	}
}
