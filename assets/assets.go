// Package assets holds the data that is built into lo.
package assets

import "embed"

// Starter holds the templates of the project that lo init writes, under "starter".
//
//go:embed all:starter
var Starter embed.FS
