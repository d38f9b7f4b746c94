package gocell

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"fhelab/kernel/internal/cell"
)

func TestMain(m *testing.M) {
	ServeIfWorker(func(w *Worker) []Package {
		return []Package{{Path: "test/probe", Docs: map[string]string{"Line": "Line gives the caller's line."}, Symbols: map[string]reflect.Value{
			"Line": reflect.ValueOf(func(...int) int { return w.Site().Line }),
			"Hang": reflect.ValueOf(func() {
				fmt.Println("inside") // only now is the interrupt due
				select {}
			}),
			"Ask": reflect.ValueOf(func(n int) (reply int) {
				if err := w.Call("ask", n, &reply); err != nil {
					panic(err)
				}
				return reply
			}),
			"Define": reflect.ValueOf(func(f func(int) int) {
				w.Handle("defined", func(_ context.Context, decode func(any) error) (any, error) {
					var n int
					err := decode(&n)
					return f(n), err
				})
			}),
		}}}
	})
	_ = os.Setenv("FHELAB_GO_GRACE", "1h") // so that no outcome depends on the machine's speed
	os.Exit(m.Run())
}

type recorder struct {
	sync.Mutex
	text     strings.Builder
	messages int
	onStream func()
}

func (s *recorder) Stream(_, text string) {
	s.Lock()
	defer s.Unlock()
	s.text.WriteString(text)
	s.messages++
	if s.onStream != nil {
		s.onStream()
	}
}
func (s *recorder) Show(o cell.Output) { s.Stream("", "<"+o.Text+">") }
func (s *recorder) Progress(string)    {}

func newRunner(t *testing.T) *Runner {
	r := &Runner{}
	t.Cleanup(func() { _ = r.Close() })
	return r
}

func expect(t *testing.T, r *Runner, code, want string) *recorder {
	t.Helper()
	var sink recorder
	if err := r.Run(t.Context(), "c", code, &sink); err != nil || sink.text.String() != want {
		t.Fatalf("%s: got %.200q, %v; want %.200q", code, sink.text.String(), err, want)
	}
	return &sink
}

// interrupt runs code until it prints.
func interrupt(t *testing.T, r *Runner, code string) string {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	sink := recorder{onStream: cancel}
	if err := r.Run(ctx, "c", code, &sink); !errors.Is(err, context.Canceled) {
		t.Fatalf("%s: got %v", code, err)
	}
	return sink.text.String()
}

func TestInterruptKeepsState(t *testing.T) {
	r := newRunner(t)
	expect(t, r, "n := 0; c := make(chan int); one := func() int { d := make(chan int, 1); d <- 1; return <-d }; wait := func() { <-c }", "")
	for _, code := range []string{"for {}", "time.Sleep(time.Hour); n++", "<-c; n++", "wait(); n++", "select {}", "func() { defer func() { n += 0 }(); for {} }()", "for range slices.Values([]int{1}) { for {} }", `for { fmt.Println("flood") }`} {
		interrupt(t, r, "fmt.Println()\n"+code)
		expect(t, r, "n + one()", "<1>")
	}
}

func TestStuckNativeCallEndsWorker(t *testing.T) {
	t.Setenv("FHELAB_GO_GRACE", "10ms")
	r := newRunner(t)
	if text := interrupt(t, r, "probe.Hang()"); !strings.Contains(text, stateLost) {
		t.Errorf("got %q", text)
	}
	expect(t, r, "1+1", "<2>")
}

func TestCrashEndsOnlyWorker(t *testing.T) {
	r := newRunner(t)
	for code, want := range map[string]string{
		"func f(n int) int { return f(n+1)+1 }\nf(0)":          "endless recursion",
		`go func() { panic("boom") }(); time.Sleep(time.Hour)`: "goroutine panicked: boom",
		"b := make([]byte, 1<<47)":                             "more memory",
		"var m sync.Mutex; m.Unlock()":                         "unlock of unlocked mutex",
		`log.Default().Fatal("x")`:                             "exit status 1",
	} {
		var sink recorder
		err := r.Run(t.Context(), "c", "fmt.Print(\"before\")\n"+code, &sink)
		if text := fmt.Sprint(err); !strings.Contains(text, want) || !strings.Contains(text, stateLost) || !strings.HasPrefix(sink.text.String(), "before") {
			t.Errorf("%s: got %v after %q", code, err, sink.text.String())
		}
	}
	expect(t, r, "1+1", "<2>")
}

func TestOutput(t *testing.T) {
	r := newRunner(t)
	expect(t, r, `fmt.Print("a"); os.Stdout.WriteString("b"); fmt.Fprint(os.Stderr, "c"); 4`, "abc<4>")
	start := time.Now()
	sink := expect(t, r, `for range 20000 { fmt.Println("é€") }`, strings.Repeat("é€\n", 20000))
	if allowed := 10 + 2*int(time.Since(start)/batchInterval); sink.messages > allowed {
		t.Errorf("%d messages", sink.messages)
	}
	t.Setenv("CELL_TEST", "seen")
	expect(t, newRunner(t), `os.Getenv("CELL_TEST")`, "<seen>")
}

func TestNativeCodeKnowsItsLine(t *testing.T) {
	expect(t, newRunner(t), "func f() int {\nreturn probe.Line()\n}\na := f()\nb := probe.Line(f())\n[]int{a, b,\nprobe.Line()}", "<[2 5 7]>")
}

func TestCallsInBothDirections(t *testing.T) {
	r := newRunner(t)
	r.Handlers = map[string]Handler{"ask": func(ctx context.Context, decode func(any) error) (any, error) {
		var n int
		if err := decode(&n); err != nil {
			return nil, err
		}
		err := r.Call(ctx, "defined", n, &n, nil)
		return n + 1, err
	}}
	expect(t, r, "probe.Define(func(n int) int {\nfor n < 0 {}\nreturn 100/n })\nprobe.Ask(5)", "<21>")
	interrupt(t, r, "fmt.Println()\nprobe.Ask(-1)")
	var n int
	if err := r.Call(t.Context(), "defined", 2, &n, nil); err != nil || n != 50 {
		t.Errorf("got %d, %v", n, err)
	}
	if err := r.Call(t.Context(), "defined", 0, &n, nil); !strings.HasPrefix(fmt.Sprint(err), "c:3:") {
		t.Errorf("got %v", err)
	}
}

func TestCompleteAndInspect(t *testing.T) {
	r := newRunner(t)
	expect(t, r, "type P struct{ width int }\nfunc (P) wide() {}\npoint := P{}\nvar text strings.Builder\nrate := 0.5", "")
	for code, want := range map[string][]string{"x := poi": {"point"}, "point.wi": {"wide", "width"}, "probe.L": {"Line"}, "text.WriteS": {"WriteString"}, "nope.": nil} {
		if got := r.Complete(code, len(code)); !slices.Equal(got.Matches, want) {
			t.Errorf("%s: got %v", code, got)
		}
	}
	for code, want := range map[string]string{"rate": "var rate float64\n\n0.5", "probe.Line(": "caller's line", "P": "width int"} {
		if got, _ := r.Inspect(code, len(code)); !strings.Contains(got.Text, want) {
			t.Errorf("%s: got %q", code, got.Text)
		}
	}
	if IsComplete("for {") || IsComplete("x := 1 +") || !IsComplete("x := 1") {
		t.Error("IsComplete is wrong")
	}
}
