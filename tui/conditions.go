package tui

import (
	"cmp"
	"slices"

	"lok8s.dev/lo/agent/api"
)

func whyNoAgent(m *model) string {
	if m.link.agent == nil {
		return "There is no contact with the agent"
	}
	return ""
}

func (m *model) running(kind api.OperationKind) bool {
	return m.project.Operation.Running() && m.project.Operation.Kind == kind
}

func whyNoUp(m *model) string {
	if m.link.agent != nil && m.running(api.OperationUp) {
		return "The project is already coming up"
	}
	return ""
}

func whyNoApply(m *model) string {
	return cmp.Or(whyNoAgent(m), unless(len(m.project.Pending) > 0, "No change is pending"), whyNoUp(m))
}

func needsUp(m *model) bool {
	well := m.project.Phase == api.PhaseReady || m.project.Phase == api.PhaseUpdating
	// A service that is not well needs its files mended, not another up.
	served := m.project.Phase == api.PhaseDegraded && m.project.Tilt.Running && m.project.Cluster.State == api.ClusterRunning
	return !well && !served || m.link.agent == nil
}

func whyNoDown(m *model) string {
	switch {
	case m.link.agent == nil:
		return whyNoAgent(m)
	case !m.scene().known:
		return "The agent has not looked at the cluster yet"
	case m.running(api.OperationDown):
		return "The project is already going down"
	case m.project.Phase == api.PhaseDown:
		return "The project is already down"
	}
	return ""
}

func unless(ok bool, why string) string {
	if ok {
		return ""
	}
	return why
}

func whyNoSelection(m *model) string {
	_, selected := m.selectedService()
	return unless(selected, "Select a service first")
}

func whyNoService(m *model) string { return cmp.Or(whyNoSelection(m), whyNoAgent(m)) }

func whyNoRebuild(m *model) string {
	switch service, _ := m.selectedService(); {
	case whyNoService(m) != "":
		return whyNoService(m)
	case service.State == api.ServiceOff:
		return service.Name + " is switched off; space switches it on"
	case service.State == api.ServiceDown:
		return "The project is not up; u brings it up"
	}
	return ""
}

func whyNoToggle(m *model) string {
	if service, selected := m.selectedService(); selected && !service.Listed {
		return service.Name + " is not listed in services.yaml, so it is always on"
	}
	return whyNoService(m)
}

func whyNoWorkload(m *model) string {
	service, isService := m.selectedService()
	_, found := m.selectedWorkload()
	switch {
	case isService && whyNoRebuild(m) != "":
		return whyNoRebuild(m)
	case isService && !found:
		return service.Name + " has no workload in the cluster"
	}
	return cmp.Or(unless(found, "Select a service or workload first"), whyNoAgent(m))
}

func whyNoOtherSource(m *model) string {
	switch service, _ := m.selectedService(); {
	case whyNoService(m) != "" || service.OtherSource != "":
		return whyNoService(m)
	case !service.Listed:
		return service.Name + " is not listed in services.yaml"
	case service.Source == api.SourcePinned:
		return service.Name + " is pinned to an image in services.yaml"
	case service.Source == api.SourceBuilt:
		return service.Name + " has no registry to be pulled from"
	default:
		return service.Name + " has nothing to be built from"
	}
}

func whyNoDeleteTag(m *model) string {
	tag, selected := m.selectedTag()
	return cmp.Or(unless(selected, "Enter a registry and a repository, and select a tag first"),
		unless(m.scene().enteredRegistry().Upstream == "", "A mirror keeps its own contents"),
		unless(!tag.InUse, "A pod runs this image"), whyNoAgent(m))
}

func whyNoFix(m *model) string {
	check, found := m.checkToFix()
	return cmp.Or(unless(found, "There is nothing here to fix"), unless(check.Fixable, "lo cannot fix this one; its remedy says what to do"))
}

func whyNoEdit(m *model) string {
	return unless(m.placeToEdit().File != "", "Select a service that has a config first")
}

func whyNoLink(m *model) string {
	return unless(len(m.links()) > 0, "The selection has no link or port")
}

func whyNoForwards(m *model) string {
	return cmp.Or(unless(len(m.project.Forwards) > 0, "There are no forwards"), whyNoAgent(m))
}

func whyNoDomains(m *model) string {
	return unless(len(m.project.Domains) > 1, "The project has no other domain")
}

func whyNoProblems(m *model) string { return unless(len(m.problems()) > 0, "There are no problems") }

func whyNoSteps(m *model) string {
	return unless(m.project.Operation != nil, "The agent has not run up or down yet")
}

func whyNoTabs(m *model) string {
	return unless(len(m.detail.content.tabs) > 0, "Select a service or workload first")
}

func whyNoLog(m *model) string { return unless(m.detail.content.log != noLog, "No log is shown") }

func whyNoSearch(m *model) string {
	return cmp.Or(whyNoLog(m), unless(m.detail.log.query != "", "Search with / first"))
}

func on(panel int) func(*model) bool { return func(m *model) bool { return m.focus == panel } }

func hasFileProblems(m *model) bool { return len(m.project.Problems) > 0 }

// hasUnannouncedProblems is for those that have no line under the header to name the key.
func hasUnannouncedProblems(m *model) bool {
	return len(m.notices()) == 0 && slices.ContainsFunc(m.project.Services, unwell)
}

func holdMatters(m *model) bool {
	key, focused := m.selected(servicesList)
	return m.project.Hold == api.HeldByUser || focused && key == "" && isUp(m.project.Phase)
}

func holdLabel(m *model) string { return unless(m.project.Hold != api.HeldByUser, "release") }

func canEnter(m *model) bool { return m.opener() != nil }

func enterLabel(m *model) string { return unless(m.focus != registriesList, "browse") }

func canAccept(m *model) bool { return m.dialog == nil || len(m.dialog.sheet.picks) > 0 }

func acceptLabel(m *model) string { return unless(m.dialog != nil, "done") }

func canFilter(m *model) bool { return m.dialog.filters }

func canGoBack(m *model) bool { return m.scope() != inQuestion && m.wayBack() != nil }

func leaves(m *model) bool { return m.scope() == onScreen || m.homeless() }
