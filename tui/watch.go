package tui

import (
	"context"
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/tui/logs"
)

// workloadTail is how many earlier lines are asked of a workload's pods.
const workloadTail = 1000

// fetched is what the event stream does not carry. Each part is there only while it is visible.
type fetched struct {
	workloads    remote[[]api.Workload]
	events       remote[[]api.KubeEvent]
	description  remote[api.Description]
	history      remote[[]api.Update]
	repositories remote[[]api.Repository]
	previousLog  remote[endedLog]
	workloadLog  remote[*logs.Store]
	projects     remote[[]api.Project]
}

// watcher collects what follows from one look at the screen.
type watcher struct {
	ctx      context.Context
	canAsk   bool
	commands []tea.Cmd
	dropped  bool
}

func keep[T any](w *watcher, r *remote[T], visible bool, subject string, fetch func(context.Context) (T, error)) {
	if aim(w, r, visible, subject) {
		w.commands = append(w.commands, r.poll(fetch))
	}
}

// aim points r at its subject, and reports whether it is time to ask.
func aim[T any](w *watcher, r *remote[T], visible bool, subject string) bool {
	if !visible {
		subject = ""
	}
	w.dropped = r.turnTo(w.ctx, subject) || w.dropped
	return w.canAsk && r.due
}

// watch asks for what is visible, and reports whether it dropped something that no longer is.
func (m *model) watch() (fetches tea.Cmd, dropped bool) {
	w, data, agent := &watcher{ctx: m.ctx, canAsk: true}, &m.data, m.link.agent
	keep(w, &data.projects, m.dialog != nil && m.dialog.listsProjects, "all", m.opts.Projects)

	w.canAsk = agent != nil
	shown, runs, registry := m.detail.content, m.scene().clusterRuns(), m.registry
	if m.tooSmall() || m.layout.detail.height == 0 {
		shown = detail{}
	}
	var first api.WorkloadRef
	if len(shown.workloads) > 0 {
		first = shown.workloads[0]
	}
	on := func(t tab) bool { return runs && shown.tab == t && len(shown.workloads) > 0 }

	keep(w, &data.workloads, on(tabPods) || runs && m.focus == clusterList, "all",
		func(ctx context.Context) ([]api.Workload, error) { return agent.Workloads(ctx) })
	keep(w, &data.events, on(tabEvents), fmt.Sprint(shown.workloads),
		func(ctx context.Context) ([]api.KubeEvent, error) { return eventsOf(ctx, agent, shown.workloads) })
	keep(w, &data.description, on(tabDescription), first.String(),
		func(ctx context.Context) (api.Description, error) { return agent.Describe(ctx, first) })
	keep(w, &data.history, shown.tab == tabBuilds, shown.title,
		func(ctx context.Context) ([]api.Update, error) { return agent.History(ctx, shown.title) })
	keep(w, &data.repositories, m.focus == registriesList, registry,
		func(ctx context.Context) ([]api.Repository, error) { return agent.Repositories(ctx, registry) })
	known := data.previousLog.value
	keep(w, &data.previousLog, shown.log == previousLog, first.String(),
		func(ctx context.Context) (endedLog, error) { return known.refetched(ctx, agent, first) })
	if aim(w, &data.workloadLog, shown.log == workloadLog, first.String()) {
		w.commands = append(w.commands, m.followWorkload(first))
	}
	return tea.Batch(w.commands...), w.dropped
}

// followWorkload reads a workload's log. Each new stream begins with the tail again, which replaces the old lines.
func (m *model) followWorkload(ref api.WorkloadRef) tea.Cmd {
	r, agent, store := &m.data.workloadLog, m.link.agent, &logs.Store{}
	r.due, r.loaded = false, true
	read := func(ctx context.Context, receive func([]api.LogLine)) error {
		return agent.WorkloadLogs(ctx, ref, workloadTail, receive)
	}
	return stream(r.ctx, read, func(lines []api.LogLine) {
		r.value, r.err = store, nil
		store.Add(withShortNames(ref, lines))
	}, r.rest)
}

// endedLog is the output of containers that have ended.
type endedLog struct {
	lines []api.LogLine
	store *logs.Store
}

// refetched keeps the store unless another container has ended, so that the reader keeps their place.
func (e endedLog) refetched(ctx context.Context, agent Agent, ref api.WorkloadRef) (endedLog, error) {
	lines, err := agent.WorkloadLogsOnce(ctx, ref, workloadTail, true)
	if err != nil || slices.EqualFunc(lines, e.lines, func(a, b api.LogLine) bool { return a.Text == b.Text }) {
		return e, err
	}
	e = endedLog{lines, &logs.Store{}}
	e.store.Add(withShortNames(ref, lines))
	return e, nil
}

// eventsOf has the newest first.
func eventsOf(ctx context.Context, agent Agent, refs []api.WorkloadRef) ([]api.KubeEvent, error) {
	var all []api.KubeEvent
	var failure error
	for _, ref := range refs {
		events, err := agent.WorkloadEvents(ctx, ref)
		if all = append(all, events...); err != nil {
			failure = err
		}
	}
	if len(all) == 0 { // a workload that is not deployed yet must not hide the others' events
		return nil, failure
	}
	slices.SortStableFunc(all, func(a, b api.KubeEvent) int { return a.Time.Compare(b.Time) })
	slices.Reverse(all)
	return all, nil
}
