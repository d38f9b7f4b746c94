package loops_test

import (
	"fmt"
	"strings"
	"testing"

	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/ir"
	"fhelab/compiler/loops"
	"fhelab/internal/golden"
)

// Each loop computes a, b = 3 * b + i, a.
var forms = map[string]string{
	"affine": `%%r:2 = affine.for %%i = %d to %d step %d iter_args(%%a = %%x, %%b = %%three) -> (index, index) {
  %%p = arith.muli %%b, %%three : index
  %%s = arith.addi %%p, %%i : index
  affine.yield %%s, %%a : index, index
}`,
	"scf": `%%lower = arith.constant %d : i8
%%upper = arith.constant %d : i8
%%step = arith.constant %d : i8
%%r:2 = scf.for %%n = %%lower to %%upper step %%step iter_args(%%a = %%x, %%b = %%three) -> (index, index) : i8 {
  %%i = arith.index_cast %%n : i8 to index
  %%p = arith.muli %%b, %%three : index
  %%s = arith.addi %%p, %%i : index
  scf.yield %%s, %%a : index, index
}`,
}

func parseLoop(t *testing.T, form string, lower, upper, step int) (*ir.Module, loops.Loop) {
	m := golden.Parse(t, "func.func @f(%x: index) -> (index, index) {\n%three = arith.constant 3 : index\n"+
		fmt.Sprintf(forms[form], lower, upper, step)+"\nreturn %r#0, %r#1 : index, index\n}")
	l, _ := loops.Of(fn.All(m)[0].Body().Last().Prev())
	return m, l
}

func TestChangesKeepTheAnswer(t *testing.T) {
	for form := range forms {
		for _, bounds := range [][3]int{{0, 0, 1}, {5, -3, 2}, {2, 3, 1}, {-4, 9, 3}, {0, 6, 1}, {100, 127, 20}, {-128, 127, 40}, {-128, -128, 1}} {
			a, b, trips := 7, 3, int64(0)
			for i := bounds[0]; i < bounds[1]; i += bounds[2] {
				a, b, trips = 3*b+i, a, trips+1
			}
			by := func(factor int64) func(loops.Loop) bool {
				return func(l loops.Loop) bool { _, err := l.UnrollBy(t.Context(), factor); return err == nil }
			}
			for name, change := range map[string]func(loops.Loop) bool{
				"range":      func(l loops.Loop) bool { r, known := l.Range(); return known && r.Trips == trips },
				"peel first": func(l loops.Loop) bool { return l.PeelFirst() == (trips > 0) },
				"peel last":  func(l loops.Loop) bool { return l.PeelLast() == (trips > 0) },
				"unroll":     func(l loops.Loop) bool { return l.Unroll(t.Context()) == nil && l.Block() == nil },
				"by two":     by(2),
				"by three":   by(3),
				"by nine":    by(9),
			} {
				t.Run(fmt.Sprint(form, bounds, name), func(t *testing.T) {
					m, l := parseLoop(t, form, bounds[0], bounds[1], bounds[2])
					if !change(l) {
						t.Fatal("the change reports otherwise")
					}
					golden.Expect(t, golden.RoundTrip(t, m), "[7]", fmt.Sprintf("[%d, %d]", a, b), 0)
				})
			}
		}
	}
}

func TestAHugeUnrollingIsRefusedWithItsSize(t *testing.T) {
	_, l := parseLoop(t, "affine", 0, 1_000_000_000, 1)
	if err := l.Unroll(t.Context()); err == nil || !strings.Contains(err.Error(), "would unroll to 3000000000 ops") {
		t.Fatalf("the error is %v", err)
	}
}
