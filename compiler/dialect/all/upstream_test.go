package all_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"fhelab/compiler/eval"
	"fhelab/compiler/ir"
	"fhelab/compiler/rewrite"
	"fhelab/compiler/syntax"
	"fhelab/internal/golden"
)

const (
	upstreamHeader = `func.func @f(%t: tensor<4xi16>, %x: i16, %i: index) -> tensor<4xi16> {
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c4 = arith.constant 4 : index
%odd = arith.trunci %x : i16 to i1
`
	upstreamArgs = "[[1, 2, 3, 4], 9, 2]"
)

// onFour makes a function of ops, written with T for tensor<4xi16>, whose result is %r.
func onFour(t *testing.T, ops string) *ir.Module {
	return golden.Parse(t, upstreamHeader+strings.ReplaceAll(ops+"\nreturn %r : T\n}", "T", "tensor<4xi16>"))
}

func TestUpstreamRunErrorsSayWhatIsWrong(t *testing.T) {
	const memory = "%m = memref.alloc() : memref<2xi16>\n"
	for _, c := range [][2]string{
		{"%y = tensor.extract %t[%c4] : T", "6:6: error: 'tensor.extract' is out of bounds: the index is [4], and the shape is [4]"},
		{"%n = arith.subi %c0, %i : index\n%y = tensor.insert %x into %t[%n] : T", "the index is [-2]"},
		{"%y = tensor.extract_slice %t[%i] [2] [2] : T to tensor<2xi16>", "the slice has offsets [2], sizes [2] and strides [2], and the shape is [4]"},
		{"%e = tensor.empty(%i) : tensor<?xi16>\n%y = tensor.cast %e : tensor<?xi16> to T", "gives the shape [2], which tensor<4xi16> cannot have"},
		{"%e = tensor.empty(%i) : tensor<?xi16>\n%y = linalg.copy ins(%e : tensor<?xi16>) outs(%t : T) -> T", "to have size 2, to match operand 0, but it has 4"},
		{"%e = tensor.empty() : tensor<99999999999xi16>\n%y = tensor.insert %x into %e[%i] : tensor<99999999999xi16>", "needs 745 GB"},
		{memory + "affine.store %x, %m[%i] : memref<2xi16>", "'affine.store' is out of bounds: the index is [2], and the shape is [2]"},
		{memory + "%v = memref.reinterpret_cast %m to offset: [1], sizes: [2], strides: [1] : memref<2xi16> to memref<2xi16>", "the storage has 2 elements"},
		{"scf.for %k = %c0 to %c4 step %c0 { }", "needs a positive step, not 0"},
		{"%no = arith.cmpi eq, %i, %c0 : index\ncf.assert %no, \"i must be 0\"", "'cf.assert' failed: i must be 0"},
		{`"other.op"() : () -> ()`, "'other.op' cannot be run"},
	} {
		m := onFour(t, c[0]+"\n%r = tensor.empty() : T")
		if _, _, err := eval.Plain(t.Context(), m, "", golden.Args(t, m, upstreamArgs)); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%s\n got %v\nwant %s", c[0], err, c[1])
		}
	}
}

func TestAnEndlessLoopCanBeInterrupted(t *testing.T) {
	m := onFour(t, "%r = scf.while (%a = %t) : (T) -> T { scf.condition(%odd) %a : T } do { ^bb0(%b: T): scf.yield %b : T }")
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, _, err := eval.Plain(ctx, m, "", golden.Args(t, m, upstreamArgs)); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("the error is %v", err)
	}
}

func TestUpdatesInPlaceAreNeverSeen(t *testing.T) {
	const fresh, second = "%u = tensor.insert %x into %t[%c0] : T\n", "%v = tensor.insert %x into %u[%c1] : T\n"
	for _, c := range [][2]string{
		{second + "%r = arith.subi %v, %u : T", "[0, 7, 0, 0]"},
		{second + "%y = tensor.extract %u[%c1] : T\n%r = tensor.insert %y into %v[%i] : T", "[9, 9, 2, 4]"},
		{"%w = scf.if %odd -> T {\n" + second + "scf.yield %v : T } else { scf.yield %u : T }\n%r = arith.subi %w, %u : T", "[0, 7, 0, 0]"},
		{"%r = scf.if %odd -> T {\n" + second + "scf.yield %u : T } else { scf.yield %u : T }", "[9, 2, 3, 4]"},
		{"%w = tensor.cast %u : T to T\n" + second + "%r = arith.subi %v, %w : T", "[0, 7, 0, 0]"},
		{"%r = affine.for %k = 1 to 4 iter_args(%a = %t) -> T {\n%v = tensor.insert %x into %u[%k] : T\naffine.yield %v : T }", "[9, 2, 3, 9]"},
		{"%r = affine.for %k = 0 to 4 iter_args(%a = %u) -> T {\n%j = affine.apply affine_map<(k) -> (3 - k)>(%k)\n" +
			"%y = tensor.extract %u[%j] : T\n%v = tensor.insert %y into %a[%k] : T\naffine.yield %v : T }", "[4, 3, 2, 9]"},
	} {
		golden.Expect(t, onFour(t, fresh+c[0]), upstreamArgs, "["+c[1]+"]", 0)
	}
}

func TestLoopsOfInsertsTakeLinearMemory(t *testing.T) {
	const size = 10_000
	for _, body := range []string{
		"%next = tensor.insert %i into %t[%i] : T",
		"%old = tensor.extract %t[%i] : T\n%part = tensor.splat %old : tensor<1xindex>\n%next = tensor.insert_slice %part into %t[%i] [1] [1] : tensor<1xindex> into T",
		"%odd = arith.index_cast %i : index to i1\n%next = scf.if %odd -> T { %u = tensor.insert %i into %t[%i] : T scf.yield %u : T } else { scf.yield %t : T }",
		"%next = affine.for %j = 0 to 2 iter_args(%u = %t) -> T { %v = tensor.insert %j into %u[%i] : T affine.yield %v : T }",
	} {
		m := golden.Parse(t, strings.ReplaceAll(fmt.Sprintf(`func.func @f() -> T {
  %%empty = tensor.empty() : T
  %%r = affine.for %%i = 0 to %d iter_args(%%t = %%empty) -> T { %s affine.yield %%next : T }
  return %%r : T
}`, size, body), "T", fmt.Sprintf("tensor<%dxindex>", size)))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		golden.Eval(t, m, nil)
		runtime.ReadMemStats(&after)
		if perTrip := (after.TotalAlloc - before.TotalAlloc) / size; perTrip > size/2 {
			t.Errorf("%s\nallocates %d bytes a trip", body, perTrip)
		}
	}
}

func TestUpstreamSimplificationsKeepTheAnswer(t *testing.T) {
	const half = "tensor<2xi16>"
	for _, c := range []struct{ ops, left, want string }{
		{"%u = tensor.insert %x into %t[%i] : T\n%y = tensor.extract %u[%i] : T\n%r = tensor.splat %y : T", "tensor.splat", "[9, 9, 9, 9]"},
		{"%y = tensor.extract %t[%i] : T\n%r = tensor.insert %y into %t[%i] : T", "", "[1, 2, 3, 4]"},
		{"%y = tensor.extract %t[%i] : T\n%r = tensor.insert %y into %t[%c0] : T", "tensor.extract tensor.insert", "[3, 2, 3, 4]"},
		{"%y = tensor.extract %t[%i] : T\n%u = tensor.from_elements %y, %x : " + half + "\n%z = tensor.extract %u[%c1] : " + half +
			"\n%r = tensor.splat %z : T", "tensor.splat", "[9, 9, 9, 9]"},
		{"%r = tensor.extract_slice %t[%c0] [4] [%c1] : T to T", "", "[1, 2, 3, 4]"},
		{"%r = tensor.extract_slice %t[3] [4] [-1] : T to T", "tensor.extract_slice", "[4, 3, 2, 1]"},
		{"%u = tensor.extract_slice %t[%i] [2] [1] : T to " + half + "\n%r = tensor.insert_slice %u into %t[%i] [2] [1] : " + half + " into T", "", "[1, 2, 3, 4]"},
		{"%u = tensor.expand_shape %t [[0, 1]] output_shape [2, 2] : T into tensor<2x2xi16>\n%r = tensor.collapse_shape %u [[0, 1]] : tensor<2x2xi16> into T", "", "[1, 2, 3, 4]"},
		{"%e = tensor.empty() : T\n%r = linalg.transpose ins(%t : T) outs(%e : T) permutation = [0]", "", "[1, 2, 3, 4]"},
		{"%r = affine.for %k = 3 to 3 iter_args(%a = %t) -> T { %v = arith.addi %a, %a : T affine.yield %v : T }", "", "[1, 2, 3, 4]"},
		{"%r = scf.for %k = %c1 to %c4 step %c4 iter_args(%a = %t) -> T { %v = tensor.insert %x into %a[%k] : T scf.yield %v : T }", "tensor.insert", "[1, 9, 3, 4]"},
		{"%y, %r = affine.for %k = %c1 to %c4 iter_args(%b = %x, %a = %t) -> (i16, T) { %v = tensor.insert %b into %a[%k] : T affine.yield %b, %v : i16, T }",
			"affine.for tensor.insert affine.yield(1)", "[1, 9, 9, 9]"},
		{"%no = arith.cmpi eq, %c0, %c1 : index\n%r = scf.if %no -> T { scf.yield %t : T } else { %v = tensor.splat %x : T scf.yield %v : T }", "tensor.splat", "[9, 9, 9, 9]"},
		{"%y, %r = scf.if %odd -> (i16, T) { scf.yield %x, %t : i16, T } else { %z = arith.addi %x, %x : i16 scf.yield %z, %t : i16, T }", "", "[1, 2, 3, 4]"},
		{"%m = memref.alloc() : memref<4xi16>\nmemref.store %x, %m[%i] : memref<4xi16>\nmemref.dealloc %m : memref<4xi16>\n%r = tensor.cast %t : T to T", "", "[1, 2, 3, 4]"},
	} {
		m := onFour(t, c.ops)
		golden.Expect(t, m, upstreamArgs, "["+c.want+"]", 0)
		if err := rewrite.Canonicalize(t.Context(), m.Top); err != nil {
			t.Fatal(err)
		}
		golden.Expect(t, golden.RoundTrip(t, m), upstreamArgs, "["+c.want+"]", 0)
		var left []string
		for op := range m.Body().First().Walk() {
			if op.Name() == "affine.yield" {
				left = append(left, fmt.Sprintf("%s(%d)", op.Name(), op.NumOperands()))
			} else if op.Def.Dialect() != "func" && !op.Def.Has(ir.ConstantLike) {
				left = append(left, op.Name())
			}
		}
		if strings.Join(left, " ") != c.left {
			t.Errorf("%s\nsimplifies to:\n%s", c.ops, syntax.Print(m))
		}
	}
}
