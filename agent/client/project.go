package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"lok8s.dev/lo/agent/api"
)

// Project is a handle for one project that the agent has open.
type Project struct {
	client *Client
	path   string
}

// Project returns the handle for a project's ID.
func (c *Client) Project(id string) *Project {
	return &Project{client: c, path: "/projects/" + url.PathEscape(id)}
}

// State is the project as it is now. The agent takes a fresh look at the cluster for it.
func (p *Project) State(ctx context.Context) (api.Project, error) {
	return call[api.Project](ctx, p.client, http.MethodGet, p.path, nil)
}

// Up begins to bring the project up, or joins the up that is under way. Await gives the result.
func (p *Project) Up(ctx context.Context, request api.UpRequest) (api.Operation, error) {
	return call[api.Operation](ctx, p.client, http.MethodPost, p.path+"/up", jsonBody(request))
}

// Down begins to take the project down, cancelling an up. Await gives the result.
func (p *Project) Down(ctx context.Context) (api.Operation, error) {
	return call[api.Operation](ctx, p.client, http.MethodPost, p.path+"/down", nil)
}

// Release makes the agent stop Tilt and leave the cluster alone until the next Up.
func (p *Project) Release(ctx context.Context) error {
	return p.client.post(ctx, p.path+"/release", nil)
}

// RunDoctor asks for the checks to run again. Their answers arrive as events.
func (p *Project) RunDoctor(ctx context.Context) error {
	return p.client.post(ctx, p.path+"/doctor", nil)
}

// Rebuild builds and deploys a service again.
func (p *Project) Rebuild(ctx context.Context, service string) error {
	return p.client.post(ctx, p.servicePath(service)+"/rebuild", nil)
}

// SetEnabled switches a service on or off for this user, without touching services.yaml.
func (p *Project) SetEnabled(ctx context.Context, service string, enabled bool) error {
	action := "/disable"
	if enabled {
		action = "/enable"
	}
	return p.client.post(ctx, p.servicePath(service)+action, nil)
}

// Restart replaces a service's pods, and builds nothing.
func (p *Project) Restart(ctx context.Context, service string) error {
	return p.client.post(ctx, p.servicePath(service)+"/restart", nil)
}

// SetSource has a service built or pulled for this user, without touching services.yaml.
func (p *Project) SetSource(ctx context.Context, service string, source api.ServiceSource) error {
	return p.client.post(ctx, p.servicePath(service)+"/source", jsonBody(api.SourceRequest{Source: source}))
}

// History returns a service's builds, syncs and pulls, newest first.
func (p *Project) History(ctx context.Context, service string) ([]api.Update, error) {
	return call[[]api.Update](ctx, p.client, http.MethodGet, p.servicePath(service)+"/history", nil)
}

// SetHold holds rebuilds back, or releases them and catches up with what has changed.
func (p *Project) SetHold(ctx context.Context, held bool) error {
	return p.client.post(ctx, p.path+"/hold", jsonBody(api.Switch{On: held}))
}

// RunHookAction does what a hook with do and targets does, and names the objects that it acted on.
func (p *Project) RunHookAction(ctx context.Context, request api.HookRequest) ([]string, error) {
	return call[[]string](ctx, p.client, http.MethodPost, p.path+"/hooks", jsonBody(request))
}

// SetNotify switches desktop notifications on or off.
func (p *Project) SetNotify(ctx context.Context, on bool) error {
	return p.client.post(ctx, p.path+"/notify", jsonBody(api.Switch{On: on}))
}

func (p *Project) servicePath(service string) string {
	return p.path + "/services/" + url.PathEscape(service)
}

// LogFilter selects log lines. The zero value selects all that the agent holds.
type LogFilter struct {
	Services []string
	// Tail limits the lines written before the call to the newest ones.
	Tail int
}

func (f LogFilter) query() url.Values {
	return url.Values{"service": f.Services, "tail": {strconv.Itoa(f.Tail)}}
}

// Logs returns the lines that the agent holds, oldest first.
func (p *Project) Logs(ctx context.Context, filter LogFilter) ([]api.LogLine, error) {
	return call[[]api.LogLine](ctx, p.client, http.MethodGet, p.path+"/logs?"+filter.query().Encode(), nil)
}

// Events passes the present state and then each change to receive, until ctx ends or
// contact is lost. With a filter, the events carry log lines too.
func (p *Project) Events(ctx context.Context, logs *LogFilter, receive func(api.Event)) error {
	path := p.path + "/events"
	if logs != nil {
		query := logs.query()
		query.Set("logs", "true")
		path += "?" + query.Encode()
	}
	return follow(ctx, p.client, path, receive)
}

// Await follows an operation, passing each state to progress, and returns the state
// in which it ended. If a later operation took its place, that is the state's Operation.
func (p *Project) Await(ctx context.Context, operation api.Operation, progress func(api.Project)) (api.Project, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var final *api.Project
	err := p.Events(ctx, nil, func(event api.Event) {
		state := event.Project
		if state == nil || state.Operation == nil {
			return
		}
		current := state.Operation
		replaced := current.ID != operation.ID && current.Kind != operation.Kind
		if !replaced {
			progress(*state)
		}
		if replaced || !current.Running() {
			final = state
			cancel()
		}
	})
	if final == nil {
		return api.Project{}, err
	}
	return *final, nil
}
