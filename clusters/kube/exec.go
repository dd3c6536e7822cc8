package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The channels of an exec.
const (
	execStdin  = 0
	execStdout = 1
	execStderr = 2
	execStatus = 3
	execResize = 4
	execClose  = 255
)

// TerminalSize counts cells.
type TerminalSize struct{ Width, Height int }

// Streams connects a command to its user.
type Streams struct {
	// Stdin may be nil. A read that is under way when the command ends is left behind.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Terminal, unless nil, gives the command a terminal, and delivers its size at first and
	// after each change. All output then goes to Stdout.
	Terminal <-chan TerminalSize
}

// Exec runs a command in a container and returns its exit code. An error means that it
// did not start, or that the connection broke before it ended.
func (c *Client) Exec(ctx context.Context, container Container, command []string, streams Streams) (int, error) {
	request := c.podRequest(container.Namespace, container.Pod, "exec").Param("container", container.Name).
		Param("stdin", strconv.FormatBool(streams.Stdin != nil)).
		Param("stdout", "true").
		Param("stderr", strconv.FormatBool(streams.Terminal == nil)).
		Param("tty", strconv.FormatBool(streams.Terminal != nil))
	for _, word := range command {
		request.Param("command", word)
	}
	link, err := c.openChannels(ctx, request, channelsV5, channelsV4)
	if err != nil {
		return 0, err
	}
	defer link.close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if streams.Stdin != nil {
		go link.sendInput(ctx, streams.Stdin)
	}
	if streams.Terminal != nil {
		go link.sendSizes(ctx, streams.Terminal)
	}
	return link.receiveOutput(ctx, streams)
}

// sendInput leaves it to the receiving side to report a broken connection, as sendSizes does.
func (c channels) sendInput(ctx context.Context, input io.Reader) {
	_ = c.sendAll(ctx, execStdin, input)
	if c.socket.Subprotocol() == channelsV5 {
		_ = c.send(ctx, execClose, []byte{execStdin})
	}
}

func (c channels) sendSizes(ctx context.Context, sizes <-chan TerminalSize) {
	for {
		select {
		case <-ctx.Done():
			return
		case size := <-sizes:
			_ = c.send(ctx, execResize, fmt.Appendf(nil, `{"Width":%d,"Height":%d}`, size.Width, size.Height))
		}
	}
}

func (c channels) receiveOutput(ctx context.Context, streams Streams) (int, error) {
	for {
		channel, data, err := c.receive(ctx)
		if err != nil {
			return 0, fmt.Errorf("the connection to the container broke: %w", err)
		}
		switch channel {
		case execStdout:
			_, err = streams.Stdout.Write(data)
		case execStderr:
			_, err = streams.Stderr.Write(data)
		case execStatus:
			return exitCodeIn(data)
		}
		if err != nil {
			return 0, err
		}
	}
}

func exitCodeIn(report []byte) (int, error) {
	var status metav1.Status
	if err := json.Unmarshal(report, &status); err != nil {
		return 0, fmt.Errorf("reading how the command ended: %w", err)
	}
	if status.Status == metav1.StatusSuccess {
		return 0, nil
	}
	if status.Details != nil {
		for _, cause := range status.Details.Causes {
			if cause.Type == "ExitCode" {
				return strconv.Atoi(cause.Message)
			}
		}
	}
	return 0, errors.New(status.Message)
}
