package tui

import "lok8s.dev/lo/tui/draw"

const (
	minWidth  = 80
	minHeight = 24
	// openList is the least height of a list that is not folded into its title.
	openList = draw.BoxRows + 3
)

// wishes is what the parts of the screen would take if there were room.
type wishes struct {
	width, height int
	notices       int
	// steps is the height of the operation's box; 0 while it is not shown.
	steps  int
	lists  []int
	focus  int
	zoomed bool
}

// layout is the room that each part gets. From the top: header, notices, steps, then the
// lists beside the detail pane, and the footer.
type layout struct {
	steps int
	// lists has the height of each; 1 is folded.
	lists                  []int
	listWidth, detailWidth int
	detailHeight           int
}

func arrange(w wishes) layout {
	body := w.height - 2 - w.notices
	l := layout{steps: min(w.steps, body-openList-(len(w.lists)-1))}
	l.detailHeight = body - l.steps
	l.lists = shareHeight(l.detailHeight, w.lists, w.focus)
	if !w.zoomed {
		l.listWidth = min(max(w.width*9/20, 42), 64+max(w.width-160, 0)*3/5)
	}
	l.detailWidth = w.width - l.listWidth
	return l
}

// shareHeight opens the focused list to about half, then the others in order while they fit, and deals
// out the remaining rows in turn. What nobody wants goes to the first.
func shareHeight(total int, wanted []int, focus int) []int {
	heights := make([]int, len(wanted))
	for i := range heights {
		heights[i] = 1
	}
	spare := total - len(wanted)
	open := func(i, height int) {
		if more := min(wanted[i], height) - heights[i]; more > 0 && more <= spare {
			heights[i], spare = heights[i]+more, spare-more
		}
	}
	open(focus, max(openList, total/2+draw.BoxRows))
	for i := range wanted {
		open(i, openList)
	}
	for before := 0; spare != before; {
		before = spare
		for i := range wanted {
			if spare > 0 && heights[i] > 1 && heights[i] < wanted[i] {
				heights[i], spare = heights[i]+1, spare-1
			}
		}
	}
	if heights[0] > 1 {
		focus = 0
	}
	heights[focus] += spare
	return heights
}
