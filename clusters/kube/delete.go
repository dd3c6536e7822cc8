package kube

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Delete removes one object. Its pods and other dependents follow in the background.
func (c *Client) Delete(ctx context.Context, ref Ref) error {
	objects, ref, err := c.locate(ctx, ref, metav1.NamespaceDefault)
	if err == nil {
		err = objects.Delete(ctx, ref.Name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)})
	}
	return objectError(ref, err)
}
