package main

import (
	"encoding/xml"
	"strings"
	"testing"
)

func TestPicture(t *testing.T) {
	for name, c := range map[string]struct{ capture, want string }{
		"words sit at their cell":         {"ab  cde", `<text x="36" textLength="27" y="15" fill="#d8dee9">cde</text>`},
		"a wide character takes two":      {"世ab", `<text x="18" textLength="18"`},
		"a tab moves to the next stop":    {"a\tbc", `<text x="72" textLength="18"`},
		"colour carries over a line end":  {"\x1b[31ma\nbc", `y="35" fill="#f2777a">bc<`},
		"a reset ends it":                 {"\x1b[1;31ma\x1b[mbc", `fill="#d8dee9">bc<`},
		"true colour, then an attribute":  {"\x1b[38;2;1;2;3;1mab", `fill="#010203" font-weight="bold">ab<`},
		"low indexes use the palette":     {"\x1b[38;5;2mab", `fill="#7fcf8a">ab<`},
		"reverse fills the cells":         {"\x1b[7;36m lo ", `<rect x="0" y="0" width="36" height="20" fill="#5cc8d7"/>`},
		"a border is one line":            {"╭───", `<path d="M9 10.5H36"`},
		"markup stays text":               {"<b>&", `>&lt;b&gt;&amp;<`},
		"other sequences leave no traces": {"\x1b]8;;http://x\x1b\\ab\r\n", `<text x="0" textLength="18"`},
	} {
		t.Run(name, func(t *testing.T) {
			svg := render(parse(c.capture), darkPalette(), "a < b")
			if !strings.Contains(string(svg), c.want) {
				t.Errorf("no %s in\n%s", c.want, svg)
			}
			if err := xml.Unmarshal(svg, new(struct{})); err != nil {
				t.Error(err)
			}
		})
	}
}
