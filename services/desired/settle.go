package desired

import (
	"maps"
	"path/filepath"
	"slices"

	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/services"
	"lok8s.dev/lo/services/deploy"
)

// Situation is what decides, beside the files, what is to run. The zero value takes the files as they are.
type Situation struct {
	Choices intent.Choices
	Salt    string
	// BuildEnv, when it is set, makes a fault of a build that lacks a file or an argument.
	BuildEnv proc.Env
	// Deployed holds each service as it was last deployed without a fault.
	Deployed map[string]services.Service
	// Uncached, when it is set, reports a service whose image has yet to reach the cache registry.
	Uncached func(services.Service) bool
}

// Settlement is what is to run. A service that has a fault or waits for its image stays
// as it was last deployed. If it never was, it stays out, and so do new services that depend on it.
type Settlement struct {
	// Plan is valid unless Blocked is set, by an error that is not one service's alone.
	Plan    deploy.Plan
	Blocked bool
	// Services is the catalog's with the user's choices, and Taken those of them that the plan has as written.
	Services, Taken []services.Service
	// Faults holds, by service, its first error.
	Faults map[string]finding.Finding
	// Waiting holds, for a service that stays out because of another, the name of that one.
	Waiting map[string]string
	// Findings has every problem, in reading order.
	Findings finding.List
}

// Settle divides the manifests between our applier and Tilt.
func (r Reading) Settle(situation Situation) Settlement {
	s := Settlement{Faults: map[string]finding.Finding{}, Findings: slices.Clone(r.Findings)}
	if r.Catalog != nil {
		s.Services = slices.Clone(r.Catalog.Services)
	}
	for i := range s.Services {
		service := &s.Services[i]
		service.Enabled = situation.Choices.Runs(service.Name, service.Enabled)
		if service.Enabled && situation.BuildEnv != nil {
			s.Findings.Add(service.Obstacles(situation.BuildEnv)...)
		}
	}
	s.Blocked = r.Cluster == nil || r.Catalog == nil || !r.blame(s.Findings, &s)

	// Dividing finds further faults, such as a workload that does not exist. Each round sets at least one more service aside.
	for planned := false; !planned && !s.Blocked; {
		var found finding.List
		s.Plan, found = r.divide(s.forms(situation), situation.Salt)
		faulty := len(s.Faults)
		if planned = !found.HasErrors(); !planned {
			s.Blocked = !r.blame(found, &s) || len(s.Faults) == faulty
		}
		s.Findings.Add(found...)
	}
	s.Findings = s.Findings.Sorted()
	return s
}

// blame notes each error as the fault of the services whose lok8s.yaml it is about, and
// reports whether all of them have such a service.
func (r Reading) blame(findings finding.List, s *Settlement) (all bool) {
	all = true
	for _, problem := range findings.Sorted() {
		if problem.Severity != finding.Error {
			continue
		}
		owned := false
		for _, service := range s.Services {
			if problem.File != r.project.Rel(filepath.Join(service.Dir, services.ServiceFile)) && !slices.Contains(service.Problems, problem) {
				continue
			}
			owned = true
			if _, faulty := s.Faults[service.Name]; !faulty {
				s.Faults[service.Name] = problem
			}
		}
		all = all && owned
	}
	return all
}

// forms gives each service in the form that is to run, and sets Taken and Waiting.
func (s *Settlement) forms(situation Situation) []services.Service {
	forms := slices.Clone(s.Services)
	aside, missing := map[string]bool{}, map[string]bool{}
	for i, service := range s.Services {
		_, faulty := s.Faults[service.Name]
		if aside[service.Name] = faulty || situation.Uncached != nil && situation.Uncached(service); !aside[service.Name] {
			continue
		}
		earlier, known := situation.Deployed[service.Name]
		if known {
			forms[i] = earlier
		}
		forms[i].Enabled = service.Enabled && known && (earlier.Enabled || faulty)
		missing[service.Name] = service.Enabled && !forms[i].Enabled
	}

	// The plan forgets a dependency that is not in it, so its dependents must not be either.
	s.Waiting = map[string]string{}
	for settled := false; !settled; {
		settled = true
		for i, form := range forms {
			needed := slices.IndexFunc(form.ResourceDeps, func(name string) bool { return missing[name] })
			if needed >= 0 && form.Enabled && !situation.Deployed[form.Name].Enabled {
				s.Waiting[form.Name], aside[form.Name], missing[form.Name] = form.ResourceDeps[needed], true, true
				forms[i].Enabled, settled = false, false
			}
		}
	}
	s.Taken = slices.DeleteFunc(slices.Clone(s.Services), func(service services.Service) bool { return aside[service.Name] })
	return forms
}

func (r Reading) divide(forms []services.Service, salt string) (deploy.Plan, finding.List) {
	if r.Render.Missing {
		return deploy.Plan{}, nil
	}
	catalog := *r.Catalog
	catalog.Services = forms
	return deploy.Divide(&catalog, r.Render.Objects, r.Cluster.Spec.Cluster.Namespace, []byte(salt))
}

// WithNeeds returns the named services together with all that they depend on.
func (r Reading) WithNeeds(names []string) []string {
	if len(names) == 0 {
		return nil
	}
	everything := Situation{Choices: intent.Choices{Enabled: map[string]bool{}}}
	for _, service := range r.Catalog.Services {
		everything.Choices.Enabled[service.Name] = true
	}
	plan, all := r.Settle(everything).Plan, slices.Clone(names)
	for _, name := range names {
		all = append(all, plan.Needs(name)...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// Standing drops the choices that services.yaml has caught up with, so that the file decides again from then on.
func (r Reading) Standing(choices intent.Choices) intent.Choices {
	choices.Enabled, choices.Built = maps.Clone(choices.Enabled), maps.Clone(choices.Built)
	for _, service := range r.Catalog.Services {
		if choices.Enabled[service.Name] == service.Enabled {
			delete(choices.Enabled, service.Name)
		}
		if !service.SourceChosen {
			delete(choices.Built, service.Name)
		}
	}
	return choices
}
