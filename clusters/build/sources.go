package build

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/project"
)

// role is what a kustomization uses a file for.
type role int

const (
	// dataFile is passed on byte for byte.
	dataFile role = iota
	secretEnvFile
	// resourceFile holds whole objects.
	resourceFile
	// configFile is other YAML: a patch, a replacement, a transformer.
	configFile
)

// sources is the file system that kustomize sees. It records what is read and checks
// each file on the way, because here the line of a fault is still known. A faulty file
// is replaced by a harmless one, so that one run finds the faults of the others too.
type sources struct {
	filesys.FileSystem
	project project.Project
	inputs  *project.Inputs
	// top is the domain's directory, with links resolved.
	top string

	roles     map[string]role
	documents map[string][]*yaml.Node
	// secrets holds values that no message may repeat.
	secrets  []string
	findings finding.List
	// keepOrigins and ownSchema are set when the user's kustomizations ask for
	// origin annotations, or bring an OpenAPI schema.
	keepOrigins, ownSchema bool
}

func newSources(owner project.Project, dir string, inputs *project.Inputs) *sources {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	return &sources{
		FileSystem: filesys.MakeFsOnDisk(), project: owner, inputs: inputs, top: dir,
		roles: map[string]role{}, documents: map[string][]*yaml.Node{},
	}
}

func (s *sources) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	s.inputs.Add(path)
	return s.FileSystem.CleanedAbs(path)
}

var errNotAFile = errors.New("not a regular file")

func (s *sources) ReadFile(path string) ([]byte, error) {
	path = filepath.Clean(path)
	s.inputs.Add(path)
	// Reading a named pipe would never end.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, &fs.PathError{Op: "read", Path: path, Err: errNotAFile}
	}
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrPermission) {
		s.findings.Add(finding.Errorf(s.at(path, nil), "cannot be read: permission denied"))
	}
	if err != nil {
		return nil, err
	}
	use, declared := s.roles[path]
	switch {
	case !declared && slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path)):
		return s.readKustomization(path, cleanText(content)), nil
	case use == resourceFile || use == configFile:
		return s.readManifest(path, cleanText(content), use), nil
	case use == secretEnvFile:
		s.hidePairs(strings.Split(string(cleanText(content)), "\n"))
	}
	return content, nil
}

func cleanText(content []byte) []byte {
	content = bytes.ReplaceAll(bytes.TrimPrefix(content, []byte("\xef\xbb\xbf")), []byte("\r\n"), []byte("\n"))
	if !bytes.HasSuffix(content, []byte("\n")) {
		content = append(content, '\n')
	}
	return content
}

// at is the place of node in the file, or the file alone.
func (s *sources) at(path string, node *yaml.Node) finding.Pos {
	pos := finding.Pos{File: s.project.Rel(path)}
	if node != nil {
		pos.Line, pos.Column = node.Line, node.Column
	}
	return pos
}

// locate finds where a rendered object is defined. Kustomize knows the file. In it, the
// object is the one of that kind with the longest name that the rendered name contains,
// since prefixes and suffixes may have been added.
func (s *sources) locate(item *resource.Resource) finding.Pos {
	origin, err := item.GetOrigin()
	if err != nil || origin == nil {
		return s.at(s.top, nil)
	}
	if origin.Path == "" {
		path := filepath.Join(s.top, origin.ConfiguredIn)
		return s.at(path, findName(s.documents[path], item.GetName()))
	}
	path := filepath.Join(s.top, origin.Path)
	var best *yaml.Node
	for _, document := range s.documents[path] {
		name := text(document, "metadata", "name")
		if text(document, "kind") == item.GetKind() && strings.Contains(item.GetName(), name) &&
			len(name) > len(text(best, "metadata", "name")) {
			best = document
		}
	}
	return s.at(path, best)
}

// findName finds the generator entry that an object's name comes from.
func findName(documents []*yaml.Node, rendered string) (best *yaml.Node) {
	for _, document := range documents {
		for _, entry := range slices.Concat(items(document, "configMapGenerator"), items(document, "secretGenerator")) {
			if name := text(entry, "name"); strings.Contains(rendered, name) && len(name) > len(text(best, "name")) {
				best = entry
			}
		}
	}
	return best
}
