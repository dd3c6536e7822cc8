// Package kube talks to one cluster's API server. It holds the project's one applier.
//
// It stays with client-go's dynamic and REST clients, because the typed ones and
// discovery would link every Kubernetes type into the binary.
package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
)

const (
	fieldManager = "lo"
	dialTimeout  = 5 * time.Second
)

// client-go logs to standard error, which would tear the dashboard. Whatever matters
// also comes back as an error. klog can be configured safely only before it is used.
func init() { klog.SetLogger(klog.Logger{}) }

// ErrUnknownKind means that the cluster serves no such kind in that API version.
var ErrUnknownKind = errors.New("the cluster has no such kind")

// Client is safe for concurrent use.
type Client struct {
	rest    *rest.RESTClient
	dynamic *dynamic.DynamicClient

	mu     sync.Mutex
	served map[string][]metav1.APIResource // by API version
}

// Connect makes a client for the kubeconfig's current context. It sends nothing.
func Connect(kubeconfig []byte) (*Client, error) {
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("the kubeconfig names no cluster")
	}
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	config = dynamic.ConfigFor(config)
	config.UserAgent = fieldManager
	config.QPS = -1 // the server has its own flow control
	config.WarningHandler = rest.NoWarnings{}
	config.Dial = (&net.Dialer{Timeout: dialTimeout}).DialContext
	if config.Proxy == nil { // only the kubeconfig may name a proxy, not this process's environment
		config.Proxy = func(*http.Request) (*url.URL, error) { return nil, nil }
	}
	client, err := rest.UnversionedRESTClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	return &Client{rest: client, dynamic: dynamic.New(client), served: map[string][]metav1.APIResource{}}, nil
}

// Close drops the connections that the client keeps between requests.
func (c *Client) Close() { utilnet.CloseIdleConnectionsFor(c.rest.Client.Transport) }

// Ping succeeds when the API server says that it is ready.
func (c *Client) Ping(ctx context.Context) error {
	var status int
	err := c.rest.Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).StatusCode(&status).Error()
	if status >= http.StatusInternalServerError { // the body lists every check, over many lines
		return errors.New("the API server is not ready")
	}
	return err
}

// Get reads one object. IsNotFound tells whether the error means that it is absent.
func (c *Client) Get(ctx context.Context, ref Ref) (*unstructured.Unstructured, error) {
	objects, ref, err := c.locate(ctx, ref, metav1.NamespaceDefault)
	if err != nil {
		return nil, objectError(ref, err)
	}
	object, err := objects.Get(ctx, ref.Name, metav1.GetOptions{})
	return object, objectError(ref, err)
}

// Patch sends a strategic merge patch, in JSON, for an object that someone else owns.
func (c *Client) Patch(ctx context.Context, ref Ref, patch []byte) error {
	objects, ref, err := c.locate(ctx, ref, metav1.NamespaceDefault)
	if err == nil {
		_, err = objects.Patch(ctx, ref.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{FieldManager: fieldManager})
	}
	return objectError(ref, err)
}

// IsNotFound reports whether err means that an object does not exist.
func IsNotFound(err error) bool { return apierrors.IsNotFound(err) }

// locate returns the collection that holds ref, and ref with the namespace that it
// really has. An empty defaultNamespace stands for all namespaces.
func (c *Client) locate(ctx context.Context, ref Ref, defaultNamespace string) (dynamic.ResourceInterface, Ref, error) {
	version, err := schema.ParseGroupVersion(ref.APIVersion)
	if err != nil || version.Version == "" {
		return nil, ref, fmt.Errorf("%q is not an API version", ref.APIVersion)
	}
	resource, err := c.resolve(ctx, version, ref.Kind)
	if err != nil {
		return nil, ref, err
	}
	switch {
	case !resource.Namespaced:
		ref.Namespace = ""
	case ref.Namespace == "":
		ref.Namespace = defaultNamespace
	}
	return c.dynamic.Resource(version.WithResource(resource.Name)).Namespace(ref.Namespace), ref, nil
}

// resolve finds the resource that serves a kind. A miss asks the server again,
// since a CRD may have arrived in the meantime.
func (c *Client) resolve(ctx context.Context, version schema.GroupVersion, kind string) (metav1.APIResource, error) {
	if resource, known := c.cached(version, kind); known {
		return resource, nil
	}
	var list metav1.APIResourceList
	body, err := c.rest.Get().AbsPath(versionPath(version)).Do(ctx).Raw()
	if err == nil {
		err = json.Unmarshal(body, &list)
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return metav1.APIResource{}, err
	}
	c.mu.Lock()
	c.served[version.String()] = list.APIResources
	c.mu.Unlock()
	if resource, known := c.cached(version, kind); known {
		return resource, nil
	}
	return metav1.APIResource{}, fmt.Errorf("%w in %s", ErrUnknownKind, version)
}

func versionPath(version schema.GroupVersion) string {
	if version.Group == "" {
		return "/api/" + version.Version
	}
	return "/apis/" + version.String()
}

func (c *Client) cached(version schema.GroupVersion, kind string) (metav1.APIResource, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, resource := range c.served[version.String()] {
		// A subresource, such as pods/status, repeats its parent's kind.
		if resource.Kind == kind && !strings.Contains(resource.Name, "/") {
			return resource, true
		}
	}
	return metav1.APIResource{}, false
}
