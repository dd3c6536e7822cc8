// Package agent is the per-user daemon: it serves the API on a Unix socket and has a
// supervisor for each project that is up or open.
package agent

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/userdirs"
	"lok8s.dev/lo/internal/version"
)

// handoverTime is how long a new agent waits for the one before it to end.
const handoverTime = 10 * time.Second

// Run serves until ctx ends or a client asks it to stop. It reads env only to find the
// user's state directory. Clusters keep running afterwards.
func Run(ctx context.Context, env proc.Env, log *slog.Logger) error {
	return run(ctx, newHub(env, log))
}

func run(ctx context.Context, projects *hub) error {
	env, log := projects.env, projects.log
	waiting, cancel := context.WithTimeout(ctx, handoverTime)
	unlock, err := intent.Lock(waiting, filepath.Join(userdirs.Agent(env), "agent.lock"), nil)
	cancel()
	if errors.Is(err, context.DeadlineExceeded) {
		return finding.Failf("another agent is running").WithHint("lo agent status shows it, and lo agent stop ends it.")
	}
	if err != nil {
		return err
	}
	defer unlock()

	socket := userdirs.AgentSocket(env)
	listener, err := listen(ctx, socket)
	if err != nil {
		return err
	}
	program := version.Current()
	s := &server{
		about:    api.Agent{Version: program.Version, Built: program.Built, PID: os.Getpid(), Started: time.Now(), Socket: socket},
		projects: projects,
		stop:     make(chan api.StopRequest, 1),
		stopped:  make(chan struct{}),
	}
	log.Info("agent started", "version", program.Version, "pid", s.about.PID)
	s.projects.resume()
	defer log.Info("agent stopped")
	return s.serve(ctx, listener)
}

// listen may remove a leftover socket, because the caller holds the agent's lock.
func listen(ctx context.Context, socket string) (net.Listener, error) {
	if err := os.MkdirAll(filepath.Dir(socket), 0o700); err != nil {
		return nil, err
	}
	if err := userdirs.CheckPrivate(filepath.Dir(socket)); err != nil {
		return nil, err
	}
	if err := os.Remove(socket); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return new(net.ListenConfig).Listen(ctx, "unix", socket)
}

func (s *server) serve(ctx context.Context, listener net.Listener) error {
	requests, endRequests := context.WithCancel(context.WithoutCancel(ctx))
	defer endRequests()
	httpServer := &http.Server{
		Handler:           s.handler(),
		ReadHeaderTimeout: 10 * time.Second,
		BaseContext:       func(net.Listener) context.Context { return requests },
	}
	failed := make(chan error, 1)
	go func() { failed <- httpServer.Serve(listener) }()

	var request api.StopRequest
	var err error
	select {
	case <-ctx.Done():
	case request = <-s.stop:
	case err = <-failed:
		err = fmt.Errorf("serving %s: %w", s.about.Socket, err)
	}
	_ = listener.Close()
	endRequests()
	s.projects.close(request.KeepTilt)
	close(s.stopped)

	// This lets the answer to a stop request out. A client that has stalled is not waited for.
	farewell, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = httpServer.Shutdown(farewell)
	return err
}
