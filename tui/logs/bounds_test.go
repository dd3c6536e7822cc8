package logs

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/internal/termtext"
	"lok8s.dev/lo/tui/draw"
)

// traffic is a mix of text, colours and JSON, spread over some services.
func traffic(from, count, services int) []api.LogLine {
	shapes := []string{
		"INFO GET /orders/%06d answered with 200 in 12ms",
		`{"level":"warn","time":1700000000,"msg":"slow query","order":"%06d","took":"212ms"}`,
		"\x1b[32mready\x1b[0m compiled module %06d",
		"ts=2026-01-02T10:00:00Z level=error msg=refused order=%06d",
	}
	lines := make([]api.LogLine, count)
	for i := range lines {
		n := from + i
		lines[i] = api.LogLine{Service: fmt.Sprint("svc", n%services), Source: api.LogPod, Text: fmt.Sprintf(shapes[n%len(shapes)], n)}
	}
	return lines
}

func heap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestMemoryIsBounded(t *testing.T) {
	for name, batch := range map[string]func(round int) []api.LogLine{
		"200 services":   func(round int) []api.LogLine { return traffic(round*1000, 1000, 200) },
		"ever new names": func(round int) []api.LogLine { return traffic(round*1000, 1000, 1<<30) },
		"huge lines": func(int) []api.LogLine {
			return []api.LogLine{{Text: strings.Repeat("x", 1<<20)}}
		},
	} {
		before := heap()
		p := newPane(100, 40)
		p.Search("order")
		for round := range 150 {
			p.add(batch(round)...)
			p.Scroll(-1)
		}
		if held := heap() - before; held > storeBytes || p.Len() < 150 {
			t.Errorf("%s: %d lines hold %d bytes; the bound is %d", name, p.Len(), held, storeBytes)
		}
	}
}

func modes() map[string]func(*pane) {
	return map[string]func(*pane){
		"following": func(*pane) {},
		"scrolled":  func(p *pane) { p.Oldest(); p.Scroll(100) },
		"filtered":  func(p *pane) { p.filter.MinLevel = Warn },
		"searching": func(p *pane) { p.Search("order") },
	}
}

func busyPane(lines int, mode func(*pane)) *pane {
	p := newPane(120, 40)
	p.format.NameWidth = 8
	p.add(traffic(0, lines, 200)...)
	mode(p)
	p.frame()
	return p
}

func TestFrameCostDoesNotGrowWithTheLog(t *testing.T) {
	for name, mode := range modes() {
		cost := func(lines int) float64 {
			p := busyPane(lines, mode)
			return testing.AllocsPerRun(3, func() { p.frame() })
		}
		if short, long := cost(1000), cost(30000); long > short*1.1 {
			t.Errorf("%s: a frame allocates %v times on a long log, %v on a short one", name, long, short)
		}
	}
}

func TestColoursAreTamedAndEndWithEachRow(t *testing.T) {
	equal(t, newPane(4, 3, "\x1b[31maaaabb", "next").frame(), "\x1b[31maaaa\x1b[m", "\x1b[31mbb\x1b[m", "next")
	equal(t, newPane(9, 4, "\x1b[5;31;8ma", "\x1b[38;5;8;6mb", "\x1b[38;2;5mc", "\x1b[08md").frame(),
		"\x1b[31ma\x1b[m", "\x1b[38;5;8mb\x1b[m", "c", "d")
}

func TestNoTextCanDriveTheTerminal(t *testing.T) {
	pieces := []string{
		"\x1b", "[", "]", "2J", "52;c;eA==", "\a", "\x1b[31m", "\x1b[8m", "m", "\r", "\n", "\b", "\u009b", "\x9b", "\u202e",
		"世", "İ", "a", " ", "ERROR", `"`, "\x1bP",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		text := ""
		for range random.IntN(14) {
			text += pieces[random.IntN(len(pieces))]
		}
		quoted, _ := json.Marshal(text)
		p := newPane(12+random.IntN(60), 50, text, fmt.Sprintf(`{"msg":%s,%[1]s:%[1]s,"n":[%[1]s]}`, quoted))
		p.format.NameWidth, p.format.Raw = 4, random.IntN(4) == 0
		p.add(api.LogLine{Service: text, Source: api.LogSource(text), Text: "a"})
		p.Search(pieces[random.IntN(len(pieces))])
		for _, row := range p.frame() {
			bare := colourCode.ReplaceAllString(row, "")
			if termtext.Line(bare) != bare || penAfter(row) != "" || strings.Contains(row, "\x1b[8m") || draw.Width(row) > p.format.Width {
				t.Fatalf("%q is shown as %q", text, row)
			}
		}
		if copied := p.Text(); termtext.Plain(copied) != copied {
			t.Fatalf("%q is copied as %q", text, copied)
		}
	}
}

func BenchmarkFrame(b *testing.B) {
	for name, mode := range modes() {
		for _, lines := range []int{1000, 10000, 200000} {
			b.Run(fmt.Sprint(name, "/", lines), func(b *testing.B) {
				p := busyPane(lines, mode)
				b.ReportAllocs()
				for b.Loop() {
					p.frame()
				}
			})
		}
	}
}

// BenchmarkIntake times one second's traffic: 20,000 lines of 200 services, into a full store and a searching view.
func BenchmarkIntake(b *testing.B) {
	second := traffic(0, 20000, 200)
	before := heap()
	p := busyPane(100000, modes()["searching"])
	for b.Loop() {
		for from := 0; from < len(second); from += 1000 {
			p.add(second[from : from+1000]...)
		}
	}
	b.ReportMetric(float64(heap()-before)/(1<<20), "MiB-retained")
	b.ReportMetric(float64(p.Len()), "lines-kept")
	runtime.KeepAlive(second)
}
