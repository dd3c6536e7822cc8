package agent

import (
	"cmp"
	"log/slog"
	"os"
	"slices"
	"sync"
	"time"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/agent/supervisor"
	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/internal/userdirs"
)

// lingerTime is how long a project that is not up stays open after its last client.
// Closing it gives back its file watches, which all of a user's programs share.
const lingerTime = time.Minute

// hub holds the supervisors.
type hub struct {
	env proc.Env
	log *slog.Logger

	mu      sync.Mutex
	entries map[string]*entry // by project ID; nil once the hub is closed
}

type entry struct {
	*supervisor.Supervisor
	clients int
	linger  *time.Timer
}

func newHub(env proc.Env, log *slog.Logger) *hub {
	return &hub{env: env, log: log, entries: map[string]*entry{}}
}

// resume takes up again what the user left up.
func (h *hub) resume() {
	records, err := intent.All(h.env)
	if err != nil {
		h.log.Error("cannot read every project's state", "error", err)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, record := range records {
		if record.Want == intent.Up {
			h.add(record.Target(), supervisor.Resume(record.Target(), record.Env, h.log))
		}
	}
}

// open returns the ID of the domain's supervisor, making one if need be.
func (h *hub) open(domain project.Domain, env proc.Env) (string, error) {
	if err := h.checkEnv(env); err != nil {
		return "", err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.entries == nil {
		return "", finding.Failf("the agent is stopping").WithHint("Run the command again.")
	}
	if known := h.entries[domain.ID()]; known != nil {
		known.Offer(env)
	} else {
		h.add(domain, supervisor.Open(domain, env, h.log))
	}
	return domain.ID(), nil
}

// checkEnv refuses an environment whose records the next agent would not find.
func (h *hub) checkEnv(env proc.Env) error {
	if theirs, ours := userdirs.State(env), userdirs.State(h.env); theirs != ours {
		return finding.Failf("env leads to the state directory %s, and this agent's is %s", theirs, ours).
			WithHint("Send the client's whole environment.")
	}
	return nil
}

func (h *hub) add(domain project.Domain, added *supervisor.Supervisor) {
	id := domain.ID()
	h.entries[id] = &entry{Supervisor: added, linger: time.AfterFunc(lingerTime, func() { h.retire(id) })}
}

// use returns a supervisor that stays open until done is called, or nil for an unknown ID.
func (h *hub) use(id string) (_ *supervisor.Supervisor, done func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	used := h.entries[id]
	if used == nil {
		return nil, nil
	}
	used.clients++
	return used.Supervisor, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		used.clients--
		used.linger.Reset(lingerTime)
	}
}

func (h *hub) retire(id string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch idle := h.entries[id]; {
	case idle == nil:
	case idle.clients > 0 || idle.Busy():
		idle.linger.Reset(lingerTime)
	default:
		delete(h.entries, id)
		go idle.Close(false)
	}
}

func (h *hub) states() []api.Project {
	h.mu.Lock()
	defer h.mu.Unlock()
	states := []api.Project{}
	for _, each := range h.entries {
		state, _ := each.State()
		states = append(states, state)
	}
	records, _ := intent.All(h.env) // resume has logged those that cannot be read
	for _, record := range records {
		if _, err := os.Stat(record.Root); err == nil && h.entries[record.Target().ID()] == nil {
			states = append(states, supervisor.Recorded(record))
		}
	}
	slices.SortFunc(states, func(a, b api.Project) int {
		return cmp.Or(cmp.Compare(a.Root, b.Root), cmp.Compare(a.Domain, b.Domain))
	})
	return states
}

func (h *hub) close(keepTilt bool) {
	h.mu.Lock()
	entries := h.entries
	h.entries = nil
	h.mu.Unlock()
	var closing sync.WaitGroup
	for _, each := range entries {
		each.linger.Stop()
		closing.Go(func() { each.Close(keepTilt) })
	}
	closing.Wait()
}
