package tui

import (
	"time"

	"charm.land/bubbles/v2/spinner"
	tea "charm.land/bubbletea/v2"

	"lok8s.dev/lo/agent/api"
)

const spinPace = 100 * time.Millisecond

// clock keeps at most one tick on its way, and none while nothing on screen depends on the time.
type clock struct {
	now     time.Time
	pending tickMsg
}

type tickMsg struct {
	id   int
	pace time.Duration // 0 once it has arrived
}

func (c *clock) schedule(pace time.Duration) tea.Cmd {
	if pace == 0 || c.pending.pace != 0 && c.pending.pace <= pace {
		return nil
	}
	tick := tickMsg{id: c.pending.id + 1, pace: pace}
	c.pending = tick
	return tea.Tick(pace, func(time.Time) tea.Msg { return tick })
}

func (c *clock) ticked(tick tickMsg) {
	if tick == c.pending {
		c.pending.pace = 0
	}
}

// pace is how often the screen changes by itself; 0 is never.
func (m *model) pace() time.Duration {
	if m.link.failure != nil {
		return time.Second
	}
	if m.project.Operation.Running() {
		return spinPace
	}
	var pace time.Duration
	if m.flash.showing(m.clock.now) {
		pace = time.Second
	}
	for _, service := range m.project.Services {
		if service.State == api.ServiceBuilding {
			return spinPace
		}
		if service.State == api.ServiceLive && service.LastUpdate != nil {
			pace = time.Second
		}
	}
	return pace
}

// spinner takes its frame from the time, so that all spinners turn together and need no state.
func (s scene) spinner() string {
	frames := spinner.MiniDot.Frames
	return frames[s.now.UnixMilli()/spinPace.Milliseconds()%int64(len(frames))]
}
