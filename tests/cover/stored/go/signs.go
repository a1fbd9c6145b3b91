package signs

// Sign names the sign of n.
func Sign(n int) string {
	if n < 0 {
		return "négatif"
	} else if n == 0 {
		// Nobody asks.
		return "nul"
	}
	return "positif"
}
