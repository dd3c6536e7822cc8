package logs

import (
	"regexp"
	"strings"
	"unicode"

	"lok8s.dev/lo/tui/draw"
)

// Level is how much a line matters.
type Level uint8

// The levels, rising. Trace counts as Debug, and fatal as Error.
const (
	Unknown Level = iota
	Debug
	Info
	Warn
	Error
)

// String returns the level's name in lower case, or "" for Unknown.
func (l Level) String() string { return [...]string{"", "debug", "info", "warn", "error"}[l] }

func (l Level) tone() draw.Tone {
	return [...]draw.Tone{draw.Plain, draw.Muted, draw.Accent, draw.Warn, draw.Bad}[l]
}

func levelNamed(name string) Level {
	switch strings.ToLower(name) {
	case "trace", "trc", "debug", "dbg", "dbug", "debu", "verbose":
		return Debug
	case "info", "inf", "information", "notice":
		return Info
	case "warn", "warning", "wrn":
		return Warn
	case "error", "err", "eror", "erro", "fatal", "ftl", "fata", "panic", "dpanic", "crit", "critical", "severe", "alert", "emerg":
		return Error
	default:
		return Unknown
	}
}

// levelNumbered reads the numbers of pino and bunyan.
func levelNumbered(n int) Level {
	switch {
	case n >= 50:
		return Error
	case n >= 40:
		return Warn
	case n >= 30:
		return Info
	case n >= 10:
		return Debug
	default:
		return Unknown
	}
}

// levelReach is how far into a line its level is looked for. Later words are the message.
const levelReach = 80

var (
	klogHeader = regexp.MustCompile(`^[IWEF]\d{4} \d\d:`)
	crashStart = regexp.MustCompile(`^(?:Traceback \(most|Exception in thread|fatal error:|[\w.$]*(?:Error|Exception)(?::| \[|$))`)
	traceLine  = regexp.MustCompile(`^(?:Caused by|During handling|goroutine \d|created by |\[signal |[\w./*()\[\]-]+\.[\w\[\].]+\(.*\)$|[\])}]+[,;]?$)`)
)

// detectLevel finds the level of a line of text, and the word that states it.
func detectLevel(text string) (Level, extent) {
	if klogHeader.MatchString(text) {
		return [...]Level{Info, Warn, Error, Error}[strings.IndexByte("IWEF", text[0])], extent{0, len("E0102")}
	}
	for from := 0; from < min(len(text), levelReach); from++ {
		to := from
		for to < len(text) && isWordByte(text[to]) {
			to++
		}
		if statesLevel(text[:from], text[from:to], text[to:]) {
			if level := levelNamed(text[from:to]); level != Unknown {
				return level, extent{from, to}
			}
		}
		from = to
	}
	if crashStart.MatchString(text[:min(len(text), 2*levelReach)]) {
		return Error, extent{}
	}
	return Unknown, extent{}
}

func isWordByte(b byte) bool {
	return b >= 'a' && b <= 'z' || b >= 'A' && b <= 'Z' || b >= '0' && b <= '9' || b == '_' || b == '/' || b >= 0x80
}

// statesLevel tells a word that stands as a label from one in a sentence, such as "no error found".
func statesLevel(before, word, rest string) bool {
	if len(word) < len("inf") || len(word) > len("information") || strings.HasPrefix(rest, "=") {
		return false
	}
	if key, ok := strings.CutSuffix(strings.TrimSuffix(before, `"`), "="); ok {
		return isLevelKey(key[strings.LastIndexByte(key, ' ')+1:])
	}
	if strings.HasSuffix(before, "[") && strings.HasPrefix(strings.TrimLeft(rest, " "), "]") {
		return true
	}
	if !strings.ContainsFunc(word, unicode.IsLower) {
		return true
	}
	// After nothing but a timestamp, the first word is a label if it is set off like one.
	onlyTime := !strings.ContainsFunc(before, func(r rune) bool { return unicode.IsLetter(r) && r != 'T' && r != 'Z' })
	indented := strings.HasPrefix(before, " ")
	return onlyTime && !indented && (strings.HasPrefix(rest, ":") || strings.HasPrefix(rest, "  "))
}

func isLevelKey(key string) bool {
	switch strings.ToLower(key) {
	case "level", "lvl", "severity", "levelname", "log.level", "loglevel", "@l", "@level":
		return true
	default:
		return false
	}
}

// continues reports whether a line belongs to the one before, as the lines of a stack trace do.
func continues(text string) bool {
	return text == "" || text[0] == ' ' || traceLine.MatchString(text)
}
