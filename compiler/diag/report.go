package diag

import (
	"context"
	"fmt"
)

// Listener hears what long work has to say besides its result. Either function may be nil.
type Listener struct {
	Notice   func(text string)
	Progress func(text string)
}

type listenerKey struct{}

// Listen returns a context whose notices and progress go to l, from any goroutine.
func Listen(ctx context.Context, l Listener) context.Context {
	return context.WithValue(ctx, listenerKey{}, l)
}

// Noticef tells the user something that is no error, such as an assumption made.
func Noticef(ctx context.Context, format string, args ...any) {
	if l, _ := ctx.Value(listenerKey{}).(Listener); l.Notice != nil {
		l.Notice(fmt.Sprintf(format, args...))
	}
}

// Progressf says what is being done. The listener decides whether it has taken long enough to show.
func Progressf(ctx context.Context, format string, args ...any) {
	if l, _ := ctx.Value(listenerKey{}).(Listener); l.Progress != nil {
		l.Progress(fmt.Sprintf(format, args...))
	}
}
