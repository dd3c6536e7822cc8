package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Query selects objects of one kind.
type Query struct {
	APIVersion, Kind string
	// Namespace is empty for all of them.
	Namespace string
	// Fields is a field selector, such as "metadata.name=api".
	Fields string
	// MetadataOnly asks the server to leave out spec and status.
	MetadataOnly bool
}

// List decodes the objects that match into T, which names only the fields that its caller
// needs. The answer comes from the server's cache: cheap enough to poll, and up to a moment old.
func List[T any](ctx context.Context, c *Client, query Query) ([]T, error) {
	version, err := schema.ParseGroupVersion(query.APIVersion)
	if err != nil {
		return nil, err
	}
	resource, err := c.resolve(ctx, version, query.Kind)
	if err != nil {
		return nil, err
	}
	request := c.rest.Get().AbsPath(versionPath(version)).NamespaceIfScoped(query.Namespace, query.Namespace != "").
		Resource(resource.Name).Param("resourceVersion", "0").SetHeader("Accept", "application/json")
	if query.Fields != "" {
		request.Param("fieldSelector", query.Fields)
	}
	if query.MetadataOnly {
		request.SetHeader("Accept", "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json")
	}
	body, err := request.MaxRetries(0).Stream(ctx)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	var list struct{ Items []T }
	if err := json.NewDecoder(body).Decode(&list); err != nil {
		return nil, fmt.Errorf("reading the list of %s: %w", resource.Name, err)
	}
	return list.Items, nil
}

// Container names one container of a pod.
type Container struct{ Namespace, Pod, Name string }

// LogOptions chooses a part of a container's output. The zero value is all that it has written.
type LogOptions struct {
	// Tail limits it to the newest lines.
	Tail int
	// Since drops older lines. The server rounds it down to a second.
	Since time.Time
	// Previous reads the run before the last restart.
	Previous bool
	// Follow keeps the stream open until the container ends.
	Follow bool
}

// Log opens a container's output. Each line starts with its time in RFC 3339 and a space.
func (c *Client) Log(ctx context.Context, container Container, options LogOptions) (io.ReadCloser, error) {
	request := c.podRequest(container.Namespace, container.Pod, "log").Param("container", container.Name).
		Param("timestamps", "true").
		Param("previous", strconv.FormatBool(options.Previous)).
		Param("follow", strconv.FormatBool(options.Follow))
	if options.Tail > 0 {
		request.Param("tailLines", strconv.Itoa(options.Tail))
	}
	if !options.Since.IsZero() {
		request.Param("sinceTime", options.Since.UTC().Format(time.RFC3339))
	}
	return request.MaxRetries(0).Stream(ctx)
}
