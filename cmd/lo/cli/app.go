package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/termtext"
)

// app is what every command shares: the environment, the streams and the global flags.
type app struct {
	env                   proc.Env
	stdin, stdout, stderr *os.File

	domainFlag string
	noColor    bool
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// canAsk reports whether somebody is there to see a question and answer it.
func (a *app) canAsk() bool { return isTerminal(a.stdin) && isTerminal(a.stderr) }

// confirm asks a yes-or-no question. Anything but yes is no.
func (a *app) confirm(ctx context.Context, question string) bool {
	fmt.Fprintf(a.stderr, "%s [y/N] ", termtext.Plain(question))
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.stdin).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		return answer == "y" || answer == "yes"
	case <-ctx.Done():
		return false
	}
}

// printf writes to standard output. Names and paths come from users' files, so
// control characters are made harmless.
func (a *app) printf(format string, args ...any) {
	fmt.Fprint(a.stdout, termtext.Plain(fmt.Sprintf(format, args...)))
}

// printFindings writes each finding to standard error, after its severity.
func (a *app) printFindings(findings finding.List) { writeFindings(a.stderr, findings) }

func writeFindings(to io.Writer, findings finding.List) {
	for _, f := range findings {
		label := "[error]"
		if f.Severity == finding.Warning {
			label = "[warn]"
		}
		fmt.Fprintln(to, label, termtext.Plain(f.String()))
	}
}
