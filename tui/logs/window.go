package logs

// Window is a position in a log. The zero value follows the newest lines.
type Window struct {
	scrolled bool
	top      place
	// held is the log as it was at the last scroll. It is shown once the lines being read are evicted.
	held Buffer
}

// place is one row of one, possibly wrapped, line.
type place struct{ line, row int }

func (p place) before(q place) bool { return p.line < q.line || p.line == q.line && p.row < q.row }

// Following reports whether new lines come into view.
func (w Window) Following() bool { return !w.scrolled }

// Unseen counts the lines that came since the last scroll.
func (w Window) Unseen(log Buffer) int { return log.end() - w.held.end() }

// Rows paints what is visible, at most f.Height rows.
func (w Window) Rows(log Buffer, f Format) []string {
	log, top := w.locate(log, f)
	var rows []string
	for line := top.line; line < log.end() && len(rows) < f.Height; line++ {
		more := f.rows(log.at(line))
		if line == top.line {
			more = more[min(top.row, len(more)-1):]
		}
		rows = append(rows, more...)
	}
	return rows[:min(len(rows), max(f.Height, 0))]
}

// Scroll moves down by a number of rows, or up if it is negative. At the end it follows again.
func (w *Window) Scroll(log Buffer, f Format, rows int) {
	log, top := w.locate(log, f)
	w.moveTo(log, f, walk(log, f, top, rows))
}

// Oldest moves to the first line that is kept.
func (w *Window) Oldest(log Buffer, f Format) { w.moveTo(log, f, place{line: log.first}) }

func (w *Window) moveTo(log Buffer, f Format, top place) {
	*w = Window{}
	if top.before(lastPage(log, f)) {
		*w = Window{scrolled: true, top: top, held: log}
	}
}

func (w Window) locate(log Buffer, f Format) (Buffer, place) {
	switch {
	case !w.scrolled:
		return log, lastPage(log, f)
	case w.top.line < log.first:
		return w.held, w.top
	default:
		return log, w.top
	}
}

func lastPage(log Buffer, f Format) place { return walk(log, f, place{line: log.end()}, -f.Height) }

// walk returns the place some rows away, stopping at either end of the log.
func walk(log Buffer, f Format, p place, rows int) place {
	p.row += rows
	for p.row < 0 && p.line > log.first {
		p.line--
		p.row += len(f.rows(log.at(p.line)))
	}
	for rows > 0 && p.line < log.end() {
		height := len(f.rows(log.at(p.line)))
		if p.row < height {
			break
		}
		p.line, p.row = p.line+1, p.row-height
	}
	p.row = max(p.row, 0)
	return p
}
