package secret_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"fhelab/compiler/analysis/secretness"
	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/secret"
	"fhelab/compiler/eval"
	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
	"fhelab/internal/golden"
)

// program writes random code on i16 scalars, one tensor and one buffer. It divides and indexes only
// under a branch that makes that safe.
type program struct {
	*rand.Rand
	strings.Builder
	names int
}

func (p *program) name() string {
	p.names++
	return fmt.Sprintf("%%v%d", p.names)
}

func (p *program) line(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }

func (p *program) emit(format string, args ...any) string {
	name := p.name()
	p.line("%s = %s", name, fmt.Sprintf(format, args...))
	return name
}

func (p *program) index(v string) string { return p.emit("arith.index_cast %s : i16 to index", v) }

func (p *program) branch(condition string, then, otherwise func() string) string {
	name := p.emit("scf.if %s -> (i16) {", condition)
	p.line("scf.yield %s : i16\n} else {", then())
	p.line("scf.yield %s : i16\n}", otherwise())
	return name
}

func (p *program) access(x, y string) string {
	i := p.index(x)
	switch p.IntN(4) {
	case 0:
		p.line("memref.store %s, %%buffer[%s] : memref<4xi16>", y, i)
		return x
	case 1:
		return p.emit("memref.load %%buffer[%s] : memref<4xi16>", i)
	case 2:
		return p.emit("tensor.extract %%t[%s] : tensor<4xi16>", i)
	}
	return p.emit("tensor.extract %s[%%c1] : tensor<4xi16>", p.emit("tensor.insert %s into %%t[%s] : tensor<4xi16>", y, i))
}

func (p *program) block(values []string, ops, depth int) string {
	values = slices.Clone(values)
	for range ops {
		x, y := values[len(values)-1-p.IntN(3)], values[p.IntN(len(values))]
		same := func() string { return y }
		inner := func(more ...string) string {
			return p.block(append(values, more...), 1+p.IntN(3), depth+1)
		}
		low := func(v string) string { return p.emit("arith.andi %s, %%three : i16", v) }
		switch kind := p.IntN(10 - 2*depth); kind {
		case 0, 1:
			x = p.emit("arith.%s %s, %s : i16", []string{"addi", "subi", "muli", "xori"}[p.IntN(4)], x, y)
		case 2:
			x = p.branch(p.emit("arith.cmpi ne, %s, %%zero : i16", x), func() string { return p.emit("arith.remui %s, %s : i16", y, x) }, same)
		case 3:
			x = p.branch(p.emit("arith.cmpi ule, %s, %%three : i16", x), func() string { return p.access(x, y) }, same)
		case 4:
			side := func() string { return inner() }
			x = p.branch(p.emit("arith.cmpi slt, %s, %s : i16", x, y), side, side)
		case 5, 6:
			name, a, b := p.name(), p.name(), p.name()
			p.line("%s:2 = affine.for %s = 0 to %d iter_args(%s = %s, %s = %s) -> (i16, i16) {", name, p.name(), p.IntN(4), a, x, b, y)
			p.line("affine.yield %s, %s : i16, i16\n}", b, inner(a, b))
			x = fmt.Sprint(name, "#", p.IntN(2))
		case 7, 8:
			i, a := p.name(), p.name()
			step := []string{"%one", "%three", p.emit("arith.addi %s, %%one : i16", low(y))}[p.IntN(3)]
			x = p.emit("scf.for %s = %s to %s step %s iter_args(%s = %s) -> (i16) : i16 {", i, []string{"%zero", low(y)}[p.IntN(2)], low(x), step, a, y)
			p.line("scf.yield %s : i16\n} {lower = 0, upper = 3}", inner(i, a))
		case 9:
			n, a := p.name(), p.name()
			name := p.name()
			p.line("%s:2 = scf.while (%s = %s, %s = %s) : (i16, i16) -> (i16, i16) {", name, n, low(x), a, y)
			p.line("scf.condition(%s) %s, %s : i16, i16\n} do {\n^bb0(%[2]s: i16, %s: i16):", p.emit("arith.cmpi ne, %s, %%zero : i16", n), n, a)
			p.line("scf.yield %s, %s : i16, i16\n} attributes {max_iter = 3}", p.emit("arith.subi %s, %%one : i16", n), inner(n, a))
			x = name + "#1"
		}
		values = append(values, x)
	}
	return values[len(values)-1]
}

func randomProgram(r *rand.Rand) string {
	p := &program{Rand: r}
	p.line(`func.func @f(%%k: i16, %%x: i16 {secret.secret}, %%y: i16 {secret.secret}, %%t: tensor<4xi16>) -> (i16, memref<4xi16>) {
%%zero = arith.constant 0 : i16
%%one = arith.constant 1 : i16
%%three = arith.constant 3 : i16
%%c1 = arith.constant 1 : index
%%buffer = memref.alloc() : memref<4xi16>`)
	p.line("return %s, %%buffer : i16, memref<4xi16>\n}", p.block([]string{"%one", "%x", "%k", "%y"}, 2+r.IntN(6), 0))
	return p.String()
}

// leak finds an op whose control flow or place in memory depends on a secret.
func leak(m *ir.Module) *ir.Op {
	facts := secretness.Analyze(m)
	for op := range m.Top.Walk() {
		indices := map[string]int{"tensor.extract": 1, "memref.load": 1, "tensor.insert": 2, "memref.store": 2}[op.Name()]
		if facts.Any(secretness.Controls(op)) || indices > 0 && facts.Any(op.Operands()[indices:]) {
			return op
		}
	}
	return nil
}

func TestRandomProgramsKeepTheirResults(t *testing.T) {
	for seed := range uint64(120) {
		r := rand.New(rand.NewPCG(seed, 1))
		text := randomProgram(r)
		source := golden.Parse(t, text)
		for _, flags := range []string{
			"--convert-to-data-oblivious",
			"--wrap-generic --convert-to-data-oblivious --secret-distribute-generic --canonicalize --cse",
			"--convert-to-data-oblivious --reconcile-mixed-secretness-iter-args --full-loop-unroll --forward-insert-to-extract --sccp",
			"--wrap-generic --secret-distribute-generic --reconcile-mixed-secretness-iter-args --secret-merge-adjacent-generics --canonicalize",
			"--reconcile-mixed-secretness-iter-args=strategy=encrypt --secret-distribute-generic --secret-forget-secrets",
		} {
			m, err := pass.Run(t.Context(), source, pass.Inputs{}, strings.Fields(flags)...)
			if err != nil {
				t.Fatalf("%s: %v, in:\n%s", flags, err, text)
			}
			if op := leak(m); op != nil && strings.Contains(flags, "oblivious") {
				t.Fatalf("after %s, %s at %s still depends on a secret, in:\n%s", flags, op.Name(), op.Pos, text)
			}
			for op := range m.Top.Walk() {
				if op.Def == secret.Generic && strings.HasSuffix(flags, "--cse") && op.Body().First() != op.Body().Last() && secret.OnlyOp(op) == nil {
					t.Fatalf("after %s a generic holds several ops, in:\n%s", flags, text)
				}
			}
			for range 4 {
				json := fmt.Sprintf("[%d, %d, %d, [2, 0, 7, 1]]", r.IntN(7)-1, r.IntN(7)-1, r.IntN(7)-1)
				want, _ := golden.Eval(t, source, golden.Args(t, source, json))
				if got, _ := golden.Eval(t, m, golden.Args(t, m, json)); eval.Compare(got, want).Size != 0 {
					t.Fatalf("%s change the results on %s of:\n%s", flags, json, text)
				}
			}
		}
	}
}

func TestSampleArgumentsBeyondStatedLimitsAreRefused(t *testing.T) {
	for name, args := range map[string][2]string{
		"convert-secret-for-to-static-for":   {"[[1, 1, 1, 1, 1, 1, 1, 1], 8]", "[[1, 1, 1, 1, 1, 1, 1, 1], 9]"},
		"convert-secret-while-to-static-for": {"[1]", "[0]"},
	} {
		m := golden.Parse(t, pass.Lookup(name).Example)
		if _, err := pass.Run(t.Context(), m, pass.Inputs{Args: golden.Args(t, m, args[0])}, "--"+name); err != nil {
			t.Errorf("%s refuses %s: %v", name, args[0], err)
		}
		_, err := pass.Run(t.Context(), m, pass.Inputs{Args: golden.Args(t, m, args[1])}, "--"+name)
		if fault, ok := errors.AsType[*diag.Error](err); !ok || fault.Cause != diag.OutOfRange {
			t.Errorf("%s on %s gives %v", name, args[1], err)
		}
	}
}
