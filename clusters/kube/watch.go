package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/watch"
)

// retryDelay lies between attempts to reach a server that is starting.
const retryDelay = 100 * time.Millisecond

var errWatchEnded = errors.New("the API server ended the watch")

// Watch calls changed once when it has begun to listen, so that a caller who reads
// then misses nothing, and again whenever an object of that kind changes in any
// namespace. It always returns an error: why the stream broke, or why ctx ended.
func (c *Client) Watch(ctx context.Context, apiVersion, kind string, changed func()) error {
	return c.follow(ctx, Ref{APIVersion: apiVersion, Kind: kind}, func(snapshot) bool {
		changed()
		return false
	})
}

// snapshot holds the objects that a watch covers, as they are now.
type snapshot map[Ref]*unstructured.Unstructured

// follow shows done the objects that match ref, at first and after each change, until it
// says true. An empty name or namespace matches any.
func (c *Client) follow(ctx context.Context, ref Ref, done func(snapshot) bool) error {
	collection, _, err := c.locate(ctx, ref, metav1.NamespaceAll)
	if err != nil {
		return err
	}
	var options metav1.ListOptions
	if ref.Name != "" {
		options.FieldSelector = fields.OneTermEqualSelector("metadata.name", ref.Name).String()
	}
	list, err := collection.List(ctx, options)
	if err != nil {
		return err
	}
	objects := snapshot{}
	for i := range list.Items {
		objects[RefOf(&list.Items[i])] = &list.Items[i]
	}
	if done(objects) {
		return nil
	}
	options.ResourceVersion = list.GetResourceVersion()
	stream, err := collection.Watch(ctx, options)
	if err != nil {
		return err
	}
	defer stream.Stop()
	for event := range stream.ResultChan() {
		object, isObject := event.Object.(*unstructured.Unstructured)
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case event.Type == watch.Error || !isObject:
			return apierrors.FromObject(event.Object)
		case event.Type == watch.Deleted:
			delete(objects, RefOf(object))
		default:
			objects[RefOf(object)] = object
		}
		if done(objects) {
			return nil
		}
	}
	return cmp.Or(context.Cause(ctx), errWatchEnded)
}

// await follows ref until judge finds nothing missing, or fails. It outlasts a server
// that is starting or restarting, and says what was still missing when ctx ends.
func (c *Client) await(ctx context.Context, ref Ref, judge func(snapshot) (missing string, err error)) error {
	missing := "no answer from the API server"
	for {
		var verdict error
		err := c.follow(ctx, ref, func(objects snapshot) bool {
			missing, verdict = judge(objects)
			return missing == "" || verdict != nil
		})
		switch {
		case err == nil:
			return verdict
		case ctx.Err() == nil && !errors.Is(err, errWatchEnded):
			missing = err.Error()
		}
		if !pause(ctx) {
			return fmt.Errorf("%s: %w", missing, context.Cause(ctx))
		}
	}
}

// awaitObject is await for one object, which need not exist yet.
func (c *Client) awaitObject(ctx context.Context, ref Ref, judge func(*unstructured.Unstructured) (missing string, err error)) error {
	return c.await(ctx, ref, func(objects snapshot) (string, error) {
		for _, object := range objects {
			return judge(object)
		}
		return "it does not exist", nil
	})
}

// pause waits before another attempt, and reports whether ctx allows one.
func pause(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(retryDelay):
		return true
	}
}
