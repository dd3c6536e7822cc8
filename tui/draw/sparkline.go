package draw

// Sparkline draws the newest shares, each from 0 to 1, in exactly width cells, the newest on the right.
func Sparkline(shares []float64, width int) string {
	bars := []rune("▁▂▃▄▅▆▇█")
	shares = shares[max(len(shares)-max(width, 0), 0):]
	line := make([]rune, len(shares))
	for i, share := range shares {
		line[i] = bars[max(min(int(share*float64(len(bars))), len(bars)-1), 0)]
	}
	return Spaces(width-len(line)) + string(line)
}
