package tui

import "lok8s.dev/lo/agent/api"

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

func needsUp(m *model) bool {
	well := m.project.Phase == api.PhaseReady || m.project.Phase == api.PhaseUpdating
	return !well || m.link.agent == nil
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

func whyNoService(m *model) string {
	if _, selected := m.selectedService(); !selected {
		return "Select a service first"
	}
	return whyNoAgent(m)
}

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

func whyNoProblems(m *model) string {
	if len(m.notices()) == 0 {
		return "There are no problems"
	}
	return ""
}

func whyNoSteps(m *model) string {
	if m.project.Operation == nil {
		return "The agent has not run up or down yet"
	}
	return ""
}

func whyNoLog(m *model) string {
	if !m.detail.content.hasLog {
		return "Only logs can be wrapped"
	}
	return ""
}

func onDoctor(m *model) bool {
	_, ok := m.lists[m.focus].panel.(doctorPanel)
	return ok
}

func canGoBack(m *model) bool {
	if m.dialog != nil {
		return m.dialog.scope() == inPage
	}
	return m.zoomed || m.refusal != nil || !m.detail.log.Following()
}
