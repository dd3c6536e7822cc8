package supervisor

import (
	"context"
	"maps"
	"time"

	"lok8s.dev/lo/agent/inspect"
	"lok8s.dev/lo/services/tilt"
)

const diagnosisPeriod = 2 * time.Second

// podID names a pod.
type podID struct{ namespace, name string }

// unwellPod is the pod to ask about, for a resource that is deployed and does not serve.
func unwellPod(resource tilt.Resource) (pod podID, unwell bool) {
	return podID{resource.Namespace, resource.Pod}, resource.Pod != "" && (resource.Phase == tilt.Crashing || resource.Phase == tilt.Starting)
}

func (f facts) unwellPods() []podID {
	var pods []podID
	for _, resource := range f.tiltState.Resources {
		if pod, unwell := unwellPod(resource); unwell {
			pods = append(pods, pod)
		}
	}
	return pods
}

// followCauses asks the cluster what Tilt cannot say: a crashed container's last words, or which probe fails.
func (s *Supervisor) followCauses(ctx context.Context) {
	for ; ; sleep(ctx, diagnosisPeriod) {
		now, err := s.board.await(ctx, func(f facts) bool { return len(f.causes) > 0 || len(f.unwellPods()) > 0 })
		if err != nil {
			return
		}
		if causes := s.diagnose(ctx, now.unwellPods()); !maps.Equal(causes, now.causes) {
			s.board.update(func(f *facts) { f.causes = causes })
		}
	}
}

// diagnose leaves out the pods that it cannot ask about. Tilt's own word on those stands.
func (s *Supervisor) diagnose(ctx context.Context, pods []podID) map[podID]string {
	causes := map[podID]string{}
	client, err := s.connect()
	if err != nil {
		return causes
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, lookLimit)
	defer cancel()
	for _, pod := range pods {
		if cause, err := inspect.Diagnose(ctx, client, pod.namespace, pod.name); err == nil && cause != "" {
			causes[pod] = cause
		}
	}
	return causes
}
