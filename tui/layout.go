package tui

import "lok8s.dev/lo/tui/draw"

const (
	minWidth  = 80
	minHeight = 24
	// sideBySide is the width from which a log beside the lists is still worth reading.
	sideBySide = 110
	// roomy is the height from which a panel stays open without the focus or any trouble.
	roomy = 30
	// openList is the least height of a list that is not folded into its title.
	openList = draw.BoxRows + 3
)

// wishes is what the parts of the screen would take if there were room.
type wishes struct {
	width, height int
	notices       int
	// steps is the height of the operation's box; 0 while it is not shown.
	steps  int
	lists  []listWish
	focus  int
	zoomed bool
}

type listWish struct {
	height, labelWidth int
	// quiet is set when nothing in the list needs attention.
	quiet bool
}

// rect is a part of the screen. The zero value is hidden.
type rect struct{ x, y, width, height int }

func (r rect) contains(x, y int) bool {
	return x >= r.x && x < r.x+r.width && y >= r.y && y < r.y+r.height
}

// layout is the room that each part gets. From the top: header, notices, steps, the lists
// beside or above the detail pane, and the footer. A list of height 1 is folded.
type layout struct {
	steps  int
	lists  []rect
	detail rect
}

func arrange(w wishes) layout {
	body := rect{y: 1 + w.notices, width: w.width, height: w.height - 2 - w.notices}
	folded := len(w.lists) - 1
	if w.width < sideBySide {
		folded = 1
	}
	l := layout{steps: min(w.steps, body.height-openList-folded), lists: make([]rect, len(w.lists))}
	body.y, body.height = body.y+l.steps, body.height-l.steps
	switch {
	case w.zoomed:
		l.detail = body
	case w.width < sideBySide:
		l.stack(w, body)
	default:
		l.split(w, body)
	}
	return l
}

// stack puts the focused list on top, the others' titles on one row below it, and then the detail pane.
func (l *layout) stack(w wishes, body rect) {
	height := min(w.lists[w.focus].height, max(openList, body.height*2/5))
	if body.height-height-1 <= draw.BoxRows {
		height = body.height - 1
	} else {
		l.detail = rect{y: body.y + height + 1, width: body.width, height: body.height - height - 1}
	}
	l.lists[w.focus] = rect{y: body.y, width: body.width, height: height}
	spare, left := body.width, len(w.lists)-1
	for i, list := range w.lists {
		if i != w.focus {
			spare -= list.labelWidth
		}
	}
	x := 0
	for i, list := range w.lists {
		if i != w.focus {
			l.lists[i] = rect{x: x, y: body.y + height, width: list.labelWidth + spare/left, height: 1}
			x, spare, left = x+l.lists[i].width, spare-spare/left, left-1
		}
	}
}

// split puts the lists in a column on the left.
func (l *layout) split(w wishes, body rect) {
	width := min(w.width*9/20, 64+max(w.width-160, 0)*3/5)
	l.detail = rect{x: width, y: body.y, width: body.width - width, height: body.height}
	wanted := make([]int, len(w.lists))
	for i, list := range w.lists {
		if wanted[i] = list.height; list.quiet && i != w.focus && w.height < roomy {
			wanted[i] = 1
		}
	}
	y := body.y
	for i, height := range shareHeight(body.height, wanted, w.focus) {
		l.lists[i] = rect{y: y, width: width, height: height}
		y += height
	}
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
