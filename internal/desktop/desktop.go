// Package desktop reaches the user's desktop: notifications, the browser and the editor.
package desktop

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/proc"
)

// Notification is the command that shows a message on the desktop. Title and body stay text.
func Notification(env proc.Env, title, body string) (proc.Command, error) {
	// Notification servers read the body as markup.
	markup := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `\`, `\\`)
	command := proc.Command{Program: "notify-send", Args: []string{"--app-name=lo", "--", title, markup.Replace(body)}, Env: env}
	if runtime.GOOS == "darwin" {
		command.Program, command.Args = "osascript", []string{
			"-e", "on run argv", "-e", "display notification (item 2 of argv) with title (item 1 of argv)", "-e", "end run", "--", title, body,
		}
	}
	if _, err := env.LookPath(command.Program); err != nil {
		return command, finding.Failf("notifications need %s, which is not on PATH", command.Program).
			WithHint("On Debian and Ubuntu it is in the package libnotify-bin.")
	}
	return command, nil
}

// Browse opens a web address. Other schemes are refused: a project's link must not start a program.
func Browse(env proc.Env, address string) error {
	if parsed, err := url.Parse(address); err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return finding.Failf("%q is not an http or https address", address)
	}
	nowhere, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer nowhere.Close()
	openers := []string{env["BROWSER"], "xdg-open", "wslview"}
	if runtime.GOOS == "darwin" {
		openers = []string{env["BROWSER"], "open"}
	}
	for _, opener := range slices.DeleteFunc(openers, func(name string) bool { return name == "" }) {
		// A browser that was not running yet stays in the foreground, and must outlive us.
		_, err := proc.Command{Program: opener, Args: []string{address}, Env: env}.Detach(nowhere)
		if !errors.Is(err, exec.ErrNotFound) {
			return err
		}
	}
	return finding.Failf("there is no program to open %s with", address).WithHint("Set $BROWSER, or install xdg-utils.")
}

// Editor is the command that opens the user's editor at a place, whose File is absolute.
func Editor(env proc.Env, at finding.Pos) proc.Command {
	editor := cmp.Or(strings.TrimSpace(env["VISUAL"]), strings.TrimSpace(env["EDITOR"]), "vi")
	args := []string{at.File}
	if at.Line > 0 {
		place := fmt.Sprintf("%s:%d:%d", at.File, at.Line, max(at.Column, 1))
		switch filepath.Base(strings.Trim(strings.Fields(editor)[0], `"'`)) {
		case "code", "code-insiders", "codium", "cursor", "windsurf":
			args = []string{"--goto", place}
		case "hx", "helix", "subl", "zed", "zeditor":
			args = []string{place}
		case "idea", "goland", "pycharm", "webstorm":
			args = []string{"--line", strconv.Itoa(at.Line), at.File}
		default:
			args = []string{"+" + strconv.Itoa(at.Line), at.File}
		}
	}
	// As in git, the variable is shell text of the user's. The file's name stays an argument.
	return proc.Command{Program: "/bin/sh", Args: append([]string{"-c", editor + ` "$@"`, "editor"}, args...), Env: env}
}
