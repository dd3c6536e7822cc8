package lo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"lok8s.dev/lo/clusters/kube"
	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/finding"
)

const (
	customDNSDir = "/etc/coredns/custom"
	// dnsAnnotation is on CoreDNS's pods, so that a new configuration, and only that, rolls them.
	dnsAnnotation = "lok8s.dev/dns-config"
	// dnsRolloutLimit is for a cluster that is already up, where a new pod takes seconds.
	dnsRolloutLimit = 90 * time.Second
)

// dnsDeploymentPatch keeps the old pod until the new one is ready, so a faulty configuration breaks nothing.
const dnsDeploymentPatch = `{"spec": {
  "replicas": 1,
  "strategy": {"rollingUpdate": {"maxUnavailable": 0, "maxSurge": 1}},
  "template": {
    "metadata": {"annotations": {%q: %q}},
    "spec": {
      "containers": [{"name": "coredns", "volumeMounts": [{"name": "custom", "mountPath": %q, "readOnly": true}]}],
      "volumes": [{"name": "custom", "configMap": {"name": "coredns-custom", "optional": true}}]
    }
  }
}}`

const hostBlock = `%s:53 {
    errors
    template IN %s {
        answer "{{ .Name }} 30 IN %[2]s %[3]s"
    }
    template IN %[4]s {
        rcode NOERROR
    }
    forward . /etc/resolv.conf
}
`

func coreDNS(apiVersion, kind string) kube.Ref {
	return kube.Ref{APIVersion: apiVersion, Kind: kind, Namespace: "kube-system", Name: "coredns"}
}

// dnsFiles is the data of the ConfigMap coredns-custom.
func dnsFiles(c spec.CoreDNS) map[string]string {
	files := map[string]string{}
	maps.Copy(files, c.Imported)
	// An imported file of the same name keeps its text.
	add := func(name, text string) {
		if text != "" {
			files[name] = strings.TrimPrefix(files[name]+"\n"+text, "\n")
		}
	}
	for i, host := range c.Hosts {
		answered, empty := "A", "AAAA"
		if host.Target.Is6() {
			answered, empty = empty, answered
		}
		add(fmt.Sprintf("host-%d.server", i), fmt.Sprintf(hostBlock, host.Name, answered, host.Target, empty))
	}
	add("inline.server", c.Servers)
	add("inline.override", c.Overrides)
	return files
}

func dnsHash(files map[string]string) string { return hashFiles(files)[:16] }

// withImports adds the two imports to a Corefile, and keeps all else that is in it.
func withImports(corefile string) (string, error) {
	const opening = ".:53 {\n"
	overrides, servers := "import "+customDNSDir+"/*.override", "import "+customDNSDir+"/*.server"
	if !strings.Contains(corefile, overrides) {
		before, after, found := strings.Cut("\n"+corefile, "\n"+opening)
		if !found {
			return "", finding.Failf("the cluster's Corefile has no .:53 block for spec.coredns to extend").
				WithHint("Restore that block in the ConfigMap kube-system/coredns.")
		}
		corefile = (before + "\n" + opening + "    " + overrides + "\n" + after)[1:]
	}
	if !strings.Contains(corefile, servers) {
		corefile = strings.TrimRight(corefile, "\n") + "\n" + servers + "\n"
	}
	return corefile, nil
}

// applyDNS writes only what differs, and reports whether CoreDNS is being rolled.
func applyDNS(ctx context.Context, client *kube.Client, wanted spec.CoreDNS) (rolled bool, err error) {
	files := dnsFiles(wanted)
	if _, err := client.Apply(ctx, []*unstructured.Unstructured{kube.ConfigMap("kube-system", "coredns-custom", files)}, ""); err != nil {
		return false, err
	}
	if err := importCustomDNS(ctx, client); err != nil {
		return false, err
	}
	if running, err := runningDNSHash(ctx, client); err != nil || running == dnsHash(files) {
		return false, err
	}
	patch := fmt.Appendf(nil, dnsDeploymentPatch, dnsAnnotation, dnsHash(files), customDNSDir)
	return true, client.Patch(ctx, coreDNS("apps/v1", "Deployment"), patch)
}

func importCustomDNS(ctx context.Context, client *kube.Client) error {
	ref := coreDNS("v1", "ConfigMap")
	configMap, err := client.Get(ctx, ref)
	if err != nil {
		return err
	}
	corefile, _, _ := unstructured.NestedString(configMap.Object, "data", "Corefile")
	extended, err := withImports(corefile)
	if err != nil || extended == corefile {
		return err
	}
	patch, err := json.Marshal(map[string]map[string]string{"data": {"Corefile": extended}})
	if err != nil {
		return err
	}
	return client.Patch(ctx, ref, patch)
}

func runningDNSHash(ctx context.Context, client *kube.Client) (string, error) {
	deployment, err := client.Get(ctx, coreDNS("apps/v1", "Deployment"))
	if err != nil {
		return "", err
	}
	hash, _, err := unstructured.NestedString(deployment.Object, "spec", "template", "metadata", "annotations", dnsAnnotation)
	return hash, err
}

// awaitDNS is more patient with nodes that have only just started.
func awaitDNS(ctx context.Context, client *kube.Client, justStarted bool) error {
	limit := dnsRolloutLimit
	if justStarted {
		limit *= 2
	}
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err := client.WaitRollout(limited, coreDNS("apps/v1", "Deployment"))
	if err == nil || errors.Is(ctx.Err(), context.Canceled) {
		return err
	}
	return finding.Failf("CoreDNS does not become ready: %s", err).
		WithHint("Check spec.coredns and the files that it imports. CoreDNS names the fault in its log:\nkubectl logs -n kube-system -l k8s-app=kube-dns")
}
