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
