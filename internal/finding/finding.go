// Package finding is the one way to say that a user's file has a problem:
// where it is, what is wrong and what to do about it.
package finding

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Severity says whether a finding stops the work.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Pos is a place in a file. File is relative to the project root when it lies
// inside it. Line and Column start at 1, and are 0 when unknown.
type Pos struct {
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
}

// String gives file:line:column, as far as they are known.
func (p Pos) String() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.Column == 0:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	default:
		return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
	}
}

// Finding is one problem. It is also an error, for failures that come with advice.
type Finding struct {
	Severity Severity `json:"severity"`
	Pos
	// Message is the cause, on one line.
	Message string `json:"message"`
	// Hint is the way out, in whole sentences.
	Hint string `json:"hint,omitempty"`
}

// Errorf makes a finding that stops the work.
func Errorf(at Pos, format string, args ...any) Finding {
	return Finding{Severity: Error, Pos: at, Message: fmt.Sprintf(format, args...)}
}

// Warnf makes a finding that lets the work go on.
func Warnf(at Pos, format string, args ...any) Finding {
	return Finding{Severity: Warning, Pos: at, Message: fmt.Sprintf(format, args...)}
}

// Failf makes an error that belongs to no file, such as a refusal by Docker.
func Failf(format string, args ...any) Finding {
	return Errorf(Pos{}, format, args...)
}

// WithHint adds the way out.
func (f Finding) WithHint(format string, args ...any) Finding {
	f.Hint = fmt.Sprintf(format, args...)
	return f
}

// Summary is the place and the cause. A message that starts with its own file
// name is not given the place a second time.
func (f Finding) Summary() string {
	if f.File == "" || strings.HasPrefix(f.Message, f.File+" ") {
		return f.Message
	}
	return f.Pos.String() + ": " + f.Message
}

// String is the summary, with the hint indented below it.
func (f Finding) String() string {
	if f.Hint == "" {
		return f.Summary()
	}
	return f.Summary() + "\n  " + strings.ReplaceAll(f.Hint, "\n", "\n  ")
}

func (f Finding) Error() string { return f.String() }

// List collects findings, so that one run reports them all. The zero value is empty.
type List []Finding

// Add appends findings.
func (l *List) Add(findings ...Finding) { *l = append(*l, findings...) }

// HasErrors reports whether any finding stops the work.
func (l List) HasErrors() bool {
	return slices.ContainsFunc(l, func(f Finding) bool { return f.Severity == Error })
}

// Err returns the list as an error if any finding stops the work, else nil.
func (l List) Err() error {
	if !l.HasErrors() {
		return nil
	}
	return l
}

func (l List) Error() string {
	lines := make([]string, len(l))
	for i, f := range l {
		lines[i] = f.String()
	}
	return strings.Join(lines, "\n")
}

// Sorted returns the findings in reading order, without repeats.
func (l List) Sorted() List {
	sorted := slices.Clone(l)
	slices.SortStableFunc(sorted, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line),
			cmp.Compare(a.Column, b.Column), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(sorted)
}

// From turns any error into findings, keeping the places and hints inside it.
// Only a nil error gives none.
func From(err error) List {
	switch e := err.(type) { //nolint:errorlint // it walks the tree itself, to miss no branch
	case nil:
		return nil
	case Finding:
		return List{e}
	case List:
		if len(e) > 0 {
			return e
		}
	case interface{ Unwrap() error }:
		if holdsFindings(err) {
			return From(e.Unwrap())
		}
	case interface{ Unwrap() []error }:
		// fmt.Errorf with several %w also has parts, but its sentence must stay whole.
		parts := errors.Join(e.Unwrap()...)
		if holdsFindings(err) || parts != nil && parts.Error() == err.Error() {
			var all List
			for _, part := range e.Unwrap() {
				all.Add(From(part)...)
			}
			return all
		}
	}
	return List{Failf("%s", err)}
}

func holdsFindings(err error) bool {
	return errors.As(err, new(Finding)) || errors.As(err, new(List))
}

// OneLine is the place and cause of err's first finding, for a row or a note. err is not nil.
func OneLine(err error) string { return From(err)[0].Summary() }
