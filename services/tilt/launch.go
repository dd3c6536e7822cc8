package tilt

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"lok8s.dev/lo/internal/proc"
)

const loopback = "127.0.0.1"

// Launch describes the Tilt of one cluster.
type Launch struct {
	// Binary is the program's path.
	Binary string
	// Dir holds the Config, which must have been written, and all of Tilt's own state.
	Dir string
	// Kubeconfig is the path of a file with this cluster only.
	Kubeconfig string
	// Namespace defaults to the kubeconfig's.
	Namespace string
	// Port is the one wished for Tilt's web server. When it is 0 or taken, a free one is used.
	Port int
	Env  proc.Env
	// Variables names the entries of Env that builds read. Tilt sees only the values it started with.
	Variables []string
}

// fingerprint changes when a running Tilt would no longer do. The kubeconfig's private
// key is part of it, so the variables' values cannot be guessed from it.
func (l Launch) fingerprint() (string, error) {
	kubeconfig, err := os.ReadFile(l.Kubeconfig)
	if err != nil {
		return "", err
	}
	program, err := os.Stat(l.Binary)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %d %d %q %q %q %q", l.Binary, program.Size(), program.ModTime().UnixNano(),
		l.Dir, kubeconfig, l.Namespace, l.Env.Only(append([]string{runTimeoutVariable}, l.Variables...)...).Pairs()))
	return hex.EncodeToString(sum[:]), nil
}

// Start returns a Tilt whose API answers. It adopts the one that an earlier agent left
// in Dir if that has the same launch, and otherwise ends it and starts another. The
// cluster must be answering. Ctx bounds the start only: Tilt outlives it, and the agent.
func Start(ctx context.Context, launch Launch) (*Process, error) {
	fingerprint, err := launch.fingerprint()
	if err != nil {
		return nil, fmt.Errorf("start Tilt: %w", err)
	}
	if stored, found := readRecord(launch.Dir); found && stored.Launch == fingerprint && stored.alive() {
		if adopted := follow(launch.Dir, stored, nil); adopted.await(ctx, requestLimit) == nil {
			return adopted, nil
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}
	if err := StopOrphan(ctx, launch.Dir); err != nil {
		return nil, err
	}
	if err := sweep(ctx, launch); err != nil {
		return nil, err
	}
	process, err := launch.spawn(ctx, fingerprint, launch.Port)
	if err != nil && strings.Contains(err.Error(), "address already in use") {
		// Another program took the port between our look and Tilt's.
		process, err = launch.spawn(ctx, fingerprint, 0)
	}
	return process, err
}

func (l Launch) spawn(ctx context.Context, fingerprint string, wishedPort int) (*Process, error) {
	port, err := freePort(wishedPort)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Join(l.Dir, devDirName), 0o700); err != nil {
		return nil, err
	}
	output, err := os.OpenFile(filepath.Join(l.Dir, outputName), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer output.Close()
	daemon, err := l.command(port).Detach(output)
	if err != nil {
		return nil, fmt.Errorf("start Tilt: %w", err)
	}
	started := record{Version: recordVersion, PID: daemon.PID, Birth: birthOf(daemon.PID), Port: port, Launch: fingerprint}
	process := follow(l.Dir, started, daemon.Exited)
	if err = writeJSON(filepath.Join(l.Dir, recordName), started); err == nil {
		err = process.await(ctx, time.Minute)
	}
	if err != nil {
		return nil, errors.Join(err, process.Stop(context.WithoutCancel(ctx)))
	}
	return process, nil
}

func (l Launch) command(port int) proc.Command {
	args := []string{
		"up", "--stream", "--file=" + filepath.Join(l.Dir, tiltfileName),
		"--host=" + loopback, "--port=" + strconv.Itoa(port),
	}
	if l.Namespace != "" {
		args = append(args, "--namespace="+l.Namespace)
	}
	private := filepath.Join(l.Dir, devDirName)
	env := l.Env.Without("TILT_CONFIG", "TILT_HOST", "TILT_PORT", "WINDMILL_DIR").With(proc.Env{
		"KUBECONFIG":             l.Kubeconfig,
		"TILT_DEV_DIR":           private,
		"XDG_CACHE_HOME":         filepath.Join(private, "cache"),
		"XDG_STATE_HOME":         filepath.Join(private, "state"),
		"TILT_DISABLE_ANALYTICS": "1",
		// Nothing turns Tilt's hourly version check off, so it is sent to Tilt itself.
		"TILT_CLOUD_ADDRESS": "localhost:" + strconv.Itoa(port),
	})
	for _, name := range displacedVariables {
		env[displacedPrefix+name] = l.Env[name]
	}
	// Standard output repeats every pod's log, which would fill the disk while no agent runs.
	return proc.Command{Program: l.Binary, Args: args, Env: env, Dir: l.Dir, Stdout: io.Discard}
}

func freePort(wished int) (int, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(loopback, strconv.Itoa(wished)))
	if err != nil {
		if listener, err = net.Listen("tcp", net.JoinHostPort(loopback, "0")); err != nil {
			return 0, fmt.Errorf("find a port for Tilt: %w", err)
		}
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}
