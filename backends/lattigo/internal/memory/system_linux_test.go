package memory

import (
	"math"
	"testing"
	"testing/fstest"
)

func TestTheTightestLimitCounts(t *testing.T) {
	root := fstest.MapFS{}
	for _, step := range []struct {
		file, text string
		want       int64
	}{
		{"proc/self/cgroup", "0::/user/kernel\n", math.MaxInt64},
		{"proc/meminfo", "MemTotal: 900 kB\nMemAvailable:    100 kB\n", 102400},
		{"sys/fs/cgroup/user/kernel/memory.max", "max\n", 102400},
		{"sys/fs/cgroup/user/memory.max", "5000\n", 5000},
		{"sys/fs/cgroup/user/memory.stat", "anon_thp 7\nanon 1200\nfile 3000\n", 3800},
		{"sys/fs/cgroup/memory/memory.limit_in_bytes", "2000\n", 2000},
	} {
		root[step.file] = &fstest.MapFile{Data: []byte(step.text)}
		if got := linux(root); got != step.want {
			t.Errorf("with %s: %d bytes, want %d", step.file, got, step.want)
		}
	}
}
