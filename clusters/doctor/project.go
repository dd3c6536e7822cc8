package doctor

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/clusters/trust"
	"lok8s.dev/lo/internal/finding"
)

// authority never finds worse than Info for a CA that is merely untrusted, because
// building and deploying work without.
func (e *exam) authority(ctx context.Context) []Result {
	ca, err := trust.LoadCA(e.Env)
	switch cluster := e.local(); {
	case errors.Is(err, trust.ErrNoCA):
		return []Result{result(Info, "no CA yet").withRemedy("lo up or lo trust makes it in %s.", trust.Root(e.Env)).fixable()}
	case err != nil && cluster != nil && cluster.Registries.TLS:
		return []Result{failure(Bad, "the CA cannot be used", err)}
	case err != nil:
		return []Result{failure(Warn, "the CA cannot be used", err)}
	}
	system := result(OK, "the system trusts the CA")
	if !ca.InSystemStore(ctx) {
		system = result(Info, "the system does not trust the CA").withRemedy("Run lo trust if browsers and curl should.").fixable()
	}
	return []Result{result(OK, "CA %s is in order", ca.Fingerprint()[:12]), system.about("system")}
}

func (e *exam) dockerTrust(ctx context.Context) []Result {
	cluster := e.local()
	ca, _ := trust.LoadCA(e.Env) // authority reports its faults
	switch {
	case ca == nil || cluster == nil || !cluster.Registries.TLS || !e.engineIsLocal():
		return nil
	case ca.KnownToDocker(ctx, e.Env, e.engine, *cluster):
		return []Result{result(OK, "Docker has the CA for the registries")}
	default:
		return []Result{result(Info, "Docker lacks the CA for the registries").
			withRemedy("Run lo trust if you want to docker push to their addresses.").fixable()}
	}
}

func (e *exam) domain(context.Context) []Result {
	switch {
	case e.Spec != nil:
		return []Result{result(OK, "%s", withDriver(e.Domain.Name, e.Spec.Kind))}
	case e.Domain.Name != "":
		header, _ := spec.Peek(e.Domain) // the kind of a file that is not one document stays unknown
		found := result(Warn, "%s", withDriver(e.Domain.Name, header.Kind)).withRemedy("Its spec has errors; lo lint lists them.")
		if e.SpecErr != nil {
			found.Remedy = finding.From(e.SpecErr).Error()
		}
		return []Result{found}
	case e.SpecErr != nil:
		return []Result{failure(Warn, "no domain is selected", e.SpecErr)}
	default:
		return []Result{result(Info, "no project here").withRemedy("lo init starts one.")}
	}
}

func withDriver(domain string, kind spec.Kind) string {
	return domain + " (driver: " + cmp.Or(strings.ToLower(string(kind)), "?") + ")"
}
