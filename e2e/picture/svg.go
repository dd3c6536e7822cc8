package main

import (
	"bytes"
	"fmt"
	"html"
	"strings"
)

// Sizes in pixels. Monospace fonts are close to 0.6 em wide, so textLength has little to correct.
const (
	fontSize   = 15
	cellWidth  = 9
	cellHeight = 20
	baseline   = 15
	margin     = 14
	titleBar   = 34
	fonts      = `ui-monospace,SFMono-Regular,Menlo,Consolas,'DejaVu Sans Mono','Liberation Mono',monospace`
)

func render(s screen, colours palette, title string) []byte {
	width, height := s.columns*cellWidth+2*margin, s.rows*cellHeight+titleBar+2*margin
	edge := colours.foreground.over(colours.background, 0.2)
	var svg bytes.Buffer
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img" font-family="%s" font-size="%d">`+"\n",
		width, height, fonts, fontSize)
	fmt.Fprintf(&svg, "<title>%s</title>\n", html.EscapeString(title))
	fmt.Fprintf(&svg, `<rect x=".5" y=".5" width="%d" height="%d" rx="10" fill="%s" stroke="%s"/>`+"\n", width-1, height-1, colours.background, edge)
	fmt.Fprintf(&svg, `<path d="M1 %d.5H%d" stroke="%s"/>`+"\n", titleBar, width-1, edge)
	for i, button := range []rgb{0xf0625a, 0xf2b63c, 0x4cbb55} {
		fmt.Fprintf(&svg, `<circle cx="%d" cy="%d" r="6" fill="%s"/>`+"\n", 22+20*i, titleBar/2+1, button)
	}
	fmt.Fprintf(&svg, `<text x="%d" y="%d" text-anchor="middle" font-size="13" fill="%s">%s</text>`+"\n",
		width/2, titleBar/2+5, colours.foreground.over(colours.background, faintShare), html.EscapeString(title))
	fmt.Fprintf(&svg, `<g transform="translate(%d %d)">`+"\n", margin, titleBar+margin)
	writeFills(&svg, s.cells, colours)
	for _, run := range runs(s.cells, continues) {
		if strings.TrimSpace(run.text) != "" && !writeLine(&svg, run, colours) {
			writeText(&svg, run, colours)
		}
	}
	svg.WriteString("</g>\n</svg>\n")
	return svg.Bytes()
}

// runs merges neighbours with the same pen, where join allows it.
func runs(cells []cell, join func(last, next string) bool) []cell {
	var merged []cell
	for i, c := range cells {
		if n := len(merged) - 1; n >= 0 {
			if run := &merged[n]; run.y == c.y && run.x+run.width == c.x && run.pen == c.pen && join(cells[i-1].text, c.text) {
				run.text, run.width = run.text+c.text, run.width+c.width
				continue
			}
		}
		merged = append(merged, c)
	}
	return merged
}

// continues joins ASCII words and horizontal lines. Any other character may come
// from a fallback font of another width, so it is placed on its own.
func continues(last, next string) bool {
	word := func(text string) bool { return len(text) == 1 && text != " " }
	return word(last) && word(next) || last == next && (next == "─" || next == "━")
}

func writeFills(svg *bytes.Buffer, cells []cell, colours palette) {
	for _, run := range runs(cells, func(string, string) bool { return true }) {
		if _, fill := colours.inks(run.pen); fill != colours.background {
			fmt.Fprintf(svg, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s"/>`+"\n",
				run.x*cellWidth, run.y*cellHeight, run.width*cellWidth, cellHeight, fill)
		}
	}
}

func writeText(svg *bytes.Buffer, run cell, colours palette) {
	ink, _ := colours.inks(run.pen)
	x, width := run.x*cellWidth, run.width*cellWidth
	if run.width > 1 && len(run.text) == run.width {
		fmt.Fprintf(svg, `<text x="%d" textLength="%d"`, x, width)
	} else {
		fmt.Fprintf(svg, `<text x="%g" text-anchor="middle"`, float64(x)+float64(width)/2)
	}
	fmt.Fprintf(svg, ` y="%d" fill="%s"`, run.y*cellHeight+baseline, ink)
	if run.pen.bold {
		svg.WriteString(` font-weight="bold"`)
	}
	if run.pen.italic {
		svg.WriteString(` font-style="italic"`)
	}
	if run.pen.underline {
		svg.WriteString(` text-decoration="underline"`)
	}
	text := html.EscapeString(run.text)
	if text == "✔" || text == "✖" {
		text += "\ufe0e" // or some systems draw an emoji
	}
	fmt.Fprintf(svg, ">%s</text>\n", text)
}

// writeLine draws a run of box-drawing characters as a path, so that it has no gaps in
// any font. It reports whether the run was one.
func writeLine(svg *bytes.Buffer, run cell, colours palette) bool {
	const radius = 4
	left, top := float64(run.x*cellWidth), float64(run.y*cellHeight)
	right, bottom := left+float64(run.width*cellWidth), top+cellHeight
	x, y := left+cellWidth/2.0, top+cellHeight/2+0.5 // mid-pixel, for a sharp line
	across := func(from, to float64) string { return fmt.Sprintf("M%g %gH%g", from, y, to) }
	down := func(from, to float64) string { return fmt.Sprintf("M%g %gV%g", x, from, to) }
	corner := func(fromY, toX, dx, dy float64) string {
		return fmt.Sprintf("%sQ%g %g %g %gH%g", down(fromY, y+dy), x, y, x+dx, y, toX)
	}
	first := []rune(run.text)[0]
	path, isLine := map[rune]string{
		'─': across(left, right), '━': across(left, right), '╶': across(x, right), '╴': across(left, x), '│': down(top, bottom),
		'╭': corner(bottom, right, radius, radius), '╮': corner(bottom, left, -radius, radius),
		'╰': corner(top, right, radius, -radius), '╯': corner(top, left, -radius, -radius),
		'┌': corner(bottom, right, 0, 0), '┐': corner(bottom, left, 0, 0), '└': corner(top, right, 0, 0), '┘': corner(top, left, 0, 0),
		'├': down(top, bottom) + across(x, right), '┤': down(top, bottom) + across(left, x),
		'┬': across(left, right) + down(y, bottom), '┴': across(left, right) + down(top, y), '┼': across(left, right) + down(top, bottom),
	}[first]
	if !isLine {
		return false
	}
	ink, _ := colours.inks(run.pen)
	weight := 1
	if first == '━' {
		weight = 3
	}
	fmt.Fprintf(svg, `<path d="%s" fill="none" stroke="%s" stroke-width="%d"/>`+"\n", path, ink, weight)
	return true
}
