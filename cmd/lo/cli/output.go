package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"lok8s.dev/lo/internal/termtext"
)

// format is the value of -o.
type format string

const (
	formatText format = "text"
	formatJSON format = "json"
	formatYAML format = "yaml"
)

var formatNames = []string{string(formatText), string(formatJSON), string(formatYAML)}

func (f *format) String() string { return string(*f) }
func (f *format) Type() string   { return "format" }

func (f *format) Set(value string) error {
	if !slices.Contains(formatNames, value) {
		return errors.New("use text, json or yaml")
	}
	*f = format(value)
	return nil
}

// outputFlag gives a reading command its -o flag.
func outputFlag(cmd *cobra.Command) *format {
	chosen := formatText
	cmd.Flags().VarP(&chosen, "output", "o", "text, json or yaml")
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(formatNames, cobra.ShellCompDirectiveNoFileComp))
	return &chosen
}

// show prints value as JSON or YAML, or calls text.
func show[T any](a *app, as format, value T, text func(T)) error {
	switch as {
	case formatJSON:
		encoder := json.NewEncoder(a.stdout)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(value)
	case formatYAML:
		data, err := yaml.Marshal(value)
		if err != nil {
			return err
		}
		_, err = a.stdout.Write(data)
		return err
	default:
		text(value)
		return nil
	}
}

// aside is for the work before a report: it prints to standard error when the report is JSON or YAML.
func (a *app) aside(as format) *app {
	worker := *a
	if as != formatText {
		worker.stdout = a.stderr
	}
	return &worker
}

// printTable writes rows in aligned columns.
func (a *app) printTable(rows [][]string) {
	var table strings.Builder
	writer := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = termtext.Line(cell)
		}
		fmt.Fprintln(writer, strings.Join(cells, "\t"))
	}
	_ = writer.Flush() // a strings.Builder does not fail
	for line := range strings.Lines(table.String()) {
		a.printf("%s\n", strings.TrimRight(line, " \n"))
	}
}
