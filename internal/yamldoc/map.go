package yamldoc

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v4"

	"lok8s.dev/lo/internal/finding"
)

// Map is an opened map. The keys that it is asked for are the known ones: any other
// is reported by Reader.Findings. So open a value once, and ask for every key.
type Map struct {
	owner   Value
	keys    []string
	values  map[string]Value
	known   []string
	anyKeys bool
}

// Map opens the value as a map. An unset value gives an empty one. So does any
// other shape, which is reported, and whose keys are then not missed as well.
func (v Value) Map() *Map {
	m := &Map{owner: v, values: map[string]Value{}}
	if !v.IsSet() {
		return m
	}
	if !v.IsMap() {
		v.Reject("a map", "")
		m.owner.broken = true
		return m
	}
	for _, layer := range v.layers {
		pairs, ok := flatten(&m.owner, layer)
		if !ok {
			m.owner.broken = true
			return &Map{owner: m.owner}
		}
		for _, p := range pairs {
			m.set(p, layer)
		}
	}
	v.reader.maps = append(v.reader.maps, m)
	return m
}

func (m *Map) set(p pair, layer source) {
	value := m.child(p.key.Value)
	value.layers, value.keyPos = []source{layer.with(p.value)}, layer.with(p.key).pos()
	if earlier, ok := m.values[p.key.Value]; ok {
		value = earlier.Overlay(value)
	} else {
		m.keys = append(m.keys, p.key.Value)
	}
	m.values[p.key.Value] = value
}

func (m *Map) child(key string) Value {
	value := m.owner.below(printable(key))
	if m.owner.path != "" {
		value.path = m.owner.path + "." + value.path
	}
	return value
}

// Overlay lays a later file's value over v: maps merge deeply and anything else
// replaces. Each value inside keeps its own file and position.
func (v Value) Overlay(later Value) Value {
	if !v.IsMap() || !later.IsMap() {
		return later
	}
	v.layers = slices.Concat(v.layers, later.layers)
	return v
}

// Get makes key a known one and gives its value, which may be unset.
func (m *Map) Get(key string) Value {
	m.known = append(m.known, key)
	if value, ok := m.values[key]; ok {
		return value
	}
	return m.child(key)
}

// Entry is a key that the user chose, with its value.
type Entry struct {
	Key   string
	Value Value
}

// Entries lists a map whose keys are the user's choice, in the order of the file.
func (m *Map) Entries() []Entry {
	m.IgnoreRest()
	entries := make([]Entry, len(m.keys))
	for i, key := range m.keys {
		entries[i] = Entry{Key: key, Value: m.values[key]}
	}
	return entries
}

// IgnoreRest accepts the keys that are not asked for.
func (m *Map) IgnoreRest() { m.anyKeys = true }

func (m *Map) reportUnknown() {
	if m.anyKeys {
		return
	}
	for _, key := range m.keys {
		if slices.Contains(m.known, key) {
			continue
		}
		problem := finding.Errorf(m.values[key].keyPos, "unknown key %s", Quote(key))
		if m.owner.path != "" {
			problem.Message += " in " + m.owner.path
		}
		if m.owner.reader.WarnUnknown {
			problem.Severity = finding.Warning
		}
		m.owner.reader.Add(problem.WithHint("%s", m.advice(key)))
	}
}

func (m *Map) advice(key string) string {
	meant, confused := m.owner.reader.Confusions[key]
	if !confused || !slices.Contains(m.known, meant) {
		meant = Closest(key, m.known)
	}
	switch {
	case meant != "":
		return "Did you mean " + Quote(meant) + "?"
	case len(m.known) == 0:
		return "This map takes no keys: write {}."
	default:
		return "The keys here are " + strings.Join(slices.Compact(slices.Sorted(slices.Values(m.known))), ", ") + "."
	}
}

// Closest gives the choice that word is most likely a misspelling of, or "".
func Closest(word string, choices []string) string {
	const longestWord = 64
	if len(word) > longestWord {
		return ""
	}
	best, bestDistance := "", min(max(len(word)/2, 1), 2)+1
	for _, choice := range choices {
		if distance := levenshtein.ComputeDistance(fold(word), fold(choice)); distance < bestDistance {
			best, bestDistance = choice, distance
		}
	}
	return best
}

// fold drops what tells camelCase, snake_case and kebab-case apart.
func fold(word string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(word, "_", ""), "-", ""))
}

// IsMap reports whether the value is a map.
func (v Value) IsMap() bool { return v.is(yaml.MappingNode) }
