package termtext

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestPlainAndLine(t *testing.T) {
	const text = "größe\t日本\n\x1b[2J\r\u009b\u202e\u2028\xff"
	if got := Plain(text); got != "größe 日本\n?[2J????\ufffd" {
		t.Errorf("Plain gave %q", got)
	}
	if got := Line("a\nb\a"); got != "a b?" {
		t.Errorf("Line gave %q", got)
	}
}

func TestLogLine(t *testing.T) {
	for line, want := range map[string]string{
		"plain\r\n":                       "plain",
		"a\tb":                            "a    b",
		"10%\r50%\r100%\r":                "100%",
		"\x1b[1;38:5:9mred\x1b[m":         "\x1b[1;38:5:9mred\x1b[m",
		"\x1b[2J\x1b[?25l\x1b[>4;2mclear": "clear",
		"\x1b]52;c;aGk=\aclipboard":       "clipboard",
		"\x1b]8;;http://x\x1b\\link":      "link",
		"a\x1b]0;a title with no end":     "a",
		"\x1bcreset\x1b":                  "reset?",
	} {
		if got := LogLine(line); got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}

// Every short string over the pieces that sequences are made of comes out harmless.
func TestNothingButColourSurvives(t *testing.T) {
	pieces := []string{"\x1b", "[", "]", "m", "2", "J", "\a", "\r", "\xc2", "\x9b", "\x1b[K"}
	var extend func(line string, room int)
	extend = func(line string, room int) {
		clean := LogLine(line)
		rest := escape.ReplaceAllStringFunc(clean, func(sequence string) string { return colour.ReplaceAllString(sequence, "") })
		if strings.ContainsFunc(rest, IsControl) || !utf8.ValidString(clean) || WithoutColour(clean) != rest {
			t.Fatalf("%q became %q", line, clean)
		}
		for i := 0; room > 0 && i < len(pieces); i++ {
			extend(line+pieces[i], room-1)
		}
	}
	extend("", 5)
}
