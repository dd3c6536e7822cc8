// Package yamldoc is the one reader of lo's own YAML files. It hands out values that
// know their file, line and path, and collects what is wrong with them, so that code
// which uses it is a plain list of fields and one run reports every problem:
//
//	nodes := spec.Get("nodes").Map()
//	workers := nodes.Get("workers").Int(0, 0, 99)
//
// Aliases and merge keys are followed only for the values that are asked for.
package yamldoc

import (
	"errors"
	"slices"

	"lok8s.dev/lo/internal/finding"
)

// maxWork bounds the keys, items and text that one Reader hands out. Only aliases
// that multiply each other get near it.
const (
	maxWork      = 250_000
	bytesPerWork = 64
)

// The causes of a refused file that callers tell apart, besides fs.ErrNotExist.
var (
	ErrEmpty            = errors.New("the file holds no YAML document")
	ErrSeveralDocuments = errors.New("the file holds more than one YAML document")
)

// refusal is a finding that errors.Is can match with its cause.
type refusal struct {
	finding.Finding
	cause error
}

func (r refusal) Unwrap() error        { return r.Finding }
func (r refusal) Is(target error) bool { return errors.Is(r.cause, target) }

// Reader reads a file, or several that are merged, and collects the findings.
// The zero value refuses unknown keys and substitutes nothing.
type Reader struct {
	// Subject is what messages call the document, such as "the spec".
	Subject string
	// WarnUnknown makes an unknown key a warning instead of an error.
	WarnUnknown bool
	// Confusions maps a wrong key to the key that people mean by it.
	Confusions map[string]string
	// Variable, when set, gives the text for $NAME and ${NAME} in scalar values.
	// That text is never parsed, so it cannot add keys or items.
	Variable func(name string) string

	findings finding.List
	maps     []*Map
	work     int
}

// File reads the single document at path, which findings call name. The error is a
// finding, and may match fs.ErrNotExist, ErrEmpty or ErrSeveralDocuments.
func (r *Reader) File(path, name string) (Value, error) {
	text, err := ReadText(path, name)
	if err != nil {
		return Value{}, err
	}
	return r.parse(text, name)
}

// Add records a finding of the caller's own.
func (r *Reader) Add(findings ...finding.Finding) {
	// Past the limit every value reads as unset, which would only give false alarms.
	if r.work <= maxWork {
		r.findings.Add(findings...)
	}
}

// Findings ends the reading. It returns all that was found, in reading order,
// including each key that nobody asked its Map for.
func (r *Reader) Findings() finding.List {
	for _, m := range r.maps {
		m.reportUnknown()
	}
	r.maps = nil
	return slices.Clip(r.findings.Sorted())
}

// spend accounts for work on the value at pos, and reports whether it may go on.
func (r *Reader) spend(work int, pos finding.Pos) bool {
	if r.work+work > maxWork {
		r.Add(finding.Errorf(pos, "the file expands to more than %d values", maxWork).
			WithHint("Remove the aliases that repeat other aliases."))
	}
	r.work += work
	return r.work <= maxWork
}
