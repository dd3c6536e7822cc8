package draw

import (
	"fmt"
	"time"
)

// Duration says how long something took: 0.4s, 42s, 3m05s, 1h02m.
func Duration(d time.Duration) string {
	d = max(d, 0)
	seconds := int(d.Seconds())
	switch {
	case d < 10*time.Second:
		return fmt.Sprintf("%d.%ds", seconds, d.Milliseconds()%1000/100)
	case d < time.Minute:
		return fmt.Sprintf("%ds", seconds)
	case d < time.Hour:
		return fmt.Sprintf("%dm%02ds", seconds/60, seconds%60)
	default:
		return fmt.Sprintf("%dh%02dm", seconds/3600, seconds/60%60)
	}
}

// Age says how long ago something was, in its largest unit.
func Age(d time.Duration) string {
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds ago", int(max(d, 0).Seconds()))
	case d < time.Hour:
		return fmt.Sprintf("%dm ago", int(d.Minutes()))
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh ago", int(d.Hours()))
	default:
		return fmt.Sprintf("%dd ago", int(d.Hours())/24)
	}
}

// Bytes gives a size in at most four cells: 0B, 212M, 1.1G.
func Bytes(n int64) string {
	const units = "BKMGTPE"
	size, unit := float64(n), 0
	for size >= 999.5 {
		size, unit = size/1024, unit+1
	}
	if unit > 0 && size < 9.95 {
		return fmt.Sprintf("%.1f%c", size, units[unit])
	}
	return fmt.Sprintf("%.0f%c", size, units[unit])
}

// Count puts a number before the form of the noun that suits it.
func Count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
