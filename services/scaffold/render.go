package scaffold

import (
	"encoding/json"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"text/template"

	"sigs.k8s.io/yaml"

	"lok8s.dev/lo/assets"
	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/internal/termtext"
	"lok8s.dev/lo/services"
)

// starterService is the directory and name of the service in the templates.
const starterService = "hello"

// blank is a file to be made from a template under assets/starter.
type blank struct {
	path, template string
	data           any
}

func render(domain project.Domain, proposal Proposal, found adoption) ([]File, error) {
	var blanks []blank
	if proposal.Starter {
		found = adoption{
			Entries:   []entry{{Name: starterService, Dir: starterService}},
			Resources: []string{filepath.Join(domain.Root, starterService, "deploy.yaml")},
		}
		for _, name := range []string{"Dockerfile", "deploy.yaml", services.ServiceFile, "www/index.html"} {
			name = path.Join(starterService, name)
			blanks = append(blanks, blank{filepath.Join(domain.Root, name), name, proposal.Choices})
		}
	}
	for _, img := range found.Images {
		if img.kept == "" {
			blanks = append(blanks, blank{filepath.Join(domain.Root, img.dir, services.ServiceFile), "found/lok8s.yaml", img})
		}
		if img.Generated != "" {
			manifest := filepath.Join(domain.Dir(), "manifests", img.Name+".yaml")
			found.Resources = append(found.Resources, manifest)
			blanks = append(blanks, blank{manifest, "found/deploy.yaml", img})
		}
	}
	for i, resource := range found.Resources {
		found.Resources[i] = relative(domain.Dir(), resource)
	}
	if len(found.Entries) > 0 {
		blanks = append(blanks, blank{filepath.Join(domain.Root, services.CatalogFile), services.CatalogFile, found.Entries})
	}
	// The spec comes last, because it is what makes the directory a project.
	blanks = append(blanks,
		blank{filepath.Join(domain.Dir(), "kustomization.yaml"), "clusters/DOMAIN/kustomization.yaml", found},
		blank{domain.SpecPath(), "clusters/DOMAIN/cluster.lok8s.yaml", proposal.Choices})

	files := make([]File, len(blanks))
	for i, b := range blanks {
		text, err := b.fill()
		if err != nil {
			return nil, err
		}
		files[i] = File{Path: domain.Rel(b.path), Text: text}
	}
	return files, nil
}

func (b blank) fill() (string, error) {
	source, err := fs.ReadFile(assets.Starter, "starter/"+b.template+".tmpl")
	if err != nil {
		return "", err
	}
	parsed, err := template.New(b.template).Funcs(template.FuncMap{"yaml": yamlScalar, "comment": termtext.Line}).Parse(string(source))
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = parsed.Execute(&text, b.data)
	return text.String(), err
}

// yamlScalar keeps text on one line, and quotes it only where YAML would read it as something else.
func yamlScalar(text string) (string, error) {
	if scalar, err := yaml.Marshal(text); err == nil && string(scalar) == text+"\n" {
		return text, nil
	}
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(text)
	return strings.TrimSuffix(quoted.String(), "\n"), err
}

// relative leads from a directory to a path. Both are absolute, or both count from the root.
func relative(from, to string) string {
	if way, err := filepath.Rel(from, to); err == nil {
		return way
	}
	return to
}

// within reports whether file is dir or lies below it.
func within(dir, file string) bool { return filepath.IsLocal(relative(dir, file)) }
