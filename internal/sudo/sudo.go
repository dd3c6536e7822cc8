// Package sudo runs the few commands that change this machine, so that what the
// user is shown and what gets root have one source.
package sudo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"lok8s.dev/lo/internal/proc"
)

// Script is a list of commands, each a program and its arguments.
type Script struct {
	Commands [][]string
	// Sudo is set when they need root and lo is not root.
	Sudo bool
}

func (s Script) complete(command []string) []string {
	if s.Sudo {
		return append([]string{"sudo"}, command...)
	}
	return command
}

// Lines is what the user must allow before Run is called; nothing if sudo is not needed.
func (s Script) Lines() []string {
	if !s.Sudo {
		return nil
	}
	var lines []string
	for _, command := range s.Commands {
		lines = append(lines, shellescape.QuoteCommand(s.complete(command)))
	}
	return lines
}

// Run stops at the first command that fails. The error holds what it said.
func (s Script) Run(ctx context.Context, env proc.Env) error {
	// Such programs lie in sbin, which is not on everybody's PATH.
	env = env.With(proc.Env{"PATH": strings.TrimPrefix(env["PATH"]+":/usr/sbin:/sbin", ":")})
	for _, command := range s.Commands {
		command = s.complete(command)
		var output bytes.Buffer
		// sudo and certutil ask for passwords on the terminal itself, not on these streams.
		err := proc.Command{Program: command[0], Args: command[1:], Env: env, Stdout: &output, Stderr: &output}.RunAttached(ctx)
		if said := strings.Join(strings.Fields(output.String()), " "); err != nil && said != "" {
			return errors.New(said)
		} else if err != nil {
			return fmt.Errorf("running %s: %w", command[0], err)
		}
	}
	return nil
}
