// Picture turns a terminal's screen into an SVG of a window, for the README and the docs:
//
//	tmux capture-pane -e -p | go run ./e2e/picture -o dashboard.svg
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	"lok8s.dev/lo/internal/atomicfile"
)

func main() {
	output := flag.String("o", "", "write to this `file` instead of standard output")
	light := flag.Bool("light", false, "draw a light terminal")
	title := flag.String("title", "lo", "the window's `title`")
	flag.Parse()
	if err := run(*output, *title, *light); err != nil {
		fmt.Fprintln(os.Stderr, "picture:", err)
		os.Exit(1)
	}
}

func run(output, title string, light bool) error {
	if flag.NArg() > 0 {
		return errors.New("the capture is read from standard input, not from an argument")
	}
	capture, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	screen := parse(string(capture))
	if screen.columns == 0 {
		return errors.New("the capture is empty")
	}
	colours := darkPalette()
	if light {
		colours = lightPalette()
	}
	svg := render(screen, colours, title)
	if output == "" {
		_, err = os.Stdout.Write(svg)
		return err
	}
	_, err = atomicfile.Write(output, svg, 0o644)
	return err
}
