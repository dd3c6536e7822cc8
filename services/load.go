package services

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/internal/yamldoc"
)

// The files that describe services.
const (
	CatalogFile = "services.yaml"
	ServiceFile = "lok8s.yaml"

	misnamedFile = "services.yml"
	baseFile     = "services.base.yaml"
	defaultFile  = "services.default.yaml"
)

const (
	profileVariable  = "LOK8S_SERVICE_CONFIG"
	endpointVariable = "DOCKER_REGISTRY"
)

// loader is one reading of a project's services.
type loader struct {
	project project.Project
	env     proc.Env
	inputs  *project.Inputs
	built   map[string]bool
	// variables holds the names that the result depends on.
	variables map[string]bool
}

// Load reads services.yaml with its override files, and each service's lok8s.yaml.
// defaultPrefix applies unless registry.prefix is set. All problems are returned at
// once. An error in services.yaml gives a nil catalog; one in a lok8s.yaml is also
// in that service's Problems, and the other services are whole.
func Load(p project.Project, defaultPrefix string, env proc.Env, inputs *project.Inputs) (*Catalog, finding.List) {
	return LoadChosen(p, defaultPrefix, env, nil, inputs)
}

// LoadChosen is Load for a user who wants some services built (true) or pulled (false), whatever the file says.
func LoadChosen(p project.Project, defaultPrefix string, env proc.Env, built map[string]bool, inputs *project.Inputs) (*Catalog, finding.List) {
	l := loader{project: p, env: env, inputs: inputs, built: built, variables: map[string]bool{}}
	catalog := &Catalog{Prefix: cmp.Or(defaultPrefix, spec.BuildHost), ParallelPulls: 1}
	reader := newReader("the services")
	reader.Variable = l.variable
	document, err := l.openCatalog(reader)
	if errors.Is(err, fs.ErrNotExist) {
		catalog.Missing = true
		if _, err := os.Stat(filepath.Join(p.Root, misnamedFile)); err == nil {
			return catalog, finding.List{finding.Warnf(finding.Pos{File: misnamedFile}, "this file is not read").WithHint("Rename it to %s.", CatalogFile)}
		}
		return catalog, nil
	}
	if err != nil {
		return nil, finding.From(err)
	}
	drafts := l.readCatalog(document.Map(), catalog)
	findings := reader.Findings()
	usable := !findings.HasErrors()
	for _, d := range drafts {
		l.readServiceFile(d)
	}
	checkTogether(drafts)
	for _, d := range drafts {
		findings.Add(d.findings...)
		catalog.Services = append(catalog.Services, d.finish())
	}
	if !usable {
		return nil, findings.Sorted()
	}
	catalog.Variables = slices.Sorted(maps.Keys(l.variables))
	return catalog, findings.Sorted()
}

func newReader(subject string) *yamldoc.Reader {
	return &yamldoc.Reader{Subject: subject, Confusions: map[string]string{
		"container_path": "remote_path", "dest": "remote_path", "host_path": "local_path", "src": "local_path",
		"command": "cmd", "args": "build_args", "depends_on": "resource_deps", "dependsOn": "resource_deps",
		"host": "from", "local": "from", "container": "to", "port_forwards": "ports", "restart": "restart_container",
		"dir": "path", "context": "path", "disabled": "enabled", "url": "endpoint",
	}}
}

func (l *loader) variable(name string) string {
	l.variables[name] = true
	return l.env[name]
}

func (l *loader) open(reader *yamldoc.Reader, path string) (yamldoc.Value, error) {
	l.inputs.Add(path)
	return reader.File(path, l.project.Rel(path))
}

// openCatalog merges the base file, the profile and the default file, in that order.
// The error matches fs.ErrNotExist when there is no base file.
func (l *loader) openCatalog(reader *yamldoc.Reader) (yamldoc.Value, error) {
	document, err := l.open(reader, filepath.Join(l.project.Root, CatalogFile))
	if errors.Is(err, fs.ErrNotExist) {
		document, err = l.open(reader, filepath.Join(l.project.Root, baseFile))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return document, err
	}
	problems := finding.From(err)
	if errors.Is(err, yamldoc.ErrEmpty) {
		problems[0].Hint = "Write services: {} to say that there are none."
	}
	overrides := []string{defaultFile}
	if profile := l.variable(profileVariable); strings.ContainsRune(profile, filepath.Separator) {
		problems.Add(finding.Failf("%s is %s, which is not a profile", profileVariable, yamldoc.Quote(profile)).
			WithHint("Set it to the middle of a file's name: local for services.local.yaml."))
	} else if profile != "" {
		overrides = slices.Insert(overrides, 0, "services."+profile+".yaml")
	}
	for _, name := range overrides {
		override, err := l.open(reader, filepath.Join(l.project.Root, name))
		switch {
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, yamldoc.ErrEmpty):
		case err != nil:
			problems.Add(finding.From(err)...)
		case document.IsMap():
			document = document.Overlay(override)
		}
	}
	return document, problems.Err()
}

// draft is a service while it is read, with what the checks across services need.
type draft struct {
	Service
	production bool
	findings   finding.List
	// The places where the service claims a name or a host port, and names a dependency.
	names []located[string]
	ports []located[int]
	needs map[string][]located[string]
}

type located[T any] struct {
	value T
	pos   finding.Pos
}

// finish gives the service, stripped of its lok8s.yaml if that has errors.
func (d *draft) finish() Service {
	service := d.Service
	service.Problems = slices.DeleteFunc(d.findings.Sorted(), func(f finding.Finding) bool { return f.Severity != finding.Error })
	if len(service.Problems) == 0 {
		service.Problems = nil
	} else {
		service.Components, service.ResourceDeps, service.Labels, service.ExtraResources, service.Hooks = nil, nil, nil, nil, nil
		for _, component := range d.Components {
			if component.Name != "" {
				service.Components = append(service.Components, Component{Name: component.Name, Pos: component.Pos})
			}
		}
	}
	if len(service.Components) == 0 {
		service.Components = []Component{{Name: service.Name, Pos: service.Pos}}
	}
	return service
}

// Obstacles has an error for all that Load only warns about and a build cannot do without: a
// Dockerfile, a context, or a build argument in env. A variable that is set to nothing counts as set.
func (s Service) Obstacles(env proc.Env) finding.List {
	var missing finding.List
	for _, component := range s.Components {
		if component.Build == nil {
			continue
		}
		for _, path := range []string{component.Build.Context, component.Build.Dockerfile} {
			if _, err := os.Stat(path); path != "" && err != nil {
				missing.Add(finding.Errorf(component.Pos, "%s cannot be built without %s", component.Name, path).
					WithHint("Create it, correct the path, or switch the service off."))
			}
		}
		for _, name := range component.Build.Args {
			if _, set := env[name]; !set {
				missing.Add(finding.Errorf(component.Pos, "%s needs the build argument %s, which is not set", component.Name, name).
					WithHint("Export %s and run lo up.", name))
			}
		}
	}
	return missing
}
