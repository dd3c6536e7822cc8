package desktop

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/proc"
)

// echoes is an environment whose programs print their arguments, each in brackets.
func echoes(t *testing.T, programs ...string) proc.Env {
	dir := t.TempDir()
	for _, program := range programs {
		if err := os.WriteFile(filepath.Join(dir, program), []byte("#!/bin/sh\nprintf '[%s]' \"$@\"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return proc.Env{"PATH": dir}
}

func TestTheEditorGetsTheLineInItsOwnWay(t *testing.T) {
	const file = "/a b/$(x)'s.yaml"
	for editor, want := range map[string]string{
		"":            "[+7][" + file + "]",
		"code --wait": "[--wait][--goto][" + file + ":7:3]",
		"hx":          "[" + file + ":7:3]",
	} {
		env := echoes(t, "vi", "code", "hx").With(proc.Env{"EDITOR": editor})
		got, err := Editor(env, finding.Pos{File: file, Line: 7, Column: 3}).Output(t.Context())
		if err != nil || string(got) != want {
			t.Errorf("%q: got %s, %v; want %s", editor, got, err, want)
		}
	}
}

func TestANotificationStaysText(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("notify-send is Linux's")
	}
	if _, err := Notification(echoes(t), "a", "b"); err == nil || !strings.Contains(err.Error(), "notify-send") {
		t.Errorf("without the program: %v", err)
	}
	command, err := Notification(echoes(t, "notify-send"), "-api", "<b>&")
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := command.Output(t.Context()); string(got) != "[--app-name=lo][--][-api][&lt;b&gt;&amp;]" {
		t.Errorf("got %s", got)
	}
}

func TestOnlyWebAddressesAreOpened(t *testing.T) {
	env := echoes(t, "browser").With(proc.Env{"BROWSER": "browser"})
	for address, want := range map[string]bool{"http://localhost:3000": true, "file:///etc/passwd": false, "--help": false, "steam://run": false} {
		if err := Browse(env, address); (err == nil) != want {
			t.Errorf("%s: %v", address, err)
		}
	}
}
