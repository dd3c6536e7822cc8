package build

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/yaml"
	jsonyaml "sigs.k8s.io/yaml"

	"lok8s.dev/lo/internal/finding"
)

// readKustomization checks a kustomization and returns the form that kustomize gets.
func (s *sources) readKustomization(path string, content []byte) []byte {
	const harmless = "resources: []\n"
	before := len(s.findings)
	documents := s.parse(path, content)
	if len(s.findings) > before {
		return []byte(harmless)
	}
	var document *yaml.Node
	if len(documents) > 0 {
		document = documents[0]
	}
	var k types.Kustomization
	if err := k.Unmarshal(content); err != nil {
		s.findings.Add(s.shapeError(path, document, err))
		return []byte(harmless)
	}
	k.FixKustomization()
	s.checkKustomization(path, document, &k)
	for _, named := range references(&k) {
		s.follow(path, document, named)
	}
	if len(s.findings) > before {
		return []byte(harmless)
	}
	s.ownSchema = s.ownSchema || len(k.OpenAPI) > 0
	if filepath.Dir(path) == s.top {
		s.keepOrigins = slices.Contains(k.BuildMetadata, types.OriginAnnotations)
		k.BuildMetadata = append(k.BuildMetadata, types.OriginAnnotations)
	}
	modernize(&k)
	rewritten, err := jsonyaml.Marshal(k)
	if err != nil {
		return content
	}
	return rewritten
}

var (
	unknownField = regexp.MustCompile(`unknown field "(.*)"`)
	wrongType    = regexp.MustCompile(`cannot unmarshal (\w+).* into Go struct field \w*\.(\S+) of type`)
)

func (s *sources) shapeError(path string, document *yaml.Node, err error) finding.Finding {
	if match := unknownField.FindStringSubmatch(err.Error()); match != nil {
		return finding.Errorf(s.at(path, findKey(document, match[1])), "a kustomization has no key %q", match[1])
	}
	if match := wrongType.FindStringSubmatch(err.Error()); match != nil {
		key, _, _ := strings.Cut(match[2], ".")
		return finding.Errorf(s.at(path, findKey(document, key)), "%s holds a value of the wrong type (%s)", match[2], match[1])
	}
	return finding.Errorf(s.at(path, document), "this is not a kustomization").
		WithHint("It must be a mapping, with keys such as resources.")
}

func findKey(node *yaml.Node, key string) *yaml.Node {
	if node == nil {
		return nil
	}
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		if node.Content[i].Value == key {
			return node.Content[i]
		}
	}
	for _, inner := range node.Content {
		if found := findKey(inner, key); found != nil {
			return found
		}
	}
	return nil
}

func (s *sources) checkKustomization(path string, document *yaml.Node, k *types.Kustomization) {
	if k.CheckEmpty() != nil {
		s.findings.Add(finding.Errorf(s.at(path, nil), "the kustomization lists nothing").
			WithHint("Write `resources: []` if it is meant to be empty."))
	}
	for _, problem := range k.EnforceFields() {
		s.findings.Add(finding.Errorf(s.at(path, document), "%s", problem))
	}
	if len(k.HelmCharts) > 0 {
		s.findings.Add(finding.Errorf(s.at(path, findKey(document, "helmCharts")), "helmCharts would run the helm program, which a render never does").
			WithHint("Save the output of `helm template` in the project and list it under resources."))
	}
	for _, generator := range items(document, "secretGenerator") {
		s.hideLiterals(generator)
	}
	inline := slices.Concat(k.Generators, k.Transformers, k.Validators)
	for _, patch := range k.Patches {
		inline = append(inline, patch.Patch)
	}
	for _, entry := range inline {
		documents, _ := decodeAll([]byte(entry)) // kustomize reports what does not parse
		for _, inner := range documents {
			eachScalar(inner, func(value *yaml.Node) { value.Line, value.Column = 0, 0 })
			s.inspect(path, inner)
		}
	}
}

// reference is a file or directory that a kustomization names.
type reference struct {
	path string
	use  role
}

func references(k *types.Kustomization) []reference {
	var all []reference
	add := func(use role, paths ...string) {
		for _, path := range paths {
			if path != "" && !isInline(path) {
				all = append(all, reference{path, use})
			}
		}
	}
	addSources := func(pairs types.KvPairSources, envUse role) {
		add(envUse, pairs.EnvSources...)
		for _, source := range pairs.FileSources {
			add(dataFile, withoutKey(source))
		}
	}
	add(resourceFile, slices.Concat(k.Resources, k.Components)...)
	add(configFile, slices.Concat(k.Generators, k.Transformers, k.Validators, k.Configurations, k.Crds)...)
	add(dataFile, k.OpenAPI["path"])
	for _, patch := range slices.Concat(k.Patches, k.PatchesJson6902) { //nolint:staticcheck // users still write it
		add(configFile, patch.Path)
	}
	for _, patch := range k.PatchesStrategicMerge { //nolint:staticcheck // users still write it
		add(configFile, string(patch))
	}
	for _, replacement := range k.Replacements {
		add(configFile, replacement.Path)
	}
	for _, generator := range k.ConfigMapGenerator {
		addSources(generator.KvPairSources, dataFile)
	}
	for _, generator := range k.SecretGenerator {
		addSources(generator.KvPairSources, secretEnvFile)
	}
	return all
}

// isInline tells YAML from a path, in the lists that may hold either.
func isInline(entry string) bool {
	return strings.Contains(entry, "\n") || strings.HasPrefix(entry, "{")
}

// withoutKey takes the path out of a generator's "key=path".
func withoutKey(source string) string {
	if _, path, keyed := strings.Cut(source, "="); keyed && !remote.MatchString(source) {
		return path
	}
	return source
}

// follow checks that a reference is local and present, and notes what it is used for.
func (s *sources) follow(path string, document *yaml.Node, named reference) {
	var entry *yaml.Node
	eachScalar(document, func(value *yaml.Node) {
		if entry == nil && (value.Value == named.path || withoutKey(value.Value) == named.path) {
			entry = value
		}
	})
	if s.refuseRemote(path, entry, named.path) {
		return
	}
	target := filepath.Clean(named.path)
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(path), target)
	}
	s.inputs.Add(target)
	s.roles[target] = named.use
	switch info, err := os.Stat(target); {
	case errors.Is(err, fs.ErrNotExist):
		s.findings.Add(finding.Errorf(s.at(path, entry), "%s does not exist", s.project.Rel(target)).
			WithHint("Paths start at the directory of the kustomization."))
	case err == nil && info.IsDir() && named.use == resourceFile:
		if _, found := kustomizationIn(target, s.inputs); !found {
			s.findings.Add(finding.Errorf(s.at(path, entry), "%s has no kustomization.yaml", s.project.Rel(target)).
				WithHint("Add one there, or list the directory's files one by one."))
		}
	}
}

// remote matches everything that kustomize would download or hand to git.
var remote = regexp.MustCompile(`(?i)^(git::|[a-z][a-z0-9+.-]*://|https?:|[a-z][a-z0-9-]*@.*[:/]|github\.com[:/])`)

func (s *sources) refuseRemote(path string, entry *yaml.Node, target string) bool {
	if !remote.MatchString(target) {
		return false
	}
	// The address is not repeated: it may hold a token.
	s.findings.Add(finding.Errorf(s.at(path, entry), "remote bases and files are not fetched").
		WithHint("Copy it into the project, for example with `kustomize localize`, and name the copy."))
	return true
}

// modernize rewrites the deprecated fields that have an equivalent, because kustomize
// prints a warning for each straight to the process's standard error.
//
//nolint:staticcheck // the deprecated fields are the point
func modernize(k *types.Kustomization) {
	var merges []types.Patch
	for _, entry := range k.PatchesStrategicMerge {
		if isInline(string(entry)) {
			merges = append(merges, types.Patch{Patch: string(entry)})
		} else {
			merges = append(merges, types.Patch{Path: string(entry)})
		}
	}
	k.Patches = slices.Concat(merges, k.Patches, k.PatchesJson6902)
	if len(k.CommonLabels) > 0 {
		k.Labels = append(k.Labels, types.Label{Pairs: k.CommonLabels, IncludeSelectors: true})
	}
	k.PatchesStrategicMerge, k.PatchesJson6902, k.CommonLabels = nil, nil, nil
	if k.MetaData == nil {
		// Writing drops `resources: []`, and kustomize refuses a file with nothing else.
		k.MetaData = &types.ObjectMeta{}
	}
}
