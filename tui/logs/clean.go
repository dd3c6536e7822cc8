package logs

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"lok8s.dev/lo/internal/termtext"
)

var colourCode = regexp.MustCompile(`\x1b\[[0-9;:]*m`)

// clean leaves printable text and harmless colour codes.
func clean(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return text
	}
	text = termtext.LogLine(text)
	if !strings.Contains(text, "\x1b") {
		return text
	}
	return colourCode.ReplaceAllStringFunc(text, tame)
}

// tame keeps a code's colours, weight, slant and underline. Blinking and hidden text go,
// and so does reverse video, which marks search matches.
func tame(code string) string {
	var kept []string
	params := strings.Split(code[len("\x1b["):len(code)-1], ";")
	for i := 0; i < len(params); i++ {
		head, _, compound := strings.Cut(params[i], ":")
		n, err := strconv.Atoi("0" + head)
		switch {
		case err != nil:
		case (n == 38 || n == 48 || n == 58) && !compound:
			length := colourLength(params[i:])
			if length == 0 {
				i = len(params)
				break
			}
			kept = append(kept, params[i:i+length]...)
			i += length - 1
		case n == 0:
			kept = []string{"0"}
		case n <= 4, n >= 22 && n <= 24, n >= 30 && n <= 49, n >= 90 && n <= 97, n >= 100 && n <= 107:
			kept = append(kept, params[i])
		}
	}
	if len(kept) == 0 {
		return ""
	}
	return "\x1b[" + strings.Join(kept, ";") + "m"
}

// colourLength counts the parameters of an indexed or RGB colour, or returns 0 if it is malformed.
func colourLength(params []string) int {
	switch {
	case len(params) >= 3 && params[1] == "5":
		return 3
	case len(params) >= 5 && params[1] == "2":
		return 5
	default:
		return 0
	}
}

// cut shortens text to about limit bytes, never within a character or a colour code.
func cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	text = text[:limit]
	if i := strings.LastIndexByte(text, '\x1b'); i >= 0 && !strings.Contains(text[i:], "m") {
		text = text[:i]
	}
	return text + "…"
}
