package yamldoc_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/project/projecttest"
	"lok8s.dev/lo/internal/yamldoc"
)

// readV reads the text at a.v, and nothing else.
func readV(text string) (string, finding.List) {
	reader := yamldoc.Reader{Subject: "the spec"}
	document, err := reader.Parse(text)
	if err != nil {
		return "", finding.From(err)
	}
	top := document.Map()
	a := top.Get("a").Map()
	top.IgnoreRest()
	a.IgnoreRest()
	return a.Get("v").Text("unset"), reader.Findings()
}

// doubling defines m0 to m<levels>, each of which names the one before twice.
func doubling(levels int, format string) string {
	text := "m0: &m0 {v: deep}\n"
	for i := 1; i <= levels; i++ {
		text += fmt.Sprintf("m%d: &m%[1]d "+format+"\n", i, fmt.Sprintf("[*m%d, *m%[1]d]", i-1))
	}
	return text
}

func mergedTimes(count int) string {
	return "m: &m {v: ok}\na: {<<: [" + strings.Repeat("*m, ", count) + "]}"
}

func nested(depth int) string {
	return "b: " + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1)
}

func TestAccepted(t *testing.T) {
	for name, tt := range map[string]struct{ text, want string }{
		"number keeps its text":   {"a: {v: 1.30}", "1.30"},
		"null":                    {"a: {v: ~}", "unset"},
		"markers and comments":    {"# c\n%YAML 1.2\n--- # c\na: {v: x}\n... # c\n\n# c\n%YAML 1.1\n", "x"},
		"content on the marker":   {"--- {a: {v: x}}", "x"},
		"indented dashes":         {"a:\n  v: |\n    ---\n    ...\n", "---\n...\n"},
		"BOM and CRLF":            {"\ufeffa:\r\n  v: |\r\n    x\r\n", "x\n"},
		"UTF-16 little endian":    {"\xff\xfea\x00:\x00 \x00{\x00v\x00:\x00 \x00\xe9\x00}\x00", "é"},
		"UTF-16 big endian":       {"\xfe\xff\x00a\x00:\x00 \x00{\x00v\x00:\x00 \x00\xe9\x00}", "é"},
		"alias":                   {"x: &x one\na: {v: *x}", "one"},
		"anchor on a key":         {"&k key: 1\na: {v: *k}", "key"},
		"alias as key":            {"x: &k v\na: {*k : one}", "unset"},
		"own key wins":            {"x: &x {v: merged}\na: {v: own, <<: *x}", "own"},
		"first merged map wins":   {"x: &x {v: one}\ny: &y {v: two}\na: {<<: [*x, *y]}", "one"},
		"merge inside a merge":    {"x: &x {v: one}\ny: &y {<<: *x}\na: {<<: *y}", "one"},
		"quoted << is a key":      {`a: {"<<": 3, v: x}`, "x"},
		"alias bomb elsewhere":    {doubling(60, "%s") + "a: {v: x}", "x"},
		"merge bomb elsewhere":    {doubling(60, "{<<: %s}") + "a: {v: x}", "x"},
		"cycle elsewhere":         {"c: &c {<<: *c}\na: {v: x}", "x"},
		"exactly 10000 map reads": {mergedTimes(9998), "ok"},
		"exactly 100 levels":      {nested(100), "unset"},
	} {
		t.Run(name, func(t *testing.T) {
			got, findings := readV(tt.text)
			projecttest.Expect(t, findings)
			if got != tt.want {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}

func TestRefused(t *testing.T) {
	const several = "f.yaml holds more than one YAML document. Remove "
	for name, tt := range map[string]struct{ text, want string }{
		"marker at the end":    {"a: 1\n---", "f.yaml:2:1: " + several + "line 2 (a '---' line after the spec). |"},
		"second document":      {"a: 1\n---\n\nb: 2\n", several + "line 2 (a '---' line after the spec). | Another document starts on line 4"},
		"empty documents":      {"---\n---\n# c\n---\na: 1", several + "lines 1-2 (an empty document before the spec)."},
		"text after the end":   {"a: 1\n...\nb: 2\n\nc: 3", several + "lines 3, 5 (text after a '...' line)."},
		"only comments":        {"# c\n---\n", "f.yaml is empty"},
		"only null":            {"~", "f.yaml is empty"},
		"syntax":               {"a:\n  v: x: y\n", "f.yaml:2:7: invalid YAML"},
		"tab":                  {"a:\n\tv: x\n", "f.yaml:2:1: invalid YAML ... Indent with spaces"},
		"no-break space":       {"a: 1\nb:\u00a02\nc: 3\n", "invalid YAML ... no-break space"},
		"no-break space above": {"a:\u00a01\nb: 2\n", "f.yaml:2:2: invalid YAML ... no-break space"},
		"open quote":           {"a: 'x\nb: 1\n", "invalid YAML ... starts on line 1"},
		"stray text":           {"{a: {}}\nb: 1\n", "f.yaml:2:1: invalid YAML"},
		"unknown anchor":       {"a: *x", "f.yaml:1:4: invalid YAML"},
		"Latin-1":              {"a:\n  v: caf\xe9", "f.yaml:2:9: byte 0xE9 is not valid UTF-8"},
		"hidden line break":    {"a: {v: x\u0085}", "f.yaml:1:9: the control character U+0085"},
		"escaped NUL":          {`a: {v: "x\0"}`, `f.yaml:1:8: a.v must be UTF-8 text without a NUL byte, not "x?"`},
		"not a map":            {"a: [1]", "f.yaml:1:1: a must be a map, not a list"},
		"bad merge elsewhere":  {"x: &x [1]\nb: {<<: *x}", "f.yaml:2:5: the merge key << does not refer to a map"},
		"cycle":                {"a: &a {v: x, <<: *a}", "f.yaml:1:14: the merge keys of a form a cycle"},
		"10001 map reads":      {mergedTimes(9999), "f.yaml:2:1: the merge keys of a need more than 10000 map reads"},
		"merge bomb":           {doubling(60, "{<<: %s}") + "a: *m60", "need more than 10000 map reads"},
		"101 levels":           {nested(101), "f.yaml:1:103: values are nested more than 100 levels deep"},
		"brackets only":        {strings.Repeat("[", 1<<20), "nested more than 100"},
		"dashes only":          {strings.Repeat("- ", 1<<19), "nested more than 100"},
	} {
		t.Run(name, func(t *testing.T) {
			_, findings := readV(tt.text)
			projecttest.Expect(t, findings, "error ... "+tt.want)
		})
	}
}

func TestLastDuplicateWins(t *testing.T) {
	got, findings := readV("a:\n  v: one\n  v: two")
	projecttest.Expect(t, findings, `warning f.yaml:2:3: key "v" is set again on line 3`)
	if got != "two" {
		t.Errorf("got %q", got)
	}
}

func TestFiles(t *testing.T) {
	atLimit := "a: 1\n#" + strings.Repeat("x", yamldoc.MaxFileSize-6)
	root := projecttest.New(t, projecttest.Files{"full": atLimit, "large": atLimit + "x", "dir/x": "", "two": "a: 1\n---\n"}).Root
	if err := errors.Join(syscall.Mkfifo(filepath.Join(root, "pipe"), 0o600), os.Symlink("gone", filepath.Join(root, "link"))); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string][]string{
		"full": nil, "large": {"large is larger than 1 MiB"}, "dir": {"not a regular file"}, "pipe": {"not a regular file"},
		"link": {"link is a link to gone"}, "gone": {"gone cannot be read"}, "two": {"more than one"},
	} {
		_, err := new(yamldoc.Reader).File(filepath.Join(root, name), name)
		projecttest.Expect(t, finding.From(err), want...)
		if errors.Is(err, fs.ErrNotExist) != (name == "gone") || errors.Is(err, yamldoc.ErrSeveralDocuments) != (name == "two") {
			t.Errorf("%s matches the wrong cause: %v", name, err)
		}
	}
}

func parse(t *testing.T, reader *yamldoc.Reader, text string) yamldoc.Value {
	t.Helper()
	document, err := reader.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return document
}

func TestUnknownKeys(t *testing.T) {
	reader := &yamldoc.Reader{Confusions: map[string]string{"command": "cmd"}}
	m := parse(t, reader, "wrokers: 1\nhost_ports: 1\ncommand: x\n\"\\e[2J\": 1").Map()
	m.Get("workers")
	m.Get("hostPorts")
	m.Get("cmd")
	projecttest.Expect(t, reader.Findings(),
		`error f.yaml:1:1: unknown key "wrokers" | Did you mean "workers"?`,
		`2:1 ... Did you mean "hostPorts"?`,
		`3:1 ... Did you mean "cmd"?`,
		`4:1: unknown key "?[2J" | The keys here are cmd, hostPorts, workers.`)
}

func TestVariablesStayText(t *testing.T) {
	env := map[string]string{"OFF": "false", "TEXT": "x\nadmin: true $OFF", "TOKEN": "hunter2"}
	reader := &yamldoc.Reader{Variable: func(name string) string { return env[name] }}
	m := parse(t, reader, "a: ${OFF}\nb: <$TEXT>\nc: $UNSET\nd: $TOKEN\n$OFF: $ ${1}").Map()
	got := fmt.Sprint(m.Get("a").Bool(true), m.Get("b").Text(""), m.Get("c").Int(7, 0, 9), m.Get("d").Bool(true), m.Get("$OFF").Text(""))
	if want := "false<x\nadmin: true $OFF>7 true$ ${1}"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	projecttest.Expect(t, reader.Findings(), `4:4: d must be true or false, not what "$TOKEN" expands to |`)
}

func TestOverlay(t *testing.T) {
	reader := &yamldoc.Reader{}
	base := parse(t, reader, "a: {keep: 1, list: [1, 2], drop: 1}\nb: {x: 1}")
	got := base.Overlay(parse(t, reader, "a: {list: [3], drop: ~, add: true}\nb: text")).JSON()
	if want := `{"a":{"add":true,"drop":null,"keep":1,"list":[3]},"b":"text"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestReadingABombEnds(t *testing.T) {
	for text, want := range map[string]string{
		doubling(60, "%s"): "expands to more than",
		"a: &a [*a, *a]":   "nested more than 100",
		"s: &s " + strings.Repeat("x", 500_000) + "\nl: [" + strings.Repeat("*s, ", 100_000) + "]": "expands to more than",
	} {
		reader := &yamldoc.Reader{}
		parse(t, reader, text).JSON()
		projecttest.Expect(t, reader.Findings(), want)
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		"a: {v: 1.30}", "%YAML 1.2\n---\na: &a {<<: *a}\n...\n", "a: &a [*a]", "? [a]\n: !!int x", "\xff\xfea\x00", "a: !!bool ''", doubling(5, "{<<: %s}"),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		reader := &yamldoc.Reader{Variable: func(name string) string { return name }}
		document, err := reader.Parse(text)
		findings := finding.From(err)
		if err == nil {
			if encoded := document.JSON(); encoded != "" && !json.Valid([]byte(encoded)) {
				t.Errorf("invalid JSON: %s", encoded)
			}
			findings = reader.Findings()
		}
		for _, problem := range findings {
			if problem.File != "f.yaml" || strings.ContainsAny(problem.Message, "\n\x1b") {
				t.Errorf("unfit finding: %#v", problem)
			}
		}
	})
}
