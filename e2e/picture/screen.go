package main

import (
	"image/color"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// pen is how a cell is drawn. A nil colour is the terminal's own.
type pen struct {
	foreground, background                  color.Color
	bold, faint, italic, underline, reverse bool
}

// cell is one character, with its place.
type cell struct {
	x, y, width int
	text        string
	pen         pen
}

type screen struct {
	columns, rows int
	cells         []cell
}

// parse reads text with colour codes, and ignores every other sequence.
// The pen carries over line ends, as it does in tmux's captures.
func parse(capture string) screen {
	var (
		s       screen
		current pen
		x       int
		state   byte
	)
	parser := ansi.NewParser()
	for rest := strings.TrimSuffix(capture, "\n"); rest != ""; {
		sequence, width, n, next := ansi.DecodeSequence(rest, state, parser)
		rest, state = rest[n:], next
		switch {
		case width > 0:
			s.cells = append(s.cells, cell{x: x, y: s.rows, width: width, text: sequence, pen: current})
			x += width
			s.columns = max(s.columns, x)
		case sequence == "\n":
			x, s.rows = 0, s.rows+1
		case sequence == "\t": // newer versions of tmux keep the tabs that a program moved with
			x += 8 - x%8
		case ansi.HasCsiPrefix(sequence) && parser.Command() == 'm':
			current.apply(parser.Params())
		}
	}
	s.rows++
	return s
}

func (p *pen) apply(params ansi.Params) {
	if len(params) == 0 {
		*p = pen{}
	}
	for i := 0; i < len(params); i++ {
		var underline color.Color
		switch code := params[i].Param(0); code {
		case 38:
			i += max(ansi.ReadStyleColor(params[i:], &p.foreground)-1, 0)
		case 48:
			i += max(ansi.ReadStyleColor(params[i:], &p.background)-1, 0)
		case 58:
			i += max(ansi.ReadStyleColor(params[i:], &underline)-1, 0)
		default:
			p.set(code)
			for i < len(params) && params[i].HasMore() {
				i++
			}
		}
	}
}

func (p *pen) set(code int) {
	switch {
	case code == 0:
		*p = pen{}
	case code == 1:
		p.bold = true
	case code == 2:
		p.faint = true
	case code == 22:
		p.bold, p.faint = false, false
	case code == 3 || code == 23:
		p.italic = code == 3
	case code == 4 || code == 24:
		p.underline = code == 4
	case code == 7 || code == 27:
		p.reverse = code == 7
	case code == 39:
		p.foreground = nil
	case code == 49:
		p.background = nil
	case code >= 30 && code <= 37:
		p.foreground = ansi.BasicColor(code - 30)
	case code >= 40 && code <= 47:
		p.background = ansi.BasicColor(code - 40)
	case code >= 90 && code <= 97:
		p.foreground = ansi.BasicColor(code - 90 + 8)
	case code >= 100 && code <= 107:
		p.background = ansi.BasicColor(code - 100 + 8)
	}
}
