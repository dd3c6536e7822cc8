package agent

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/agent/client"
	"lok8s.dev/lo/agent/logstore"
)

const (
	manyServices   = 200
	linesPerSecond = 20_000
)

// crowded is an agent with 200 services, and a dashboard that has connected and then stopped reading.
func crowded(tb testing.TB) (*fixture, *client.Project, *logstore.Store) {
	f := newFixture(tb)
	var catalog strings.Builder
	catalog.WriteString("services:\n")
	for i := range manyServices {
		fmt.Fprintf(&catalog, "  s%d: {image: busybox}\n", i)
	}
	f.save(catalog.String())
	opened := f.open()
	state, err := opened.State(f.Context())
	f.check(err)

	stalled, err := net.Dial("unix", client.Socket(f.env))
	f.check(err)
	f.Cleanup(func() { stalled.Close() })
	fmt.Fprintf(stalled, "GET /v1/projects/%s/events?logs=true HTTP/1.1\r\nHost: lo\r\n\r\n", state.ID)
	_, err = bufio.NewReader(stalled).ReadString('\n')
	f.check(err)

	supervised, done := f.hub.use(state.ID)
	f.Cleanup(done)
	return f, opened, &supervised.Logs
}

// writeSecond appends what the services write in a second, in the batches that Tilt sends.
func writeSecond(logs *logstore.Store, second int, between func()) {
	const batches = 5
	for range batches {
		lines := make([]api.LogLine, linesPerSecond/batches)
		for i := range lines {
			lines[i] = api.LogLine{
				Time: time.Now(), Service: fmt.Sprint("s", i%manyServices), Source: api.LogPod,
				Text: fmt.Sprintf(`{"level":"info","msg":"served a request","path":"/orders/%d","second":%d,"took":"12ms"}`, i, second),
			}
		}
		logs.Append(lines...)
		between()
	}
}

func heapMiB() float64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / (1 << 20)
}

func TestAStalledDashboardHoldsNobodyUp(t *testing.T) {
	f, opened, logs := crowded(t)
	for second := range 5 { // far more than a socket's buffer
		writeSecond(logs, second, func() {})
	}
	f.check(opened.SetEnabled(t.Context(), "s7", false))
	state, err := opened.State(t.Context())
	f.check(err)
	lines, err := opened.Logs(t.Context(), client.LogFilter{Services: []string{"s199"}, Tail: 1})
	f.check(err)
	if state.Services[7].State != api.ServiceOff || len(lines) != 1 || !strings.Contains(lines[0].Text, `"second":4`) {
		t.Errorf("s7 is %s, and the newest line is %+v", state.Services[7].State, lines)
	}
	f.check(f.client.Stop(t.Context(), api.StopRequest{}))
	f.check(<-f.ended)
}

// BenchmarkLogLoad takes one second's lines an operation, to a reading and a stalled dashboard.
// The heap after a minute's worth and after two shows that memory is bounded.
func BenchmarkLogLoad(b *testing.B) {
	f, opened, logs := crowded(b)
	ctx, cancel := context.WithCancel(f.Context())
	defer cancel()
	var received atomic.Uint64
	go func() {
		_ = opened.Events(ctx, &client.LogFilter{}, func(event api.Event) {
			if count := len(event.Logs); count > 0 {
				received.Store(event.Logs[count-1].Seq)
			}
		})
	}()
	delivered := func() {
		for last := logs.Read(logstore.Query{Tail: 1}).Last; received.Load() < last; {
			time.Sleep(time.Millisecond)
		}
	}
	var heap [2]float64
	for minute := range heap {
		for second := range 60 {
			writeSecond(logs, second, func() {})
			delivered()
		}
		heap[minute] = heapMiB()
	}
	for second := 0; b.Loop(); second++ {
		writeSecond(logs, second, delivered)
	}
	b.ReportMetric(heap[0], "MiB-after-1min")
	b.ReportMetric(heap[1]/heap[0], "2min/1min")
}
