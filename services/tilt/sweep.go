package tilt

import (
	"context"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sync/errgroup"

	"lok8s.dev/lo/clusters/kube"
)

// sweep deletes the objects that left the plan while no Tilt was running, such as the
// workload of a service that was switched off. Only those that still bear Tilt's label go.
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
	var deletions errgroup.Group
	deletions.SetLimit(8)
	for _, retired := range stored.Retired {
		deletions.Go(func() error {
			object, err := cluster.Get(ctx, retired.Object)
			if err == nil && object.GetLabels()["app.kubernetes.io/managed-by"] == "tilt" {
				err = cluster.Delete(ctx, retired.Object)
			}
			if err == nil || kube.IsNotFound(err) || errors.Is(err, kube.ErrUnknownKind) {
				return nil
			}
			return fmt.Errorf("remove what is no longer deployed: %w", err)
		})
	}
	return deletions.Wait()
}
