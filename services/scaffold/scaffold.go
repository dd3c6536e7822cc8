// Package scaffold writes a new project, chosen so that it comes up as it is on this machine.
package scaffold

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"sigs.k8s.io/yaml"

	"lok8s.dev/lo/assets"
	"lok8s.dev/lo/internal/atomicfile"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/project"
)

// starterService is the directory and name of the service in the templates.
const starterService = "hello"

// Choices fill the templates.
type Choices struct {
	Name, Domain, Version string
	// Subnet is set only for a domain that has no slot.
	Subnet netip.Prefix
	// WithService is unset for a project that already has a services.yaml.
	WithService bool
	// Port forwards to the starter service, and Manifest leads to it from the domain's directory.
	Port     int
	Manifest string
}

// Result is what Init wrote.
type Result struct {
	Choices
	// Files is relative to the project's root.
	Files []string
}

// Init writes a project into p. An empty domain stands for the first slot that is free.
// No file is ever overwritten: if one is in the way, nothing is written.
func Init(ctx context.Context, p project.Project, domainName string, env proc.Env) (Result, error) {
	existing, err := p.Domains()
	if err != nil {
		return Result{}, err
	}
	if len(existing) > 0 && domainName == "" {
		return Result{}, finding.Errorf(finding.Pos{File: p.Rel(existing[0].SpecPath())}, "this is a project already").
			WithHint("Run lo up, or add another cluster with lo init --domain NAME. Nothing was changed.")
	}
	choices, err := choose(survey(ctx, p, env), filepath.Base(p.Root), domainName)
	if err != nil {
		return Result{}, err
	}
	domain, err := p.Domain(choices.Domain)
	if err != nil {
		return Result{}, err
	}
	for _, other := range existing {
		if domain.Below(other) || other.Below(domain) {
			return Result{}, finding.Failf("%s and %s cannot share a project, because one lies below the other", domain.Name, other.Name).
				WithHint("Choose another name, such as second.test. Nothing was changed.")
		}
	}
	choices.WithService = !exists(filepath.Join(p.Root, "services.yaml")) && !exists(filepath.Join(p.Root, "services.base.yaml"))
	if choices.Manifest, err = filepath.Rel(domain.Dir(), filepath.Join(p.Root, starterService, "deploy.yaml")); err != nil {
		return Result{}, err
	}
	files, err := render(domain, choices)
	if err != nil {
		return Result{}, err
	}
	result := Result{Choices: choices}
	result.Files, err = write(p, files)
	return result, err
}

type file struct {
	path string
	text []byte
}

func render(domain project.Domain, choices Choices) ([]file, error) {
	var files []file
	err := fs.WalkDir(assets.Starter, "starter", func(source string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		name := strings.TrimSuffix(strings.TrimPrefix(source, "starter/"), ".tmpl")
		path := filepath.Join(domain.Root, name)
		if inDomain, ok := strings.CutPrefix(name, "clusters/DOMAIN/"); ok {
			path = filepath.Join(domain.Dir(), inDomain)
		} else if !choices.WithService {
			return nil
		}
		parsed, err := template.New(entry.Name()).Funcs(template.FuncMap{"yaml": yamlScalar}).ParseFS(assets.Starter, source)
		if err != nil {
			return err
		}
		var text bytes.Buffer
		if err := parsed.Execute(&text, choices); err != nil {
			return err
		}
		files = append(files, file{path, text.Bytes()})
		return nil
	})
	return files, err
}

// yamlScalar quotes text only where YAML would read it as something else.
func yamlScalar(text string) (string, error) {
	scalar, err := yaml.Marshal(text)
	return strings.TrimSuffix(string(scalar), "\n"), err
}

func write(p project.Project, files []file) (written []string, _ error) {
	var inTheWay finding.List
	for _, f := range files {
		if exists(f.path) {
			inTheWay.Add(finding.Errorf(finding.Pos{File: p.Rel(f.path)}, "the file exists, and lo init would write it").
				WithHint("Move it away first. Nothing was changed."))
		}
	}
	if err := inTheWay.Err(); err != nil {
		return nil, err
	}
	for _, f := range files {
		if _, err := atomicfile.Write(f.path, f.text, 0o644); err != nil {
			return written, fmt.Errorf("writing %s: %w", p.Rel(f.path), err)
		}
		written = append(written, p.Rel(f.path))
	}
	return written, nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
