package agent

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/agent/client"
	"lok8s.dev/lo/agent/supervisor"
	"lok8s.dev/lo/clusters/intent"
	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/proc"
	"lok8s.dev/lo/internal/userdirs"
	"lok8s.dev/lo/internal/version"
	"lok8s.dev/lo/services/tilt"
)

const (
	// answerTime is far more than a healthy agent needs, even on a machine under load.
	answerTime  = 15 * time.Second
	maxLogBytes = 1 << 20
)

// LogPath is the file that the agent writes its own log to.
func LogPath(env proc.Env) string { return filepath.Join(userdirs.Agent(env), "agent.log") }

// Ensure starts an agent unless one is running. It replaces one that is older than
// this program, unless that would cut an operation short; the new one takes over its clusters and Tilts.
func Ensure(ctx context.Context, env proc.Env) error {
	unlock, err := intent.Lock(ctx, filepath.Join(userdirs.Agent(env), "start.lock"), nil)
	if err != nil {
		return err
	}
	defer unlock()

	agent := client.New(client.Socket(env))
	running, err := Probe(ctx, env)
	switch {
	case errors.Is(err, client.ErrNotRunning), errors.Is(err, client.ErrLost):
	case err != nil:
		return err
	case !version.Current().NewerThan(version.Program{Version: running.Version, Built: running.Built}):
		return nil
	default:
		projects, err := agent.Projects(ctx)
		if err != nil || slices.ContainsFunc(projects, func(p api.Project) bool { return p.Operation.Running() }) {
			return err
		}
		if err := agent.Stop(ctx, api.StopRequest{KeepTilt: true}); err != nil {
			return err
		}
	}
	return start(ctx, env)
}

// Probe describes the running agent, and does not wait for ever on one that hangs.
func Probe(ctx context.Context, env proc.Env) (api.Agent, error) {
	hung := finding.Failf("the agent does not answer on %s", client.Socket(env)).
		WithHint("End it with: pkill -KILL -f 'lo agent run'. Clusters keep running, and lo up starts a new agent.")
	ctx, cancel := context.WithTimeoutCause(ctx, answerTime, hung)
	defer cancel()
	return client.New(client.Socket(env)).Agent(ctx)
}

func start(ctx context.Context, env proc.Env) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	log, err := openLog(LogPath(env))
	if err != nil {
		return err
	}
	defer log.Close()
	command := proc.Command{Program: self, Args: []string{"agent", "run"}, Env: env.Only("HOME", "XDG_STATE_HOME"), Dir: "/"}
	daemon, err := command.Detach(log)
	if err != nil {
		return err
	}
	for {
		if _, err := Probe(ctx, env); !errors.Is(err, client.ErrNotRunning) {
			return err
		}
		select {
		case <-daemon.Exited:
			return finding.Failf("the agent ended as soon as it started").WithHint("lo agent logs shows why.")
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// openLog sets a large log aside first, so that the two together stay small.
func openLog(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxLogBytes {
		if err := os.Rename(path, path+".old"); err != nil {
			return nil, err
		}
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}

// StopOrphans ends each Tilt that a killed agent left running.
func StopOrphans(ctx context.Context, env proc.Env) error {
	records, err := intent.All(env)
	for _, record := range records {
		err = errors.Join(err, tilt.StopOrphan(ctx, supervisor.TiltDir(intent.For(record.Target(), env))))
	}
	return err
}
