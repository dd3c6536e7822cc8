// Package userdirs names the directories that lo keeps for one user.
package userdirs

import (
	"os"
	"os/user"
	"path/filepath"

	"lok8s.dev/lo/internal/proc"
)

// State holds what must survive a reboot: intent, certificates, the agent's log.
func State(env proc.Env) string { return xdg(env, "XDG_STATE_HOME", ".local/state") }

// Data holds programs that lo downloaded.
func Data(env proc.Env) string { return xdg(env, "XDG_DATA_HOME", ".local/share") }

// Home is the user's home directory.
func Home(env proc.Env) string {
	if home := env["HOME"]; filepath.IsAbs(home) {
		return home
	}
	if account, err := user.Current(); err == nil && account.HomeDir != "" {
		return account.HomeDir
	}
	return os.TempDir()
}

func xdg(env proc.Env, variable, underHome string) string {
	// The XDG rules say to ignore a relative path.
	if dir := env[variable]; filepath.IsAbs(dir) {
		return filepath.Join(dir, "lo")
	}
	return filepath.Join(Home(env), underHome, "lo")
}
