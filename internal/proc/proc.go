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

// Command describes a process. Program is looked up on Env's PATH, and Args
// reach it as they are, with no shell between.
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
	path, err := c.Env.LookPath(c.Program)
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
	if ctx.Err() != nil && cmd.Process != nil {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // whatever ignored the request
		return context.Cause(ctx)
	}
	return err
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
	return cmd.Run()
}

// Daemon is a process in a session of its own, which outlives its starter and the terminal.
type Daemon struct {
	PID int
	// Exited is closed when the process has ended.
	Exited <-chan struct{}
}

// Detach starts a daemon that writes to log. It takes a file because a pipe would
// break when the starter ends.
func (c Command) Detach(log *os.File) (Daemon, error) {
	c.Stdin, c.Stdout, c.Stderr = nil, log, log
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
