package tilt

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"lok8s.dev/lo/internal/finding"
	"lok8s.dev/lo/internal/termtext"
)

const requestLimit = 10 * time.Second

// Process is a running Tilt. Its methods are safe for concurrent use.
type Process struct {
	dir    string
	record record
	api    *apiServer
	web    *http.Client
	notes  noteBoard

	// holding keeps two calls of SetHeld apart.
	holding  sync.Mutex
	stopping atomic.Bool
	done     chan struct{}
	// err is set before done is closed.
	err error
}

// follow watches a process until it ends. Exited is nil for one that is not our child.
func follow(dir string, started record, exited <-chan struct{}) *Process {
	p := &Process{
		dir: dir, record: started, done: make(chan struct{}),
		web: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}},
	}
	go func() {
		defer close(p.done)
		for started.alive() {
			p.trimOutput()
			select {
			case <-exited:
				exited = nil
			case <-time.After(time.Second):
			}
		}
		if !p.stopping.Load() {
			p.err = finding.Failf("Tilt ended unexpectedly").WithHint("%s", p.lastOutput())
		}
	}()
	return p
}

// await connects to the API, which Tilt announces by writing a kubeconfig.
func (p *Process) await(ctx context.Context, patience time.Duration) error {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("no answer from Tilt within %s", patience))
	defer cancel()
	for {
		server, err := connect(p.dir)
		if err == nil {
			if pid, _ := server.pid(ctx); pid != 0 {
				p.api = server
				return nil
			}
			server.http.CloseIdleConnections()
		}
		select {
		case <-p.done:
			return p.err
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// PID is Tilt's process id.
func (p *Process) PID() int { return p.record.PID }

// Done is closed when Tilt has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Err is nil while Tilt runs and after Stop. Otherwise it carries Tilt's last words.
func (p *Process) Err() error {
	select {
	case <-p.done:
		return p.err
	default:
		return nil
	}
}

// Stop ends Tilt. Workloads stay, and port-forwards end.
func (p *Process) Stop(ctx context.Context) error {
	p.stopping.Store(true)
	if stored, found := readRecord(p.dir); found && stored == p.record {
		return StopOrphan(ctx, p.dir)
	}
	return p.record.end(ctx) // the directory's files belong to a successor
}

// Matches reports whether this Tilt is as good as a new one with that launch.
func (p *Process) Matches(launch Launch) bool {
	fingerprint, err := launch.fingerprint()
	return err == nil && fingerprint == p.record.Launch
}

// Trigger builds a resource of the plan again, and replaces its workload. The objects
// around it stay, so that a Service keeps its address, except those that the cluster
// refused. Without a workload, all are replaced. Given a hook's title, it runs the hook.
// During a hold, a workload with changed files only catches up, as on a release.
func (p *Process) Trigger(ctx context.Context, resource string) error {
	current, err := readIndex(p.dir)
	if err != nil {
		return err
	}
	units := slices.DeleteFunc(current.Units, func(u unit) bool { return u.Resource != resource })
	if len(units) == 0 {
		return fmt.Errorf("nothing named %q is deployed", resource)
	}
	refused, err := p.refusedUnits(ctx)
	if err != nil {
		return fmt.Errorf("reach Tilt: %w", err)
	}
	hasWorkload := slices.ContainsFunc(units, func(u unit) bool { return u.Workload })
	for _, u := range units {
		if u.Workload || refused[u.Name] || !hasWorkload {
			err = errors.Join(err, p.trigger(ctx, u.Name))
		}
	}
	return err
}

func (p *Process) refusedUnits(ctx context.Context) (map[string]bool, error) {
	ctx, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	all, err := listAll[uiResource](ctx, p.api, "uiresources")
	refused := map[string]bool{}
	for _, resource := range all {
		refused[resource.Metadata.Name] = resource.Status.UpdateStatus == "error"
	}
	return refused, err
}

// Reload makes Tilt read the Tiltfile now. It would notice a new one itself, but 200 ms later.
func (p *Process) Reload(ctx context.Context) error { return p.trigger(ctx, tiltfileResource) }

func (p *Process) trigger(ctx context.Context, name string) error {
	const reasonCommandLine = 32
	if err := p.post(ctx, "/api/trigger", webRequest{Names: []string{name}, Reason: reasonCommandLine}); err != nil {
		return fmt.Errorf("trigger %s: %w", name, err)
	}
	return nil
}

func (p *Process) post(ctx context.Context, path string, command webRequest) error {
	ctx, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	body, _ := json.Marshal(command) // plain data
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, p.webURL(path), bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = p.webHeader()
	response, err := p.web.Do(request)
	if err != nil {
		return fmt.Errorf("reach Tilt: %w", err)
	}
	defer response.Body.Close()
	// A refusal may come with status 200. Only an empty answer means that it is queued.
	answer, _ := io.ReadAll(io.LimitReader(response.Body, 1024))
	if answer = bytes.TrimSpace(answer); len(answer) > 0 || response.StatusCode != http.StatusOK {
		return fmt.Errorf("refused by Tilt with %s: %s", response.Status, termtext.Line(string(answer)))
	}
	return nil
}

func (p *Process) webURL(path string) string {
	return "http://" + net.JoinHostPort(loopback, strconv.Itoa(p.record.Port)) + path
}

// webHeader carries the token that Tilt asks for from version 0.37.4.
func (p *Process) webHeader() http.Header {
	header := http.Header{}
	if token, err := os.ReadFile(filepath.Join(p.dir, devDirName, "token")); err == nil {
		header.Set("X-Tilt-Token", strings.TrimSpace(string(token)))
	}
	return header
}

// whileRunning returns a context that also ends when Tilt does.
func (p *Process) whileRunning(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		select {
		case <-p.done:
			cancel(errors.Join(ErrEnded, p.err))
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(nil) }
}

// ErrEnded is why Watch and Logs return when Tilt is gone.
var ErrEnded = errors.New("tilt has ended")

// trimOutput empties an overgrown output file. Tilt appends to it, so it carries on at the start.
func (p *Process) trimOutput() {
	const largest = 1 << 20
	path := filepath.Join(p.dir, outputName)
	if info, err := os.Stat(path); err == nil && info.Size() > largest {
		_ = os.Truncate(path, 0) // tried again in a second
	}
}

func (p *Process) lastOutput() string {
	const most = 10
	content, _ := os.ReadFile(filepath.Join(p.dir, outputName))
	text := strings.TrimSpace(termtext.Plain(termtext.WithoutColour(string(content))))
	if text == "" {
		return "It printed no error, so it was probably killed."
	}
	lines := strings.Split(text, "\n")
	return strings.Join(lines[max(0, len(lines)-most):], "\n")
}
