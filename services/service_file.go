package services

import (
	"errors"
	"io/fs"
	"path/filepath"
	"regexp"

	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/yamldoc"
)

// fileReader is one reading of one service's lok8s.yaml.
type fileReader struct {
	*loader
	*draft
}

const buildHint = "The least that a service needs is build: {context: .}."

func (l *loader) readServiceFile(d *draft) {
	reader := newReader("the service")
	path := filepath.Join(d.Dir, ServiceFile)
	r := fileReader{l, d}
	document, err := l.open(reader, path)
	switch {
	case err == nil:
		r.readDocument(document)
		d.findings = reader.Findings()
	case !errors.Is(err, fs.ErrNotExist):
		d.findings = finding.From(err)
		if errors.Is(err, yamldoc.ErrEmpty) {
			d.findings[0].Hint = buildHint
		}
	case r.willBuild():
		d.findings.Add(finding.Warnf(d.Pos, "%s has no %s, so its image is not built", d.Name, l.project.Rel(path)).
			WithHint("Create that file, correct the service's path, or pin an image. %s", buildHint))
	}
}

// willBuild says whether files and variables that only a build needs are worth a warning.
func (r fileReader) willBuild() bool { return r.Enabled && r.Source == Built }

func (r fileReader) readDocument(document yamldoc.Value) {
	top := document.Map()
	build, components := top.Get("build"), top.Get("components")
	switch {
	case build.IsSet() && components.IsSet():
		components.Fail("cannot be set together with build", "Keep build for one image, or move it into a component.")
	case !build.IsSet() && !components.IsSet() && document.IsMap():
		document.Fail("needs build or components", buildHint)
	}
	if components.IsSet() {
		r.readComponents(components)
		for _, key := range []string{"ports", "links", "workloads"} {
			if misplaced := top.Get(key); misplaced.IsSet() {
				misplaced.Warn("has no effect beside components", "Move it into the component that it belongs to.")
			}
		}
	} else {
		r.Components = []Component{r.readComponent(r.Name, top)}
	}
	r.readTilt(top.Get("tilt").Map())
}

func (r fileReader) readComponents(list yamldoc.Value) {
	r.Components = yamldoc.Each(list.List(), func(item yamldoc.Value) Component {
		m := item.Map()
		field := m.Get("name").Required("It names the image, and the lok8s.dev/name label of the component's objects.")
		m.Get("build").Required(buildHint)
		name := field.Match("", imageName)
		r.names = append(r.names, located[string]{name, field.Pos()})
		return r.readComponent(name, m)
	})
	if list.IsList() && len(r.Components) == 0 {
		list.Fail("is empty", "List at least one component, or use build.")
	}
}

var workloadName = yamldoc.Format{
	Pattern: regexp.MustCompile(`^[^\s\pC]+$`), MaxLength: 253, Name: "the name of a workload",
}

func (r fileReader) readComponent(name string, m *yamldoc.Map) Component {
	component := Component{
		Name:      name,
		Pos:       m.Get("build").KeyPos(),
		Build:     r.readBuild(m.Get("build").Map()),
		Ports:     yamldoc.Each(m.Get("ports").List(), r.readPort),
		Links:     yamldoc.Each(m.Get("links").List(), readLink),
		Workloads: yamldoc.Matches(m.Get("workloads").List(), workloadName),
	}
	if r.Source != Built {
		component.Build = nil
	}
	return component
}

func (r fileReader) readPort(item yamldoc.Value) Port {
	if !item.IsMap() {
		item.Reject("a map", "Write {from: <port on localhost>, to: <port in the container>}.")
		return Port{}
	}
	m := item.Map()
	from := m.Get("from").Required("It is the port on localhost.")
	port := Port{
		Host:      from.Int(0, 1, 65535),
		Container: m.Get("to").Required("It is the port in the container.").Int(0, 1, 65535),
	}
	r.ports = append(r.ports, located[int]{port.Host, from.Pos()})
	return port
}

var linkURL = yamldoc.Format{
	Pattern: regexp.MustCompile(`^[^\s\pC]+$`), Name: "a URL", Hint: "Write a space as %20.",
}

func readLink(item yamldoc.Value) Link {
	if !item.IsMap() {
		return Link{URL: item.Match("", linkURL)}
	}
	m := item.Map()
	return Link{URL: m.Get("url").Required("A link is a URL, or {url, name}.").Match("", linkURL), Name: m.Get("name").Text("")}
}
