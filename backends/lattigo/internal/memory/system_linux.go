package memory

import (
	"io/fs"
	"math"
	"os"
	"path"
	"strconv"
	"strings"
)

func system(int64) int64 { return linux(os.DirFS("/")) }

func linux(root fs.FS) int64 {
	// number reads the figure after a label in a file, or its first if the label is empty.
	number := func(file, label string) (int64, bool) {
		text, _ := fs.ReadFile(root, file)
		for line := range strings.Lines(string(text)) {
			if rest, ok := strings.CutPrefix(line, label); ok && len(strings.Fields(rest)) > 0 {
				n, err := strconv.ParseInt(strings.Fields(rest)[0], 10, 64)
				return n, err == nil
			}
		}
		return 0, false
	}
	available := int64(math.MaxInt64)
	if kilobytes, ok := number("proc/meminfo", "MemAvailable:"); ok {
		available = kilobytes << 10
	}
	// A control group counts its file cache as used, so only anonymous memory is taken off.
	group := func(folder, limitFile, usedLabel string) {
		if limit, ok := number(path.Join(folder, limitFile), ""); ok {
			used, _ := number(path.Join(folder, "memory.stat"), usedLabel)
			available = min(available, limit-used)
		}
	}
	group("sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss ")
	group("sys/fs/cgroup", "memory.max", "anon ")
	groups, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		if own, ok := strings.CutPrefix(strings.TrimSpace(line), "0::/"); ok {
			for own = path.Clean(own); own != "." && own != "/"; own = path.Dir(own) {
				group(path.Join("sys/fs/cgroup", own), "memory.max", "anon ")
			}
		}
	}
	return available
}
