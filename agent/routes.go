package agent

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"path/filepath"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/agent/inspect"
	"lok8s.dev/lo/agent/supervisor"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/project"
)

// maxRequestBytes leaves room for the largest environment that a process can have.
const maxRequestBytes = 4 << 20

type server struct {
	about    api.Agent
	projects *hub
	stop     chan api.StopRequest
	stopped  chan struct{} // closed when every project has been let go
}

// A handler answers a request, or returns the error to answer it with.
type (
	handler        func(http.ResponseWriter, *http.Request) error
	projectHandler func(*supervisor.Supervisor, http.ResponseWriter, *http.Request) error
)

type route struct {
	method, path string
	handle       handler
}

// routes is the whole API. A test holds docs/agent.md to it.
func (s *server) routes() []route {
	const (
		service      = "/projects/{id}/services/{name}"
		workload     = "/projects/{id}/workloads/{namespace}/{kind}/{name}"
		repositories = "/projects/{id}/registries/{registry}/repositories"
	)
	return []route{
		{http.MethodGet, "/agent", s.describe},
		{http.MethodPost, "/agent/stop", s.shutDown},
		{http.MethodGet, "/projects", s.list},
		{http.MethodPost, "/projects", s.open},
		{http.MethodGet, "/projects/{id}", s.withProject(getState)},
		{http.MethodGet, "/projects/{id}/events", s.withProject(streamEvents)},
		{http.MethodGet, "/projects/{id}/logs", s.withProject(getLogs)},
		{http.MethodPost, "/projects/{id}/up", s.withProject(s.up)},
		{http.MethodPost, "/projects/{id}/down", s.withProject(down)},
		{http.MethodPost, "/projects/{id}/release", s.withProject(release)},
		{http.MethodPost, "/projects/{id}/doctor", s.withProject(runDoctor)},
		{http.MethodPost, "/projects/{id}/hold", s.withProject(flip((*supervisor.Supervisor).SetHold))},
		{http.MethodPost, "/projects/{id}/notify", s.withProject(flip((*supervisor.Supervisor).SetNotify))},
		{http.MethodPost, "/projects/{id}/hooks", s.withProject(runHookAction)},

		{http.MethodPost, service + "/rebuild", s.withProject(onService((*supervisor.Supervisor).Rebuild))},
		{http.MethodPost, service + "/restart", s.withProject(onService((*supervisor.Supervisor).Restart))},
		{http.MethodPost, service + "/enable", s.withProject(setEnabled(true))},
		{http.MethodPost, service + "/disable", s.withProject(setEnabled(false))},
		{http.MethodPost, service + "/source", s.withProject(withBody(setSource))},
		{http.MethodGet, service + "/history", s.withProject(getHistory)},

		{http.MethodGet, "/projects/{id}/workloads", s.withProject(withKube(listWorkloads))},
		{http.MethodGet, workload + "/events", s.withProject(aboutWorkload(inspect.Events))},
		{http.MethodGet, workload + "/description", s.withProject(aboutWorkload(inspect.Describe))},
		{http.MethodGet, workload + "/logs", s.withProject(withKube(workloadLogs))},
		{http.MethodPost, workload + "/restart", s.withProject(withKube(restartWorkload))},
		{http.MethodPost, "/projects/{id}/forwards", s.withProject(addForward)},
		{http.MethodDelete, "/projects/{id}/forwards/{port}", s.withProject(removeForward)},

		{http.MethodGet, repositories, s.withProject(listRepositories)},
		{http.MethodDelete, repositories + "/{repository}/tags/{tag}", s.withProject(deleteTag)},
	}
}

func (s *server) handler() http.Handler {
	mux := http.NewServeMux()
	for _, route := range s.routes() {
		mux.Handle(route.method+" "+api.Prefix+route.path, route.handle)
	}
	mux.Handle("/", handler(func(_ http.ResponseWriter, r *http.Request) error {
		return refusal{http.StatusNotFound, finding.Failf("this agent (%s) has no route %s %s", s.about.Version, r.Method, r.URL.Path)}
	}))
	return mux
}

// refusal gives an error its status. Without one, it is a conflict with the project's state.
type refusal struct {
	status int
	error
}

func (r refusal) Unwrap() error { return r.error }

func (handle handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	err := handle(w, r)
	if err == nil {
		return
	}
	status := http.StatusConflict
	if refused, ok := errors.AsType[refusal](err); ok {
		status = refused.status
	}
	_ = answer(w, status, api.Error{Problems: finding.From(err)})
}

func answer[T any](w http.ResponseWriter, status int, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return refusal{http.StatusInternalServerError, err}
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(data, '\n')) // a client that has left cannot be told
	return nil
}

// reply answers with the results of a call.
func reply[T any](w http.ResponseWriter) func(T, error) error {
	return func(value T, err error) error {
		if err != nil {
			return err
		}
		return answer(w, http.StatusOK, value)
	}
}

// decode reads a request's body. An empty one is the zero value.
func decode[T any](r *http.Request) (T, error) {
	var value T
	err := json.NewDecoder(io.LimitReader(r.Body, maxRequestBytes)).Decode(&value)
	if err != nil && !errors.Is(err, io.EOF) {
		return value, refusal{http.StatusBadRequest, finding.Failf("cannot read the request: %s", err)}
	}
	return value, nil
}

func (s *server) withProject(handle projectHandler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		opened, done := s.projects.use(r.PathValue("id"))
		if opened == nil {
			return refusal{http.StatusNotFound, finding.Failf("the agent has no project %q open", r.PathValue("id"))}
		}
		defer done()
		return handle(opened, w, r)
	}
}

func (s *server) describe(w http.ResponseWriter, _ *http.Request) error {
	return answer(w, http.StatusOK, s.about)
}

func (s *server) shutDown(_ http.ResponseWriter, r *http.Request) error {
	request, err := decode[api.StopRequest](r)
	if err != nil {
		return err
	}
	select {
	case s.stop <- request:
	default: // already asked
	}
	<-s.stopped
	return nil
}

func (s *server) list(w http.ResponseWriter, _ *http.Request) error {
	return answer(w, http.StatusOK, s.projects.states())
}

func (s *server) open(w http.ResponseWriter, r *http.Request) error {
	request, err := decode[api.OpenRequest](r)
	if err != nil {
		return err
	}
	root, err := filepath.EvalSymlinks(request.Root)
	if err != nil || !filepath.IsAbs(root) || !project.ValidDomainName(request.Domain) {
		return refusal{http.StatusBadRequest, finding.Failf("root must be an absolute path that exists, and domain a domain's name")}
	}
	id, err := s.projects.open(project.Domain{Project: project.At(root, request.Env), Name: request.Domain}, request.Env)
	if err != nil {
		return err
	}
	r.SetPathValue("id", id)
	return s.withProject(func(opened *supervisor.Supervisor, w http.ResponseWriter, _ *http.Request) error {
		state, _ := opened.State()
		return answer(w, http.StatusOK, state)
	})(w, r)
}
