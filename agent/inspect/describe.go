package inspect

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/clusters/kube"
	"lok8s.dev/lo/internal/termtext"
)

// Describe puts a workload in words: headings at the margin, and their facts indented.
// It reads no Secret, so it can show none of their values.
func Describe(ctx context.Context, client *kube.Client, ref api.WorkloadRef) (api.Description, error) {
	w, err := find(ctx, client, ref, kindService)
	if err != nil {
		return api.Description{}, err
	}
	var text page
	text.overview(w)
	spec := w.template().Spec
	for _, c := range spec.InitContainers {
		text.container("Init container", c)
	}
	for _, c := range spec.Containers {
		text.container("Container", c)
	}
	text.section("Volumes", each(spec.Volumes, volume.String))
	text.section("Services", each(w.services, service.String))
	if w.object != nil {
		text.section("Conditions", each(w.object.Status.Conditions, condition.String))
	}
	text.section("Pods", podLines(ctx, client, w.pods))
	return api.Description{Lines: each(text, termtext.Line)}, nil
}

type page []string

// field writes a value a line, with the label before the first. Empty values are left out.
func (p *page) field(label string, values ...string) {
	for _, value := range values {
		if value != "" {
			*p = append(*p, fmt.Sprintf("  %-10s %s", label, value))
			label = ""
		}
	}
}

func (p *page) section(heading string, lines []string) {
	if len(lines) > 0 {
		*p = append(*p, "", heading)
		*p = append(*p, each(lines, func(line string) string { return "  " + line })...)
	}
}

func (p *page) overview(w *workload) {
	summary, made := w.summary(), w.template()
	*p = append(*p, w.ref.Kind+" "+w.ref.Namespace+"/"+w.ref.Name)
	p.field("ready", fmt.Sprintf("%d of %d", summary.Ready, summary.Desired))
	p.field("state", summary.Detail)
	p.field("created", summary.Created.Local().Format(time.DateTime))
	if w.object != nil {
		p.field("schedule", w.object.Spec.Schedule)
	}
	p.field("account", made.Spec.ServiceAccountName)
	p.field("labels", pairs(made.Metadata.Labels, "=")...)
}

func (p *page) container(heading string, c container) {
	*p = append(*p, "", heading+" "+c.Name)
	p.field("image", c.Image)
	p.field("command", commandLine(c.Command))
	p.field("args", commandLine(c.Args))
	p.field("directory", c.WorkingDir)
	p.field("ports", strings.Join(each(c.Ports, containerPort.String), ", "))
	p.field("env", c.environment()...)
	p.field("mounts", c.mounts()...)
	p.field("requests", strings.Join(pairs(c.Resources.Requests, " "), ", "))
	p.field("limits", strings.Join(pairs(c.Resources.Limits, " "), ", "))
	p.field("startup", c.StartupProbe.String())
	p.field("readiness", c.ReadinessProbe.String())
	p.field("liveness", c.LivenessProbe.String())
}

// diagnosedPods bounds the extra requests for a workload with many broken pods.
const diagnosedPods = 3

func podLines(ctx context.Context, client *kube.Client, pods []pod) []string {
	var lines []string
	diagnosed := 0
	for _, p := range pods {
		s := p.summary()
		line := s.Name + "  " + s.Status
		if s.Status == "Running" && !s.Ready {
			line += ", not ready"
		}
		if s.Restarts > 0 {
			line += fmt.Sprintf(", restarted %d×", s.Restarts)
		}
		lines = append(lines, strings.TrimSpace(line+"  "+s.IP+"  "+s.Node))
		t := troubleOf(p)
		cause := t.String()
		if t.symptom != explained && diagnosed < diagnosedPods {
			cause = diagnose(ctx, client, p)
			diagnosed++
		}
		if cause != "" {
			lines = append(lines, "  "+cause)
		}
	}
	return lines
}

func (c container) environment() []string {
	var lines []string
	for _, from := range c.EnvFrom {
		if from.ConfigMapRef != nil {
			lines = append(lines, from.Prefix+"* from ConfigMap "+from.ConfigMapRef.Name)
		}
		if from.SecretRef != nil {
			lines = append(lines, from.Prefix+"* from Secret "+from.SecretRef.Name)
		}
	}
	return append(lines, each(c.Env, variable.String)...)
}

func (c container) mounts() []string {
	var lines []string
	for _, mount := range c.VolumeMounts {
		line := mount.MountPath + " from " + strings.TrimSuffix(mount.Name+"/"+mount.SubPath, "/")
		if mount.ReadOnly {
			line += ", read-only"
		}
		lines = append(lines, line)
	}
	return lines
}

func (v variable) String() string {
	switch from := v.ValueFrom; {
	case from == nil:
		return v.Name + "=" + shortLine(v.Value)
	case from.SecretKeyRef != nil:
		return v.Name + " from Secret " + from.SecretKeyRef.Name + ", key " + from.SecretKeyRef.Key
	case from.ConfigMapKeyRef != nil:
		return v.Name + " from ConfigMap " + from.ConfigMapKeyRef.Name + ", key " + from.ConfigMapKeyRef.Key
	case from.FieldRef != nil:
		return v.Name + " from " + from.FieldRef.FieldPath
	case from.ResourceFieldRef != nil:
		return v.Name + " from " + from.ResourceFieldRef.Resource
	default:
		return v.Name
	}
}

func (p containerPort) String() string {
	return strings.TrimSpace(fmt.Sprintf("%d/%s %s", p.ContainerPort, cmp.Or(p.Protocol, "TCP"), p.Name))
}

func (p *probe) String() string {
	var action string
	switch {
	case p == nil:
		return ""
	case p.Exec != nil:
		action = "run " + commandLine(p.Exec.Command)
	case p.HTTPGet != nil:
		action = "GET :" + p.HTTPGet.Port.String() + p.HTTPGet.Path
	case p.TCPSocket != nil:
		action = "connect to :" + p.TCPSocket.Port.String()
	case p.GRPC != nil:
		action = "gRPC :" + p.GRPC.Port.String()
	}
	if p.InitialDelaySeconds > 0 {
		action += fmt.Sprintf(" after %ds,", p.InitialDelaySeconds)
	}
	return fmt.Sprintf("%s every %ds, fails at %d misses", action, p.PeriodSeconds, p.FailureThreshold)
}

func (v volume) String() string {
	switch {
	case v.ConfigMap != nil:
		return v.Name + ": ConfigMap " + v.ConfigMap.Name
	case v.Secret != nil:
		return v.Name + ": Secret " + v.Secret.SecretName
	case v.PersistentVolumeClaim != nil:
		return v.Name + ": claim " + v.PersistentVolumeClaim.ClaimName
	case v.HostPath != nil:
		return v.Name + ": " + v.HostPath.Path + " on the node"
	case v.EmptyDir != nil:
		return v.Name + ": empty directory"
	case v.Projected != nil:
		return v.Name + ": projected"
	case v.DownwardAPI != nil:
		return v.Name + ": fields of the pod"
	case v.Ephemeral != nil:
		return v.Name + ": a claim for each pod"
	default:
		return v.Name
	}
}

func (s service) String() string {
	ports := each(s.Spec.Ports, func(p servicePort) string {
		return fmt.Sprintf("%d/%s → %s", p.Port, cmp.Or(p.Protocol, "TCP"), p.TargetPort.String())
	})
	return s.Metadata.Name + "  " + s.Spec.Type + " " + s.Spec.ClusterIP + "  " + strings.Join(ports, ", ")
}

func (c condition) String() string {
	return strings.TrimSpace(c.Type + "=" + c.Status + "  " + cmp.Or(c.Message, c.Reason))
}

func commandLine(words []string) string { return shellescape.QuoteCommand(words) }

func pairs(values map[string]string, separator string) []string {
	return each(slices.Sorted(maps.Keys(values)), func(key string) string { return key + separator + values[key] })
}

func each[T any](list []T, text func(T) string) []string {
	lines := make([]string, len(list))
	for i, item := range list {
		lines[i] = text(item)
	}
	return lines
}
