// Command lo develops on Kubernetes from one terminal screen.
package main

import (
	"os"

	"lok8s.dev/lo/cmd/lo/cli"
)

func main() { os.Exit(cli.Main()) }
