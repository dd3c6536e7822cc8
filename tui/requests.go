package tui

import (
	"context"
	"errors"
	"fmt"
	"time"

	tea "charm.land/bubbletea/v2"

	"lok8s.dev/lo/agent/api"
)

// request is one call to the agent, with the words that go with it.
type request struct {
	// doing shows at once, and failed leads the error.
	doing, failed string
	call          func(Agent, context.Context) error
	accepted      func(*model)
}

type answerMsg struct {
	request request
	err     error
}

// refusal is a request that failed. It stays on screen until it is dismissed or another is made.
type refusal struct {
	what     string
	problems []api.Problem
}

// exitPlan is how far `lo tui down` has come.
type exitPlan int

const (
	stay exitPlan = iota
	exitAfterDown
	// exitWhenDown follows once the agent has accepted the request.
	exitWhenDown
)

func (m *model) send(r request) tea.Cmd {
	agent, ctx := m.link.agent, m.ctx
	if agent == nil { // contact was lost while a question was open
		m.warn(whyNoAgent(m))
		return nil
	}
	m.refusal = nil
	m.say(r.doing)
	return func() tea.Msg { return answerMsg{r, r.call(agent, ctx)} }
}

func (m *model) answered(answer answerMsg) {
	switch {
	case answer.err != nil:
		m.flash = flash{}
		m.refusal = &refusal{answer.request.failed, problemsOf(answer.err)}
	case answer.request.accepted != nil:
		answer.request.accepted(m)
	}
}

// problemsOf keeps the places and hints in an error. It returns at least one problem.
func problemsOf(err error) []api.Problem {
	if refused, ok := errors.AsType[*api.Error](err); ok && len(refused.Problems) > 0 {
		return refused.Problems
	}
	if problem, ok := errors.AsType[api.Problem](err); ok {
		return []api.Problem{problem}
	}
	return []api.Problem{{Severity: api.SeverityError, Message: err.Error()}}
}

// advance starts the operation that was waiting for the agent, and leaves when `lo tui down` is done.
func (m *model) advance() tea.Cmd {
	switch {
	case m.link.agent == nil:
	case m.begin == api.OperationUp:
		return m.up()
	case m.begin == api.OperationDown && m.scene().known:
		m.begin, m.exit = "", exitAfterDown
		if len(m.project.Cluster.Volumes) == 0 && m.scene().Cluster.VolumesKnown() {
			return m.down()
		}
		m.ask(downQuestion, (*model).down)
		m.dialog.deafUntil = m.clock.now.Add(typeAhead)
	case m.exit == exitWhenDown && m.project.Phase == api.PhaseDown && !m.scene().stepsLead():
		return tea.Quit
	}
	return nil
}

// typeAhead is how long a question that opens by itself ignores keys, which were not meant for it.
const typeAhead = 250 * time.Millisecond

func (m *model) up() tea.Cmd {
	m.begin, m.exit = "", stay
	if m.link.agent == nil {
		m.begin, m.link.failure = api.OperationUp, nil
		m.say("Starting the agent")
		return m.link.connect(m.ctx, true)
	}
	return m.send(request{failed: "Could not bring the project up", call: func(agent Agent, ctx context.Context) error { return agent.Up(ctx, false) }})
}

func (m *model) down() tea.Cmd {
	return m.send(request{failed: "Could not take the project down", call: Agent.Down, accepted: func(m *model) {
		if m.exit == exitAfterDown {
			m.exit = exitWhenDown
		}
	}})
}

func (m *model) rebuild() tea.Cmd {
	service, _ := m.selectedService()
	return m.send(request{
		doing: "Rebuilding " + service.Name, failed: "Could not rebuild " + service.Name,
		call: func(agent Agent, ctx context.Context) error { return agent.Rebuild(ctx, service.Name) },
	})
}

func (m *model) toggle() tea.Cmd {
	service, _ := m.selectedService()
	way := "on"
	if service.Enabled {
		way = "off"
	}
	return m.send(request{
		doing:  fmt.Sprintf("Switching %s %s", way, service.Name),
		failed: fmt.Sprintf("Could not switch %s %s", way, service.Name),
		call: func(agent Agent, ctx context.Context) error {
			return agent.SetEnabled(ctx, service.Name, !service.Enabled)
		},
	})
}

func (m *model) runDoctor() tea.Cmd {
	return m.send(request{doing: "Running the checks", failed: "Could not run the checks", call: Agent.RunDoctor})
}
