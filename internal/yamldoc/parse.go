package yamldoc

import (
	"cmp"
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v4"

	"lok8s.dev/lo/internal/finding"
)

const maxDepth = 100

var errTooDeep = errors.New("too deep")

// depthLimit stops the parser before a very deep file is a tree. The parser counts
// brackets and indentation apart, so checkTree has the last word.
type depthLimit struct{}

func (depthLimit) CheckDepth(depth int, _ *yaml.DepthContext) error {
	if depth > maxDepth {
		return errTooDeep
	}
	return nil
}

// CheckAlias has nothing to limit: a tree of nodes expands no alias.
func (depthLimit) CheckAlias(_, _ int) error { return nil }

func (r *Reader) parse(text, name string) (Value, error) {
	lines := strings.Split(text, "\n")
	layout := scanLayout(lines)
	empty := refusal{finding.Errorf(finding.Pos{File: name}, "%s is empty", name), ErrEmpty}
	if !layout.hasContent {
		return Value{}, empty
	}
	if err := layout.check(name, cmp.Or(r.Subject, "the document")); err != nil {
		return Value{}, err
	}
	document, err := compose(layout.withoutFraming(lines))
	if err != nil {
		return Value{}, syntaxError(err, name, lines)
	}
	if len(document.Content) == 0 || isNull(document.Content[0]) {
		return Value{}, empty
	}
	root := source{node: document.Content[0], file: name}
	if err := checkTree(root, 1); err != nil {
		return Value{}, err
	}
	return Value{reader: r, layers: []source{root}, keyPos: root.pos()}, nil
}

func compose(text string) (*yaml.Node, error) {
	loader, err := yaml.NewLoader(strings.NewReader(text), yaml.WithPlugin(depthLimit{}))
	if err != nil {
		return nil, err
	}
	var document, rest yaml.Node
	if err := loader.Load(&document); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	// The parser stops where the document ends, even with stray text behind it.
	if err := loader.Load(&rest); !errors.Is(err, io.EOF) {
		return nil, cmp.Or(err, ErrSeveralDocuments)
	}
	return &document, nil
}

func syntaxError(err error, name string, lines []string) finding.Finding {
	at := finding.Pos{File: name}
	cause, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return finding.Errorf(at, "invalid YAML: %s", printable(err.Error()))
	}
	at.Line, at.Column = cause.Mark.Line, cause.Mark.Column
	if cause.Message == errTooDeep.Error() {
		return tooDeep(at)
	}
	problem := finding.Errorf(at, "invalid YAML: %s", printable(cause.Message))
	line := lineAt(lines, at.Line)
	switch indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]; {
	case strings.Contains(indent, "\t"):
		return problem.WithHint("Indent with spaces: YAML does not allow tabs there.")
	case strings.ContainsRune(line+lineAt(lines, at.Line-1)+lineAt(lines, cause.ContextMark.Line), '\u00a0'):
		return problem.WithHint("There is a no-break space (U+00A0) here or just above, which YAML does not take for a space. Replace it.")
	case cause.ContextMsg != "" && cause.ContextMark.Line != 0 && cause.ContextMark.Line != at.Line:
		return problem.WithHint("This was found %s that starts on line %d. Check the indentation, quotes and brackets from there on.",
			cause.ContextMsg, cause.ContextMark.Line)
	default:
		return problem.WithHint("Check the indentation, and put quotes around a value that holds ': ', brackets or a leading symbol.")
	}
}

func lineAt(lines []string, number int) string {
	if number < 1 || number > len(lines) {
		return ""
	}
	return lines[number-1]
}

func tooDeep(at finding.Pos) finding.Finding {
	return finding.Errorf(at, "values are nested more than %d levels deep", maxDepth).
		WithHint("Look for brackets that are never closed, or an alias inside its own anchor.")
}

// checkTree applies the rules that hold for the whole file, read or not: the depth,
// and what a merge key may refer to. It follows no alias.
func checkTree(s source, depth int) error {
	if depth > maxDepth && (s.node.Kind == yaml.MappingNode || s.node.Kind == yaml.SequenceNode) {
		return tooDeep(s.pos())
	}
	for i, child := range s.node.Content {
		if s.node.Kind == yaml.MappingNode && i%2 == 0 && isMergeKey(child) && !mergesMaps(s.node.Content[i+1]) {
			return finding.Errorf(s.with(child).pos(), "the merge key << does not refer to a map or a list of maps").
				WithHint("Write <<: *name, with &name on a map, or <<: [*a, *b].")
		}
		if err := checkTree(s.with(child), depth+1); err != nil {
			return err
		}
	}
	return nil
}
