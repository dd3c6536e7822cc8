package agent

import (
	"encoding/json"
	"net/http"
	"reflect"
	"strconv"
	"time"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/agent/logstore"
	"lok8s.dev/lo/agent/supervisor"
	"lok8s.dev/lo/internal/finding"
)

// eventSpacing gathers a burst of changes into one event. The first change goes out at once.
const eventSpacing = 25 * time.Millisecond

func logQuery(r *http.Request) (logstore.Query, error) {
	values := r.URL.Query()
	query := logstore.Query{Services: values["service"]}
	if text := values.Get("tail"); text != "" {
		tail, err := strconv.Atoi(text)
		if err != nil || tail < 0 {
			return query, refusal{http.StatusBadRequest, finding.Failf("tail must be a number of lines, not %q", text)}
		}
		query.Tail = tail
	}
	return query, nil
}

func getLogs(p *supervisor.Supervisor, w http.ResponseWriter, r *http.Request) error {
	query, err := logQuery(r)
	if err != nil {
		return err
	}
	return answer(w, http.StatusOK, p.Logs.Read(query).Lines)
}

// openStream returns a function that sends a value as one line, and reports whether the client is still there.
func openStream[T any](w http.ResponseWriter) func(T) bool {
	w.Header().Set("Content-Type", "application/x-ndjson")
	encoder := json.NewEncoder(w)
	return func(value T) bool {
		return encoder.Encode(value) == nil && http.NewResponseController(w).Flush() == nil
	}
}

// streamEvents pulls the newest state whenever the client is ready for it. Nothing is
// queued for a client, so one that stalls holds up nobody and costs no memory.
func streamEvents(p *supervisor.Supervisor, w http.ResponseWriter, r *http.Request) error {
	query, err := logQuery(r)
	if err != nil {
		return err
	}
	withLogs := r.URL.Query().Get("logs") == "true"
	defer p.Attend()()
	send := openStream[api.Event](w)

	var sent api.Project
	for connected := true; connected; time.Sleep(eventSpacing) {
		var event api.Event
		state, changed := p.State()
		if !reflect.DeepEqual(state, sent) {
			event.Project, sent = &state, state
		}
		var page logstore.Page
		if withLogs {
			page = p.Logs.Read(query)
			event.Logs, query.After, query.Tail = page.Lines, page.Last, 0
		}
		if event.Project != nil || len(event.Logs) > 0 {
			connected = send(event)
		}
		select {
		case <-changed:
		case <-page.Grown:
		case <-r.Context().Done():
			return nil
		}
	}
	return nil
}
