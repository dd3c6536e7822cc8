package services

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/internal/yamldoc"
)

// The values of dockerfile in services.yaml.
const (
	serviceMode    = "service"
	productionMode = "production"
)

const imagePathPart = `[a-z0-9]+((\.|__?|-+)[a-z0-9]+)*`

var (
	// imageName fits both places where a service's or component's name goes: an image and a label.
	imageName = yamldoc.Format{
		Pattern: regexp.MustCompile(`^` + imagePathPart + `$`), MaxLength: 63,
		Name: "a name for an image",
		Hint: "Use at most 63 lower-case letters and digits, with '-', '_' or '.' between them.",
	}
	imagePath = yamldoc.Format{
		Pattern: regexp.MustCompile(`^` + imagePathPart + `(/` + imagePathPart + `)*$`),
		Name:    "part of an image name",
		Hint:    "Use lower-case letters and digits, with '-', '_', '.' or '/' between them.",
	}
	imageReference = yamldoc.Format{
		Pattern: regexp.MustCompile(`^([a-zA-Z0-9.-]+(:\d+)?/)?` + imagePathPart + `(/` + imagePathPart + `)*(:\w[\w.-]{0,127})?(@[a-z0-9]+:[0-9a-fA-F]+)?$`),
		Name:    "an image reference",
		Hint:    "Write one like ghcr.io/acme/api:v3, or with @sha256:<digest>.",
	}
	registryEndpoint = yamldoc.Format{
		Pattern: regexp.MustCompile(`^(https?://)?[a-zA-Z0-9][a-zA-Z0-9.-]*(:\d+)?(/` + imagePathPart + `)*/?$`),
		Name:    "a registry",
		Hint:    "Write a host with an optional port and path, such as ghcr.io/acme.",
	}
)

// remote is where the image of a service that is not built is pulled from.
type remote struct {
	endpoint, branch, tag string
}

// defaults is what an entry of services gets unless it says otherwise.
type defaults struct {
	build  bool
	mode   string
	remote remote
}

func (l *loader) readCatalog(top *yamldoc.Map, catalog *Catalog) []*draft {
	expect(top.Get("apiVersion"), "services.lok8s.dev/v1")
	expect(top.Get("kind"), "Services")
	top.Get("metadata").Map().IgnoreRest()
	registry, written := top.Get("registry").Map(), top.Get("defaults").Map()
	catalog.Prefix = registry.Get("prefix").Match(catalog.Prefix, yamldoc.ImagePrefix)
	catalog.ParallelPulls = registry.Get("parallel").Int(catalog.ParallelPulls, 0, 1000)
	fallback := defaults{
		build:  written.Get("build").Bool(true),
		mode:   written.Get("dockerfile").OneOf(serviceMode, serviceMode, productionMode),
		remote: readRemote(registry, remote{}),
	}
	var drafts []*draft
	for _, entry := range top.Get("services").Map().Entries() {
		if d := l.readEntry(entry, fallback); imageName.Matches(d.Name) {
			drafts = append(drafts, d)
		} else {
			entry.Value.Fail("needs another name: it becomes an image name and a label", imageName.Hint)
		}
	}
	return drafts
}

func expect(v yamldoc.Value, usual string) {
	if v.Text(usual) != usual {
		v.Warn("should be "+usual, "Correct it or leave it out.")
	}
}

func readRemote(m *yamldoc.Map, fallback remote) remote {
	return remote{
		endpoint: readEndpoint(m.Get("endpoint"), fallback.endpoint),
		branch:   m.Get("branch").Match(fallback.branch, imagePath),
		tag:      m.Get("tag").Match(fallback.tag, yamldoc.ImageTag),
	}
}

func readEndpoint(v yamldoc.Value, fallback string) string {
	if strings.Contains(v.Text(""), "@") {
		v.Fail("must not hold credentials", "Remove them and use docker login.")
		return fallback
	}
	if v.IsMap() || v.IsList() {
		return fallback
	}
	return v.Match(fallback, registryEndpoint)
}

func (l *loader) readEntry(entry yamldoc.Entry, fallback defaults) *draft {
	if !entry.Value.IsSet() {
		entry.Value.Fail("is empty", "Write {} to take every default.")
	}
	m := entry.Value.Map()
	d := &draft{
		Service: Service{
			Name:      entry.Key,
			Pos:       entry.Value.KeyPos(),
			Enabled:   m.Get("enabled").Bool(true),
			Dir:       project.Resolve(l.project.Root, m.Get("path").Text(entry.Key)),
			Namespace: m.Get("namespace").Match("", yamldoc.Namespace),
		},
		production: m.Get("dockerfile").OneOf(fallback.mode, serviceMode, productionMode) == productionMode,
		needs:      map[string][]located[string]{},
	}
	d.Watch = d.paths(m.Get("watch").List())
	for _, watched := range d.Watch {
		l.inputs.AddTree(watched)
	}
	l.chooseImage(d, entry.Value, m, fallback)
	return d
}

// paths makes each item absolute, counting from the service's directory.
func (d *draft) paths(items []yamldoc.Value) []string {
	return yamldoc.Each(items, func(item yamldoc.Value) string { return project.Resolve(d.Dir, item.Text("")) })
}

// chooseImage settles the source, also for a disabled service, which can be switched on.
func (l *loader) chooseImage(d *draft, entry yamldoc.Value, m *yamldoc.Map, fallback defaults) {
	image, registry := m.Get("image"), m.Get("registry")
	built := m.Get("build").Bool(fallback.build)
	if choice, chosen := l.built[d.Name]; chosen && choice != built && !image.IsSet() {
		built, d.SourceChosen = choice, true
	}
	fields := registry.Map()
	fields.Get("prefix") // accepted; only the catalog's has an effect
	from := readRemote(fields, fallback.remote)
	switch {
	case image.IsSet():
		if registry.IsSet() {
			image.Fail("cannot be set together with registry",
				fmt.Sprintf("Keep image to pin one exact image, or registry (%s) to follow a branch.", registry.Pos()))
		}
		d.Source, d.Image = Pinned, readPin(image)
	case built:
		d.Source = Built
		if from.endpoint != "" || l.env[endpointVariable] != "" {
			d.OtherSource = Pulled
		}
	default:
		l.choosePull(d, entry, from)
		if _, err := os.Stat(filepath.Join(d.Dir, ServiceFile)); err == nil {
			d.OtherSource = Built
		}
	}
}

func readPin(image yamldoc.Value) string {
	// The file is not wrong just because this shell lacks a variable that CI sets.
	if empty := image.EmptyVariables(); len(empty) > 0 && !imageReference.Matches(image.Text("")) {
		image.Warn("is incomplete without $"+strings.Join(empty, ", $"), "Export what is missing, or the pods cannot start.")
		return image.Text("")
	}
	return image.Match("", imageReference)
}

func (l *loader) choosePull(d *draft, entry yamldoc.Value, from remote) {
	fromEnv := func(written, name string, format yamldoc.Format) string {
		if written != "" {
			return written
		}
		value := l.variable(name)
		if value != "" && !format.Matches(value) {
			entry.Fail("is pulled, but $"+name+" is not "+format.Name, format.Hint)
		}
		return value
	}
	endpoint := fromEnv(from.endpoint, endpointVariable, registryEndpoint)
	if endpoint == "" {
		d.Source = Unresolved
		if d.Enabled {
			entry.Warn("is not built, and has no registry to pull its image from",
				"Set registry.endpoint or $DOCKER_REGISTRY, pin an image, or write build: true.")
		}
		return
	}
	repository := path.Join(fromEnv(from.branch, "DOCKER_PROJECT", imagePath), d.Name)
	reference := repository + ":" + cmp.Or(fromEnv(from.tag, "DOCKER_TAG", yamldoc.ImageTag), "latest")
	host := strings.TrimPrefix(strings.TrimPrefix(endpoint, "https://"), "http://")
	d.Source, d.Image, d.RemoteImage = Pulled, path.Join(spec.CacheHost, reference), path.Join(host, reference)
}
