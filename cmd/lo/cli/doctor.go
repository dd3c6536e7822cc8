package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"lok8s.dev/lo/agent/supervisor"
	"lok8s.dev/lo/clusters/doctor"
	"lok8s.dev/lo/internal/project"
)

type doctorReport struct {
	Domain   string          `json:"domain"`
	OK       bool            `json:"ok"`
	Sections []doctorSection `json:"sections"`
}

type doctorSection struct {
	Name   string          `json:"name"`
	Checks []doctor.Result `json:"checks"`
}

var doctorMarks = map[doctor.Status]string{doctor.OK: "✓", doctor.Info: "·", doctor.Warn: "!", doctor.Bad: "✗"}

func (a *app) doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check that this machine can run the project",
		Long: "Check Docker, Tilt, ports, the subnet and the development CA, and say what to do about each problem.\n" +
			"Nothing is changed. The exit code is 1 only for a problem that keeps the cluster from coming up.",
		GroupID: groupCluster,
		Args:    cobra.NoArgs,
	}
	as := outputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		subject := a.doctorSubject()
		report := doctorReportOf(subject.Domain.Name, doctor.Run(ctx, subject))
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := show(a, *as, report, a.printDoctorReport); err != nil || report.OK {
			return err
		}
		return exitCode(1)
	}
	return cmd
}

// doctorSubject never fails: a machine is worth checking whatever state the project is in.
func (a *app) doctorSubject() doctor.Subject {
	if a.outsideProject() {
		return supervisor.DoctorSubject(project.Domain{}, a.env)
	}
	domain, err := a.domain()
	subject := supervisor.DoctorSubject(domain, a.env)
	subject.SpecErr = cmp.Or(err, subject.SpecErr)
	return subject
}

// outsideProject reports whether there is no domain here, and none was asked for.
func (a *app) outsideProject() bool {
	found, err := a.project()
	if err != nil || a.domainFlag != "" {
		return false
	}
	domains, err := found.Domains()
	return err == nil && len(domains) == 0
}

func doctorReportOf(domain string, results []doctor.Result) doctorReport {
	report := doctorReport{Domain: domain, OK: doctor.Healthy(results)}
	for i, result := range results {
		if i == 0 || result.Section != results[i-1].Section {
			report.Sections = append(report.Sections, doctorSection{Name: result.Section})
		}
		section := &report.Sections[len(report.Sections)-1]
		section.Checks = append(section.Checks, result)
	}
	return report
}

func (a *app) printDoctorReport(report doctorReport) {
	for i, section := range report.Sections {
		if i > 0 {
			a.printf("\n")
		}
		a.printf("%s%s\n", strings.ToUpper(section.Name[:1]), section.Name[1:])
		for _, check := range section.Checks {
			a.printf("  %s %s\n", doctorMarks[check.Status], check.Message)
			for line := range strings.Lines(check.Remedy) {
				a.printf("      %s\n", strings.TrimSuffix(line, "\n"))
			}
		}
	}
}
