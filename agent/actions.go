package agent

import (
	"context"
	"net/http"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/agent/supervisor"
)

// The routes that are one call of a project's supervisor.

func getState(p *supervisor.Supervisor, w http.ResponseWriter, r *http.Request) error {
	return reply[api.Project](w)(p.Look(r.Context()))
}

func (s *server) up(p *supervisor.Supervisor, w http.ResponseWriter, r *http.Request) error {
	request, err := decode[api.UpRequest](r)
	if err != nil {
		return err
	}
	if err := s.projects.checkEnv(request.Env); err != nil {
		return err
	}
	return answer(w, http.StatusAccepted, p.Up(request))
}

func down(p *supervisor.Supervisor, w http.ResponseWriter, _ *http.Request) error {
	return answer(w, http.StatusAccepted, p.Down())
}

func release(p *supervisor.Supervisor, _ http.ResponseWriter, r *http.Request) error {
	return p.Release(r.Context())
}

func runDoctor(p *supervisor.Supervisor, _ http.ResponseWriter, _ *http.Request) error {
	p.RunDoctor()
	return nil
}

// onService acts on the service in the path.
func onService(act func(*supervisor.Supervisor, context.Context, string) error) projectHandler {
	return func(p *supervisor.Supervisor, _ http.ResponseWriter, r *http.Request) error {
		return act(p, r.Context(), r.PathValue("name"))
	}
}

// withBody acts on the request's body.
func withBody[T any](act func(*supervisor.Supervisor, *http.Request, T) error) projectHandler {
	return func(p *supervisor.Supervisor, _ http.ResponseWriter, r *http.Request) error {
		body, err := decode[T](r)
		if err != nil {
			return err
		}
		return act(p, r, body)
	}
}

func flip(set func(*supervisor.Supervisor, context.Context, bool) error) projectHandler {
	return withBody(func(p *supervisor.Supervisor, r *http.Request, body api.Switch) error {
		return set(p, r.Context(), body.On)
	})
}

func setEnabled(enabled bool) projectHandler {
	return onService(func(p *supervisor.Supervisor, ctx context.Context, name string) error {
		return p.SetEnabled(ctx, name, enabled)
	})
}

func setSource(p *supervisor.Supervisor, r *http.Request, body api.SourceRequest) error {
	return p.SetSource(r.Context(), r.PathValue("name"), body.Source)
}

func getHistory(p *supervisor.Supervisor, w http.ResponseWriter, r *http.Request) error {
	return reply[[]api.Update](w)(p.History(r.Context(), r.PathValue("name")))
}

func runHookAction(p *supervisor.Supervisor, w http.ResponseWriter, r *http.Request) error {
	request, err := decode[api.HookRequest](r)
	if err != nil {
		return err
	}
	return reply[[]string](w)(p.RunHookAction(r.Context(), request))
}
