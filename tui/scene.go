package tui

import (
	"slices"
	"time"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/tui/draw"
)

// scene is all that a panel may know: a read-only picture of one moment.
type scene struct {
	api.Project
	viewpoint
	data  *fetched
	theme draw.Theme
	// now stands still while contact is lost, so that old data does not seem to move.
	now time.Time
	// known is false until the agent has looked at the project.
	known bool
	// recovered is set once the project has been ready since its last operation.
	recovered bool
}

func (m *model) scene() scene {
	s := scene{Project: m.project, viewpoint: m.viewpoint, data: &m.data, theme: m.theme, now: m.clock.now, recovered: m.recovered}
	s.known = s.Phase != api.PhaseUnknown || s.dockerDown()
	if m.link.stale() {
		s.theme, s.now = s.theme.Dimmed(), m.link.lostAt
	}
	return s
}

func (s scene) dockerDown() bool {
	return s.Cluster.State == api.ClusterUnknown && s.Cluster.Detail != ""
}

func (s scene) clusterRuns() bool { return s.Cluster.State == api.ClusterRunning }

// age says how long ago a moment was, or nothing for one that is not known.
func (s scene) age(moment time.Time) draw.Span {
	if moment.IsZero() {
		return draw.Span{}
	}
	return draw.Muted.Says(draw.Age(s.now.Sub(moment)))
}

func find[T any](all []T, is func(T) bool) (found T, ok bool) {
	if i := slices.IndexFunc(all, is); i >= 0 {
		return all[i], true
	}
	return found, false
}

func count[T any](all []T, is func(T) bool) (n int) {
	for _, one := range all {
		if is(one) {
			n++
		}
	}
	return n
}

func (s scene) service(name string) (api.Service, bool) {
	return find(s.Services, func(service api.Service) bool { return service.Name == name })
}

func (s scene) workload(key string) (api.Workload, bool) {
	return find(s.data.workloads.value, func(w api.Workload) bool { return w.String() == key })
}

// selected is the key of the row under a panel's cursor, while that panel has the focus.
func (m *model) selected(panel int) (key string, focused bool) {
	if m.focus != panel {
		return "", false
	}
	return m.lists[panel].key, true
}

func (m *model) selectedService() (api.Service, bool) {
	if key, focused := m.selected(servicesList); focused {
		return m.scene().service(key)
	}
	return api.Service{}, false
}

// selectedWorkload is the one under the cursor, or the main one of the service there.
func (m *model) selectedWorkload() (api.WorkloadRef, bool) {
	if service, _ := m.selectedService(); len(service.Workloads) > 0 {
		return service.Workloads[0], true
	}
	key, _ := m.selected(clusterList)
	workload, found := m.scene().workload(key)
	return workload.WorkloadRef, found
}

// checkToFix is the selected check or, from another panel, the worst one that has a fix.
func (m *model) checkToFix() (api.Check, bool) {
	key, focused := m.selected(doctorList)
	open, _ := sortChecks(m.project.Checks)
	return find(open, func(check api.Check) bool { return checkKey(check) == key || !focused && check.Fixable })
}

func (m *model) selectedTag() (api.Tag, bool) {
	key, _ := m.selected(registriesList)
	return find(m.scene().tagsOf(m.repository), func(tag api.Tag) bool { return tag.Name == key })
}
