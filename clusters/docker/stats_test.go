package docker

import (
	"testing"

	"github.com/docker/docker/api/types/container"
)

func TestWorkingSet(t *testing.T) {
	for name, test := range map[string]struct {
		stats map[string]uint64
		want  int64
	}{
		"cgroup v1":         {map[string]uint64{"inactive_file": 1, "total_inactive_file": 30}, 70},
		"cgroup v2":         {map[string]uint64{"inactive_file": 40}, 60},
		"counters diverged": {map[string]uint64{"inactive_file": 101}, 0},
	} {
		if got := workingSet(container.MemoryStats{Usage: 100, Stats: test.stats}); got != test.want {
			t.Errorf("%s: got %d, want %d", name, got, test.want)
		}
	}
}
