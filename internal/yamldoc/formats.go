package yamldoc

import "regexp"

// The formats that cluster specs and service files share.
var (
	// Namespace is the name of a Kubernetes namespace.
	Namespace = Format{
		Pattern: regexp.MustCompile(`^[a-z0-9]([a-z0-9-]*[a-z0-9])?$`), MaxLength: 63,
		Name: "a namespace name",
		Hint: "Use at most 63 lower-case letters, digits and '-', with a letter or digit at each end.",
	}
	// ImageTag is the part of an image reference after the colon.
	ImageTag = Format{
		Pattern: regexp.MustCompile(`^\w[\w.-]{0,127}$`),
		Name:    "an image tag",
		Hint:    "Use at most 128 letters, digits, '_', '.' and '-', not starting with '.' or '-'.",
	}
	// ImagePrefix is what stands before an image's own name: a host, and perhaps a path.
	ImagePrefix = Format{
		Pattern: regexp.MustCompile(`^[a-z0-9]([a-z0-9.-]*[a-z0-9])?(:\d{1,5})?(/[a-z0-9]+([._-]+[a-z0-9]+)*)*$`), MaxLength: 190,
		Name: "the start of an image name",
		Hint: "Write a lower-case host with an optional port and path, and no scheme or final slash: lok8s.local or ghcr.io/acme.",
	}
)
