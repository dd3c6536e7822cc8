// Package client talks to the agent over its Unix socket.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"path/filepath"
	"syscall"

	"lok8s.dev/lo/agent/api"
	"lok8s.dev/lo/internal/userdirs"
)

// Errors that callers tell apart with errors.Is. A refusal by the agent is an *api.Error.
var (
	ErrNotRunning = errors.New("the agent is not running")
	ErrLost       = errors.New("lost contact with the agent")
)

// Socket is where the agent listens for a user with the given environment.
func Socket(env map[string]string) string { return userdirs.AgentSocket(env) }

// Client is safe for concurrent use. It connects on each call.
type Client struct {
	http *http.Client
}

// New returns a client for the agent at socket.
func New(socket string) *Client {
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		// Requests carry the environment, so nobody else may have put the socket there.
		err := userdirs.CheckPrivate(filepath.Dir(socket))
		var conn net.Conn
		if err == nil {
			conn, err = new(net.Dialer).DialContext(ctx, "unix", socket)
		}
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
			return nil, ErrNotRunning
		}
		return conn, err
	}
	return &Client{http: &http.Client{Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}}}
}

// Agent describes the running agent.
func (c *Client) Agent(ctx context.Context) (api.Agent, error) {
	return call[api.Agent](ctx, c, http.MethodGet, "/agent", nil)
}

// Stop asks the agent to end, and returns when it has let go of its projects.
func (c *Client) Stop(ctx context.Context, request api.StopRequest) error {
	return c.post(ctx, "/agent/stop", jsonBody(request))
}

// Projects lists the projects that are up or open, and those that the user had up before.
func (c *Client) Projects(ctx context.Context) ([]api.Project, error) {
	return call[[]api.Project](ctx, c, http.MethodGet, "/projects", nil)
}

// Open introduces a project to the agent, and returns the handle for further calls.
func (c *Client) Open(ctx context.Context, request api.OpenRequest) (*Project, error) {
	opened, err := call[api.Project](ctx, c, http.MethodPost, "/projects", jsonBody(request))
	if err != nil {
		return nil, err
	}
	return c.Project(opened.ID), nil
}

func jsonBody[T api.OpenRequest | api.UpRequest | api.StopRequest | api.Switch | api.SourceRequest | api.Forward | api.HookRequest](request T) io.Reader {
	data, _ := json.Marshal(request) // these types always encode
	return bytes.NewReader(data)
}

// send returns the body of a successful answer.
func (c *Client) send(ctx context.Context, method, path string, body io.Reader) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://lo"+api.Prefix+path, body)
	if err != nil {
		return nil, err
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, explain(ctx, errors.Unwrap(err))
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response.Body, nil
	}
	defer response.Body.Close()
	refusal := &api.Error{}
	if json.NewDecoder(response.Body).Decode(refusal) != nil || len(refusal.Problems) == 0 {
		return nil, fmt.Errorf("the agent answered %s to %s %s", response.Status, method, path)
	}
	return nil, refusal
}

func explain(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, ErrNotRunning):
		return ErrNotRunning
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return ErrLost
	default:
		return fmt.Errorf("%w: %w", ErrLost, err)
	}
}

func (c *Client) post(ctx context.Context, path string, body io.Reader) error {
	return c.do(ctx, http.MethodPost, path, body)
}

func (c *Client) do(ctx context.Context, method, path string, body io.Reader) error {
	answer, err := c.send(ctx, method, path, body)
	if err != nil {
		return err
	}
	return answer.Close()
}

func call[T any](ctx context.Context, c *Client, method, path string, body io.Reader) (T, error) {
	var value T
	answer, err := c.send(ctx, method, path, body)
	if err != nil {
		return value, err
	}
	defer answer.Close()
	if err := json.NewDecoder(answer).Decode(&value); err != nil {
		return value, explain(ctx, err)
	}
	return value, nil
}

// follow passes each line of a stream to receive, until ctx ends or contact is lost.
func follow[T any](ctx context.Context, c *Client, path string, receive func(T)) error {
	stream, err := c.send(ctx, http.MethodGet, path, nil)
	if err != nil {
		return err
	}
	defer stream.Close()
	for decoder := json.NewDecoder(stream); ctx.Err() == nil; {
		var value T
		if err := decoder.Decode(&value); err != nil {
			return explain(ctx, err)
		}
		receive(value)
	}
	return context.Cause(ctx)
}
