package tui

import (
	"fmt"
	"runtime"
	"testing"

	tea "charm.land/bubbletea/v2"

	"lok8s.dev/lo/agent/api"
)

// BenchmarkFrame takes in new lines, updates and paints, with 200 services and logs of growing length.
// 333 lines a frame are 20,000 a second at 60 frames.
func BenchmarkFrame(b *testing.B) {
	const services, linesPerFrame = 200, 333
	project := shop()
	for i := len(project.Services); i < services; i++ {
		service := project.Services[0]
		service.Name = fmt.Sprint("service-", i)
		project.Services = append(project.Services, service)
	}
	batch := make([]api.LogLine, linesPerFrame)
	for i := range batch {
		batch[i] = api.LogLine{Time: ago(0), Service: project.Services[i%services].Name, Source: api.LogPod,
			Text: fmt.Sprintf("INFO GET /orders/%d 200 took=4ms customer=ada", i)}
	}
	for _, earlier := range []int{1_000, 100_000, 2_000_000} {
		b.Run(fmt.Sprint("after-", earlier), func(b *testing.B) {
			m, agent := newModel(b.Context(), Options{Root: project.Root}), &fakeAgent{}
			m.receive(agent, api.Event{Project: &project})
			for range earlier / linesPerFrame {
				m.receive(agent, api.Event{Logs: batch})
			}
			m.Update(tea.WindowSizeMsg{Width: 200, Height: 50})
			for b.Loop() {
				m.receive(agent, api.Event{Logs: batch})
				m.Update(tickMsg{})
				m.View()
			}
			var memory runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.HeapAlloc)/(1<<20), "MiB-held")
			runtime.KeepAlive(m)
		})
	}
}
