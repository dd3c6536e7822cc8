package yamldoc

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/termtext"
)

// MaxFileSize is the largest file that is read, in bytes.
const MaxFileSize = 1 << 20

// ReadText reads a file that a person wrote, as UTF-8 with plain newlines and no
// byte order mark. The error is a finding about name, and may match fs.ErrNotExist.
func ReadText(path, name string) (string, error) {
	data, err := readLimited(path)
	at := finding.Pos{File: name}
	if err != nil {
		cause := err
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			cause = pathErr.Err
		}
		if target, linkErr := os.Readlink(path); linkErr == nil && errors.Is(err, fs.ErrNotExist) {
			return "", finding.Errorf(at, "%s is a link to %s, which does not exist", name, target)
		}
		return "", refusal{finding.Errorf(at, "%s cannot be read: %s", name, cause), err}
	}
	if len(data) > MaxFileSize {
		return "", finding.Errorf(at, "%s is larger than 1 MiB", name).
			WithHint("Check that it is the right file, and keep bulk data in files of its own.")
	}
	return decode(data, name)
}

func readLimited(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	// Opening a named pipe would wait for ever.
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, MaxFileSize+1))
}

func decode(data []byte, name string) (string, error) {
	text := string(data)
	switch {
	case len(data)%2 == 0 && bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		text = fromUTF16(data, binary.LittleEndian)
	case len(data)%2 == 0 && bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		text = fromUTF16(data, binary.BigEndian)
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimLeft(text, "\ufeff"))
	return text, checkCharacters(text, name)
}

func fromUTF16(data []byte, order binary.ByteOrder) string {
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units))
}

// checkCharacters refuses broken UTF-8, control characters, and the Unicode line
// breaks on which editors and YAML parsers disagree.
func checkCharacters(text, name string) error {
	at := finding.Pos{File: name, Line: 1, Column: 1}
	for i, r := range text {
		switch {
		case r == '\n':
			at.Line, at.Column = at.Line+1, 0
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)):
			return finding.Errorf(at, "byte 0x%02X is not valid UTF-8", text[i]).WithHint("Save the file as UTF-8.")
		case r != '\t' && unicode.IsControl(r), r == '\u2028', r == '\u2029':
			return finding.Errorf(at, "the control character %U is not allowed", r).
				WithHint("Remove it, and save the file as UTF-8.")
		}
		at.Column++
	}
	return nil
}

// Quote makes text fit for a message: in quotes, at most 80 characters, and with
// each control character shown as "?".
func Quote(text string) string { return `"` + printable(text) + `"` }

func printable(text string) string {
	const limit = 80
	shown := make([]rune, 0, min(len(text), limit))
	for _, r := range text {
		if len(shown) == limit {
			return string(shown) + "…"
		}
		if unicode.IsControl(r) || termtext.IsControl(r) || r == '\u2028' || r == '\u2029' {
			r = '?'
		}
		shown = append(shown, r)
	}
	return string(shown)
}
