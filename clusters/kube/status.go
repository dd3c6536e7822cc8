package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Node is what lo shows of a node.
type Node struct {
	Name  string
	Ready bool
	// Roles is sorted, and empty for a plain worker.
	Roles          []string
	KubeletVersion string
	InternalIP     string
}

func nodeOf(object *unstructured.Unstructured) Node {
	node := Node{
		Name:           object.GetName(),
		Ready:          conditionOf(object, "Ready").holds(),
		KubeletVersion: text(object.Object, "status", "nodeInfo", "kubeletVersion"),
		InternalIP:     text(statusEntry(object, "addresses", "InternalIP"), "address"),
	}
	for label := range object.GetLabels() {
		if role, ok := strings.CutPrefix(label, "node-role.kubernetes.io/"); ok {
			node.Roles = append(node.Roles, role)
		}
	}
	slices.Sort(node.Roles)
	return node
}

// Nodes lists the nodes by name.
func (c *Client) Nodes(ctx context.Context) ([]Node, error) {
	objects, err := c.list(ctx, "Node")
	var nodes []Node
	for i := range objects {
		nodes = append(nodes, nodeOf(&objects[i]))
	}
	slices.SortFunc(nodes, func(a, b Node) int { return cmp.Compare(a.Name, b.Name) })
	return nodes, err
}

// Claims lists the persistent volume claims of all namespaces, sorted, as namespace/name.
func (c *Client) Claims(ctx context.Context) ([]string, error) {
	objects, err := c.list(ctx, "PersistentVolumeClaim")
	var claims []string
	for _, claim := range objects {
		claims = append(claims, claim.GetNamespace()+"/"+claim.GetName())
	}
	slices.Sort(claims)
	return claims, err
}

// list reads all objects of a kind in the core group.
func (c *Client) list(ctx context.Context, kind string) ([]unstructured.Unstructured, error) {
	collection, _, err := c.locate(ctx, Ref{APIVersion: "v1", Kind: kind}, metav1.NamespaceAll)
	if err != nil {
		return nil, err
	}
	list, err := collection.List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

// WaitNodesReady returns when at least count nodes are ready. Only ctx limits it.
func (c *Client) WaitNodesReady(ctx context.Context, count int) error {
	return c.await(ctx, Ref{APIVersion: "v1", Kind: "Node"}, func(nodes snapshot) (string, error) {
		ready := 0
		var reasons []string
		for ref, node := range nodes {
			if state := conditionOf(node, "Ready"); state.holds() {
				ready++
			} else if state.message != "" {
				reasons = append(reasons, "; "+ref.Name+": "+state.message)
			}
		}
		if ready >= count {
			return "", nil
		}
		slices.Sort(reasons)
		return fmt.Sprintf("%d of %d nodes ready%s", ready, count, strings.Join(reasons, "")), nil
	})
}

// WaitRollout returns when all pods of a Deployment, StatefulSet or DaemonSet are of its
// latest version and available. It fails when a Deployment passes its progress deadline.
func (c *Client) WaitRollout(ctx context.Context, ref Ref) error {
	if !slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet"}, ref.Kind) {
		return objectError(ref, errors.New("this kind has no rollout"))
	}
	ref.Namespace = cmp.Or(ref.Namespace, metav1.NamespaceDefault)
	return objectError(ref, c.awaitObject(ctx, ref, rolloutGap))
}

// rolloutGap says what a workload's rollout still lacks, or "" when it is complete.
func rolloutGap(workload *unstructured.Unstructured) (string, error) {
	status := func(field string) int64 { return number(workload, "status", field) }
	if status("observedGeneration") < workload.GetGeneration() {
		return "its controller has not seen the change", nil
	}
	if progress := conditionOf(workload, "Progressing"); progress.reason == "ProgressDeadlineExceeded" {
		return "", errors.New(progress.message)
	}
	wanted, total := number(workload, "spec", "replicas"), status("replicas")
	updated, available := status("updatedReplicas"), status("availableReplicas")
	if workload.GetKind() == "DaemonSet" {
		wanted, total = status("desiredNumberScheduled"), status("currentNumberScheduled")
		updated, available = status("updatedNumberScheduled"), status("numberAvailable")
	}
	toUpdate := wanted - number(workload, "spec", "updateStrategy", "rollingUpdate", "partition")
	if text(workload.Object, "spec", "updateStrategy", "type") == "OnDelete" {
		toUpdate = 0
	}
	switch {
	case updated < toUpdate:
		return fmt.Sprintf("%d of %d pods updated", updated, toUpdate), nil
	case total > wanted:
		return fmt.Sprintf("%d pods where %d are wanted", total, wanted), nil
	case available < wanted:
		return fmt.Sprintf("%d of %d pods available", available, wanted), nil
	default:
		return "", nil
	}
}
