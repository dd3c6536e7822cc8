package docker

import (
	"context"
	"encoding/json"
	"time"

	"github.com/docker/docker/api/types/container"
	"golang.org/x/sync/errgroup"
)

// Usage is what some containers use, taken together.
type Usage struct {
	Time time.Time
	// CPU is the processor time spent since they started.
	CPU time.Duration
	// MemoryBytes is the working set: it leaves out cached files that the kernel can drop at once.
	MemoryBytes int64
}

// Usage samples containers, given by name or id, without the engine's wait for a second
// sample. One that is stopped counts as nothing.
func (e *Engine) Usage(ctx context.Context, containers []string) (Usage, error) {
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	samples := make([]container.StatsResponse, len(containers))
	group, ctx := errgroup.WithContext(ctx)
	for i, name := range containers {
		group.Go(func() error {
			answer, err := e.api.ContainerStatsOneShot(ctx, name)
			if err == nil {
				defer answer.Body.Close()
				err = json.NewDecoder(answer.Body).Decode(&samples[i])
			}
			return e.failed(err, "measuring container %s", name)
		})
	}
	if err := group.Wait(); err != nil {
		return Usage{}, err
	}
	usage := Usage{Time: time.Now()}
	for _, sample := range samples {
		usage.CPU += time.Duration(sample.CPUStats.CPUUsage.TotalUsage)
		usage.MemoryBytes += workingSet(sample.MemoryStats)
	}
	return usage, nil
}

func workingSet(memory container.MemoryStats) int64 {
	// cgroup v1 has both keys, and only the first includes the groups below, where pods run.
	inactive, v1 := memory.Stats["total_inactive_file"]
	if !v1 {
		inactive = memory.Stats["inactive_file"]
	}
	return int64(memory.Usage - min(inactive, memory.Usage))
}
