package logs

// Buffer is one service's part of a Store. Use a Filter instead.
type Buffer struct {
	store  *Store
	filter Filter
}

// Of returns the lines of a service, or all lines for "".
func (s *Store) Of(service string) Buffer {
	if service == "" {
		return Buffer{store: s}
	}
	return Buffer{s, Filter{Services: []string{service}}}
}

// Len is 1 if there are lines, and 0 otherwise.
func (b Buffer) Len() int {
	for i := 0; b.store != nil && i < b.store.Len(); i++ {
		if b.filter.passes(b.store.entries[i]) {
			return 1
		}
	}
	return 0
}

// Window drives a View from a Buffer. Use the View instead.
type Window struct{ view View }

func (w *Window) on(log Buffer, f Format) *View {
	w.view.Update(log.store, log.filter, f)
	return &w.view
}

// Following is View.Following.
func (w *Window) Following() bool { return w.view.Following() }

// Unseen is View.Unseen.
func (w *Window) Unseen(Buffer) int { return w.view.Unseen() }

// Rows is View.Rows.
func (w *Window) Rows(log Buffer, f Format) []string { return w.on(log, f).Rows() }

// Scroll is View.Scroll.
func (w *Window) Scroll(log Buffer, f Format, rows int) { w.on(log, f).Scroll(rows) }

// Oldest is View.Oldest.
func (w *Window) Oldest(log Buffer, f Format) { w.on(log, f).Oldest() }
