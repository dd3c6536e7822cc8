// Package proc is the one way to start a process. Every child gets an explicit
// environment, and ends together with whatever it started.
package proc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// gracePeriod lies between asking a process to end and killing it. Tilt gives
// itself two seconds to shut down.
const gracePeriod = 3 * time.Second

// Command describes a process. Program is looked up on Env's PATH, or from Dir
// if it is a relative path. Args reach it as they are, with no shell between.
type Command struct {
	Program string
	Args    []string
	Env     Env
	Dir     string
	Stdin   io.Reader
	Stdout  io.Writer
	Stderr  io.Writer
}

func (c Command) prepare(ctx context.Context) (*exec.Cmd, error) {
	program := c.Program
	if c.Dir != "" && strings.ContainsRune(program, filepath.Separator) && !filepath.IsAbs(program) {
		dir, err := filepath.Abs(c.Dir)
		if err != nil {
			return nil, err
		}
		program = filepath.Join(dir, program)
	}
	path, err := c.Env.LookPath(program)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, path, c.Args...)
	cmd.Env, cmd.Dir = c.Env.Pairs(), c.Dir
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Stdin, c.Stdout, c.Stderr
	cmd.WaitDelay = gracePeriod
	return cmd, nil
}

// Run waits for the process. Cancelling ctx ends its whole process group.
func (c Command) Run(ctx context.Context) error {
	cmd, err := c.prepare(ctx)
	if err != nil {
		return err
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	err = cmd.Run()
	if ctx.Err() == nil {
		return err
	}
	if cmd.Process != nil {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // whatever ignored the request
	}
	return context.Cause(ctx)
}

// Output runs the process and returns its standard output. An error carries its standard error.
func (c Command) Output(ctx context.Context) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	c.Stdout, c.Stderr = &stdout, &stderr
	err := c.Run(ctx)
	if _, failed := errors.AsType[*exec.ExitError](err); failed {
		err = fmt.Errorf("%s: %w: %s", filepath.Base(c.Program), err, strings.TrimSpace(stderr.String()))
	}
	return stdout.Bytes(), err
}

// RunAttached runs the process in our own process group, so that it can use the
// terminal: sudo asks for a password there.
func (c Command) RunAttached(ctx context.Context) error {
	cmd, err := c.prepare(ctx)
	if err != nil {
		return err
	}
	// Killed outright, it could not give the terminal its echo back.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	if err = cmd.Run(); ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// Daemon is a process in a session of its own, which outlives its starter and the terminal.
type Daemon struct {
	PID int
	// Exited is closed when the process has ended.
	Exited <-chan struct{}
}

// Detach starts a daemon that writes to log. It takes a file because a pipe would
// break when the starter ends. With Stdout set to io.Discard, only standard error is kept.
func (c Command) Detach(log *os.File) (Daemon, error) {
	quiet := c.Stdout == io.Discard
	c.Stdin, c.Stdout, c.Stderr = nil, log, log
	if quiet {
		c.Stdout = nil // the null device
	}
	cmd, err := c.prepare(context.Background())
	if err != nil {
		return Daemon{}, err
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return Daemon{}, err
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // the daemon's log says why it ended
		close(exited)
	}()
	return Daemon{PID: cmd.Process.Pid, Exited: exited}, nil
}
