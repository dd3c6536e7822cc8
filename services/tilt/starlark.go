package tilt

import (
	"strconv"
	"strings"

	"lok8s.dev/lo/services"
)

// expr is Starlark source. Text from a user becomes one only through quote.
type expr string

// quote makes a string literal. Starlark's source is UTF-8, so other bytes cannot be written.
func quote(text string) expr { return expr(strconv.Quote(strings.ToValidUTF8(text, "\uFFFD"))) }

func number(n int) expr { return expr(strconv.Itoa(n)) }

func boolean(value bool) expr {
	if value {
		return "True"
	}
	return "False"
}

func quoteAll(texts []string) []expr {
	quoted := make([]expr, len(texts))
	for i, text := range texts {
		quoted[i] = quote(text)
	}
	return quoted
}

func list(items ...expr) expr { return enclose("[", items, "]") }

func call(function string, args ...expr) expr { return enclose(function+"(", args, ")") }

func keyword(name string, value expr) expr { return expr(name) + "=" + value }

// enclose puts items on one line when they fit, else on one line each.
func enclose(opening string, items []expr, closing string) expr {
	const width = 88
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = string(item)
	}
	line := opening + strings.Join(parts, ", ") + closing
	if !strings.Contains(line, "\n") && (len(line) <= width || len(items) == 1) {
		return expr(line)
	}
	// A literal never holds a raw newline, so indenting cannot change one.
	body := strings.ReplaceAll("\n"+strings.Join(parts, ",\n"), "\n", "\n    ")
	return expr(opening + body + ",\n" + closing)
}

func optionValue(value services.OptionValue) expr {
	switch value := value.(type) {
	case services.Text:
		return quote(string(value))
	case services.Flag:
		return boolean(bool(value))
	case services.TextList:
		return list(quoteAll(value)...)
	default:
		return "None"
	}
}
