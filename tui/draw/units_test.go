package draw

import (
	"testing"
	"time"
)

func TestUnits(t *testing.T) {
	for _, c := range [][2]string{
		{Duration(-time.Second), "0.0s"}, {Duration(9999 * time.Millisecond), "9.9s"}, {Duration(42 * time.Second), "42s"},
		{Duration(185 * time.Second), "3m05s"}, {Duration(62 * time.Minute), "1h02m"},
		{Age(-time.Second), "0s ago"}, {Age(90 * time.Second), "1m ago"}, {Age(72 * time.Hour), "3d ago"},
		{Bytes(0), "0B"}, {Bytes(1000), "1.0K"}, {Bytes(10200), "10K"}, {Bytes(212 << 20), "212M"}, {Bytes(1130 << 20), "1.1G"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}

func TestSparklineShowsTheNewest(t *testing.T) {
	for width, want := range map[int]string{0: "", 2: "██", 6: " ▁▁▅██"} {
		if got := Sparkline([]float64{-1, 0, 0.5, 1, 7}, width); got != want {
			t.Errorf("at %d: got %q, want %q", width, got, want)
		}
	}
}
