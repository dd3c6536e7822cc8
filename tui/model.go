package tui

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/tui/draw"
	"lok8s.dev/lo/tui/logs"
)

// The panels, in the order of their keys.
const (
	servicesList = iota
	registriesList
	doctorList
	clusterList
)

// model is the root of the dashboard. It changes in Update only.
type model struct {
	window
	visit
}

// window is what stays when another project is opened.
type window struct {
	life  context.Context
	opts  Options
	theme draw.Theme
	clock clock
	// handOver lends the terminal to a program.
	handOver      func(tea.ExecCommand, tea.ExecCallback) tea.Cmd
	width, height int
	mouseOff      bool
}

// visit is all that belongs to the open project.
type visit struct {
	ctx  context.Context // ends every call made for it
	end  context.CancelFunc
	link link

	project   api.Project
	recovered bool
	timing    timing
	logs      *logs.Store
	data      fetched
	// begin is the operation to start as soon as the agent and the project's state allow.
	begin api.OperationKind
	exit  exitPlan

	viewpoint
	layout  layout
	lists   []list
	zoomed  bool
	detail  detailPane
	dialog  *dialog
	flash   flash
	refusal *refusal
}

// viewpoint is what the user has chosen to look at.
type viewpoint struct {
	focus int
	tab   tab
	// registry and repository are those that have been entered.
	registry, repository string
	showSystem           bool
	// marked names the services whose logs are merged.
	marked []string
	// previous shows the output from before the last restart.
	previous bool
}

func newModel(ctx context.Context, opts Options) *model {
	m := &model{window: window{life: ctx, opts: opts, theme: draw.NewTheme(!opts.NoColor), clock: clock{now: time.Now()}, handOver: tea.Exec}}
	m.enterProject(opts.Root, opts.Domain)
	m.begin = opts.Begin
	return m
}

// enterProject forgets the project that was open.
func (m *model) enterProject(root, domain string) {
	if m.end != nil {
		m.end()
	}
	connect := m.opts.Connect
	m.visit = visit{
		link:    link{dial: func(ctx context.Context, start bool) (Agent, error) { return connect(ctx, root, domain, start) }},
		project: api.Project{Root: root, Domain: domain, Phase: api.PhaseUnknown},
		logs:    &logs.Store{},
		lists:   []list{{panel: servicesPanel{}}, {panel: registriesPanel{}}, {panel: doctorPanel{}}, {panel: clusterPanel{}}},
	}
	m.ctx, m.end = context.WithCancel(m.life)
	if m.homeless() {
		m.dialog = projectsDialog()
	}
}

// homeless reports whether no project has been opened yet, so that the overview is all there is.
func (m *model) homeless() bool { return m.project.Root == "" }

// Init connects while the first frame is drawn.
func (m *model) Init() tea.Cmd {
	if m.homeless() {
		return nil
	}
	return m.connect(true)
}

// Update applies one message, then settles what follows from the new state.
func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	m.clock.now = time.Now()
	cmd := m.handle(msg)
	next := m.advance()
	m.arrange()
	fetches, dropped := m.watch()
	if dropped {
		m.arrange()
	}
	return m, tea.Batch(cmd, next, fetches, m.clock.schedule(m.pace()))
}

func (m *model) observe(project api.Project) {
	m.timing.observe(m.project, project)
	m.project = project
	m.recovered = project.Phase == api.PhaseReady || m.recovered && !project.Operation.Running() && project.Phase != api.PhaseFailed
}

func (m *model) handle(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.KeyPressMsg:
		return m.press(msg)
	case tea.PasteMsg:
		m.write(msg.Content)
	case tea.MouseClickMsg:
		return m.click(msg.Mouse())
	case tea.MouseWheelMsg:
		m.wheel(msg.Mouse())
	case tickMsg:
		m.clock.ticked(msg)
	case resultMsg:
		if msg.wanted.Err() == nil {
			return msg.apply()
		}
	}
	return nil
}

// resultMsg ends a command. It is applied in Update, or dropped if it is no longer wanted.
type resultMsg struct {
	wanted context.Context
	apply  func() tea.Cmd
}

// after applies a change once some time has passed.
func after(wanted context.Context, wait time.Duration, apply func() tea.Cmd) tea.Cmd {
	return tea.Tick(wait, func(time.Time) tea.Msg { return resultMsg{wanted, apply} })
}
