package finding

import (
	"errors"
	"fmt"
	"slices"
	"testing"
)

func TestString(t *testing.T) {
	for want, f := range map[string]Finding{
		"no Docker":                   Failf("no Docker"),
		"a.yaml: empty":               Errorf(Pos{File: "a.yaml"}, "empty"),
		"a.yaml:3: bad":               Errorf(Pos{File: "a.yaml", Line: 3}, "bad"),
		"a.yaml:3:7: 100% bad":        Warnf(Pos{"a.yaml", 3, 7}, "%s bad", "100%"),
		"a.yaml has two documents":    Errorf(Pos{"a.yaml", 9, 1}, "a.yaml has two documents"),
		"bad\n  Do this.\n  Or that.": Failf("bad").WithHint("Do this.\nOr %s.", "that"),
	} {
		if got := f.Error(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOnlyErrorsStopTheWork(t *testing.T) {
	var list List
	list.Add(Warnf(Pos{}, "odd"))
	if list.Err() != nil {
		t.Error("a warning stopped the work")
	}
	list.Add(Failf("bad"))
	if err := list.Err(); err == nil || err.Error() != "odd\nbad" {
		t.Errorf("got %v", err)
	}
}

func TestSorted(t *testing.T) {
	a2, a10, b1 := Errorf(Pos{"a", 2, 1}, "z"), Errorf(Pos{"a", 10, 1}, "y"), Errorf(Pos{"b", 1, 1}, "x")
	list := List{b1, a10, a2, b1}
	if got := list.Sorted(); !slices.Equal(got, List{a2, a10, b1}) || list[0] != b1 {
		t.Errorf("got %v, and left %v", got, list)
	}
}

func TestFrom(t *testing.T) {
	first, second := Errorf(Pos{File: "a"}, "first").WithHint("Fix it."), Failf("second")
	plain, other := errors.New("plain"), errors.New("other")
	for name, c := range map[string]struct {
		err  error
		want List
	}{
		"nil":             {nil, nil},
		"wrapped error":   {fmt.Errorf("reading: %w", plain), List{Failf("reading: plain")}},
		"wrapped finding": {fmt.Errorf("reading: %w", first), List{first}},
		"wrapped list":    {fmt.Errorf("reading: %w", List{first, second}), List{first, second}},
		"joined errors":   {errors.Join(plain, other), List{Failf("plain"), Failf("other")}},
		"wrapped join":    {fmt.Errorf("up: %w", errors.Join(first, plain, second)), List{first, Failf("plain"), second}},
		"two causes":      {fmt.Errorf("pulling: %w after %w", plain, other), List{Failf("pulling: plain after other")}},
		"empty list":      {List{}, List{Failf("")}},
	} {
		if got := From(c.err); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
