package kube

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// ObjectError is a failure that concerns one object. It never quotes a Secret's values.
type ObjectError struct {
	Ref Ref
	Err error
}

func (e *ObjectError) Error() string { return e.Ref.String() + ": " + e.Err.Error() }
func (e *ObjectError) Unwrap() error { return e.Err }

func objectError(ref Ref, err error) error {
	if err == nil {
		return nil
	}
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok && ref.isSecret() {
		err = withoutValues(refusal.Status())
	}
	return &ObjectError{Ref: ref, Err: err}
}

// withoutValues rewords a refusal from its reason and field names alone. The server's
// own words, and a webhook's, may quote the object in any encoding.
func withoutValues(status metav1.Status) error {
	message := "the server refused it: " + http.StatusText(int(status.Code))
	if details := status.Details; details != nil {
		var fields []string
		for _, cause := range details.Causes {
			if cause.Field != "" {
				fields = append(fields, cause.Field+" is "+strings.ToLower(strings.TrimPrefix(string(cause.Type), "FieldValue")))
			}
		}
		switch {
		case len(fields) > 0:
			message = "the server refused it: " + strings.Join(fields, ", ")
		case status.Reason == metav1.StatusReasonNotFound:
			message = fmt.Sprintf("%s %q not found", details.Kind, details.Name)
		}
	}
	return &apierrors.StatusError{ErrStatus: metav1.Status{Status: status.Status, Code: status.Code, Reason: status.Reason, Message: message}}
}

// checkSecret names the key at fault in the common mistakes, which withoutValues cannot.
func checkSecret(secret *unstructured.Unstructured) error {
	for _, field := range slices.Sorted(maps.Keys(secret.Object)) {
		if !slices.Contains([]string{"apiVersion", "kind", "metadata", "type", "immutable", "data", "stringData", "status"}, field) {
			return fmt.Errorf("a Secret has no field %q", field)
		}
	}
	for _, section := range []string{"data", "stringData"} {
		values, _ := secret.Object[section].(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(values)) {
			value, isText := values[key].(string)
			if !isText && values[key] != nil {
				return fmt.Errorf("%s.%s is not a string; put its value in quotes", section, key)
			}
			if _, err := base64.StdEncoding.DecodeString(value); err != nil && section == "data" {
				return fmt.Errorf("data.%s is not base64; plain text belongs under stringData", key)
			}
		}
	}
	return nil
}
