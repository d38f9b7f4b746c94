//go:build !linux

package heap

// Expect prepares to compile a file of so many bytes. Only Linux needs it.
func Expect(int64) {}
