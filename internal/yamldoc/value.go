package yamldoc

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"lok8s.dev/lo/internal/finding"
)

// Value is a place in a document, filled or not. Its accessors never fail: they give
// the fallback for an unset value, and also for a wrong one, which they report.
type Value struct {
	reader *Reader
	path   string
	// layers is empty for a missing key, and has several entries only for a map
	// that override files add to.
	layers []source
	// keyPos is the key, or for a missing one the nearest key above it.
	keyPos   finding.Pos
	mapReads int
	// broken is set below a value that was already reported.
	broken bool
}

// below is an unset value inside v.
func (v Value) below(path string) Value {
	v.path, v.layers = path, nil
	return v
}

func (v Value) top() source { return v.layers[len(v.layers)-1] }

func (v Value) is(kind yaml.Kind) bool { return len(v.layers) > 0 && v.top().node.Kind == kind }

// Path names the value in a message, such as spec.registries.mirrors[0].url.
func (v Value) Path() string { return cmp.Or(v.path, "the file") }

// KeyPos is where the value's key stands, or the item itself in a list.
func (v Value) KeyPos() finding.Pos { return v.keyPos }

// Pos is where a scalar stands. For anything else it is KeyPos.
func (v Value) Pos() finding.Pos {
	if v.is(yaml.ScalarNode) && !isNull(v.top().node) {
		return v.top().pos()
	}
	return v.keyPos
}

// IsList reports whether the value is a list.
func (v Value) IsList() bool { return v.is(yaml.SequenceNode) }

// IsSet is false for a missing key, null, and text that is empty after substitution.
func (v Value) IsSet() bool {
	if v.is(yaml.ScalarNode) {
		return v.text() != ""
	}
	return len(v.layers) > 0
}

var variable = regexp.MustCompile(`\$(?:[A-Za-z_]\w*|\{[A-Za-z_]\w*\})`)

func variableName(reference string) string { return strings.Trim(reference, "${}") }

// text is a scalar as it was written, after substitution: 1.30 stays "1.30".
func (v Value) text() string {
	node := v.top().node
	if isNull(node) || !v.reader.spend(len(node.Value)/bytesPerWork, v.keyPos) {
		return ""
	}
	if v.reader.Variable == nil {
		return node.Value
	}
	return variable.ReplaceAllStringFunc(node.Value, func(reference string) string {
		return v.reader.Variable(variableName(reference))
	})
}

// EmptyVariables names the variables in a scalar that were replaced by nothing.
func (v Value) EmptyVariables() []string {
	if v.reader.Variable == nil || !v.is(yaml.ScalarNode) {
		return nil
	}
	var names []string
	for _, reference := range variable.FindAllString(v.top().node.Value, -1) {
		if name := variableName(reference); v.reader.Variable(name) == "" {
			names = append(names, name)
		}
	}
	return names
}

// describe shows the value in a message. A variable's value may be secret, so it is left out.
func (v Value) describe() string {
	switch {
	case v.IsMap():
		return "a map"
	case v.IsList():
		return "a list"
	case !v.IsSet():
		return "empty"
	case v.text() != v.top().node.Value:
		return "what " + Quote(v.top().node.Value) + " expands to"
	}
	return Quote(strings.TrimRight(v.text(), "\n"))
}

// Fail reports an error: the value's path, then problem. hint may be empty.
func (v Value) Fail(problem, hint string) { v.report(finding.Error, problem, hint) }

// Warn is Fail for a problem that lets the work go on.
func (v Value) Warn(problem, hint string) { v.report(finding.Warning, problem, hint) }

func (v Value) report(severity finding.Severity, problem, hint string) {
	if !v.broken {
		v.reader.Add(finding.Finding{Severity: severity, Pos: v.Pos(), Message: v.Path() + " " + problem, Hint: hint})
	}
}

// Reject reports that the value is not what is wanted, such as "a port".
func (v Value) Reject(wanted, hint string) {
	v.Fail("must be "+wanted+", not "+v.describe(), hint)
}

// Required reports an unset value, with hint as the way out, and returns v.
func (v Value) Required(hint string) Value {
	if !v.IsSet() {
		v.Fail("is required", hint)
		v.broken = true
	}
	return v
}

// scalar gives the text of a value that is set and has the right shape.
func (v Value) scalar(wanted string) (text string, ok bool) {
	if !v.IsSet() {
		return "", false
	}
	if !v.is(yaml.ScalarNode) {
		v.Reject(wanted, "")
		return "", false
	}
	return v.text(), true
}

// Text gives any scalar as it was written.
func (v Value) Text(fallback string) string {
	text, ok := v.scalar("text")
	if ok && (!utf8.ValidString(text) || strings.ContainsRune(text, 0)) {
		v.Reject("UTF-8 text without a NUL byte", "")
		return fallback
	}
	return cmp.Or(text, fallback)
}

// Format is a rule for text.
type Format struct {
	Pattern *regexp.Regexp
	// MaxLength is in bytes; 0 means no limit.
	MaxLength int
	// Name completes "must be ...", and Hint says how to write one.
	Name, Hint string
}

// Matches reports whether text follows the rule.
func (f Format) Matches(text string) bool {
	return (f.MaxLength == 0 || len(text) <= f.MaxLength) && f.Pattern.MatchString(text)
}

// Match gives text that follows format. The newlines that end a block scalar are dropped.
func (v Value) Match(fallback string, format Format) string {
	text, ok := v.scalar(format.Name)
	if !ok {
		return fallback
	}
	if text = strings.TrimRight(text, "\n"); !format.Matches(text) {
		v.Reject(format.Name, format.Hint)
		return fallback
	}
	return text
}

// OneOf gives one of choices.
func (v Value) OneOf(fallback string, choices ...string) string {
	wanted := choices[len(choices)-1]
	if len(choices) > 1 {
		wanted = strings.Join(choices[:len(choices)-1], ", ") + " or " + wanted
	}
	text, ok := v.scalar(wanted)
	if ok && !slices.Contains(choices, text) {
		hint := ""
		if meant := Closest(text, choices); meant != "" {
			hint = "Did you mean " + Quote(meant) + "?"
		}
		v.Reject(wanted, hint)
		return fallback
	}
	return cmp.Or(text, fallback)
}

// Bool gives true or false, quoted or not. Words such as yes and off are refused,
// because YAML's versions disagree about them.
func (v Value) Bool(fallback bool) bool {
	const wanted = "true or false"
	text, ok := v.scalar(wanted)
	switch {
	case strings.EqualFold(text, "true"):
		return true
	case strings.EqualFold(text, "false"):
		return false
	case ok:
		v.Reject(wanted, "")
	}
	return fallback
}

// Int gives a decimal number from least to most, quoted or not.
func (v Value) Int(fallback, least, most int) int {
	wanted := fmt.Sprintf("a whole number from %d to %d", least, most)
	text, ok := v.scalar(wanted)
	if !ok {
		return fallback
	}
	number, err := strconv.Atoi(text)
	if err != nil || number < least || number > most {
		v.Reject(wanted, "")
		return fallback
	}
	return number
}

// List gives the items of a list. An empty item is reported and left out.
func (v Value) List() []Value {
	if !v.IsList() {
		if v.IsSet() {
			v.Reject("a list", "Start each item with '- ', or write [a, b].")
		}
		return nil
	}
	var items []Value
	for _, item := range v.items() {
		if item.IsSet() {
			items = append(items, item)
		} else if len(item.EmptyVariables()) == 0 {
			item.Fail("is empty", "Fill it in or remove it.")
		}
	}
	return items
}

func (v Value) items() []Value {
	list := v.top()
	if !v.reader.spend(len(list.node.Content), v.keyPos) {
		return nil
	}
	items := make([]Value, len(list.node.Content))
	for i, node := range list.node.Content {
		items[i] = v.below(fmt.Sprintf("%s[%d]", v.path, i))
		items[i].layers, items[i].keyPos = []source{list.with(followAlias(node))}, list.with(node).pos()
	}
	return items
}

// OneOrList is List for a field that also takes a single item without the list.
func (v Value) OneOrList() []Value {
	if v.IsSet() && !v.IsList() {
		return []Value{v}
	}
	return v.List()
}

// Each reads every item with read. No items give nil.
func Each[T any](items []Value, read func(Value) T) []T {
	var results []T
	for _, item := range items {
		results = append(results, read(item))
	}
	return results
}

// Texts gives the text of every item.
func Texts(items []Value) []string {
	return Each(items, func(item Value) string { return item.Text("") })
}

// Matches gives the text of every item, each of which must follow format.
func Matches(items []Value, format Format) []string {
	return Each(items, func(item Value) string { return item.Match("", format) })
}
