package inspect

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/clusters/kube"
	"lok8s.dev/lo/internal/finding"
)

const (
	// forwardCheckInterval is how often an idle forward looks whether it still has a pod.
	forwardCheckInterval = 3 * time.Second
	// acceptPause lets a shortage of file descriptors pass.
	acceptPause = 100 * time.Millisecond
)

// Forward listens on 127.0.0.1:port.Host and sends each connection to port.Container of a pod
// that is ready at that moment. It fails only if it cannot listen, and returns nil when ctx ends.
//
// report is called with "" as soon as it listens, and then on each change, with why the
// forward does not work or "" when it does again. Its calls never overlap.
func Forward(ctx context.Context, client *kube.Client, ref api.WorkloadRef, port api.Port, report func(detail string)) error {
	listener, err := listen(port.Host)
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	report("")
	f := forwarder{client: client, ref: ref, port: port.Container, report: report}
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { f.check(ctx) })
	for {
		connection, err := listener.Accept()
		switch {
		case err == nil:
			running.Go(func() { f.serve(ctx, connection) })
		case errors.Is(err, net.ErrClosed):
			return nil
		default:
			time.Sleep(acceptPause)
		}
	}
}

func listen(port int) (net.Listener, error) {
	listener, err := net.Listen("tcp4", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return nil, finding.Failf("port %d on this machine is taken", port).WithHint("Stop what listens on it, or choose another.")
	case errors.Is(err, syscall.EACCES):
		return nil, finding.Failf("only root may listen on port %d", port).WithHint("Choose one from 1024 up.")
	default:
		return listener, err
	}
}

type forwarder struct {
	client *kube.Client
	ref    api.WorkloadRef
	port   int
	report func(string)

	// mu guards the fields below, and calls of report.
	mu sync.Mutex
	// pod is where connections go, and absence says why there is none.
	pod, absence string
	// failure is why the last connection to that pod failed.
	failure  string
	reported string
}

func (f *forwarder) check(ctx context.Context) {
	for {
		f.choosePod(ctx)
		select {
		case <-ctx.Done():
			return
		case <-time.After(forwardCheckInterval):
		}
	}
}

// choosePod returns the newest ready pod, or "".
func (f *forwarder) choosePod(ctx context.Context) string {
	var name, absence string
	if w, err := find(ctx, f.client, f.ref); err != nil {
		absence = f.explain(err)
	} else if p, ok := first(w.pods, pod.ready); ok {
		name = p.Metadata.Name
	} else {
		absence = strings.TrimSuffix("no pod is ready: "+firstCause(w.pods), ": ")
	}
	f.update(ctx, func() {
		if name != f.pod {
			f.failure = ""
		}
		f.pod, f.absence = name, absence
	})
	return name
}

func (f *forwarder) serve(ctx context.Context, connection net.Conn) {
	defer connection.Close()
	name := f.choosePod(ctx)
	if name == "" {
		return
	}
	tunnel, err := f.client.OpenTunnel(ctx, f.ref.Namespace, name, f.port)
	if err == nil {
		err = tunnel.Carry(ctx, &answerNoter{Conn: connection, answered: sync.OnceFunc(func() {
			f.update(ctx, func() { f.failure = "" })
		})})
	}
	// A connection that a running program resets says nothing about the next one.
	if err != nil && !strings.Contains(err.Error(), "reset by peer") && !strings.Contains(err.Error(), "broken pipe") {
		f.update(ctx, func() {
			if name == f.pod {
				f.failure = f.explain(err)
			}
		})
	}
}

// answerNoter tells when the pod first sends something, which proves that the forward works.
type answerNoter struct {
	net.Conn
	answered func()
}

func (n *answerNoter) Write(data []byte) (int, error) {
	n.answered()
	return n.Conn.Write(data)
}

func (f *forwarder) explain(err error) string {
	if _, unreachable := errors.AsType[*url.Error](err); unreachable {
		return "the cluster does not answer"
	}
	if problem, ok := errors.AsType[finding.Finding](err); ok {
		return problem.Summary()
	}
	if strings.Contains(err.Error(), "connection refused") {
		return fmt.Sprintf("nothing listens on port %d in the pod", f.port)
	}
	return err.Error()
}

// update makes a change and reports its effect. What fails because ctx ended is not news.
func (f *forwarder) update(ctx context.Context, change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
	if detail := shortLine(f.absence + f.failure); detail != f.reported && ctx.Err() == nil {
		f.reported = detail
		f.report(detail)
	}
}
