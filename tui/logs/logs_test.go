package logs

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/tui/draw"
)

// pane drives a view as the dashboard does.
type pane struct {
	View
	store  Store
	filter Filter
	format Format
}

func newPane(width, height int, texts ...string) *pane {
	p := &pane{format: Format{Theme: draw.NewTheme(true), Width: width, Height: height, Wrap: true}}
	for _, text := range texts {
		p.add(api.LogLine{Service: "api", Source: api.LogPod, Text: text})
	}
	return p
}

func (p *pane) add(lines ...api.LogLine) {
	p.store.Add(lines)
	p.Update(&p.store, p.filter, p.format)
}

func (p *pane) frame() []string {
	p.Update(&p.store, p.filter, p.format)
	return p.Rows()
}

func (p *pane) shows(t *testing.T, want ...string) {
	t.Helper()
	got := p.frame()
	for i := range got {
		got[i] = ansi.Strip(got[i])
	}
	equal(t, got, want...)
}

func (p *pane) counts(t *testing.T, want string) {
	t.Helper()
	if got := p.MatchCount(); got != want {
		t.Errorf("count = %q, want %q", got, want)
	}
}

func equal(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func numbered(service string, from, to int) []api.LogLine {
	var lines []api.LogLine
	for i := from; i < to; i++ {
		lines = append(lines, api.LogLine{Service: service, Source: api.LogPod, Text: fmt.Sprint(i)})
	}
	return lines
}

// flood is more lines than a store holds.
const flood = storeBytes / entryBytes * 3 / 2

func TestNoisyServiceEvictsOnlyItsOwnLines(t *testing.T) {
	p := newPane(20, 4)
	p.add(numbered("quiet", 0, 3)...)
	p.add(numbered("noisy", 10, flood)...)
	p.Oldest()
	p.Scroll(3)
	if p.store.evictions == 0 || p.Len() != p.store.Len() {
		t.Errorf("%d evictions; the view has %d lines of %d", p.store.evictions, p.Len(), p.store.Len())
	}
	p.filter.Services = []string{"quiet"}
	p.shows(t, "0", "1", "2")
}

func TestScrolledViewOutlastsEviction(t *testing.T) {
	p := newPane(20, 2)
	p.add(numbered("api", 0, 10)...)
	p.Scroll(-3)
	p.add(numbered("api", 10, 15)...)
	if p.Unseen() != 5 {
		t.Errorf("unseen = %d, want 5", p.Unseen())
	}
	p.add(numbered("api", 15, flood)...)
	p.shows(t, "5", "6")
	p.Follow()
	p.shows(t, fmt.Sprint(flood-2), fmt.Sprint(flood-1))
}

func TestReplacedStoreIsReadAnew(t *testing.T) {
	p := newPane(20, 1, "a", "b", "c")
	p.Oldest()
	p.store = Store{}
	p.store.Add(numbered("api", 0, 2))
	p.shows(t, "1")
}

func TestScrollsByRowThroughWrappedLines(t *testing.T) {
	p := newPane(4, 2, "aaaabbbbcc", "世界世")
	for _, want := range [][]string{{"世界", "世"}, {"cc", "世界"}, {"bbbb", "cc"}, {"aaaa", "bbbb"}, {"aaaa", "bbbb"}} {
		p.shows(t, want...)
		p.Scroll(-1)
	}
	p.format.Wrap = false
	p.shows(t, "aaa…", "世…")
}

func TestWrapsBetweenWordsAndKeepsIndentation(t *testing.T) {
	newPane(14, 3, "  at main.go line 12").shows(t, "  at main.go", "line 12")
}

func TestFiltersAndCopies(t *testing.T) {
	p := newPane(40, 2, "DEBUG tick", "\x1b[31mERROR\x1b[m failed", "\tat a.js:1", "listening")
	p.add(api.LogLine{Service: "web", Source: api.LogBuild, Text: "WARN old"}, api.LogLine{Service: "db", Text: "WARN slow"})
	p.format.NameWidth = 3
	p.filter = Filter{Services: []string{"api", "web"}, MinLevel: Warn}
	p.shows(t, "api     at a.js:1", "web build WARN old")
	equal(t, []string{p.VisibleText(), p.Text()},
		"api |     at a.js:1\nweb | WARN old\n", "api | ERROR failed\napi |     at a.js:1\nweb | WARN old\n")
	p.format.Width = 20
	p.shows(t, "api     at a.js:1", "web WARN old")
	p.filter.Hidden, p.filter.MinLevel = []api.LogSource{api.LogBuild}, Info
	p.shows(t, "api     at a.js:1", "api listening")
}

func TestFilterKeepsThePlace(t *testing.T) {
	p := newPane(20, 1, "WARN a", "b", "WARN c", "d", "WARN e")
	p.Scroll(-2)
	p.filter.MinLevel = Warn
	p.shows(t, "WARN c")
}

func TestSearch(t *testing.T) {
	p := newPane(20, 1, "Éclair one", "x", "éclair two", "y")
	p.Search("écl")
	p.shows(t, "éclair two")
	p.counts(t, "2/2")
	p.add(api.LogLine{Text: "an ÉCLAIR"})
	p.shows(t, "éclair two")
	p.counts(t, "2/3")
	p.Next()
	equal(t, p.frame(), "an "+currentMatchStyle+"ÉCL\x1b[mAIR")
	p.Next()
	p.counts(t, "1/3")
	p.Previous()
	p.counts(t, "3/3")
	p.Search("Écl")
	p.shows(t, "Éclair one")
	p.counts(t, "1/1")
	p.Search("Éclx")
	p.counts(t, "0/0")
	p.Search("")
	p.counts(t, "")
}

func TestSearchFindsTheRowInATallLine(t *testing.T) {
	p := newPane(4, 1, "aaaabbbbccccdddd", "e")
	p.Search("cc")
	p.shows(t, "cccc")
}

func TestJSONIsReadableOrRaw(t *testing.T) {
	const line = `{"level":40,"time":1,"z":{"a":1},"msg":"slow\nquery","sql":"select 1"}`
	p := newPane(55, 9, line, `{"a":1} {"b":2}`, `{"a":}`, `{}`)
	p.shows(t, `WARN  slow ↵ query  z={"a":1} sql="select 1"`, `{"a":1} {"b":2}`, `{"a":}`, `{}`)
	if row := p.Rows()[0]; !strings.Contains(row, p.format.Theme.Paint(draw.Muted, `z={"a":1} sql="select 1"`)) {
		t.Errorf("the fields of %q are not dimmed", row)
	}
	p.Search("time")
	p.counts(t, "0/0")
	p.format.Raw = true
	p.frame()
	p.counts(t, "0/1")
	equal(t, strings.Split(p.Text(), "\n")[:1], line)
}

func TestLevels(t *testing.T) {
	for want, texts := range map[Level][]string{
		Unknown: {"no error found", "GET /ERROR 200", "ERROR_COUNT 3", "DEBUG=1", "mode=ERROR", `{"level":3}`},
		Debug:   {"ts=1 level=debug msg=ERROR", `{"level":20}`, "10:00 DBG x"},
		Info:    {"INFO:root:an ERROR", "I1225 10:00:00.1 a.go:1] x", "2026-01-02T10:00:00.000Z\tinfo\tx", `{"severity":"INFO"}`},
		Warn:    {"2026/01/02 10:00:00 [warn] 1#1: x", `time="x" level="warning"`, "npm WARN old", "warning: unused"},
		Error:   {"E1225 10:00:00.1 a.go:1] x", "panic: nil", "TypeError: x", "Traceback (most recent call last):", `{"level":60}`},
	} {
		for _, text := range texts {
			if got := newEntry(api.LogLine{Text: text}).level; got != want {
				t.Errorf("level of %q = %q, want %q", text, got, want)
			}
		}
	}
}

func TestStackTraceInheritsFromItsOwnService(t *testing.T) {
	p := newPane(40, 9, "panic: nil", "")
	p.add(api.LogLine{Service: "web", Text: "INFO ok"}, api.LogLine{Service: "web", Text: "  detail"})
	for _, text := range []string{"goroutine 1 [running]:", "main.(*T).run(0x1)", "\t/a.go:3", "starting"} {
		p.add(api.LogLine{Service: "api", Source: api.LogPod, Text: text})
	}
	p.filter.MinLevel = Error
	p.shows(t, "panic: nil", "", "goroutine 1 [running]:", "main.(*T).run(0x1)", "    /a.go:3")
}
