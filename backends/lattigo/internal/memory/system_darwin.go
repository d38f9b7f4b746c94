package memory

import (
	"math"

	"golang.org/x/sys/unix"
)

// macOS compresses and swaps other processes at need, so the bound is the memory installed.
func system(held int64) int64 {
	installed, err := unix.SysctlUint64("hw.memsize")
	if err != nil {
		return math.MaxInt64
	}
	return int64(installed) - held
}
