package logstore

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"lok8s.dev/lo/agent/api"
)

func texts(page Page) []string {
	var all []string
	for _, line := range page.Lines {
		all = append(all, line.Text)
	}
	return all
}

func TestQueries(t *testing.T) {
	var store Store
	for _, text := range []string{"a1", "b1", "a2", "c1", "b2"} {
		store.Append(api.LogLine{Service: text[:1], Text: text})
	}
	for name, c := range map[string]struct {
		query Query
		want  []string
	}{
		"all, in order":   {Query{}, []string{"a1", "b1", "a2", "c1", "b2"}},
		"two services":    {Query{Services: []string{"a", "c"}}, []string{"a1", "a2", "c1"}},
		"the newest":      {Query{Tail: 2}, []string{"c1", "b2"}},
		"after a line":    {Query{After: 2}, []string{"a2", "c1", "b2"}},
		"after the last":  {Query{After: 5}, nil},
		"another service": {Query{Services: []string{"x"}}, nil},
	} {
		if got := texts(store.Read(c.query)); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAReaderContinuesWhereItStopped(t *testing.T) {
	var store Store
	store.Append(api.LogLine{Text: "first"})
	page := store.Read(Query{})
	select {
	case <-page.Grown:
		t.Fatal("told of more lines before there were any")
	default:
	}
	store.Append(api.LogLine{Text: "second"})
	<-page.Grown
	if got := texts(store.Read(Query{After: page.Last})); !slices.Equal(got, []string{"second"}) {
		t.Errorf("got %q", got)
	}
}

func TestANoisyServiceEvictsOnlyItsOwnLines(t *testing.T) {
	var store Store
	store.Append(api.LogLine{Service: "quiet", Text: "started"})
	for range 20_000 {
		store.Append(api.LogLine{Service: "noisy", Text: strings.Repeat("x", 160)})
	}
	if got := texts(store.Read(Query{Services: []string{"quiet"}})); !slices.Equal(got, []string{"started"}) {
		t.Errorf("the quiet service has %q", got)
	}
	if got, want := len(store.Read(Query{Services: []string{"noisy"}}).Lines), 2048; got != want {
		t.Errorf("the noisy service has %d lines, want %d", got, want)
	}
}

func TestLinesAreMadeSafe(t *testing.T) {
	var store Store
	store.Append(api.LogLine{Text: "\x1b]0;title\x07\x1b[2J\x1b[31mred"}, api.LogLine{Text: "x" + strings.Repeat("é", maxLineBytes)})
	got := texts(store.Read(Query{}))
	if got[0] != "\x1b[31mred" {
		t.Errorf("got %q, want only the colour and the text", got[0])
	}
	if !utf8.ValidString(got[1]) || !strings.HasSuffix(got[1], "é…") || len(got[1]) > maxLineBytes+len("…") {
		t.Errorf("a long line was cut to %d bytes, ending in %q", len(got[1]), got[1][len(got[1])-8:])
	}
}
