package tilt

import (
	"context"
	"os"
	"time"

	"golang.org/x/sync/errgroup"

	"lok8s.dev/lo/clusters/kube"
)

// sweep deletes the objects that left the plan while no Tilt was running, such as the
// workload of a service that was switched off. Only those that still bear Tilt's label go.
// One that cannot be deleted must not keep Tilt from starting: the next start tries again.
func sweep(ctx context.Context, launch Launch) error {
	stored, _ := readIndex(launch.Dir) // without one, nothing is known to be retired
	if len(stored.Retired) == 0 {
		return nil
	}
	kubeconfig, err := os.ReadFile(launch.Kubeconfig)
	if err != nil {
		return err
	}
	cluster, err := kube.Connect(kubeconfig)
	if err != nil {
		return err
	}
	defer cluster.Close()
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	var deletions errgroup.Group
	deletions.SetLimit(8)
	for _, retired := range stored.Retired {
		if retired.Hook {
			continue
		}
		deletions.Go(func() error {
			if object, err := cluster.Get(ctx, retired.Object); err == nil && object.GetLabels()["app.kubernetes.io/managed-by"] == "tilt" {
				_ = cluster.Delete(ctx, retired.Object)
			}
			return nil
		})
	}
	return deletions.Wait()
}
