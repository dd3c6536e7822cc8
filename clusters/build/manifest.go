package build

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"lok8s.dev/lo/internal/finding"
)

// readManifest checks a resource or patch file, and returns nothing in place of a faulty one.
func (s *sources) readManifest(path string, content []byte, use role) []byte {
	before := len(s.findings)
	for _, document := range s.parse(path, content) {
		if use == resourceFile {
			s.checkObject(path, document)
		}
		s.inspect(path, document)
	}
	if len(s.findings) > before {
		return nil
	}
	return content
}

// parse returns the file's documents, less the empty ones.
func (s *sources) parse(path string, content []byte) []*yaml.Node {
	if len(bytes.TrimSpace(content)) == 0 {
		// Editors and git leave a file like this for a moment, and so does a full disk.
		s.findings.Add(finding.Errorf(s.at(path, nil), "the file is empty").
			WithHint("Restore it. If it is meant to hold nothing, take it out of its kustomization or put a comment in it."))
		return nil
	}
	documents, err := decodeAll(content)
	if err != nil {
		s.findings.Add(syntaxError(s.at(path, nil), err))
		return nil
	}
	s.documents[path] = documents
	return documents
}

func decodeAll(content []byte) ([]*yaml.Node, error) {
	var documents []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(content)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		var value any
		if err == nil {
			// This finds repeated keys, and aliases that loop or multiply beyond reason.
			err = document.Decode(&value)
		}
		if err != nil {
			return nil, err
		}
		if value != nil {
			documents = append(documents, document.Content[0])
		}
	}
}

var (
	yamlPreamble = regexp.MustCompile(`^yaml: (?:unmarshal errors:\s*)?(?:line (\d+): )?`)
	// quotedValue matches the ways in which the YAML library repeats a value.
	quotedValue = regexp.MustCompile("(anchor) '.*'| `.*`|(map key): .*")
)

func syntaxError(at finding.Pos, err error) finding.Finding {
	cause := err.Error()
	if match := yamlPreamble.FindStringSubmatch(cause); match != nil {
		at.Line, _ = strconv.Atoi(match[1])
		cause = cause[len(match[0]):]
	}
	cause, _, _ = strings.Cut(cause, "\n")
	return finding.Errorf(at, "not valid YAML: %s", quotedValue.ReplaceAllString(cause, "$1$2"))
}

func (s *sources) checkObject(path string, document *yaml.Node) {
	if document.Kind == yaml.SequenceNode || strings.HasSuffix(text(document, "kind"), "List") || child(document, "<<") != nil {
		return // kustomize unpacks these
	}
	for _, field := range [][]string{{"apiVersion"}, {"kind"}, {"metadata", "name"}} {
		if text(document, field...) == "" && child(document, "metadata", "<<") == nil {
			s.findings.Add(finding.Errorf(s.at(path, document), "this object has no %s", strings.Join(field, ".")).
				WithHint("Every document in a resource file needs apiVersion, kind and metadata.name."))
			return
		}
	}
}

// inspect notes a document's secret values, and refuses the remote files that the
// configuration of a built-in generator or transformer could name.
func (s *sources) inspect(path string, document *yaml.Node) {
	for _, key := range []string{"data", "stringData"} {
		if text(document, "kind") == "Secret" {
			eachScalar(child(document, key), func(value *yaml.Node) { s.secrets = append(s.secrets, value.Value) })
		}
	}
	if text(document, "apiVersion") != "builtin" {
		return
	}
	if text(document, "kind") == "SecretGenerator" {
		s.hideLiterals(document)
	}
	named := []*yaml.Node{child(document, "path"), child(document, "targetFilePath")}
	for _, key := range []string{"paths", "files", "envs"} {
		named = append(named, items(document, key)...)
	}
	for _, replacement := range items(document, "replacements") {
		named = append(named, child(replacement, "path"))
	}
	for _, entry := range named {
		if entry != nil {
			s.refuseRemote(path, entry, withoutKey(entry.Value))
		}
	}
}

// child follows keys through mappings and aliases. It returns nil where one is missing.
func child(node *yaml.Node, keys ...string) *yaml.Node {
	if node != nil && node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if node == nil || len(keys) == 0 {
		return node
	}
	for i := 0; node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
		// Kustomize reads its own files through encoding/json, which ignores case.
		if strings.EqualFold(node.Content[i].Value, keys[0]) {
			return child(node.Content[i+1], keys[1:]...)
		}
	}
	return nil
}

func text(node *yaml.Node, keys ...string) string {
	if found := child(node, keys...); found != nil {
		return found.Value
	}
	return ""
}

func items(node *yaml.Node, key string) []*yaml.Node {
	list := child(node, key)
	if list == nil || list.Kind != yaml.SequenceNode {
		return nil
	}
	entries := make([]*yaml.Node, len(list.Content))
	for i, entry := range list.Content {
		entries[i] = child(entry)
	}
	return entries
}

// eachScalar visits the scalar values under node, but not the keys.
func eachScalar(node *yaml.Node, visit func(*yaml.Node)) {
	if node = child(node); node == nil {
		return
	}
	if node.Kind == yaml.ScalarNode {
		visit(node)
	}
	for i, inner := range node.Content {
		if node.Kind != yaml.MappingNode || i%2 == 1 {
			eachScalar(inner, visit)
		}
	}
}
