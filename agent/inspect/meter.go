package inspect

import (
	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/clusters/docker"
)

// Meter turns successive samples of the same containers into rates. The zero value is ready.
// It is not safe for concurrent use.
type Meter struct{ last docker.Usage }

// Add returns the usage since the sample before. There is none for the first sample, or
// when a container has restarted and its count with it.
func (m *Meter) Add(sample docker.Usage, engine docker.Info) (usage api.Usage, ok bool) {
	last := m.last
	m.last = sample
	elapsed := sample.Time.Sub(last.Time)
	if last.Time.IsZero() || elapsed <= 0 || sample.CPU < last.CPU {
		return api.Usage{}, false
	}
	share := (sample.CPU - last.CPU).Seconds() / elapsed.Seconds() / float64(max(engine.CPUs, 1))
	return api.Usage{Time: sample.Time, CPU: min(share, 1), MemoryBytes: sample.MemoryBytes, MemoryLimit: engine.MemoryBytes}, true
}
