package inspect

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/clusters/kube"
	"lok8s.dev/lo/internal/termtext"
)

const (
	// maxTail and maxLineBytes bound the memory that one reader of logs takes.
	maxTail      = 10_000
	maxLineBytes = 16 << 10
	// parallelLogs is how many containers are read at once.
	parallelLogs = 8
)

// source is a container whose output can be read. A pod that is made again under the
// same name is another source.
type source struct {
	kube.Container
	podUID string
}

func (p pod) source(container string) source {
	return source{kube.Container{Namespace: p.Metadata.Namespace, Pod: p.Metadata.Name, Name: container}, p.Metadata.UID}
}

// sources finds the containers that have run, with their status.
func (w *workload) sources() map[source]containerStatus {
	sources := map[source]containerStatus{}
	for _, p := range w.pods {
		for _, c := range p.Spec.all() {
			if status := p.statusOf(c.Name); status.hasRun() {
				sources[p.source(c.Name)] = status
			}
		}
	}
	return sources
}

// Logs returns the newest tail lines of all a workload's containers, merged by time; with
// previous, of their runs before the last restart. A tail of 0 means as many as 10,000.
// Each line's Service is pod/container.
func Logs(ctx context.Context, client *kube.Client, ref api.WorkloadRef, tail int, previous bool) ([]api.LogLine, error) {
	w, err := find(ctx, client, ref)
	if err != nil {
		return nil, err
	}
	var sources []source
	for from, status := range w.sources() {
		if !previous || status.LastState.Terminated != nil {
			sources = append(sources, from)
		}
	}
	logs, err := readLogs(ctx, client, sources, kube.LogOptions{Tail: boundTail(tail), Previous: previous})
	lines := merge(logs, tail)
	if len(lines) > 0 { // one pod that has just gone does not hide the others
		return lines, nil
	}
	return lines, err
}

func boundTail(tail int) int {
	if tail <= 0 {
		return maxTail
	}
	return min(tail, maxTail)
}

// readLogs returns a list for each source, and the first error among them.
func readLogs(ctx context.Context, client *kube.Client, sources []source, options kube.LogOptions) ([][]api.LogLine, error) {
	logs := make([][]api.LogLine, len(sources))
	var group errgroup.Group
	group.SetLimit(parallelLogs)
	for i, from := range sources {
		group.Go(func() (err error) {
			logs[i], err = readLog(ctx, client, from, options)
			return err
		})
	}
	return logs, group.Wait()
}

func merge(logs [][]api.LogLine, tail int) []api.LogLine {
	lines := append([]api.LogLine{}, slices.Concat(logs...)...)
	slices.SortStableFunc(lines, func(a, b api.LogLine) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Service, b.Service))
	})
	return lines[max(len(lines)-boundTail(tail), 0):]
}

func readLog(ctx context.Context, client *kube.Client, from source, options kube.LogOptions) ([]api.LogLine, error) {
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	var lines []api.LogLine
	err := streamLog(ctx, client, from, options, func(line api.LogLine) { lines = append(lines, line) })
	return lines, err
}

func streamLog(ctx context.Context, client *kube.Client, from source, options kube.LogOptions, receive func(api.LogLine)) error {
	stream, err := client.Log(ctx, from.Container, options)
	if err != nil {
		return err
	}
	defer stream.Close()
	name := from.Pod + "/" + from.Name
	reader := bufio.NewReaderSize(stream, maxLineBytes)
	for {
		raw, err := readLine(reader)
		if err != nil && !errors.Is(err, io.EOF) {
			return err // the rest of this line comes with the next attempt
		}
		// A line without a time is the kubelet's own, saying that the log is gone.
		stamp, text, _ := strings.Cut(raw, " ")
		if at, err := time.Parse(time.RFC3339Nano, stamp); err == nil {
			receive(api.LogLine{Time: at, Service: name, Source: api.LogPod, Text: termtext.LogLine(text)})
		}
		if err != nil {
			return nil
		}
	}
}

// readLine cuts a line that is longer than the reader's buffer.
func readLine(reader *bufio.Reader) (string, error) {
	data, err := reader.ReadSlice('\n')
	line := strings.TrimRight(string(data), "\r\n")
	if errors.Is(err, bufio.ErrBufferFull) {
		line = strings.ToValidUTF8(line, "") + "…"
	}
	for errors.Is(err, bufio.ErrBufferFull) {
		_, err = reader.ReadSlice('\n')
	}
	return line, err
}
