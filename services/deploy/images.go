package deploy

import (
	"strings"

	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/services"
)

func (d *division) imageOf(component string) string { return d.catalog.Prefix + "/" + component }

// resolveImages swaps pinned and pulled images in, and lists the builds. The image of a
// service that is off is still provided while another workload runs it.
func (d *division) resolveImages() []Build {
	swaps := map[string]string{}
	for _, service := range d.catalog.Services {
		if service.Source == services.Pinned || service.Source == services.Pulled {
			swaps[d.imageOf(service.Name)] = service.Image
		}
	}
	inWorkload, inKept := map[string]bool{}, map[string]*item{}
	for _, it := range d.items {
		eachContainer(it.Unstructured.Object, func(container map[string]any, image string) {
			switch swap := swaps[image]; {
			case swap != "":
				container["image"] = swap
			case it.class == workload:
				inWorkload[image] = true
			default:
				inKept[image] = it
			}
		})
	}
	var builds []Build
	for _, service := range d.catalog.Services {
		for _, component := range service.Components {
			image := d.imageOf(component.Name)
			if component.Build == nil || !service.Enabled && !inWorkload[image] {
				continue
			}
			if it := inKept[image]; it != nil {
				d.findings.Add(finding.Warnf(it.Pos, "%s names the image %s, but built images reach only Kubernetes' own workloads", it, image).
					WithHint("Run it in a Deployment, or pin the service to an image in services.yaml."))
			} else if !inWorkload[image] {
				d.findings.Add(finding.Warnf(component.Pos, "no manifest uses the image %s", image).
					WithHint("Write `image: %s` in the container that should run it.", image))
			}
			builds = append(builds, d.buildOf(service.Name, component))
		}
	}
	return builds
}

// Supervisor is the script that images with restart_container have in front of their
// entrypoint. It runs its arguments, and again after each sync.
const Supervisor = "/.lo-supervise"

func (d *division) buildOf(service string, component services.Component) Build {
	planned := Build{Image: d.imageOf(component.Name), Service: service, Build: *component.Build}
	if planned.LiveUpdate.Restart {
		d.supervise(&planned)
	}
	return planned
}

// supervise puts the Supervisor before each command that replaces the image's entrypoint.
// Tilt's entrypoint and container_args would undo that, so they are applied here instead.
func (d *division) supervise(build *Build) {
	fields := map[string]string{"entrypoint": "command", "container_args": "args"}
	overrides := map[string]services.OptionValue{}
	var others []services.Option
	for _, option := range build.Options {
		if field := fields[option.Name]; field != "" {
			overrides[field] = option.Value
		} else {
			others = append(others, option)
		}
	}
	build.Options = others
	for _, it := range d.items {
		if it.class != workload {
			continue
		}
		eachContainer(it.Unstructured.Object, func(container map[string]any, image string) {
			if image != build.Image {
				return
			}
			for field, value := range overrides {
				container[field] = commandLine(value)
			}
			if command, _ := container["command"].([]any); len(command) > 0 {
				container["command"] = append([]any{"sh", Supervisor}, command...)
			}
		})
	}
}

// commandLine reads a command as Tilt does: a list as it is, and text through the shell.
func commandLine(value services.OptionValue) []any {
	words := []any{}
	switch value := value.(type) {
	case services.Text:
		words = append(words, "sh", "-c", string(value))
	case services.TextList:
		for _, word := range value {
			words = append(words, word)
		}
	}
	return words
}

func usesImage(it *item, wanted string) (uses bool) {
	eachContainer(it.Unstructured.Object, func(_ map[string]any, image string) { uses = uses || image == wanted })
	return uses
}

// eachContainer visits the containers at any depth, with their image less its tag and digest.
func eachContainer(value any, visit func(container map[string]any, image string)) {
	switch value := value.(type) {
	case []any:
		for _, inner := range value {
			eachContainer(inner, visit)
		}
	case map[string]any:
		for key, inner := range value {
			if key != "containers" && key != "initContainers" {
				eachContainer(inner, visit)
				continue
			}
			list, _ := inner.([]any)
			for _, entry := range list {
				container, _ := entry.(map[string]any)
				if image, named := container["image"].(string); named {
					visit(container, repository(image))
				}
			}
		}
	}
}

func repository(image string) string {
	image, _, _ = strings.Cut(image, "@")
	if colon := strings.LastIndexByte(image, ':'); colon > strings.LastIndexByte(image, '/') {
		return image[:colon]
	}
	return image
}
