// Package host connects the model builder to whatever runs it. A notebook's Go worker replaces both
// hooks; the defaults suit a compiled program.
package host

import (
	"os"
	"runtime"
	"strings"
	"sync"

	"fhelab/compiler/diag"
)

// Caller gives the user's line that is calling the builder.
var Caller = compiledCaller

// FileRead hears of each data file that is loaded.
var FileRead = func(string) {}

var sources sync.Map

func compiledCaller() diag.Pos {
	callers := make([]uintptr, 64)
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers)])
	for more := true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); strings.HasPrefix(frame.Function, "fhelab/compiler/") && !strings.HasSuffix(frame.File, "_test.go") {
			continue
		}
		source, known := sources.Load(frame.File)
		if !known {
			text, err := os.ReadFile(frame.File)
			if err != nil { // the line numbers are still worth having
				text = []byte(strings.Repeat("\n", 1<<16))
			}
			source, _ = sources.LoadOrStore(frame.File, diag.NewSource(frame.File, string(text)))
		}
		return source.(*diag.Source).AtLine(frame.Line)
	}
	return diag.Pos{}
}
