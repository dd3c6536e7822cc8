package yamldoc

import (
	"encoding/json"
	"slices"
)

// JSON gives a value of any shape as compact JSON with sorted keys, for a block
// that lo carries without knowing its fields. An unset value gives "".
func (v Value) JSON() string {
	if !v.IsSet() {
		return ""
	}
	encoded, ok := v.encode(1)
	if !ok {
		return ""
	}
	return string(encoded)
}

func (v Value) encode(depth int) (json.RawMessage, bool) {
	// Aliases can nest deeper than the text does, or without end.
	if depth > maxDepth {
		v.reader.Add(tooDeep(v.keyPos))
		return nil, false
	}
	ok := v.reader.spend(1, v.keyPos)
	switch {
	case v.IsMap():
		fields := map[string]json.RawMessage{}
		for _, entry := range v.Map().Entries() {
			if fields[entry.Key], ok = entry.Value.encode(depth + 1); !ok {
				return nil, false
			}
		}
		return marshal(fields), ok
	case v.IsList():
		items := []json.RawMessage{}
		for _, item := range v.items() {
			encoded, ok := item.encode(depth + 1)
			if !ok {
				return nil, false
			}
			items = append(items, encoded)
		}
		return marshal(items), ok
	case isNull(v.top().node):
		return json.RawMessage("null"), ok
	case v.top().node.Tag == "!!bool":
		return marshal(v.Bool(false)), ok
	case slices.Contains([]string{"!!int", "!!float"}, v.top().node.Tag) && json.Valid([]byte(v.text())):
		return json.RawMessage(v.text()), ok
	}
	return marshal(v.text()), ok
}

func marshal[T string | bool | []json.RawMessage | map[string]json.RawMessage](value T) json.RawMessage {
	encoded, _ := json.Marshal(value) // none of these types can fail
	return encoded
}
