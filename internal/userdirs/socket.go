package userdirs

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"lok8s.dev/lo/internal/proc"
)

// maxSocketPath is the longest path that macOS allows for a Unix socket; Linux allows 107.
const maxSocketPath = 103

// Agent holds the agent's lock and log, and usually its socket.
func Agent(env proc.Env) string { return filepath.Join(State(env), "agent") }

// AgentSocket follows from the state directory alone. $XDG_RUNTIME_DIR differs between
// a desktop, ssh and cron, and is emptied at logout, which the agent outlives.
func AgentSocket(env proc.Env) string {
	socket := filepath.Join(Agent(env), "agent.sock")
	if len(socket) <= maxSocketPath {
		return socket
	}
	sum := sha256.Sum256([]byte(socket))
	return fmt.Sprintf("/tmp/lo-%d-%x/agent.sock", os.Getuid(), sum[:6])
}

// CheckPrivate fails unless dir is a real directory that only this user can enter.
func CheckPrivate(dir string) error {
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	owner, known := info.Sys().(*syscall.Stat_t)
	if !info.IsDir() || !known || int(owner.Uid) != os.Getuid() || info.Mode().Perm()&0o077 != 0 {
		return fmt.Errorf("%s must be a directory that belongs to you, with mode 0700", dir)
	}
	return nil
}
