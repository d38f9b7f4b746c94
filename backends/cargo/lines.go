package cargo

import (
	"bytes"
	"io"
	"strings"
)

// Lines is a writer that hands on each whole line as it comes, for following a process.
func Lines(each func(line string)) io.Writer { return &lineWriter{each: each} }

type lineWriter struct {
	each    func(line string)
	partial []byte
}

func (w *lineWriter) Write(data []byte) (int, error) {
	for line := range bytes.Lines(data) {
		if w.partial = append(w.partial, line...); line[len(line)-1] == '\n' {
			w.each(strings.TrimRight(string(w.partial), "\r\n"))
			w.partial = w.partial[:0]
		}
	}
	return len(data), nil
}
