package logs

import (
	"fmt"
	"slices"
	"testing"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/tui/draw"
)

func numbered(service string, from, to int) []api.LogLine {
	var lines []api.LogLine
	for i := from; i < to; i++ {
		lines = append(lines, api.LogLine{Service: service, Source: api.LogPod, Text: fmt.Sprint(i)})
	}
	return lines
}

func format(width, height int) Format {
	return Format{Theme: draw.NewTheme(true), Width: width, Height: height, Wrap: true}
}

func shows(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("rows = %q, want %q", got, want)
	}
}

func TestNoisyServiceEvictsOnlyItsOwnLines(t *testing.T) {
	var store Store
	store.Add(numbered("quiet", 0, 3))
	store.Add(numbered("noisy", 0, 3*mergedLines))
	got := []int{store.Of("quiet").Len(), store.Of("noisy").Len(), store.Of("").Len()}
	if want := []int{3, serviceLines, mergedLines}; !slices.Equal(got, want) {
		t.Errorf("lengths = %v, want %v", got, want)
	}
}

func TestScrolledWindowOutlastsEviction(t *testing.T) {
	var store Store
	var window Window
	f := format(20, 2)
	store.Add(numbered("api", 0, 10))
	window.Scroll(store.Of("api"), f, -3)
	store.Add(numbered("api", 10, 9000))
	shows(t, window.Rows(store.Of("api"), f), "5", "6")
	window.Scroll(store.Of("api"), f, 3)
	shows(t, window.Rows(store.Of("api"), f), "8998", "8999")
}

func TestScrollsByRowThroughWrappedLines(t *testing.T) {
	var store Store
	var window Window
	f := format(4, 2)
	store.Add([]api.LogLine{{Source: api.LogPod, Text: "aaaabbbbcc"}, {Source: api.LogPod, Text: "世界世"}})
	for _, want := range [][]string{{"世界", "世"}, {"cc", "世界"}, {"bbbb", "cc"}, {"aaaa", "bbbb"}, {"aaaa", "bbbb"}} {
		shows(t, window.Rows(store.Of(""), f), want...)
		window.Scroll(store.Of(""), f, -1)
	}
	f.Wrap = false
	shows(t, window.Rows(store.Of(""), f), "aaa…", "世…")
}

func TestWrapsBetweenWordsAndKeepsIndentation(t *testing.T) {
	var store Store
	store.Add([]api.LogLine{{Source: api.LogPod, Text: "  at main.go line 12"}})
	shows(t, Window{}.Rows(store.Of(""), format(14, 3)), "  at main.go", "line 12")
}

func TestColourEndsWithEachRow(t *testing.T) {
	var store Store
	store.Add([]api.LogLine{{Source: api.LogPod, Text: "\x1b[31maaaabb"}, {Source: api.LogPod, Text: "next"}})
	shows(t, Window{}.Rows(store.Of(""), format(4, 3)), "\x1b[31maaaa\x1b[m", "\x1b[31mbb\x1b[m", "next")
}

func TestFrameCostDoesNotGrowWithTheLog(t *testing.T) {
	cost := func(lines int) float64 {
		var store Store
		store.Add(numbered("api", 10000, 10000+lines))
		f := format(40, 30)
		return testing.AllocsPerRun(5, func() { Window{}.Rows(store.Of(""), f) })
	}
	if short, long := cost(50), cost(mergedLines); long > 2*short {
		t.Errorf("a frame allocates %v times on a long log, %v on a short one", long, short)
	}
}
