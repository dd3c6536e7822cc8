package api

import "time"

// WorkloadRef names a workload: a Deployment, StatefulSet, DaemonSet, Job or CronJob,
// or a pod that has none of these above it.
type WorkloadRef struct {
	Namespace string `json:"namespace"`
	Kind      string `json:"kind"`
	Name      string `json:"name"`
}

// String gives namespace/Kind/name, which commands accept too.
func (r WorkloadRef) String() string { return r.Namespace + "/" + r.Kind + "/" + r.Name }

// Workload is anything in the cluster that runs pods, whoever put it there.
type Workload struct {
	WorkloadRef
	// System is set in the namespaces that Kubernetes and kind keep for themselves.
	System  bool `json:"system"`
	Ready   int  `json:"ready"`
	Desired int  `json:"desired"`
	// Well is set when it runs as asked, or has finished.
	Well bool `json:"well"`
	// Detail is one line on why it is not well, or what else there is to say, such as "finished".
	Detail  string    `json:"detail,omitempty"`
	Created time.Time `json:"created"`
	// Ports lists the TCP ports that its containers declare or its Services lead to.
	Ports []int `json:"ports"`
	// Pods has the newest first.
	Pods []Pod `json:"pods"`
}

// Pod is one pod of a workload.
type Pod struct {
	Name string `json:"name"`
	// Status is one word, such as Running, Terminating or CrashLoopBackOff.
	Status     string      `json:"status"`
	Ready      bool        `json:"ready"`
	Restarts   int         `json:"restarts"`
	Node       string      `json:"node,omitempty"`
	IP         string      `json:"ip,omitempty"`
	Created    time.Time   `json:"created"`
	Containers []Container `json:"containers"`
}

// Container is one container of a pod.
type Container struct {
	Name     string `json:"name"`
	Image    string `json:"image"`
	Init     bool   `json:"init"`
	Ready    bool   `json:"ready"`
	Restarts int    `json:"restarts"`
	// State is one line, such as "running" or "exit 1".
	State string `json:"state"`
}

// KubeEvent is something that Kubernetes reported about a workload or one of its pods.
type KubeEvent struct {
	Time    time.Time `json:"time"`
	Warning bool      `json:"warning"`
	// Object is written Kind/name.
	Object  string `json:"object"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
	Count   int    `json:"count"`
}

// Description is a workload in words, for people. It holds no Secret's value.
type Description struct {
	Lines []string `json:"lines"`
}

// Forward is a port-forward that the user asked for. The agent remembers it, and keeps
// it leading to a ready pod while the project is up.
type Forward struct {
	Workload WorkloadRef `json:"workload"`
	// Port.Host may be 0 in a request, for any free port.
	Port
	// Detail says why it does not work at the moment; empty while it does.
	Detail string `json:"detail,omitempty"`
}

// Usage is what the cluster's nodes used at one moment.
type Usage struct {
	Time time.Time `json:"time"`
	// CPU is a share of all the engine's cores, from 0 to 1.
	CPU         float64 `json:"cpu"`
	MemoryBytes int64   `json:"memoryBytes"`
	// MemoryLimit is all the engine's memory.
	MemoryLimit int64 `json:"memoryLimit"`
}
