package logs

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"

	"lok8s.dev/lo/internal/termtext"
)

// record is a JSON log line taken apart. Its texts are clean.
type record struct {
	level          Level
	label, message string
	// fields are key=value, in the line's own order.
	fields []string
}

func parseRecord(text string) (r record, ok bool) {
	text = strings.TrimRight(text, " ")
	if !strings.HasPrefix(text, "{") || !strings.HasSuffix(text, "}") {
		return r, false
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	if _, err := decoder.Token(); err != nil {
		return r, false
	}
	var value json.RawMessage
	for decoder.More() {
		token, err := decoder.Token()
		key, isKey := token.(string)
		if err != nil || !isKey || decoder.Decode(&value) != nil {
			return r, false
		}
		r.add(key, value)
	}
	_, err := decoder.Token()
	empty := r.label == "" && r.message == "" && len(r.fields) == 0
	return r, err == nil && decoder.InputOffset() == int64(len(text)) && !empty
}

func (r *record) add(key string, value json.RawMessage) {
	text, isString := valueText(value)
	if r.level == Unknown && isLevelKey(key) {
		if r.level = levelNamed(text); r.level != Unknown {
			r.label = text
			return
		}
		if n, err := strconv.Atoi(text); err == nil && levelNumbered(n) != Unknown {
			r.level, r.label = levelNumbered(n), levelNumbered(n).String()
			return
		}
	}
	switch key {
	case "time", "ts", "timestamp", "@timestamp", "@t":
		return // the gutter has it
	case "msg", "message", "Message", "event", "@m", "@message":
		if r.message == "" && isString {
			r.message = text
			return
		}
	}
	if isString && (text == "" || strings.Contains(text, " ")) {
		text = `"` + text + `"`
	}
	r.fields = append(r.fields, unescaped(key)+"="+text)
}

// valueText returns a string's content, and any other value as it is written.
func valueText(value json.RawMessage) (text string, isString bool) {
	if value[0] != '"' {
		return string(value), false
	}
	if !bytes.ContainsRune(value, '\\') {
		return string(value[1 : len(value)-1]), true
	}
	if json.Unmarshal(value, &text) != nil {
		return string(value), false
	}
	return unescaped(text), true
}

// unescaped cleans text again, because JSON's escapes can spell any control character.
func unescaped(text string) string {
	text = strings.ReplaceAll(strings.TrimRight(text, "\r\n"), "\r", "")
	text = clean(strings.ReplaceAll(text, "\n", " ↵ "))
	if strings.Contains(text, "\x1b") {
		return termtext.WithoutColour(text)
	}
	return text
}

func (r *record) form() *form {
	head := r.message
	if r.label != "" {
		head = strings.ToUpper(r.label) + strings.Repeat(" ", max(len("ERROR")-len(r.label), 0)+1) + head
	}
	if r.message != "" {
		head += "  "
	}
	plain := strings.TrimRight(head+strings.Join(r.fields, " "), " ")
	f := &form{plain: cut(plain, lineBytes), level: extent{0, len(r.label)}}
	if r.message != "" { // without a message, the fields are what there is to read
		f.fields = extent{len(head), len(f.plain)}
	}
	return f
}
