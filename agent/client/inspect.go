package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"lok8s.dev/lo/agent/api"
)

// Workloads lists all that runs pods in the cluster, by namespace and name, as it is now.
func (p *Project) Workloads(ctx context.Context) ([]api.Workload, error) {
	return call[[]api.Workload](ctx, p.client, http.MethodGet, p.path+"/workloads", nil)
}

func (p *Project) workloadPath(ref api.WorkloadRef) string {
	return p.path + "/workloads/" + url.PathEscape(ref.Namespace) + "/" + url.PathEscape(ref.Kind) + "/" + url.PathEscape(ref.Name)
}

// WorkloadEvents returns what Kubernetes reported about a workload and its pods, oldest first.
func (p *Project) WorkloadEvents(ctx context.Context, ref api.WorkloadRef) ([]api.KubeEvent, error) {
	return call[[]api.KubeEvent](ctx, p.client, http.MethodGet, p.workloadPath(ref)+"/events", nil)
}

// Describe returns a workload in words.
func (p *Project) Describe(ctx context.Context, ref api.WorkloadRef) (api.Description, error) {
	return call[api.Description](ctx, p.client, http.MethodGet, p.workloadPath(ref)+"/description", nil)
}

// WorkloadLogs passes the newest lines of a workload's pods to receive, and then follows
// them, across new pods too, until ctx ends. Each line's Service is its pod and container.
func (p *Project) WorkloadLogs(ctx context.Context, ref api.WorkloadRef, tail int, receive func([]api.LogLine)) error {
	return follow(ctx, p.client, p.workloadPath(ref)+"/logs?follow=true&tail="+strconv.Itoa(tail), receive)
}

// WorkloadLogsOnce returns the newest lines of a workload's pods or, with previous, those
// of the containers that ran before their last restart.
func (p *Project) WorkloadLogsOnce(ctx context.Context, ref api.WorkloadRef, tail int, previous bool) ([]api.LogLine, error) {
	query := url.Values{"tail": {strconv.Itoa(tail)}, "previous": {strconv.FormatBool(previous)}}
	return call[[]api.LogLine](ctx, p.client, http.MethodGet, p.workloadPath(ref)+"/logs?"+query.Encode(), nil)
}

// RestartWorkload replaces a workload's pods.
func (p *Project) RestartWorkload(ctx context.Context, ref api.WorkloadRef) error {
	return p.client.post(ctx, p.workloadPath(ref)+"/restart", nil)
}

// AddForward opens and remembers a port-forward, and returns it with the host port that it got.
func (p *Project) AddForward(ctx context.Context, forward api.Forward) (api.Forward, error) {
	return call[api.Forward](ctx, p.client, http.MethodPost, p.path+"/forwards", jsonBody(forward))
}

// RemoveForward closes and forgets the forward from a host port.
func (p *Project) RemoveForward(ctx context.Context, hostPort int) error {
	return p.client.do(ctx, http.MethodDelete, p.path+"/forwards/"+strconv.Itoa(hostPort), nil)
}

func (p *Project) registryPath(registry string) string {
	return p.path + "/registries/" + url.PathEscape(registry)
}

// Repositories lists what a registry holds, by name.
func (p *Project) Repositories(ctx context.Context, registry string) ([]api.Repository, error) {
	return call[[]api.Repository](ctx, p.client, http.MethodGet, p.registryPath(registry)+"/repositories", nil)
}

// DeleteTag removes one tag from the build or the cache registry.
func (p *Project) DeleteTag(ctx context.Context, registry, repository, tag string) error {
	path := p.registryPath(registry) + "/repositories/" + url.PathEscape(repository) + "/tags/" + url.PathEscape(tag)
	return p.client.do(ctx, http.MethodDelete, path, nil)
}
