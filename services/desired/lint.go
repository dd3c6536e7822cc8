package desired

import (
	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/clusters/spec"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/project"
)

// Lint runs every offline check. What the files validly ask for and lo cannot
// provide is a warning here, although provisioning refuses it.
func Lint(domain project.Domain, env proc.Env) finding.List {
	reading := Read(domain, env, intent.Choices{})
	findings := reading.Settle(Situation{}).Findings
	if reading.Cluster != nil {
		for _, unsupported := range reading.Cluster.Unsupported {
			if unsupported.Severity == finding.Error {
				unsupported.Severity, unsupported.Message = finding.Warning, unsupported.Message+", so lo up refuses it"
			}
			findings.Add(unsupported)
		}
	}
	findings.Add(spec.CheckDomains(domain.Project)...)
	return findings.Sorted()
}
