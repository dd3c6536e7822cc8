package agent

import (
	"context"
	"net/http"
	"strconv"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/agent/inspect"
	"lok8s.dev/lo/agent/supervisor"
	"lok8s.dev/lo/clusters/kube"
	"lok8s.dev/lo/internal/finding"
)

// The routes that ask the cluster or a registry on each request. The agent keeps none of it.

func workloadOf(r *http.Request) api.WorkloadRef {
	return api.WorkloadRef{Namespace: r.PathValue("namespace"), Kind: r.PathValue("kind"), Name: r.PathValue("name")}
}

// withKube gives a handler a client for the project's cluster.
func withKube(handle func(*kube.Client, http.ResponseWriter, *http.Request) error) projectHandler {
	return func(p *supervisor.Supervisor, w http.ResponseWriter, r *http.Request) error {
		client, err := p.Kube(r.Context())
		if err != nil {
			return err
		}
		defer client.Close()
		return handle(client, w, r)
	}
}

// aboutWorkload answers with what ask finds out about the workload in the path.
func aboutWorkload[T any](ask func(context.Context, *kube.Client, api.WorkloadRef) (T, error)) projectHandler {
	return withKube(func(client *kube.Client, w http.ResponseWriter, r *http.Request) error {
		return reply[T](w)(ask(r.Context(), client, workloadOf(r)))
	})
}

func listWorkloads(client *kube.Client, w http.ResponseWriter, r *http.Request) error {
	return reply[[]api.Workload](w)(inspect.Workloads(r.Context(), client))
}

func restartWorkload(client *kube.Client, _ http.ResponseWriter, r *http.Request) error {
	return inspect.Restart(r.Context(), client, workloadOf(r))
}

func workloadLogs(client *kube.Client, w http.ResponseWriter, r *http.Request) error {
	query, err := logQuery(r)
	if err != nil {
		return err
	}
	ctx, ref, flags := r.Context(), workloadOf(r), r.URL.Query()
	if flags.Get("follow") != "true" {
		return reply[[]api.LogLine](w)(inspect.Logs(ctx, client, ref, query.Tail, flags.Get("previous") == "true"))
	}
	// Once the stream has begun, a refusal can no longer be told.
	if _, err := inspect.Get(ctx, client, ref); err != nil {
		return err
	}
	send := openStream[[]api.LogLine](w)
	send([]api.LogLine{})
	_ = inspect.FollowLogs(ctx, client, ref, query.Tail, func(lines []api.LogLine) { send(lines) })
	return nil
}

func addForward(p *supervisor.Supervisor, w http.ResponseWriter, r *http.Request) error {
	request, err := decode[api.Forward](r)
	if err != nil {
		return err
	}
	return reply[api.Forward](w)(p.AddForward(r.Context(), request))
}

func removeForward(p *supervisor.Supervisor, _ http.ResponseWriter, r *http.Request) error {
	port, err := strconv.Atoi(r.PathValue("port"))
	if err != nil {
		return refusal{http.StatusBadRequest, finding.Failf("%q is not a port", r.PathValue("port"))}
	}
	return p.RemoveForward(r.Context(), port)
}

func listRepositories(p *supervisor.Supervisor, w http.ResponseWriter, r *http.Request) error {
	return reply[[]api.Repository](w)(p.Repositories(r.Context(), r.PathValue("registry")))
}

func deleteTag(p *supervisor.Supervisor, _ http.ResponseWriter, r *http.Request) error {
	return p.DeleteTag(r.Context(), r.PathValue("registry"), r.PathValue("repository"), r.PathValue("tag"))
}
