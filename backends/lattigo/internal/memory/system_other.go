//go:build !linux && !darwin && !windows

package memory

import "math"

func system(int64) int64 { return math.MaxInt64 }
