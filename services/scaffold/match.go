package scaffold

import (
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"lok8s.dev/lo/clusters/spec"
)

// workload is an object that runs pods.
type workload struct {
	*unstructured.Unstructured
	source string
	pod    pod
}

type pod struct {
	Metadata struct{ Labels map[string]string }
	Spec     struct{ Containers, InitContainers []container }
}

type container struct {
	Image         string
	Command, Args []string
	Ports         []struct {
		ContainerPort int
		Protocol      string
	}
}

// label gives an object to a service, and rename gives a manifest's image the name of a built one.
type (
	label  struct{ Kind, Pattern, Namespace, Service string }
	rename struct{ From, To string }
)

func workloadsOf(sources []source) (all []workload) {
	for _, s := range sources {
		for _, object := range s.objects {
			var at []string
			switch object.GetKind() {
			case "Pod":
			case "Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job":
				at = []string{"spec", "template"}
			case "CronJob":
				at = []string{"spec", "jobTemplate", "spec", "template"}
			default:
				continue
			}
			w := workload{Unstructured: object, source: s.path}
			template, _, _ := unstructured.NestedFieldNoCopy(object.Object, at...)
			if data, err := json.Marshal(template); err == nil {
				_ = json.Unmarshal(data, &w.pod) // a field of the wrong type stays empty, and the cluster reports it
			}
			all = append(all, w)
		}
	}
	return all
}

// stockImage matches what a repository runs beside its own code.
var stockImage = regexp.MustCompile(`^(docker\.io/)?(library/|bitnami/)?(postgres(ql)?|mysql|mariadb|mongo(db)?|redis|valkey|memcached|` +
	`rabbitmq|nats|kafka|zookeeper|elasticsearch|nginx|httpd|traefik|haproxy|caddy|busybox|alpine|ubuntu|debian|node|python|golang)$`)

// matchImages decides which of the manifests' images each service builds. Stronger evidence goes first,
// and the weaker kinds count only when they point at one image.
func matchImages(images []*image, workloads []workload) map[string]*image {
	builders := map[string]*image{}
	for rank, fits := range []func(*image, workload, string) bool{
		func(img *image, _ workload, name string) bool { return name == img.Name },
		func(img *image, _ workload, name string) bool { return name == slug(path.Base(img.dir)) },
		func(img *image, w workload, _ string) bool { return w.GetName() == img.Name },
		func(img *image, _ workload, name string) bool { return strings.HasSuffix(name, "-"+img.Name) },
		func(img *image, w workload, _ string) bool { return within(img.dir, w.source) && img.dir != "." },
		func(*image, workload, string) bool { return len(images) == 1 },
	} {
		for _, img := range images {
			var found []string
			for _, w := range workloads {
				for _, c := range w.pod.Spec.Containers {
					name := imageRepository(c.Image)
					if name != "" && builders[name] == nil && !stockImage.MatchString(name) && fits(img, w, slug(path.Base(name))) {
						found = append(found, name)
					}
				}
			}
			slices.Sort(found)
			if found = slices.Compact(found); img.matched || len(found) > 1 && rank > 0 {
				continue
			}
			for _, name := range found {
				builders[name], img.matched = img, true
			}
		}
	}
	return builders
}

// plainImage is a reference that kustomize can take apart.
var plainImage = regexp.MustCompile(`^[\w./:@-]+$`)

// connect gives each service its workloads, and the Services that lead to them.
func (a *adoption) connect(sources []source) {
	workloads := workloadsOf(sources)
	builders := matchImages(a.Images, workloads)
	for _, w := range workloads {
		var owner *image
		for _, c := range slices.Concat(w.pod.Spec.Containers, w.pod.Spec.InitContainers) {
			img := builders[imageRepository(c.Image)]
			if img == nil {
				continue
			}
			change := rename{imageRepository(c.Image), spec.BuildHost + "/" + img.Name}
			if !plainImage.MatchString(c.Image) {
				change.From = regexp.QuoteMeta(c.Image) // kustomize reads the name as a pattern
			}
			if change.From != change.To && !slices.Contains(a.Renames, change) {
				a.Renames = append(a.Renames, change)
			}
			if owner == nil {
				owner = img
				img.runsIn(w, c)
			}
		}
		if owner != nil {
			a.addLabel(w.Unstructured, owner)
			a.labelServices(sources, w, owner)
		}
	}
}

func (a *adoption) labelServices(sources []source, w workload, owner *image) {
	for _, s := range sources {
		for _, object := range s.objects {
			selector, _, _ := unstructured.NestedStringMap(object.Object, "spec", "selector")
			selects := object.GetKind() == "Service" && object.GetNamespace() == w.GetNamespace() && len(selector) > 0
			for key, value := range selector {
				selects = selects && w.pod.Metadata.Labels[key] == value
			}
			if selects {
				a.addLabel(object, owner)
			}
		}
	}
}

func (a *adoption) addLabel(object *unstructured.Unstructured, owner *image) {
	l := label{object.GetKind(), regexp.QuoteMeta(object.GetName()), object.GetNamespace(), owner.Name}
	if !slices.ContainsFunc(a.Labels, func(other label) bool { other.Service = l.Service; return other == l }) {
		a.Labels = append(a.Labels, l)
	}
}

// runsIn records a workload. The first that has ports, or else the first of all, is the main one.
func (img *image) runsIn(w workload, c container) {
	var ports []int
	for _, port := range c.Ports {
		if port.ContainerPort > 0 && (port.Protocol == "" || port.Protocol == "TCP") {
			ports = append(ports, port.ContainerPort)
		}
	}
	img.workloads = append(img.workloads, w)
	lasts := func(w workload) bool { return !strings.HasSuffix(w.GetKind(), "Job") }
	if last := len(img.workloads) - 1; last == 0 || len(img.containerPorts) == 0 && (len(ports) > 0 || lasts(w) && !lasts(img.workloads[0])) {
		img.workloads[0], img.workloads[last] = w, img.workloads[0]
		img.containerPorts, img.command = ports, strings.Join(slices.Concat(c.Command, c.Args), " ")
		if len(c.Command) == 0 && len(c.Args) > 0 {
			img.command = img.stage.entrypoint + " " + img.command
		}
	}
}
