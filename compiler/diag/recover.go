package diag

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
)

// Recovered turns what recover gave into an error at pos. Deep code reports a fault of the input by
// panicking with an error; any other panic is a bug in whatever is named.
func Recovered(panicked any, pos Pos, name string) *Error {
	var bug runtime.Error
	if err, ok := panicked.(error); ok && !errors.As(err, &bug) {
		return At(pos, err)
	}
	return Errorf(pos, "internal error in %s: %v", name, panicked).Because(Unrunnable).
		WithHint("this is a bug in fhelab, at %s; please report it with this input", panicSite())
}

// panicSite names the function that panicked; it must be called from a deferred one.
func panicSite() string {
	callers := make([]uintptr, 32)
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers)])
	for unwinding := false; ; {
		frame, more := frames.Next()
		if unwinding && !strings.HasPrefix(frame.Function, "runtime.") || !more {
			return fmt.Sprintf("%s:%d", frame.Function, frame.Line)
		}
		unwinding = unwinding || frame.Function == "runtime.gopanic"
	}
}
