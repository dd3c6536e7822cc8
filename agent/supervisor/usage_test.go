package supervisor

import (
	"context"
	"errors"
	"testing"

	"lok8s.dev/lo/clusters/docker"
)

// A cluster that goes down under a dashboard leaves no node to ask, and so no request to fail.
func TestSamplingEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := openEmpty(t).meter(ctx, docker.Info{CPUs: 1}, func(ctx context.Context, _ []string) (docker.Usage, error) {
		if ctx.Err() != nil {
			return docker.Usage{}, errors.New("sampled again after the end")
		}
		cancel()
		return docker.Usage{}, nil
	})
	if err != nil {
		t.Error(err)
	}
}
