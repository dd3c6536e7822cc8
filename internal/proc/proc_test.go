package proc

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func shell(script string, args ...string) Command {
	return Command{Program: "sh", Args: append([]string{"-c", script, "sh"}, args...), Env: CurrentEnv().Only("PATH")}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEnvIsAValue(t *testing.T) {
	env := Env{"B": "x=y", "A": ""}
	for want, got := range map[string]Env{
		"A=1 B=x=y C=2": env.With(Env{"A": "1", "C": "2"}),
		"B=x=y":         env.Without("A", "Z"),
		"A=":            env.Only("A", "Z"),
		"A= B=x=y":      env,
	} {
		if pairs := got.Pairs(); !slices.Equal(pairs, strings.Fields(want)) {
			t.Errorf("got %q, want %s", pairs, want)
		}
	}
}

func TestChildInheritsNothing(t *testing.T) {
	t.Setenv("LEAK", "secret")
	output, err := Command{Program: "/bin/sh", Args: []string{"-c", `printf %s "$LEAK"`}}.Output(t.Context())
	if err != nil || len(output) > 0 {
		t.Fatalf("got %q, %v", output, err)
	}
}

func TestRelativePaths(t *testing.T) {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "tool"), []byte("#!/bin/sh\n"), 0o755))
	check(t, Command{Program: "./tool", Dir: dir}.Run(t.Context()))
	check(t, Command{Program: "tool", Env: Env{"PATH": dir}}.Run(t.Context()))
	t.Chdir(dir)
	if _, err := (Env{"PATH": ".::./"}).LookPath("tool"); !errors.Is(err, exec.ErrNotFound) {
		t.Fatalf("the working directory supplied a program: %v", err)
	}
}

func TestOutput(t *testing.T) {
	const hostile = `$(echo x) "y" *`
	output, err := shell(`printf %s "$1"; echo broken >&2; exit 3`, hostile).Output(t.Context())
	exit, failed := errors.AsType[*exec.ExitError](err)
	if string(output) != hostile || !failed || exit.ExitCode() != 3 || !strings.HasSuffix(err.Error(), ": broken") {
		t.Fatalf("got %q, %v", output, err)
	}
}

// interrupt cancels a script once it has printed a byte, and returns the rest of its
// output. That ends only when every process that shares the pipe is gone.
func interrupt(t *testing.T, script string, run func(Command, context.Context) error) string {
	t.Helper()
	reader, writer, err := os.Pipe()
	check(t, err)
	defer reader.Close()
	cause := errors.New("interrupted")
	ctx, cancel := context.WithCancelCause(t.Context())
	go func() {
		_, _ = reader.Read(make([]byte, 1))
		cancel(cause)
	}()
	command := shell(script)
	command.Stdout = writer
	if err := run(command, ctx); !errors.Is(err, cause) {
		t.Errorf("got %v", err)
	}
	if err := run(command, ctx); !errors.Is(err, cause) {
		t.Errorf("when cancelled beforehand, got %v", err)
	}
	check(t, writer.Close())
	rest, err := io.ReadAll(reader)
	check(t, err)
	return string(rest)
}

func TestCancellingEndsTheWholeGroup(t *testing.T) {
	if rest := interrupt(t, `(trap '' TERM; printf .; sleep 20; echo survived) & wait`, Command.Run); rest != "" {
		t.Fatalf("got %q", rest)
	}
}

func TestAttachedProcessMayTidyUp(t *testing.T) {
	if rest := interrupt(t, `trap 'printf tidied; exit' TERM; printf .; while :; do sleep 0.05; done`, Command.RunAttached); rest != "tidied" {
		t.Fatalf("got %q", rest)
	}
}

func TestDetachStartsASession(t *testing.T) {
	dir := t.TempDir()
	log, err := os.Create(filepath.Join(dir, "log"))
	check(t, err)
	defer log.Close()
	gate := filepath.Join(dir, "gate")
	check(t, unix.Mkfifo(gate, 0o600))
	daemon, err := shell(`cat "$1"; echo err >&2`, gate).Detach(log)
	check(t, err)
	session, err := unix.Getsid(daemon.PID)
	check(t, errors.Join(err, os.WriteFile(gate, []byte("out\n"), 0o600)))
	<-daemon.Exited
	if text, _ := os.ReadFile(log.Name()); session != daemon.PID || string(text) != "out\nerr\n" {
		t.Fatalf("process %d in session %d wrote %q", daemon.PID, session, text)
	}
}
