package userdirs

import (
	"path/filepath"
	"testing"

	"lok8s.dev/lo/internal/proc"
)

func TestDirectories(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", "/not-the-client")
	for _, c := range []struct {
		env         proc.Env
		state, data string
	}{
		{proc.Env{"HOME": "/h"}, "/h/.local/state/lo", "/h/.local/share/lo"},
		{proc.Env{"HOME": "/h", "XDG_STATE_HOME": "/s", "XDG_DATA_HOME": "/d"}, "/s/lo", "/d/lo"},
		{proc.Env{"HOME": "/h", "XDG_STATE_HOME": "relative", "XDG_DATA_HOME": ""}, "/h/.local/state/lo", "/h/.local/share/lo"},
	} {
		if state, data := State(c.env), Data(c.env); state != c.state || data != c.data {
			t.Errorf("%v: got %s and %s", c.env, state, data)
		}
	}
}

func TestHomeIsAlwaysAbsolute(t *testing.T) {
	for _, env := range []proc.Env{nil, {"HOME": "relative"}} {
		if home := Home(env); !filepath.IsAbs(home) {
			t.Errorf("%v: got %q", env, home)
		}
	}
}
