package deploy

import (
	"strings"

	"lok8s.dev/lo/clusters/build"
)

// class says how the objects of a kind are treated.
type class int

const (
	// custom kinds are unknown, and an operator may keep data for them.
	custom class = iota
	// durable kinds are Kubernetes' own, and not known to be stateless.
	durable
	// workload kinds run pods.
	workload
	// passive kinds do nothing until a pod uses them, and any service's pod may.
	passive
	// attached kinds lead to a workload or act on it, and are pointless without it.
	attached
)

func (c class) kept() bool { return c == custom || c == durable }

// stateless is the allow-list of what Tilt may delete and make again. ConfigMaps are not
// on it: Tilt orders first deploys only, so a pod could start before its new settings.
var stateless = map[string]class{
	"Pod": workload, "ReplicationController": workload,
	"Deployment.apps": workload, "StatefulSet.apps": workload, "DaemonSet.apps": workload, "ReplicaSet.apps": workload,
	"Job.batch": workload, "CronJob.batch": workload,

	"ServiceAccount": passive, "PriorityClass.scheduling.k8s.io": passive,
	"Role.rbac.authorization.k8s.io": passive, "RoleBinding.rbac.authorization.k8s.io": passive,
	"ClusterRole.rbac.authorization.k8s.io": passive, "ClusterRoleBinding.rbac.authorization.k8s.io": passive,

	"Service": attached, "Endpoints": attached, "EndpointSlice.discovery.k8s.io": attached,
	"Ingress.networking.k8s.io": attached, "NetworkPolicy.networking.k8s.io": attached,
	"HorizontalPodAutoscaler.autoscaling": attached, "PodDisruptionBudget.policy": attached,
	"MutatingWebhookConfiguration.admissionregistration.k8s.io":   attached,
	"ValidatingWebhookConfiguration.admissionregistration.k8s.io": attached,
	"APIService.apiregistration.k8s.io":                           attached,
}

var builtinGroups = wordSet(`apps batch policy autoscaling admissionregistration.k8s.io apiextensions.k8s.io
	certificates.k8s.io coordination.k8s.io flowcontrol.apiserver.k8s.io networking.k8s.io node.k8s.io
	resource.k8s.io scheduling.k8s.io storage.k8s.io`)

// clusterWide lists Kubernetes' own kinds that have no namespace. The applier asks the
// cluster, so a kind that is missing here comes to no harm.
var clusterWide = wordSet(`Namespace Node PersistentVolume CustomResourceDefinition StorageClass CSIDriver
	ClusterRole ClusterRoleBinding PriorityClass RuntimeClass IngressClass APIService
	MutatingWebhookConfiguration ValidatingWebhookConfiguration ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding`)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

func classOf(object build.Object) class {
	kind := object.GroupVersionKind().GroupKind()
	if known, listed := stateless[kind.String()]; listed {
		return known
	}
	if kind.Group == "" || builtinGroups[kind.Group] {
		return durable
	}
	return custom
}
