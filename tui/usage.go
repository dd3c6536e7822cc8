package tui

import (
	"fmt"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/tui/draw"
)

// headerSamples is the length of a sparkline in the header.
const headerSamples = 6

// gauge is the history of one resource, in shares from 0 to 1, with its present value in words.
type gauge struct {
	name, now, of string
	shares        []float64
}

func gauges(s scene) []gauge {
	usage := s.Cluster.Usage
	if len(usage) == 0 || !s.clusterRuns() {
		return nil
	}
	last := usage[len(usage)-1]
	cpu := gauge{name: "cpu", now: fmt.Sprintf("%.0f%%", 100*last.CPU), of: "of all cores"}
	memory := gauge{name: "mem", now: draw.Bytes(last.MemoryBytes), of: "of " + draw.Bytes(last.MemoryLimit)}
	for _, sample := range usage {
		cpu.shares, memory.shares = append(cpu.shares, sample.CPU), append(memory.shares, memoryShare(sample))
	}
	return []gauge{cpu, memory}
}

func memoryShare(sample api.Usage) float64 {
	return float64(sample.MemoryBytes) / float64(max(sample.MemoryLimit, 1))
}

// brief keeps one width while the figure changes, so that what follows it stands still.
func (g gauge) brief(t draw.Theme, samples int) string {
	return t.Join(" ", draw.Muted.Says(g.name), draw.Accent.Says(draw.Sparkline(g.shares, samples)), draw.Plain.Says(draw.Fit(g.now, 4)))
}

func usageLines(s scene, width int) []string {
	const wordsWidth = len("cpu  100% of all cores")
	var lines []string
	for _, g := range gauges(s) {
		lines = append(lines, g.brief(s.theme, min(len(g.shares), width-wordsWidth))+" "+s.theme.Paint(draw.Muted, g.of))
	}
	return lines
}
