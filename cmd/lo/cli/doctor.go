package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"lok8s.dev/lo/agent/supervisor"
	"lok8s.dev/lo/clusters/doctor"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/services/tilt"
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
	var fix, yes bool
	cmd := &cobra.Command{
		Use:   "doctor [--fix [NAME...]]",
		Short: "Check that this machine can run the project",
		Long: "Check Docker, Tilt, ports, the subnet and the development CA, and say what to do about each problem.\n" +
			"The exit code is 1 only for a problem that keeps the cluster from coming up.\n\n" +
			"Nothing is changed without --fix, which can raise the inotify limits, install the CA and download Tilt.\n" +
			"Commands that need root are shown first. The exit code is then 1 if something is not cured.",
		GroupID: groupCluster,
	}
	cmd.Flags().BoolVar(&fix, "fix", false, "apply the remedies of the named checks, or all that lo can")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "with --fix, do not ask")
	as := outputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		ctx := cmd.Context()
		if fix {
			return a.fixChecks(ctx, names, yes, *as)
		}
		if len(names) > 0 || yes {
			return finding.Failf("names and --yes are for --fix").WithHint("See lo doctor --help.")
		}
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
			a.printIndented(check.Remedy)
			if check.Fixable {
				a.printIndented("To fix it: lo doctor --fix " + check.Name)
			}
		}
	}
}

func (a *app) printIndented(text string) {
	for line := range strings.Lines(text) {
		a.printf("      %s\n", strings.TrimSuffix(line, "\n"))
	}
}

type fixReport struct {
	Fixes []doctor.Outcome `json:"fixes"`
}

func (a *app) fixChecks(ctx context.Context, names []string, yes bool, as format) error {
	worker := a.aside(as)
	outcomes, err := doctor.Fix(ctx, a.doctorSubject(), names, doctor.Means{
		AllowSudo: a.allowSudo(ctx, yes),
		InstallTrust: func(ctx context.Context) error {
			// Browsers take the CA without root, so no other question would come first.
			if len(names) == 0 && !yes && (!a.canAsk() || !a.confirm(ctx, "Make this machine trust the development CA?")) {
				return finding.Failf("the CA was not installed").WithHint("Run lo trust, or add --yes.")
			}
			return worker.installTrust(ctx, yes)
		},
		DownloadTilt: func(ctx context.Context) error {
			if err := worker.offerTilt(ctx, yes); err != nil {
				return err
			}
			if _, err := tilt.Find(ctx, a.env); err != nil {
				return finding.Failf("Tilt was not downloaded").WithHint("Agree to the download, or add --yes.")
			}
			return nil
		},
	})
	if err != nil {
		return err
	}
	err = show(a, as, fixReport{Fixes: outcomes}, a.printFixReport)
	if err == nil && slices.ContainsFunc(outcomes, func(o doctor.Outcome) bool { return !o.Cured }) {
		return exitCode(1)
	}
	return err
}

func (a *app) printFixReport(report fixReport) {
	if len(report.Fixes) == 0 {
		a.printf("There is nothing that lo can fix.\n")
	}
	for _, outcome := range report.Fixes {
		if outcome.Cured {
			a.printf("%s %s is in order: %s\n", doctorMarks[doctor.OK], outcome.Name, outcome.Message)
			continue
		}
		a.printf("%s %s is not cured: %s\n", doctorMarks[doctor.Bad], outcome.Name, outcome.Message)
		a.printIndented(outcome.Cause)
	}
}
