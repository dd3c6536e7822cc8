package cli

import (
	"runtime"

	"github.com/spf13/cobra"

	"lok8s.dev/lo/internal/version"
)

// versionReport is the JSON of lo version.
type versionReport struct {
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func (a *app) versionCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Print lo's version", Args: cobra.NoArgs}
	as := outputFlag(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		report := versionReport{Version: version.Current().Version, Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
		return show(a, *as, report, func(r versionReport) { a.printf("lo %s (%s, %s)\n", r.Version, r.Go, r.Platform) })
	}
	return cmd
}
