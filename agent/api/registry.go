package api

import "time"

// Repository is one image name in a registry.
type Repository struct {
	Name string `json:"name"`
	// Tags has the newest first.
	Tags []Tag `json:"tags"`
}

// Tag is one image.
type Tag struct {
	Name      string `json:"name"`
	Digest    string `json:"digest"`
	SizeBytes int64  `json:"sizeBytes"`
	// Created is zero for an image that does not say.
	Created time.Time `json:"created,omitzero"`
	// InUse is set while a pod runs it. Then it cannot be deleted.
	InUse bool `json:"inUse"`
}
