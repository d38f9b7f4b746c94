// Package memory says how much more memory this process can take.
package memory

import (
	"fmt"
	"math"
	"runtime/debug"
	"runtime/metrics"
)

// Available returns the bytes that the process can still allocate: the least of
// what the system, its container and GOMEMLIMIT allow, or math.MaxInt64 if none says.
func Available() int64 {
	samples := []metrics.Sample{
		{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}, {Name: "/memory/classes/heap/free:bytes"},
	}
	metrics.Read(samples)
	held, idle := int64(samples[0].Value.Uint64()-samples[1].Value.Uint64()), int64(samples[2].Value.Uint64())
	available := system(held)
	if limit := debug.SetMemoryLimit(-1); limit != math.MaxInt64 {
		available = min(available, limit-held)
	}
	if available == math.MaxInt64 {
		return available
	}
	return max(available+idle, 0)
}

// Format gives a size in the unit that suits it.
func Format(bytes int64) string {
	if bytes >= 1e9 {
		return fmt.Sprintf("%.1f GB", float64(bytes)/1e9)
	}
	return fmt.Sprintf("%.0f MB", float64(bytes)/1e6)
}
