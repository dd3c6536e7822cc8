package version

import (
	"testing"
	"time"
)

func TestNewerThan(t *testing.T) {
	early, late := time.Unix(100, 0), time.Unix(200, 0)
	for name, c := range map[string]struct {
		client, agent Program
		want          bool
	}{
		"a later release":                    {Program{"v1.10.0", early}, Program{"v1.9.0", late}, true},
		"an older release, installed later":  {Program{"v1.9.0", late}, Program{"v1.10.0", early}, false},
		"the same program":                   {Program{"v1.0.0", early}, Program{"v1.0.0", early}, false},
		"a later build of the same version":  {Program{"v1.0.0", late}, Program{"v1.0.0", early}, true},
		"a later build without a version":    {Program{unreleased, late}, Program{"v1.0.0", early}, true},
		"an earlier build without a version": {Program{unreleased, early}, Program{unreleased, late}, false},
	} {
		if got := c.client.NewerThan(c.agent); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
