package logs

// place is one row of one, possibly wrapped, line of a view.
type place struct{ line, row int }

func (p place) before(q place) bool { return p.line < q.line || p.line == q.line && p.row < q.row }

// Following reports whether new lines come into view.
func (v *View) Following() bool { return !v.scrolled }

// Unseen counts the lines that came since the view stopped following.
func (v *View) Unseen() int {
	if !v.scrolled {
		return 0
	}
	return v.unseen
}

// Scroll moves down by a number of rows, or up if it is negative. At the end it follows again.
func (v *View) Scroll(rows int) { v.moveTo(v.walk(v.locate(), rows)) }

// Oldest moves to the first line that is kept.
func (v *View) Oldest() { v.moveTo(place{}) }

// Follow moves to the newest lines and stays with them.
func (v *View) Follow() { v.scrolled, v.top = false, place{} }

func (v *View) moveTo(top place) {
	if top.before(v.lastPage()) {
		v.pin(top)
	} else {
		v.Follow()
	}
}

// pin stops following, with top as the first row.
func (v *View) pin(top place) {
	if top.line >= len(v.lines) {
		v.Follow()
		return
	}
	if !v.scrolled {
		v.unseen = 0
	}
	v.scrolled, v.top = true, top
}

func (v *View) locate() place {
	if v.scrolled {
		return v.top
	}
	return v.lastPage()
}

func (v *View) lastPage() place { return v.walk(place{line: len(v.lines)}, -v.format.Height) }

// walk returns the place some rows away, stopping at either end of the log.
func (v *View) walk(p place, rows int) place {
	p.row += rows
	for p.row < 0 && p.line > 0 {
		p.line--
		p.row += v.heightOf(p.line)
	}
	for rows > 0 && p.line < len(v.lines) {
		height := v.heightOf(p.line)
		if p.row < height {
			break
		}
		p.line, p.row = p.line+1, p.row-height
	}
	p.row = max(p.row, 0)
	return p
}

func (v *View) heightOf(line int) int {
	if !v.format.Wrap {
		return 1
	}
	return len(v.rowsOf(line))
}
