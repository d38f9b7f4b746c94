// Package stack grows the main goroutine's stack once, while it is shallow. Each later growth would
// page in the tables of every function on it. With no imports, it is initialized before most packages.
package stack

func init() { reserve(-1) }

// reserve has a large frame, which it touches only when given a place in it.
//
//go:noinline
func reserve(place int) byte {
	if place < 0 {
		return 0
	}
	var frame [48 << 10]byte
	frame[place] = 1
	return frame[place/2]
}
