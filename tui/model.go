package tui

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/tui/draw"
	"lok8s.dev/lo/tui/logs"
)

// model is the root of the dashboard. It changes in Update only.
type model struct {
	ctx   context.Context // ends every call to the agent
	theme draw.Theme
	clock clock
	link  link

	project   api.Project
	recovered bool
	logs      logs.Store
	// begin is the operation to start as soon as the agent and the project's state allow.
	begin api.OperationKind
	exit  exitPlan

	width, height int
	layout        layout
	lists         []list
	focus         int
	zoomed        bool
	detail        detailPane
	dialog        *dialog
	flash         flash
	refusal       *refusal
}

func newModel(ctx context.Context, opts Options) *model {
	return &model{
		ctx:     ctx,
		theme:   draw.NewTheme(!opts.NoColor),
		clock:   clock{now: time.Now()},
		link:    link{dial: func(ctx context.Context, start bool) (Agent, error) { return opts.Connect(ctx, opts.Root, opts.Domain, start) }},
		project: api.Project{Root: opts.Root, Domain: opts.Domain, Phase: api.PhaseUnknown},
		begin:   opts.Begin,
		lists:   []list{{panel: servicesPanel{}}, {panel: registriesPanel{}}, {panel: doctorPanel{}}},
		detail:  detailPane{wrap: true},
	}
}

// Init connects while the first frame is drawn.
func (m *model) Init() tea.Cmd { return m.link.connect(m.ctx, true) }

// Update applies one message, then settles what follows from the new state.
func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	m.clock.now = time.Now()
	cmd := m.handle(msg)
	next := m.advance()
	m.arrange()
	return m, tea.Batch(cmd, next, m.clock.schedule(m.pace()))
}

func (m *model) observe(project api.Project) {
	m.project = project
	m.recovered = project.Phase == api.PhaseReady || m.recovered && !project.Operation.Running() && project.Phase != api.PhaseFailed
}

func (m *model) handle(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.KeyPressMsg:
		return m.press(msg.String())
	case tickMsg:
		m.clock.ticked(msg)
	case linkMsg:
		if msg.attempt == m.link.attempt {
			return m.handleLink(msg.news)
		}
	case answerMsg:
		m.answered(msg)
	}
	return nil
}

// scene is all that a panel may know: a read-only picture of one moment.
type scene struct {
	api.Project
	theme draw.Theme
	// now stands still while contact is lost, so that old data does not seem to move.
	now time.Time
	// known is false until the agent has looked at the project.
	known bool
	// recovered is set once the project has been ready since its last operation.
	recovered bool
}

func (m *model) scene() scene {
	s := scene{Project: m.project, theme: m.theme, now: m.clock.now, recovered: m.recovered}
	s.known = s.Phase != api.PhaseUnknown || s.dockerDown()
	if m.link.stale() {
		s.theme, s.now = s.theme.Dimmed(), m.link.lostAt
	}
	return s
}

func (s scene) dockerDown() bool {
	return s.Cluster.State == api.ClusterUnknown && s.Cluster.Detail != ""
}

func (s scene) service(name string) (api.Service, bool) {
	for _, service := range s.Services {
		if service.Name == name {
			return service, true
		}
	}
	return api.Service{}, false
}

// selectedService is the one under the cursor, while the services have the focus.
func (m *model) selectedService() (api.Service, bool) {
	focused := m.lists[m.focus]
	if _, ok := focused.panel.(servicesPanel); !ok {
		return api.Service{}, false
	}
	return m.scene().service(focused.key)
}
