package supervisor

import (
	"cmp"
	"context"
	"time"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/clusters/doctor"
	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/services"
	"lok8s.dev/lo/services/tilt"
)

const checkPeriod = 5 * time.Minute

// followChecks leaves an operation alone: halfway through, its ports and networks would look wrong.
func (s *Supervisor) followChecks(ctx context.Context) {
	first := true
	for ; ; s.runChecks.wait(ctx, checkPeriod) {
		now, err := s.board.await(ctx, func(f facts) bool { return f.attended() && (first || !f.operation.Running()) })
		if err != nil {
			return
		}
		first = false
		var checks []api.Check
		for _, result := range doctor.Run(ctx, DoctorSubject(now.domain, now.env)) {
			checks = append(checks, api.Check{
				Name: result.Name, Status: api.CheckStatus(result.Status), Message: result.Message, Remedy: result.Remedy, Fixable: result.Fixable,
			})
		}
		s.board.update(func(f *facts) { f.checks = checks })
	}
}

// DoctorSubject is what the doctor examines for a domain, whatever state its files are in.
// The zero domain stands for this machine alone.
func DoctorSubject(domain project.Domain, env proc.Env) doctor.Subject {
	subject := doctor.Subject{Domain: domain, Env: env, FindTilt: func(ctx context.Context) (string, error) {
		binary, err := tilt.Find(ctx, env)
		return binary.Version, err
	}}
	if domain.Name == "" {
		return subject
	}
	cluster, findings := spec.Load(domain, nil)
	subject.Spec, subject.SpecErr = cluster, findings.Err()

	// While our Tilt runs it holds the ports, and each service's row says if it could not get one.
	if _, running := tilt.Running(TiltDir(intent.For(domain, env))); running {
		return subject
	}
	catalog, _ := services.Load(domain.Project, spec.BuildHost, env, nil)
	for _, service := range cmp.Or(catalog, &services.Catalog{}).Services {
		for _, port := range service.HostPorts() {
			if service.Enabled {
				subject.HostPorts = append(subject.HostPorts, doctor.HostPort{Port: port, Owner: service.Name})
			}
		}
	}
	return subject
}
