package build

import (
	"regexp"
	"strings"

	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/proc"
)

const (
	specPrefix = "LOK8S_SPEC_"
	userPrefix = "LOK8S_USER_"
)

var variableUse = regexp.MustCompile(`\$LOK8S_(?:SPEC|USER)_\w+|\$\{LOK8S_(?:SPEC|USER)_\w+\}`)

// variables fills in the values after parsing, so that no value can change an object's shape.
type variables struct {
	values    map[string]string
	mentioned map[string]bool
}

func newVariables(cluster *spec.Cluster, env proc.Env) variables {
	values := map[string]string{}
	for name, value := range env {
		if strings.HasPrefix(name, userPrefix) {
			values[name] = value
		}
	}
	for name, value := range specValues(cluster) {
		values[specPrefix+name] = value
	}
	return variables{values: values, mentioned: map[string]bool{}}
}

func specValues(cluster *spec.Cluster) map[string]string {
	if cluster == nil {
		return nil
	}
	s := cluster.Spec
	values := map[string]string{
		"CLUSTER_NAME":       cluster.Metadata.Name,
		"CLUSTER_DOMAIN":     s.Cluster.Domain,
		"CLUSTER_NAMESPACE":  s.Cluster.Namespace,
		"KUBERNETES_VERSION": s.Kubernetes.Version,
	}
	if s.Network.CIDR.IsValid() {
		values["NETWORK_NAME"] = s.Network.Name
		values["NETWORK_SUBNET"] = s.Network.CIDR.String()
		values["NETWORK_BASE_IP"] = s.Network.CIDR.Masked().Addr().String()
		values["REGISTRY_PREFIX"] = s.Registries.Prefix
		for _, registry := range s.AllRegistries() {
			if registry.Upstream == "" {
				values["REGISTRY_"+strings.ToUpper(registry.Name)+"_HOST"] = registry.Host
				values["REGISTRY_"+strings.ToUpper(registry.Name)+"_IP"] = registry.IP.String()
			}
		}
	}
	if cluster.Kind == spec.KindLo {
		values["KIND_PODSUBNET"], values["KIND_SERVICESUBNET"] = spec.PodSubnet, spec.ServiceSubnet
	}
	if pool := s.LoadBalancer.Pool; pool.First.IsValid() {
		values["LOADBALANCER_POOL"] = pool.First.String() + "-" + pool.Last.String()
		values["LOADBALANCER_POOL_START"] = pool.First.String()
		values["LOADBALANCER_POOL_END"] = pool.Last.String()
	}
	return values
}

// substitute replaces the variables in the object's string values. One that is not set stays, with a warning.
func (v variables) substitute(object Object) (findings finding.List) {
	replaceStrings(object.Object, func(value string) string {
		if !strings.Contains(value, "LOK8S_") {
			return value
		}
		return variableUse.ReplaceAllStringFunc(value, func(use string) string {
			name := strings.Trim(use, "${}")
			if strings.HasPrefix(name, userPrefix) {
				v.mentioned[name] = true
			}
			if replacement, set := v.values[name]; set {
				return replacement
			}
			findings.Add(finding.Warnf(object.Pos, "%s is not set, so it stays as written", name))
			return use
		})
	})
	return findings
}

func replaceStrings(value any, replace func(string) string) any {
	switch value := value.(type) {
	case string:
		return replace(value)
	case []any:
		for i, inner := range value {
			value[i] = replaceStrings(inner, replace)
		}
	case map[string]any:
		for key, inner := range value {
			value[key] = replaceStrings(inner, replace)
		}
	}
	return value
}
