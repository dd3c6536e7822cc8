package doctor

import (
	"context"

	"github.com/dustin/go-humanize"

	"lok8s.dev/lo/clusters/spec"
)

const (
	// enoughMemory is 4 GiB less what the kernel keeps, so that a machine of that size passes.
	enoughMemory  = 3584 << 20
	memoryPerNode = 768 << 20
)

func (e *exam) engineAnswers(ctx context.Context) []Result {
	var err error
	if e.engine, e.inventory, err = e.host.askDocker(ctx, e.Env); err != nil {
		return []Result{failure(Bad, "Docker does not answer", err)}
	}
	found := result(OK, "Docker %s", e.engine.Version)
	if e.engine.Rootless {
		found.Message += ", rootless"
	}
	return []Result{found}
}

func (e *exam) dockerCommand(context.Context) []Result {
	if _, err := e.Env.LookPath("docker"); err != nil {
		return []Result{result(Bad, "the docker command is not on PATH").
			withRemedy("Install Docker's command line: kind runs it to make the nodes.")}
	}
	return []Result{result(OK, "the docker command is on PATH")}
}

func (e *exam) tilt(ctx context.Context) []Result {
	if e.FindTilt == nil {
		return nil
	}
	version, err := e.FindTilt(ctx)
	if err != nil {
		found := failure(Warn, "no usable Tilt", err)
		found.Remedy += "\nlo up offers to download it. The cluster alone does not need it."
		return []Result{found.fixable()}
	}
	return []Result{result(OK, "Tilt %s", version)}
}

func (e *exam) cgroups(context.Context) []Result {
	const toV2 = "boot Docker's machine with cgroup v2 (kernel argument systemd.unified_cgroup_hierarchy=1; on WSL 2, cgroup_no_v1=all)"
	cluster := e.local()
	switch {
	case e.engine.CgroupVersion == "":
		return nil
	case e.engine.CgroupVersion != "1":
		return []Result{result(OK, "cgroup v%s", e.engine.CgroupVersion)}
	case e.engine.Rootless:
		return []Result{result(Bad, "rootless Docker needs cgroup v2").withRemedy("Use Docker as root, or %s.", toV2)}
	case cluster == nil:
		return []Result{result(Info, "cgroup v1: Kubernetes up to 1.%d only", spec.FirstMinorWithoutCgroupV1-1)}
	}
	switch minor := cluster.Kubernetes.Minor(); {
	case minor == 0:
		return []Result{result(Info, "cgroup v1: Kubernetes up to 1.%d only", spec.FirstMinorWithoutCgroupV1-1)}
	case minor >= spec.FirstMinorWithoutCgroupV1:
		return []Result{result(Bad, "Kubernetes 1.%d cannot run on cgroup v1", minor).
			withRemedy("Set spec.kubernetes.version to a 1.%d release, or %s.", spec.FirstMinorWithoutCgroupV1-1, toV2)}
	default:
		return []Result{result(OK, "cgroup v1 suits Kubernetes 1.%d", minor)}
	}
}

func (e *exam) memory(context.Context) []Result {
	if e.engine.MemoryBytes <= 0 {
		return nil
	}
	have, want := uint64(e.engine.MemoryBytes), uint64(enoughMemory)
	if cluster := e.local(); cluster != nil {
		want += memoryPerNode * uint64(max(0, cluster.Nodes.ControlPlane+cluster.Nodes.Workers-1))
	}
	if have < want {
		return []Result{result(Warn, "Docker has only %s of memory", humanize.IBytes(have)).
			withRemedy("Give Docker's machine %d GiB or more, or run fewer nodes.", (want+humanize.GiByte-1)/humanize.GiByte)}
	}
	return []Result{result(OK, "Docker has %s of memory", humanize.IBytes(have))}
}

// inotifyLimit is a budget that all nodes share with the desktop.
type inotifyLimit struct {
	what   string
	enough int
}

var inotifyLimits = []inotifyLimit{{"instances", 512}, {"watches", 524288}}

func (l inotifyLimit) setting() string { return "fs.inotify.max_user_" + l.what }

func (e *exam) inotify(context.Context) []Result {
	if !e.sharesKernel() {
		return nil
	}
	var low []Result
	for _, limit := range inotifyLimits {
		value, known := e.host.sysctl(limit.setting())
		if !known {
			return nil
		}
		if value < limit.enough {
			low = append(low, result(Warn, "inotify %s low (%d)", limit.what, value).about(limit.what).withRemedy(
				"Nodes and pods may fail with \"too many open files\". Run this, and keep the setting in /etc/sysctl.d:\nsudo sysctl %s=%d",
				limit.setting(), limit.enough).fixable())
		}
	}
	if len(low) > 0 {
		return low
	}
	return []Result{result(OK, "inotify limits are high enough")}
}

func (e *exam) engineIsLocal() bool { return e.engine.Socket != "" }
func (e *exam) sharesKernel() bool  { return e.engineIsLocal() && !e.engine.InVM }
