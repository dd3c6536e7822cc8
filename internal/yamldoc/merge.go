package yamldoc

import (
	"slices"

	"go.yaml.in/yaml/v4"

	"lok8s.dev/lo/internal/finding"
)

// maxMapReads bounds the maps that merge keys pull in on the path to one value.
// A map counts again for each merge key that names it.
const maxMapReads = 10_000

// source is a node and the file that it stands in.
type source struct {
	node *yaml.Node
	file string
}

func (s source) with(node *yaml.Node) source { return source{node: node, file: s.file} }

func (s source) pos() finding.Pos {
	return finding.Pos{File: s.file, Line: s.node.Line, Column: s.node.Column}
}

func followAlias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }

func isMergeKey(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!merge" }

// mergeTargets lists what the value of a merge key names, strongest first.
func mergeTargets(value *yaml.Node) []*yaml.Node {
	if value = followAlias(value); value.Kind == yaml.SequenceNode {
		return value.Content
	}
	return []*yaml.Node{value}
}

func mergesMaps(value *yaml.Node) bool {
	return !slices.ContainsFunc(mergeTargets(value), func(target *yaml.Node) bool {
		return followAlias(target).Kind != yaml.MappingNode
	})
}

// pair is a key of a map with its value. An alias used as a key stands for its own name.
type pair struct{ key, value *yaml.Node }

// flattener resolves the merge keys of one map.
type flattener struct {
	// owner is the value that is being opened; its mapReads grows as maps are read.
	owner *Value
	file  string
	pairs []pair
	taken map[string]bool
	// open holds the maps that are being read, to see a cycle.
	open map[*yaml.Node]bool
}

// flatten lists the keys of the map s with merged keys included, each once. It
// reports a cycle or too many reads, and then returns false.
func flatten(owner *Value, s source) ([]pair, bool) {
	f := flattener{owner: owner, file: s.file, taken: map[string]bool{}, open: map[*yaml.Node]bool{}}
	ok := f.read(s.node, s.pos())
	return f.pairs, ok
}

// read takes the keys of node that no stronger map has set. via is the key that led here.
func (f *flattener) read(node *yaml.Node, via finding.Pos) bool {
	reader := f.owner.reader
	f.owner.mapReads++
	switch {
	case f.open[node]:
		reader.Add(finding.Errorf(via, "the merge keys of %s form a cycle", f.owner.Path()).
			WithHint("A map cannot merge itself, directly or through another."))
		return false
	case f.owner.mapReads > maxMapReads:
		reader.Add(finding.Errorf(f.owner.keyPos, "the merge keys of %s need more than %d map reads", f.owner.Path(), maxMapReads).
			WithHint("Write the keys out, or merge each map once."))
		return false
	case !reader.spend(1+len(node.Content)/2, via):
		return false
	}
	f.open[node] = true
	defer delete(f.open, node)
	for _, merge := range slices.Backward(f.takeOwn(node)) {
		for _, target := range mergeTargets(merge.value) {
			if !f.read(followAlias(target), source{merge.key, f.file}.pos()) {
				return false
			}
		}
	}
	return true
}

// takeOwn takes the keys written in node, of which the last duplicate wins, and
// returns its merge keys.
func (f *flattener) takeOwn(node *yaml.Node) (merges []pair) {
	last := map[string]*yaml.Node{}
	for entry := range slices.Chunk(node.Content, 2) {
		last[entry[0].Value] = entry[0]
	}
	for entry := range slices.Chunk(node.Content, 2) {
		key := entry[0]
		switch winner := last[key.Value]; {
		case isMergeKey(key):
			merges = append(merges, pair{key, entry[1]})
		case winner != key:
			f.owner.reader.Add(finding.Warnf(source{key, f.file}.pos(), "key %s is set again on line %d, which wins", Quote(key.Value), winner.Line).
				WithHint("Keep one of the two."))
		case !f.taken[key.Value]:
			f.taken[key.Value] = true
			f.pairs = append(f.pairs, pair{key, followAlias(entry[1])})
		}
	}
	return merges
}
