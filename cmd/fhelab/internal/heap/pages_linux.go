package heap

import (
	"runtime"
	"syscall"
)

// Expect prepares to compile a file of so many bytes. With megabytes of weights, a third of the time
// would go to faults of small pages, so the part of the heap that is filled next is marked for large
// ones. Memory that is never used is never touched.
func Expect(fileSize int64) {
	const smallFile, heapPerByte, mostMarked = 2 << 20, 16, 256 << 20
	if fileSize <= smallFile {
		return
	}
	if syscall.Madvise(make([]byte, min(fileSize, mostMarked/heapPerByte)*heapPerByte), syscall.MADV_HUGEPAGE) == nil {
		runtime.GC()
	}
}
