package deploy

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const (
	// configAnnotation changes, on a pod template, when the pods must be replaced.
	configAnnotation = "lok8s.dev/config-digest"
	// configVariable does the same for a bare Pod, which an annotation would not restart.
	configVariable = "LOK8S_CONFIG_DIGEST"
)

// findUses gives each workload the passive objects that it names or shares a label with,
// and marks it with the content of the ConfigMaps and Secrets that it names.
func (d *division) findUses(salt []byte) {
	type address struct{ namespace, kindAndName string }
	byAddress, grants := map[address]*item{}, map[string][]*item{}
	for _, it := range d.items {
		if it.class == passive || it.class == durable {
			byAddress[address{it.GetNamespace(), it.GetKind() + "/" + it.GetName()}] = it
		}
		if it.class == passive && it.label != "" && strings.Contains(it.GetKind(), "Role") {
			grants[it.label] = append(grants[it.label], it)
		}
	}
	for _, g := range where(d.groups, func(g *group) bool { return g.Workload != nil }) {
		named := map[string]bool{}
		collectNames(g.Workload.Object["spec"], "", named)
		used := slices.Clone(grants[g.label])
		for _, name := range slices.Sorted(maps.Keys(named)) {
			for _, namespace := range []string{g.Workload.GetNamespace(), ""} {
				if it := byAddress[address{namespace, name}]; it != nil {
					used = append(used, it)
				}
			}
		}
		for _, it := range where(used, func(it *item) bool { return it.class == passive }) {
			g.Uses = append(g.Uses, it.Unstructured)
		}
		markConfig(g.Workload, where(used, func(it *item) bool { return it.class == durable }), salt)
	}
}

// collectNames notes, as Kind/name, the objects that a workload's spec refers to.
func collectNames(value any, key string, named map[string]bool) {
	switch value := value.(type) {
	case string:
		switch key {
		case "serviceAccountName", "serviceAccount":
			named["ServiceAccount/"+value] = true
		case "priorityClassName":
			named["PriorityClass/"+value] = true
		case "secretName":
			named["Secret/"+value] = true
		}
	case []any:
		for _, inner := range value {
			collectNames(inner, key, named)
		}
	case map[string]any:
		switch name, _ := value["name"].(string); key {
		case "configMap", "configMapRef", "configMapKeyRef":
			named["ConfigMap/"+name] = true
		case "secret", "secretRef", "secretKeyRef":
			named["Secret/"+name] = true
		}
		for innerKey, inner := range value {
			collectNames(inner, innerKey, named)
		}
	}
}

// markConfig makes the pod template depend on the content of configs. A Job's depends on
// its whole spec too, because only a new template runs it again.
func markConfig(workload *unstructured.Unstructured, configs []*item, salt []byte) {
	kind := workload.GetKind()
	if len(configs) == 0 && kind != "Job" {
		return
	}
	mac := hmac.New(sha256.New, salt)
	encoder := json.NewEncoder(mac) // it cannot fail on what was decoded from JSON
	if kind == "Job" {
		_ = encoder.Encode(workload.Object["spec"])
	}
	for _, config := range configs {
		if config.GetKind() == "Secret" && len(salt) == 0 {
			continue // anyone could check a guess against the digest
		}
		for _, field := range []string{"data", "binaryData", "stringData"} {
			_ = encoder.Encode(config.Unstructured.Object[field])
		}
	}
	digest := hex.EncodeToString(mac.Sum(nil)[:8])
	switch kind {
	case "Pod":
		containers, _ := descend(workload.Object, "spec")["containers"].([]any)
		for _, entry := range containers {
			if container, isMap := entry.(map[string]any); isMap {
				env, _ := container["env"].([]any)
				container["env"] = append(env, map[string]any{"name": configVariable, "value": digest})
			}
		}
	case "CronJob":
		descend(workload.Object, "spec", "jobTemplate", "spec", "template", "metadata", "annotations")[configAnnotation] = digest
	default:
		descend(workload.Object, "spec", "template", "metadata", "annotations")[configAnnotation] = digest
	}
}

// descend returns the map at path. It makes those that are missing or null, as in "annotations:".
func descend(fields map[string]any, path ...string) map[string]any {
	for _, key := range path {
		inner, isMap := fields[key].(map[string]any)
		if !isMap {
			inner = map[string]any{}
			if fields[key] == nil { // anything else stays, for the cluster to refuse
				fields[key] = inner
			}
		}
		fields = inner
	}
	return fields
}
