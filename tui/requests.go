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
	return m.attempt(r, func() error { return r.call(agent, ctx) })
}

// attempt does the work of a request in a command, and shows how it went.
func (m *model) attempt(r request, work func() error) tea.Cmd {
	ctx := m.ctx
	m.refusal = nil
	m.say(r.doing)
	return func() tea.Msg {
		err := work()
		return resultMsg{ctx, func() tea.Cmd {
			switch {
			case err != nil:
				m.flash, m.refusal = flash{}, &refusal{r.failed, problemsOf(err)}
			case r.accepted != nil:
				r.accepted(m)
			}
			return nil
		}}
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
		return m.connect(true)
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
	way := onOrOff(!service.Enabled)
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

func onOrOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}

// apply carries out the pending plan. Only a yes lets the agent delete the cluster.
func (m *model) apply() tea.Cmd {
	recreate := destructive(m.project.Pending)
	send := func(m *model) tea.Cmd {
		return m.send(request{failed: "Could not apply the changes", call: func(agent Agent, ctx context.Context) error { return agent.Up(ctx, recreate) }})
	}
	if !recreate {
		return send(m)
	}
	m.ask(recreateQuestion, send)
	return nil
}

func (m *model) restart() tea.Cmd {
	workload, _ := m.selectedWorkload()
	name, call := workload.Name, func(agent Agent, ctx context.Context) error { return agent.RestartWorkload(ctx, workload) }
	if service, selected := m.selectedService(); selected {
		name, call = service.Name, func(agent Agent, ctx context.Context) error { return agent.Restart(ctx, service.Name) }
	}
	return m.send(request{doing: "Restarting " + name, failed: "Could not restart " + name, call: call})
}

func (m *model) switchSource() tea.Cmd {
	service, _ := m.selectedService()
	return m.send(request{
		doing:  fmt.Sprintf("%s will be %s", service.Name, service.OtherSource),
		failed: fmt.Sprintf("Could not have %s %s", service.Name, service.OtherSource),
		call: func(agent Agent, ctx context.Context) error {
			return agent.SetSource(ctx, service.Name, service.OtherSource)
		},
	})
}

// toggleHold works on the user's own hold: git's ends by itself.
func (m *model) toggleHold() tea.Cmd {
	hold := m.project.Hold != api.HeldByUser
	r := request{doing: "Releasing rebuilds", failed: "Could not release rebuilds"}
	if hold {
		r = request{doing: "Holding rebuilds; h releases them", failed: "Could not hold rebuilds"}
	}
	r.call = func(agent Agent, ctx context.Context) error { return agent.SetHold(ctx, hold) }
	return m.send(r)
}

func (m *model) toggleNotify() tea.Cmd {
	on := !m.project.Notify
	return m.send(request{
		doing: "Desktop notifications are " + onOrOff(on), failed: "Could not switch notifications " + onOrOff(on),
		call: func(agent Agent, ctx context.Context) error { return agent.SetNotify(ctx, on) },
	})
}
