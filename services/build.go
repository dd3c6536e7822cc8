package services

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/internal/yamldoc"
)

const (
	serviceDockerfile    = "lok8s.Dockerfile"
	productionDockerfile = "Dockerfile"
)

var (
	variableName = yamldoc.Format{
		Pattern: regexp.MustCompile(`^[A-Za-z_]\w*$`), Name: "the name of an environment variable",
	}
	containerPath = yamldoc.Format{
		Pattern: regexp.MustCompile(`^/[^\x00]*$`), Name: "an absolute path", Hint: "Start it with /, as in /app/src.",
	}
)

func (r fileReader) readBuild(m *yamldoc.Map) *Build {
	context := m.Get("context")
	build := &Build{
		Context: project.Resolve(r.Dir, context.Text(".")),
		Args:    r.readArgs(m.Get("build_args")),
		Options: readOptions(m, dockerBuildOptions),
	}
	hasContext := r.expectFile(context, build.Context)
	dockerfile := m.Get("dockerfile")
	if !m.Get("dockerfile_contents").IsSet() {
		if build.Dockerfile = r.chooseDockerfile(dockerfile, build.Context); hasContext {
			r.expectFile(dockerfile, build.Dockerfile)
		}
	} else if dockerfile.IsSet() {
		dockerfile.Fail("cannot be set together with dockerfile_contents", "Keep one of the two.")
	}
	if liveUpdate := r.readLiveUpdate(m.Get("live_update"), build.Context); !r.production {
		build.LiveUpdate = liveUpdate
	}
	return build
}

// chooseDockerfile applies the default and the production mode.
func (r fileReader) chooseDockerfile(field yamldoc.Value, context string) string {
	if !field.IsSet() {
		if own := filepath.Join(r.Dir, serviceDockerfile); !r.production && r.probe(own) {
			return own
		}
		return filepath.Join(context, productionDockerfile)
	}
	path := project.Resolve(r.Dir, field.Text(""))
	dir, name := filepath.Split(path)
	if !r.production || !strings.Contains(name, serviceDockerfile) {
		return path
	}
	production := dir + strings.Replace(name, serviceDockerfile, productionDockerfile, 1)
	if r.probe(production) {
		return production
	}
	if r.willBuild() {
		field.Warn("is used in production mode, because "+yamldoc.Quote(r.project.Rel(production))+" does not exist",
			"Create that file, or write dockerfile: service in services.yaml.")
	}
	return path
}

// probe reports whether a file exists on which the result depends.
func (r fileReader) probe(path string) bool {
	r.inputs.Add(path)
	_, err := os.Stat(path)
	return err == nil
}

// expectFile warns about a missing path. Only then is it an input: once it is there,
// its content is the build's concern.
func (r fileReader) expectFile(field yamldoc.Value, path string) bool {
	_, err := os.Stat(path)
	if err != nil && r.willBuild() {
		r.inputs.Add(path)
		field.Warn("points at "+yamldoc.Quote(r.project.Rel(path))+", which does not exist", "Paths count from the service's directory.")
	}
	return err == nil
}

func (r fileReader) readArgs(list yamldoc.Value) []string {
	if list.IsMap() {
		list.Reject("a list of variable names", "Write [NAME], and export NAME: values come from the environment.")
		return nil
	}
	var names []string
	for _, item := range list.List() {
		if written, _, hasValue := strings.Cut(item.Text(""), "="); hasValue {
			// The value may be secret, so it stays out of the message.
			item.Fail("must be a name without a value", "Write "+yamldoc.Quote(written)+", and export that variable.")
			continue
		}
		name := item.Match("", variableName)
		if name == "" || slices.Contains(names, name) {
			continue
		}
		names = append(names, name)
		if r.Source == Built {
			r.variables[name] = true
		}
		if _, set := r.env[name]; !set && r.willBuild() {
			item.Warn("names "+name+", which is not set", "Export it before lo up, or the image cannot be built.")
		}
	}
	return names
}

func (r fileReader) readLiveUpdate(block yamldoc.Value, context string) LiveUpdate {
	m := block.Map()
	update := LiveUpdate{
		Sync: yamldoc.Each(m.Get("sync").OneOrList(), func(item yamldoc.Value) Sync {
			step := item.Map()
			return Sync{
				Local:  r.contextPath(step.Get("local_path").Required("It is the file or directory to copy."), context),
				Remote: step.Get("remote_path").Required("It is the place in the container.").Match("", containerPath),
			}
		}),
		Run: yamldoc.Each(m.Get("run").OneOrList(), func(item yamldoc.Value) Run {
			step := item.Map()
			return Run{
				Command:  step.Get("cmd").Required("It is a shell command for the container.").Text(""),
				Triggers: r.paths(step.Get("trigger").OneOrList()),
				EchoOff:  step.Get("echo_off").Bool(false),
			}
		}),
		Restart: readRestart(m.Get("restart_container")),
	}
	for _, item := range m.Get("fall_back_on").OneOrList() {
		for _, file := range item.Map().Get("files").Required("List the files whose change needs a full build.").OneOrList() {
			update.FallBackOn = append(update.FallBackOn, r.contextPath(file, context))
		}
	}
	if len(update.Sync) == 0 && len(update.Run) == 0 {
		if update.Restart || len(update.FallBackOn) > 0 {
			block.Warn("has neither sync nor run, so every change is a full build", "Add a sync step, or remove live_update.")
		}
		return LiveUpdate{}
	}
	return update
}

// readRestart takes {}, and true or false too.
func readRestart(v yamldoc.Value) bool {
	if v.IsMap() {
		v.Map() // it has no keys to ask for, so any is reported
		return true
	}
	return v.Bool(false)
}

// contextPath reads a path that Tilt has to watch, which it does only inside the build context.
func (r fileReader) contextPath(field yamldoc.Value, context string) string {
	written := field.Text("")
	if written == "" {
		return ""
	}
	path := project.Resolve(r.Dir, written)
	if inside, err := filepath.Rel(context, path); err != nil || !filepath.IsLocal(inside) {
		field.Fail("lies outside the build context, "+yamldoc.Quote(r.project.Rel(context)),
			"Changes are seen only inside it: widen build.context. Both paths count from the service's directory.")
	} else {
		r.expectFile(field, path)
	}
	return path
}
