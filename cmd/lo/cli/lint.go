package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/project"
	"lok8s.dev/lo/services/desired"
)

// lintReport is the JSON of lo lint.
type lintReport struct {
	Domain   string       `json:"domain"`
	OK       bool         `json:"ok"`
	Findings finding.List `json:"findings"`
}

func (a *app) lintCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "lint",
		Short:   "Check the project's files",
		GroupID: groupProject,
		Long: "Check the domain's spec, services.yaml, each lok8s.yaml and the manifests, and report every problem.\n" +
			"It needs no Docker and runs none of the project's code. Only errors make it exit with 1.",
		Args: cobra.NoArgs,
	}
	as := outputFlag(cmd)
	style := cmd.Flags().String("format", "text", "text, editor (a line a problem) or github (workflow annotations)")
	cmd.RunE = runOn(a.domain, func(_ context.Context, domain project.Domain) error {
		text, known := map[string]func(lintReport){"text": a.lintText, "editor": a.lintEditor, "github": a.lintGitHub}[*style]
		if !known {
			return finding.Failf("--format must be text, editor or github, not %q", *style)
		}
		findings := append(finding.List{}, desired.Lint(domain, a.env)...)
		report := lintReport{Domain: domain.Name, OK: !findings.HasErrors(), Findings: findings}
		if err := show(a, *as, report, text); err != nil || report.OK {
			return err
		}
		return exitCode(1)
	})
	return cmd
}

func (a *app) lintText(report lintReport) {
	a.printf("Validating: %s\n", report.Domain)
	a.printFindings(report.Findings)
	if report.OK {
		if count := len(report.Findings); count > 0 {
			a.printf("  %s\n", english.Plural(count, "warning", ""))
		}
		a.printf("  OK\n")
	}
}

func (a *app) lintEditor(report lintReport) {
	for _, f := range report.Findings {
		text := strings.ReplaceAll(strings.TrimSpace(f.Message+"\n"+f.Hint), "\n", " | ")
		a.printf("%s:%d:%d: %s: %s\n", f.File, max(f.Line, 1), max(f.Column, 1), f.Severity, text)
	}
}

func (a *app) lintGitHub(report lintReport) {
	message := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer(":", "%3A", ",", "%2C")
	for _, f := range report.Findings {
		place := fmt.Sprintf("file=%s,line=%d,col=%d", property.Replace(message.Replace(f.File)), max(f.Line, 1), max(f.Column, 1))
		a.printf("::%s %s::%s\n", f.Severity, place, message.Replace(strings.TrimSpace(f.Message+"\n"+f.Hint)))
	}
}
