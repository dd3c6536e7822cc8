package yamldoc

import (
	"fmt"
	"strconv"
	"strings"

	"lok8s.dev/lo/internal/finding"
)

// layout is where a file's document markers stand. A marker in the first column is
// one wherever it appears, even inside a scalar, so lines are enough to tell.
type layout struct {
	// startsBefore and startsAfter are the '---' lines before and after the first content.
	startsBefore, startsAfter []int
	// afterEnd is the text that follows a '...' line.
	afterEnd []int
	// secondContent is the first line of content in a later document.
	secondContent     int
	hasContent, ended bool
}

func scanLayout(lines []string) layout {
	var l layout
	for i, line := range lines {
		number := i + 1
		if rest, ok := cutMarker(line, "---"); ok {
			l.start(number)
			line = rest
		} else if rest, ok := cutMarker(line, "..."); ok {
			l.ended = true
			line = rest
		}
		if trimmed := strings.TrimLeft(line, " \t"); trimmed != "" && trimmed[0] != '#' && line[0] != '%' {
			l.content(number)
		}
	}
	return l
}

func (l *layout) start(line int) {
	if l.hasContent {
		l.startsAfter = append(l.startsAfter, line)
	} else {
		l.startsBefore = append(l.startsBefore, line)
	}
	l.ended = false
}

func (l *layout) content(line int) {
	switch {
	case l.ended:
		l.afterEnd = append(l.afterEnd, line)
	case len(l.startsAfter) > 0 && l.secondContent == 0:
		l.secondContent = line
	}
	l.hasContent = true
}

func cutMarker(line, marker string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(line, marker)
	return rest, ok && (rest == "" || rest[0] == ' ' || rest[0] == '\t')
}

// check applies the one-document rule, and names the lines that break it.
func (l layout) check(name, subject string) error {
	var removals []string
	at := finding.Pos{File: name, Column: 1}
	remove := func(lines []int, what string) {
		if len(lines) == 0 {
			return
		}
		if at.Line == 0 {
			at.Line = lines[0]
		}
		removals = append(removals, fmt.Sprintf("%s (%s)", lineList(lines), what))
	}
	remove(l.startsBefore[:max(len(l.startsBefore)-1, 0)], "an empty document before "+subject)
	remove(l.startsAfter, "a '---' line after "+subject)
	remove(l.afterEnd, "text after a '...' line")
	if len(removals) == 0 {
		return nil
	}
	problem := finding.Errorf(at, "%s holds more than one YAML document. Remove %s.", name, strings.Join(removals, " and "))
	if l.secondContent != 0 {
		problem = problem.WithHint("Another document starts on line %d: delete it, or make its keys part of the first.", l.secondContent)
	}
	return refusal{problem, ErrSeveralDocuments}
}

// lineList writes ascending line numbers, with runs as ranges: "lines 3-5, 9".
func lineList(lines []int) string {
	if len(lines) == 1 {
		return "line " + strconv.Itoa(lines[0])
	}
	const maxRuns = 10
	var runs []string
	for first := 0; first < len(lines); {
		if len(runs) == maxRuns {
			runs = append(runs, "…")
			break
		}
		last := first
		for last+1 < len(lines) && lines[last+1] == lines[last]+1 {
			last++
		}
		run := strconv.Itoa(lines[first])
		if last > first {
			run += "-" + strconv.Itoa(lines[last])
		}
		runs, first = append(runs, run), last+1
	}
	return "lines " + strings.Join(runs, ", ")
}

// withoutFraming blanks what the parser refuses although it says nothing about the
// content: a %YAML 1.2 directive, a directive that no '---' follows, and whatever
// comes after the end marker. Line numbers stay.
func (l layout) withoutFraming(lines []string) string {
	inContent := false
	for i, line := range lines {
		if _, isEnd := cutMarker(line, "..."); isEnd {
			if inContent {
				return strings.Join(lines[:i], "\n") + "\n"
			}
			lines[i] = ""
			continue
		}
		trimmed := strings.TrimLeft(line, " \t")
		switch {
		case inContent || trimmed == "" || trimmed[0] == '#':
		case line[0] != '%':
			inContent = true
		case !strings.HasPrefix(line, "%TAG") || len(l.startsBefore) == 0:
			lines[i] = ""
		}
	}
	return strings.Join(lines, "\n")
}
