package lo

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lok8s.dev/lo/clusters/docker"
	"lok8s.dev/lo/clusters/network"
	"lok8s.dev/lo/clusters/registry"
	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/finding"
)

// check finds all that would make the plan fail halfway or touch what is not ours. It changes nothing.
func (d *Driver) check(p plan, seen survey) finding.List {
	problems := checkNames(p, seen)
	problems.Add(checkPorts(p, seen)...)
	problems.Add(d.checkGeneratedPaths(p.spec)...)
	if p.create {
		problems.Add(d.checkCreation(shapeOf(p.spec), seen.engine)...)
	} else if _, known := seen.nodes().shape(); !known {
		problems.Add(finding.Failf("the cluster %q was created by a newer lo", seen.nodes().clusterName()).
			WithHint("Use that version of lo, or start again with lo down and lo up."))
	}
	return problems
}

// checkEngine keeps a changed Docker context from passing for a cluster that is gone.
func (s survey) checkEngine(host, stateDir string) error {
	here := slices.ContainsFunc(s.held.Networks, func(n docker.Network) bool { return n.Labels.OwnedBy(s.domain) })
	if s.record.EngineID == "" || s.record.EngineID == s.engine.ID || here {
		return nil
	}
	was := cmp.Or(s.record.Env["DOCKER_HOST"], s.record.Env["DOCKER_CONTEXT"], "the current Docker context of that time")
	return finding.Failf("the cluster of %s was created on another Docker engine than the one at %s", s.domain.Name, host).
		WithHint("Point DOCKER_HOST or the Docker context at that engine (%s).\nIf it was reset or is gone for good, delete %s.", was, stateDir)
}

func checkNames(p plan, seen survey) finding.List {
	problems := network.Check(bridgeFor(seen.domain, p.spec), seen.held.Networks, "spec.network")
	networkTaken := problems.HasErrors()

	wanted, ours := shapeOf(p.spec), seen.nodes()
	for _, c := range seen.held.Containers {
		_, isOurs := ours.named(c.Name)
		if isOurs || !p.create {
			continue
		}
		hint := c.Labels.WayOut("Give metadata.name another value")
		if c.Labels[docker.LabelKindCluster] == wanted.Name {
			problems.Add(finding.Failf("the cluster name %q belongs to %s", wanted.Name, c.Labels.Owner()).WithHint("%s", hint))
		} else if slices.Contains(wanted.containerNames(), c.Name) {
			problems.Add(finding.Failf("the Docker container %q belongs to %s", c.Name, c.Labels.Owner()).WithHint("%s", hint))
		}
	}
	// The registries are named after the network, so they would only say the same again.
	if !networkTaken {
		problems.Add(registry.Set{Domain: seen.domain, Spec: p.spec.Spec}.Check(seen.held, seen.certs)...)
	}
	return slices.Compact(problems)
}

func checkPorts(p plan, seen survey) finding.List {
	wanted := shapeOf(p.spec)
	var problems finding.List
	for _, port := range wanted.Nodes.PublishedPorts() {
		ours := slices.ContainsFunc(seen.nodes(), func(c docker.Container) bool {
			return slices.Contains(c.Ports, docker.Port{Host: port, Container: port})
		})
		if ours {
			continue
		}
		if holder := network.PortHolder(seen.held.Containers, port); holder != "" {
			problems.Add(finding.Failf("port %d is taken by %s", port, holder).
				WithHint("Free the port, or set spec.nodes.hostPorts to false."))
		}
	}
	return problems
}

func (d *Driver) checkCreation(wanted shape, engine docker.Info) finding.List {
	var problems finding.List
	if engine.CgroupVersion == "1" && wanted.version().Minor() >= spec.FirstMinorWithoutCgroupV1 {
		problems.Add(finding.Failf("Kubernetes 1.%d needs cgroup v2, and Docker runs on cgroup v1", wanted.version().Minor()).
			WithHint("Set spec.kubernetes.version to v1.34.3 or older, or boot Docker's kernel with cgroup_no_v1=all."))
	}
	if _, err := d.env.LookPath("docker"); err != nil {
		problems.Add(finding.Failf("the docker command is not on PATH, and kind needs it").WithHint("Install Docker's command line client."))
	}
	if strings.ContainsRune(d.store.Dir, filepath.ListSeparator) {
		problems.Add(finding.Failf("the state directory %s has a colon in its path", d.store.Dir).WithHint("Set XDG_STATE_HOME to a path without one."))
	}
	for _, mount := range wanted.Nodes.ExtraMounts {
		if strings.Contains(mount.HostPath+mount.ContainerPath, ":") {
			problems.Add(finding.Failf("Docker cannot mount %s at %s, because of the colon", mount.HostPath, mount.ContainerPath).
				WithHint("Use paths without a colon in spec.nodes.extraMounts."))
		}
		// Docker would create it, as root. A VM has paths of its own, which cannot be seen from here.
		if _, err := os.Stat(mount.HostPath); os.IsNotExist(err) && !engine.InVM {
			problems.Add(finding.Failf("%s does not exist, and spec.nodes.extraMounts names it", mount.HostPath).
				WithHint("Create it, or correct hostPath."))
		}
	}
	return problems
}
