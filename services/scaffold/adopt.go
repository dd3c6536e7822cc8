package scaffold

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/services"
)

// adoption is a repository seen as a project. Exported fields are the templates'.
type adoption struct {
	Entries []entry
	Images  []*image
	// Resources are the absolute paths of the manifests to include.
	Resources []string
	Labels    []label
	Renames   []rename
	notes     []string
}

// entry is a service in services.yaml.
type entry struct{ Name, Dir string }

// image is a service, or one component of a service that has several.
type image struct {
	Name string
	// dir, context and dockerfile count from the root. kept is the lok8s.yaml that is there already.
	dir, context, dockerfile, kept string
	stage                          stage
	// Target is set when the stage to build is not the last.
	Target string
	// Only narrows a context that other services may share to what is copied from it.
	Only []string

	matched   bool
	workloads []workload
	// command and containerPorts are the main workload's.
	command        string
	containerPorts []int
	// Generated names the Deployment and Service that are written for an image without a workload.
	Generated string
	Ports     []Port
	Update    update
}

// Context is the build context as lok8s.yaml names it.
func (img *image) Context() string { return relative(img.dir, img.context) }

// Dockerfile is the Dockerfile as lok8s.yaml names it.
func (img *image) Dockerfile() string { return path.Base(img.dockerfile) }

// Workloads lists them, the main one first, if it takes that to say where the ports lead.
func (img *image) Workloads() (names []string) {
	if len(img.workloads) < 2 || len(img.Ports) == 0 {
		return nil
	}
	for _, w := range img.workloads {
		if !slices.Contains(names, w.GetName()) {
			names = append(names, w.GetName())
		}
	}
	return names
}

func (img *image) summary() Service {
	s := Service{Name: img.Name, Source: img.kept, OnSave: "as that file says", Workloads: []string{}, Ports: append([]Port{}, img.Ports...)}
	if img.kept == "" {
		s.Source, s.OnSave = img.dockerfile, img.Update.String()
	}
	for _, w := range img.workloads {
		s.Workloads = append(s.Workloads, fmt.Sprintf("%s %s (%s)", w.GetKind(), w.GetName(), w.source))
	}
	return s
}

func adopt(ctx context.Context, domain project.Domain, portTaken func(int) bool) (adoption, error) {
	var a adoption
	r, err := walk(ctx, domain.Root)
	if err != nil {
		return a, err
	}
	for _, dir := range r.serviceDirs {
		if variable.MatchString(dir) {
			r.notef("%s is left out: services.yaml would read the $ in its path as a variable", dir)
		} else if file := path.Join(dir, services.ServiceFile); exists(r.abs(file)) {
			a.addKept(r, dir, file)
		} else if err := a.addService(r, dir); err != nil {
			r.notef("%s is left out: %v", dir, err)
		}
	}
	if len(a.Images) == 0 {
		return adoption{notes: r.notes}, nil
	}
	sources := r.chooseSources(domain.Project)
	for _, s := range sources {
		a.Resources = append(a.Resources, r.abs(s.path))
	}
	a.connect(sources)
	for _, img := range a.Images {
		if len(img.workloads) == 0 {
			img.Generated = freeObjectName(slug(img.Name), sources)
		}
		if img.kept == "" {
			a.forwardPorts(img, portTaken)
			img.Update = r.planUpdate(img)
			img.Update.Ignore = slices.Concat(img.Update.Ignore, img.ownFiles(relative(r.root, filepath.Dir(domain.Dir()))))
		}
	}
	a.notes = r.notes
	return a, nil
}

// ownFiles keeps edits to the project's settings from rebuilding an image whose context holds them.
func (img *image) ownFiles(clusters string) []string {
	if img.context != "." || !filepath.IsLocal(clusters) {
		return nil
	}
	return []string{clusters, services.CatalogFile}
}

func (a *adoption) addService(r *repository, dir string) error {
	i := slices.IndexFunc(dockerfileNames, func(name string) bool { return exists(r.abs(path.Join(dir, name))) })
	if i < 0 {
		return nil
	}
	img := &image{dir: dir, dockerfile: path.Join(dir, dockerfileNames[i])}
	if slices.ContainsFunc(a.Images, func(other *image) bool { return other.kept != "" && path.Dir(other.dockerfile) == dir }) {
		return nil // a lok8s.yaml further up builds it
	}
	text, err := r.read(img.dockerfile)
	if err != nil {
		return fmt.Errorf("%s: %w", dockerfileNames[i], err)
	}
	stages, err := parseDockerfile(text)
	if err != nil {
		return fmt.Errorf("%s: %w", dockerfileNames[i], err)
	}
	img.stage = stages[len(stages)-1]
	if dev := max(findStage(stages, "dev"), findStage(stages, "development")); dev >= 0 && dev < len(stages)-1 && stages[dev].command != "" {
		img.stage, img.Target = stages[dev], stages[dev].name
	}
	img.context = r.chooseContext(dir, stages)
	if (img.context != dir || dir == ".") && !mountsContext(text) {
		if copied, _ := r.copied(img.context, stages); !slices.Contains(copied, ".") {
			img.Only = copied
		}
	}
	img.Name = a.freeName(r.root, dir)
	a.Entries, a.Images = append(a.Entries, entry{img.Name, dir}), append(a.Images, img)
	return nil
}

// keptImage is as much of an existing lok8s.yaml as init needs. Lint judges the rest.
type keptImage struct {
	Name  string
	Build struct{ Context, Dockerfile string }
	Ports []Port
}

func (a *adoption) addKept(r *repository, dir, file string) {
	var kept struct {
		keptImage
		Components []keptImage
	}
	text, err := r.read(file)
	if err != nil || yaml.Unmarshal([]byte(text), &kept) != nil {
		r.notef("%s cannot be read: lo lint will say why", file)
	}
	kept.Name = a.freeName(r.root, dir)
	a.Entries = append(a.Entries, entry{kept.Name, dir})
	if len(kept.Components) == 0 {
		kept.Components = []keptImage{kept.keptImage}
	}
	for _, c := range kept.Components {
		if !filepath.IsLocal(c.Name) || strings.Contains(c.Name, "/") {
			continue
		}
		dockerfile := path.Join(dir, cmp.Or(c.Build.Dockerfile, path.Join(c.Build.Context, "Dockerfile")))
		a.Images = append(a.Images, &image{Name: c.Name, dir: dir, dockerfile: dockerfile, kept: file, Ports: c.Ports})
	}
}

// freeName gives a name that suits an image, a label and a Service.
func (a *adoption) freeName(root, dir string) string {
	if isHelperDir(dir) {
		dir = path.Dir(dir)
	}
	full := filepath.Join(root, dir)
	valid := func(text string) string {
		name := cmp.Or(slug(text), "app")
		if name[0] <= '9' {
			return "app-" + name
		}
		return name
	}
	taken := func(name string) bool {
		return slices.ContainsFunc(a.Entries, func(e entry) bool { return e.Name == name }) ||
			slices.ContainsFunc(a.Images, func(img *image) bool { return img.Name == name })
	}
	name := valid(filepath.Base(full))
	longer := valid(filepath.Base(filepath.Dir(full)) + "-" + filepath.Base(full))
	if taken(name) {
		name = longer
	}
	for n := 2; taken(name); n++ {
		name = fmt.Sprintf("%s-%d", longer, n)
	}
	return name
}

func freeObjectName(name string, sources []source) string {
	for _, s := range sources {
		for _, object := range s.objects {
			if object.GetName() == name && slices.Contains([]string{"Deployment", "StatefulSet", "Service"}, object.GetKind()) {
				return freeObjectName("dev-"+name, sources)
			}
		}
	}
	return name
}

// forwardPorts keeps each port's number where it can. One that needs root moves up: 80 becomes 8080.
func (a *adoption) forwardPorts(img *image, portTaken func(int) bool) {
	const firstUnprivileged, lastPort, shift = 1024, 65535, 8000
	taken := func(port int) bool {
		return slices.ContainsFunc(a.Images, func(other *image) bool {
			return slices.ContainsFunc(other.Ports, func(p Port) bool { return p.From == port })
		}) || portTaken(port)
	}
	wanted := img.containerPorts
	if len(wanted) == 0 {
		wanted = img.stage.ports
	}
	for i, to := range wanted {
		from := to
		if from < firstUnprivileged {
			from += shift
		}
		for from <= lastPort && taken(from) {
			from++
		}
		if from <= lastPort && slices.Index(wanted, to) == i {
			img.Ports = append(img.Ports, Port{From: from, To: to})
		}
	}
}
