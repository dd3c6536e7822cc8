package main

import (
	"fmt"
	"image/color"

	"github.com/charmbracelet/x/ansi"
)

// faintShare is how much of its colour faint text keeps against the background.
const faintShare = 0.58

type rgb uint32

func (c rgb) String() string { return fmt.Sprintf("#%06x", uint32(c)) }

// over mixes a share of c into the background.
func (c rgb) over(background rgb, share float64) rgb {
	var mixed rgb
	for shift := 0; shift < 24; shift += 8 {
		mixed |= rgb(share*float64(c>>shift&0xff)+(1-share)*float64(background>>shift&0xff)) << shift
	}
	return mixed
}

type palette struct {
	foreground, background rgb
	basic                  [16]rgb
}

func darkPalette() palette {
	return palette{foreground: 0xd8dee9, background: 0x14181f, basic: [16]rgb{
		0x2a303b, 0xf2777a, 0x7fcf8a, 0xe8c170, 0x6ea8f5, 0xc795f0, 0x5cc8d7, 0xc3cad6,
		0x6b7585, 0xff9597, 0x9be3a4, 0xf5d68f, 0x94c0fb, 0xdab3fa, 0x86dfeb, 0xf4f6fa,
	}}
}

func lightPalette() palette {
	return palette{foreground: 0x20252d, background: 0xfcfcfd, basic: [16]rgb{
		0x20252d, 0xc62f38, 0x1c7d3a, 0x96660a, 0x1f5fcc, 0x8442c9, 0x0e7a8a, 0xb4bac4,
		0x606a78, 0xdb4850, 0x27934a, 0xad7a12, 0x3a77de, 0x9a5cdb, 0x1790a3, 0xffffff,
	}}
}

// inks gives the colours of a pen's text and of the cell behind it.
func (p palette) inks(of pen) (text, fill rgb) {
	text, fill = p.resolve(of.foreground, p.foreground), p.resolve(of.background, p.background)
	if of.reverse {
		text, fill = fill, text
	}
	if of.faint {
		text = text.over(fill, faintShare)
	}
	return text, fill
}

func (p palette) resolve(c color.Color, otherwise rgb) rgb {
	switch c := c.(type) {
	case nil:
		return otherwise
	case ansi.BasicColor:
		return p.basic[c]
	case ansi.IndexedColor:
		if int(c) < len(p.basic) {
			return p.basic[c]
		}
	}
	r, g, b, _ := c.RGBA()
	return rgb(r>>8<<16 | g>>8<<8 | b>>8)
}
