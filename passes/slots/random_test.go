package slots_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"fhelab/compiler/eval"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/internal/golden"
)

func randomTensor(r *rand.Rand, t *ir.Type) interp.Value {
	x := num.New(t.Kind(), t.Shape())
	for i := range x.Len() {
		if n := r.Int64N(19) + 1; t.Elem().IsFloat() {
			x.Set(i, float64(n))
		} else {
			x.Set(i, n)
		}
	}
	return x
}

// agree compiles a program, and fails unless it then gives the same results.
func agree(t *testing.T, r *rand.Rand, text string, flags ...string) (before, after *ir.Module) {
	t.Helper()
	before = golden.Parse(t, text)
	after = golden.Compile(t, before, flags...)
	var args []interp.Value
	for _, arg := range before.Body().First().Body().Args {
		args = append(args, randomTensor(r, arg.Type))
	}
	want, _ := golden.Eval(t, before, args)
	if got, _ := golden.Eval(t, after, args); eval.Compare(got, want).Size != 0 {
		t.Fatalf("%v change the results of:\n%s", flags, text)
	}
	return before, after
}

func count(m *ir.Module, names ...string) (n int) {
	for op := range m.Top.Walk() {
		for _, name := range names {
			if op.Name() == name {
				n++
			}
		}
	}
	return n
}

type slotProgram struct {
	*rand.Rand
	strings.Builder
	length, names int
	t, suffix     string
}

func (p *slotProgram) emit(format string, args ...any) string {
	p.names++
	fmt.Fprintf(p, "%%v%d = %s\n", p.names, fmt.Sprintf(format, args...))
	return fmt.Sprintf("%%v%d", p.names)
}

func (p *slotProgram) mask() string {
	from, to, inside := p.IntN(p.length), p.IntN(p.length+1), p.IntN(2)
	var values []string
	for i := range p.length {
		value := 1 - inside
		if from <= i && i < to {
			value = inside
		}
		values = append(values, fmt.Sprint(value)+map[string]string{"f": ".0"}[p.suffix])
	}
	return p.emit("arith.constant dense<[%s]> : %s", strings.Join(values, ", "), p.t)
}

func (p *slotProgram) block(values []string, ops, depth int) string {
	for range ops {
		x, y := values[len(values)-1-p.IntN(min(2, len(values)))], values[p.IntN(len(values))]
		switch kind := p.IntN(16); {
		case kind < 5:
			x = p.emit("arith.mul%s %s, %s : %s", p.suffix, x, p.mask(), p.t)
		case kind < 8:
			x = p.emit("tensor_ext.rotate %s, %s : %s, index", x, p.emit("arith.constant %d : index", p.IntN(4)-1), p.t)
		case kind < 13:
			x = p.emit("arith.add%s %s, %s : %s", p.suffix, x, y, p.t)
		case kind == 13:
			x = p.emit("arith.sub%s %s, %s : %s", p.suffix, x, y, p.t)
		case kind == 14:
			part := strings.Replace(p.t, fmt.Sprint(p.length), "2", 1)
			slice := p.emit("tensor.extract_slice %s[%d] [2] [1] : %s to %s", x, p.IntN(p.length-1), p.t, part)
			x = p.emit("tensor.insert_slice %s into %s[%d] [2] [1] : %s into %s", slice, y, p.IntN(p.length-1), part, p.t)
		case depth < 2:
			carried := fmt.Sprintf("%%c%d", p.names)
			x = p.emit("affine.for %%i%d = 0 to %d iter_args(%s = %s) -> (%s) {", p.names, p.IntN(4), carried, x, p.t)
			fmt.Fprintf(p, "affine.yield %s : %s\n}\n", p.block([]string{y, carried}, 4, depth+1), p.t)
		}
		values = append(values, x)
	}
	return values[len(values)-1]
}

func TestSlotPassesKeepResultsAndNeverCostMore(t *testing.T) {
	saved := 0
	for seed := range uint64(900) {
		r := rand.New(rand.NewPCG(seed, 1))
		p := &slotProgram{Rand: r, length: 2 + r.IntN(8), suffix: []string{"i", "f"}[seed%2]}
		p.t = fmt.Sprintf("tensor<%dx%s64>", p.length, p.suffix)
		fmt.Fprintf(p, "func.func @f(%%y: %s, %%x: %[1]s {secret.secret}) -> %[1]s {\n", p.t)
		fmt.Fprintf(p, "return %s : %s\n}", p.block([]string{"%y", "%x"}, 3+r.IntN(25), 0), p.t)
		flags := [][]string{nil, {"--wrap-generic"}, {"--wrap-generic", "--reconcile-mixed-secretness-iter-args", "--secret-distribute-generic"}}[seed%3]
		flags = append(flags, "--cse")
		_, plain := agree(t, r, p.String(), flags...)
		_, simple := agree(t, r, p.String(), append(flags, "--fold-plaintext-masks", "--simplify-slots")...)
		for _, names := range [][]string{{"tensor_ext.rotate"}, {"arith.muli", "arith.mulf"}} {
			fewer := count(plain, names...) - count(simple, names...)
			if saved += fewer; fewer < 0 {
				t.Fatalf("seed %d gets more of %v:\n%s", seed, names, p.String())
			}
		}
	}
	if saved < 600 {
		t.Errorf("only %d rotations and products were saved in all", saved)
	}
}

func remapProgram(rows, length int, sourceOf func(to int) int) string {
	var table []string
	for to := range rows * length {
		if from := sourceOf(to); from >= 0 {
			table = append(table, fmt.Sprintf("[%d, %d, %d, %d]", from/length, from%length, to/length, to%length))
		}
	}
	return fmt.Sprintf(`func.func @f(%%x: tensor<%dx%dxi16>) -> tensor<%[1]dx%[2]dxi16> {
  %%y = tensor_ext.remap %%x <permutation = dense<[%s]> : tensor<%dx4xi64>> : tensor<%[1]dx%[2]dxi16>
  return %%y : tensor<%[1]dx%[2]dxi16>
}`, rows, length, strings.Join(table, ", "), len(table))
}

func TestRandomRemapsLowerRight(t *testing.T) {
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 2))
		rows, length := 1+r.IntN(3), 1+r.IntN(33)
		shuffle, turn := r.Perm(rows*length), r.IntN(length)
		text := remapProgram(rows, length, func(to int) int {
			switch {
			case seed%4 == 0 || to == 0 && seed%4 != 1:
				return shuffle[to]
			case seed%4 == 1:
				return to/length*length + (to+turn)%length
			}
			return r.IntN(2*rows*length) - rows*length
		})
		for _, method := range []string{"cheaper", "network", "diagonals"} {
			_, lowered := agree(t, r, text, "--implement-shift-network=method="+method)
			if count(lowered, "tensor_ext.remap") > 0 || seed%4 == 1 && count(lowered, "arith.muli") > 0 {
				t.Fatalf("%s leaves a remap, or masks a plain rotation, in:\n%s", method, text)
			}
			agree(t, r, text, "--implement-shift-network=method="+method, "--fold-plaintext-masks", "--simplify-slots")
		}
	}
}

func TestTheCheaperLoweringIsChosen(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 3))
	shuffle := r.Perm(64)
	_, lowered := agree(t, r, remapProgram(1, 64, func(to int) int { return shuffle[to] }), "--implement-shift-network")
	if n := count(lowered, "tensor_ext.rotate"); n > 14 {
		t.Errorf("a shuffle of 64 slots takes %d rotations; diagonals need at most 14", n)
	}
	evens := func(to int) int {
		if to < 1024 {
			return 2 * to
		}
		return -1
	}
	_, lowered = agree(t, r, remapProgram(1, 2048, evens), "--implement-shift-network")
	if n := count(lowered, "tensor_ext.rotate"); n != 10 {
		t.Errorf("gathering 1024 even slots takes %d rotations; a network needs 10", n)
	}
}
