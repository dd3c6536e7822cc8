package kube

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/coder/websocket"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
)

const (
	channelsV4 = "v4.channel.k8s.io"
	// channelsV5 adds a way to close one channel. Servers have it since Kubernetes 1.30.
	channelsV5 = "v5.channel.k8s.io"

	upgradeTimeout = 15 * time.Second
	// messageLimit is far above the 32 KiB that a server copies at a time.
	messageLimit = 4 << 20
)

// channels is Kubernetes' way to carry several streams over a WebSocket: the first byte of
// each message is the number of its stream. client-go's packages for it would link all the
// core API types and a SPDY implementation.
type channels struct{ socket *websocket.Conn }

func (c *Client) podRequest(namespace, pod, subresource string) *rest.Request {
	return c.rest.Get().AbsPath("/api/v1").Namespace(namespace).Resource("pods").Name(pod).SubResource(subresource)
}

func (c *Client) openChannels(ctx context.Context, request *rest.Request, protocols ...string) (channels, error) {
	if err := request.Error(); err != nil {
		return channels{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, upgradeTimeout)
	defer cancel()
	//nolint:bodyclose // Dial closes the body itself
	socket, response, err := websocket.Dial(ctx, request.URL().String(), &websocket.DialOptions{HTTPClient: c.rest.Client, Subprotocols: protocols})
	if err != nil {
		return channels{}, refusedUpgrade(response, err)
	}
	socket.SetReadLimit(messageLimit)
	return channels{socket}, nil
}

// refusedUpgrade prefers the server's own words to those about the handshake.
func refusedUpgrade(response *http.Response, err error) error {
	if response == nil || response.Body == nil {
		return err
	}
	body, _ := io.ReadAll(response.Body) // Dial has put its beginning in memory
	var status metav1.Status
	switch {
	case json.Unmarshal(body, &status) == nil && status.Message != "":
		return &apierrors.StatusError{ErrStatus: status}
	case len(body) > 0:
		return errors.New(string(body))
	default:
		return err
	}
}

func (c channels) send(ctx context.Context, channel byte, data []byte) error {
	return c.socket.Write(ctx, websocket.MessageBinary, append([]byte{channel}, data...))
}

// sendAll copies from to a channel until it ends.
func (c channels) sendAll(ctx context.Context, channel byte, from io.Reader) error {
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		if n > 0 {
			if err := c.send(ctx, channel, buffer[:n]); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// receive returns the next message that holds data, or io.EOF when the server has finished.
func (c channels) receive(ctx context.Context) (channel byte, data []byte, err error) {
	for {
		_, message, err := c.socket.Read(ctx)
		switch {
		case ctx.Err() != nil:
			return 0, nil, context.Cause(ctx)
		case websocket.CloseStatus(err) == websocket.StatusNormalClosure:
			return 0, nil, io.EOF
		case err != nil:
			return 0, nil, err
		case len(message) > 1:
			return message[0], message[1:], nil
		}
	}
}

func (c channels) close() { _ = c.socket.CloseNow() }
