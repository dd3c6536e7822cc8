package tui

import (
	"slices"
	"testing"
)

func TestShareHeight(t *testing.T) {
	for name, c := range map[string]struct {
		total, focus int
		wanted, want []int
	}{
		"spare rows go to the first":       {30, 2, []int{7, 6, 4}, []int{20, 6, 4}},
		"a long list leaves others room":   {22, 0, []int{200, 6, 4}, []int{13, 5, 4}},
		"a short screen folds the others":  {7, 0, []int{7, 6, 4}, []int{5, 1, 1}},
		"the focused list is never folded": {8, 2, []int{7, 6, 4}, []int{1, 1, 6}},
	} {
		if got := shareHeight(c.total, c.wanted, c.focus); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestArrangeGivesLogsRoom(t *testing.T) {
	lists := []listWish{{height: 7}, {height: 6, quiet: true}, {height: 4}, {height: 3, quiet: true}}
	heights := func(l layout) (all []int) {
		for _, list := range l.lists {
			all = append(all, list.height)
		}
		return all
	}
	narrow := arrange(wishes{width: 80, height: 24, lists: lists})
	if want := (rect{y: 9, width: 80, height: 14}); narrow.detail != want || !slices.Equal(heights(narrow), []int{7, 1, 1, 1}) {
		t.Errorf("a narrow window is laid out as %+v", narrow)
	}
	if short := arrange(wishes{width: 120, height: 24, lists: lists}); !slices.Equal(heights(short), []int{16, 1, 4, 1}) {
		t.Errorf("a short window folds to %v, want only the quiet panels folded", heights(short))
	}
}
