package repl

import (
	"context"
	"fmt"
	"strings"
	"testing"
)

// Each case is cells, and for each what it shows; "!" starts a part of the expected error.
func TestCells(t *testing.T) {
	for name, cells := range map[string][]string{
		"state":             {"x := 2\nfunc f() int { return x*3 }\nf()", "6", "x++; f()", "9"},
		"var from var":      {"var r = 1", "", "var s = r+1\ns", "2", "var (\na int\nb = s\n)\na+b", "2"},
		"redeclare var":     {"x := 2\nfunc f() any { return x }", "", "x := x+1\nf()", "3", `x := "a"; f()`, "a"},
		"redeclare func":    {"func f() int {return 1}\nfunc g() int {return f()}", "", "func f() int {return 2}\ng()", "2"},
		"redeclare type":    {"type T struct{a int}\nfunc (t T) M() int {return 1}", "", "type T struct{a, b int}\nT{1,2}.b", "2", "T{}.M()", "1", "func (t T) M() int {return 5}\nT{}.M()", "5"},
		"imports":           {`import "fmt"`, "", "import (\"fmt\"; \"math/rand/v2\")\nfmt.Sprint(rand.IntN(1))", "0", `import "os/exec"`, "!not available"},
		"main":              {"package main\nvar n int\nfunc main() { n++ }", "", "n", "1", "n", "1"},
		"later func":        {"y := f()\nfunc f() int {return 4}\ny", "4"},
		"two results":       {`a, err := strconv.Atoi("4")`, "", "func f() int {return a}\nfunc g() int {return f()}\ng()", "4", `strconv.Atoi("5")`, "5", `strconv.Atoi("x")`, "!invalid syntax"},
		"silent":            {"fmt.Println()", "", "func f() {}\nf()", "", "time.Sleep(1)", "", "x := 1", ""},
		"headers":           {"s := 0; for i := 0; i < 3; i++ { s += i }; if v := s; v > 0 { s++ }; s", "4"},
		"loop closures":     {"var fs []func() int\nfor i := range 3 { j := i; fs = append(fs, func() int { return i+j }) }\nfs[1]()", "2"},
		"min max":           {"v := 1.5; max(0, v)", "1.5", "min(3, 1, 2)", "1", "max(1, 2.5)", "2.5", `min("b", "a")`, "a", "a := []float64{-2}; max(0, a[0]*2, math.Abs(v))", "1.5", "min(len(a), 4)", "1"},
		"comma ok":          {`m := map[string]int{"a": 1}; v, ok := m["a"]; fmt.Sprint(v, ok)`, "1 true", `_, ok := m["b"]; ok`, "false", "var e any = 3; s, ok := e.(string); n, ok := e.(int); n", "3", "c := make(chan int, 1); c <- 2; n, ok := <-c; n", "2"},
		"redeclare generic": {"func F[T any](a T) int {return 1}\nF(1)", "1", "func F[T any](a T) int {return 2}\nF(1)", "2"},
		"method results":    {"var b strings.Builder; n, err := b.WriteString(`ab`); n", "2", "type T struct{}\nfunc (T) M() (int, int) {return 1, 2}\nt := T{}; p, q := t.M(); q", "2", "f := func() (int, int) {return 3, 4}; p, q := f(); q", "4"},
		"native index":      {`f := strings.Fields("a b")[1]; f`, "b", `var n = 2 * regexp.MustCompile("b").FindStringIndex("ab")[1]; n`, "4", `c := "abc"[1]; c`, "98", "a, b := 1, 2; a, b := b, a; a", "2", "z := nil", "!untyped nil"},
		"native range":      {`at := regexp.MustCompile("b").FindStringIndex("abc"); s := 0`, "", "for i := range at { for range at[i] { s++ } }; s", "3", "func f() (s int) { n := at[1]; for i := range n { for k := range map[int]int{5: 1} { s += i + k } }; return }\nf()", "11", "for range at[0] { nope() }", "!undefined: nope"},
		"call and field":    {`a, b := strings.NewReader("x"), time.NewTimer(time.Hour).C; b != nil && a.Len() == 1`, "true"},
		"parallel assign":   {"func one() int { return 1 }\nfunc f() string { x, y := 5, 6; x, y = one(), x; return fmt.Sprint(x, y) }\nf()", "1 5", "func g() string { var s []int; n := 0; s, n = []int{7}, 2; s, n = append(s, n), len(s); return fmt.Sprint(s, n) }\ng()", "[7 2] 1", "c := make(chan int, 1); c <- 3; p, q := 8, 9; p, q = <-c, p; fmt.Sprint(p, q)", "3 8", "var e any; var err error; e, err = one(), fmt.Errorf(`no`); fmt.Sprint(e, err)", "1 no"},
		"named results":     {"func f() (x, y int) { x, y = 5, 2; return x + y, x * y }\nfmt.Sprint(f())", "7 10", "g := func(a int) (x float64, err error) { if x = 3; a > 0 { return 2, nil }; return -x, fmt.Errorf(`%v`, x) }; fmt.Sprint(g(0)) + fmt.Sprint(g(1))", "-3 32 <nil>"},
		"define again":      {"func f() int { u := 1; u, w := u+1, u; return 10*u + w }\nf()", "21"},
		"method expression": {"f := time.Duration.Seconds; f(time.Minute)", "60", "time.Minute.Seconds()", "60"},
		"late methods":      {"type T struct{ n int }\nv := T{1}\nvar e any = v", "", "func (t T) String() string { return `one` }\nfmt.Sprint(v, e)", "one one", "func (t T) String() string { return `two` }\nfmt.Sprint(e)", "two", "func (t T) Half() int { return 1 }\nnope", "!undefined: nope", "v.Half()", "!no field or method Half", "type U struct{ k int }\nfunc (t *T) Grow(u U) { t.n += u.k }\nv.Grow(U{2}); v.n", "3"},
		"failed binding":    {"type T struct{}\nfunc (T) String() string { return `t` }", "", "fmt.Sprint(T{})\nnope", "!undefined", "panic(1)\nfmt.Sprint(T{})", "!panic", "fmt.Sprint(T{})", "t", "func (T) String() string { return `u` }\nnope", "!undefined", "T{}", "t"},
		"hidden package":    {"sort := 1", "", "sort.Ints(nil)", `!import "sort" brings that back`, "import \"sort\"\nsort.Ints(nil)", ""},
		"refused":           {"type S struct{}\nfunc (S) Int63() int64 { return 1 }\nfunc (S) Seed(int64) {}", "", "rand.New(S{})", "!as rand.Source is not available", "json.Marshal(struct{ S }{})", "!embedded fields", "func (S) GoString() string { return `` }", "!write String", "func F[T any]() { type L []T }\nF[int]()", "!inside a generic function", "S{}", "{}"},
		"writer":            {"type W struct{ n int }\nfunc (w *W) Write(p []byte) (int, error) { w.n += len(p); return len(p), nil }\nw := &W{}; fmt.Fprint(w, 123); w.n", "3"},
		"many goroutines":   {"var wg sync.WaitGroup\nvar sum atomic.Int64\nfor i := range 300 { wg.Add(1); go func() { sum.Add(int64(i)); wg.Done() }(); wg.Go(func() { sum.Add(1) }) }\nwg.Wait()\nsum.Load()", "45150"},
		"conversion first":  {"n, ok := 3, []bool{true}\nfloat64(n) > 2.5 && n < 4", "true", "(uint64(uint32(n)) == 2 || n == 3) && ok[0]", "true", "func f() int { if (ok)[0] && int8(n) == 3 { return 1 }; return 2 }\nf()", "1"},
		"old values":        {"type T struct{ a int }\nv := T{1}", "", "type T struct{ b string }\nv.a", "1", "v = T{}", "!a type declared again"},
		"order":             {"func show() int { return later + early }\nearly := 1\ngot := show()\nvar later = two()\nfunc two() int { return 2 }\ngot", "3", "func a(n int) int { if n == 0 { return 7 }; return b(n) }\nk := 2\nfunc b(n int) int { return a(n-1) }\na(k)", "7"},
		"constant operand":  {"const on = false\nfunc f(x uint64) bool { return x > 0 && on }\nf(1)", "false", "n := 4; p := &n; []int{*p % 3}", "[1]"},
		"closure deferred":  {"func f() (n int) { add := func() { n++ }; defer add(); return 1 }\nf()", "2"},
		"cyclic types":      {"type N struct{ v int; kids []*N; back func(*N) }\nn := &N{kids: []*N{{}}, back: func(k *N) { k.v++ }}\nn.back(n.kids[0]); *n.kids[0]", "{1 [] <nil>}"},
		"nil pointer":       {"var p *struct{a int}\np.a", "!c:2:1: error: runtime error: nil pointer"},
		"generic type":      {"type B[T any] struct{ v T }\nfunc (b B[T]) Get() T { return b.v }\nb := B[int]{1}", "", "func f(x B[int]) int { return x.Get() }\nf(b)", "1"},
		"clear":             {"m := map[int]int{1:2}; clear(m); len(m)", "0"},
		"uint64":            {"var u uint64 = 1<<63\nu", "9223372036854775808", "math.MaxUint64", "18446744073709551615"},
		"receive":           {"c := make(chan int, 1); c <- 3\nfunc f() int { return <-c }\nf()", "3"},
		"stringer":          {"type T struct{}\nfunc (T) String() string {return \"t\"}\nT{}", "t"},
		"generics":          {"slices.Contains([]int{1}, 1)", "true", "slices.Index([]float64{1, 5}, 5)", "1"},
		"lacking":           {"type F func() F\nvar f F", "!c:2:1: error: a type that contains itself", "slices.Srot([]int{1})", "!undefined: slices.Srot; did you mean Sort?"},
		"failed compile":    {"x := 1", "", "x = 2\ny := 3\nb := nope", "!c:3:6: error: undefined: nope\nb := nope\n     ^", "x", "1", "y", "!undefined: y"},
		"syntax":            {"x := 1\ny := )", "!c:2:6: error:"},
		"panic place":       {"func f(a []int) int {\n\tb := 1\n\treturn a[b]\n}", "", "z := f(nil)", "!c:3:9: error:", "z", "!undefined", `panic("no")`, "!c:1:1: error: panic: no"},
		"exit":              {"x := 1; os.Exit(3)", "!os.Exit(3)", "x", "1"},
		"callbacks":         {"a := []int{3,1,2}; sort.Slice(a, func(i, j int) bool { return a[i] < a[j] }); a", "[1 2 3]", "f := func(x int) int {return x+1}", "", "f := func(x int) int {return x+2}\nf(1)", "3"},
		"goroutines":        {"var wg sync.WaitGroup\nout := make([]int, 3)\nfor i := range 3 { wg.Add(1); go func() { defer wg.Done(); out[i] = i }() }\nwg.Wait()\nout", "[0 1 2]"},
	} {
		t.Run(name, func(t *testing.T) {
			var out strings.Builder
			r, err := New(&out, &out, nil)
			if err != nil {
				t.Fatal(err)
			}
			for i := 0; i < len(cells); i += 2 {
				values, err := r.Run(context.Background(), "c", cells[i])
				got := strings.TrimSpace(fmt.Sprintln(values...))
				want, fails := strings.CutPrefix(cells[i+1], "!")
				if fails != (err != nil) || fails && !strings.Contains(err.Error(), want) || !fails && got != want {
					t.Errorf("%q: got %q, %v; want %q", cells[i], got, err, cells[i+1])
				}
			}
		})
	}
}
