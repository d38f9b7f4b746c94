package linalg_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"fhelab/compiler/dialect/affine"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/linalg"
	_ "fhelab/compiler/dialect/memref"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/eval"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/internal/golden"
)

func randomArgs(m *ir.Module) (args []interp.Value) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, t := range fn.Type(fn.All(m)[0]).Inputs() {
		values := num.New(t.Kind(), t.Shape())
		for i := range values.Len() {
			if t.Elem().IsFloat() {
				values.Set(i, t.Elem().Format().Round(random.NormFloat64()))
			} else {
				values.Set(i, ir.IntAttr(random.Int64(), t.Elem()).Value)
			}
		}
		if args = append(args, values); !t.IsShaped() {
			args[len(args)-1] = values.At(0)
		}
	}
	return args
}

// applied is a function that applies an op to its arguments, of which the last is the output.
func applied(head, body string, types ...string) string {
	var params, names []string
	for i, t := range types {
		params, names = append(params, fmt.Sprintf("%%a%d: %s", i, t)), append(names, fmt.Sprint("%a", i))
	}
	last := len(types) - 1
	return fmt.Sprintf("func.func @f(%s) -> %s {\n%%r = linalg.%s ins(%s : %s) outs(%s : %[2]s) %[7]s -> %[2]s\nreturn %%r : %[2]s\n}",
		strings.Join(params, ", "), types[last], head, strings.Join(names[:last], ", "), strings.Join(types[:last], ", "), names[last], body)
}

// toLoops lowers an op with one output as a pass would, through View alone.
func toLoops(op *ir.Op) {
	s, _ := linalg.View(op)
	var nest func(b *ir.Builder, point []*ir.Value, out *ir.Value) *ir.Value
	nest = func(b *ir.Builder, point []*ir.Value, out *ir.Value) *ir.Value {
		if len(point) < len(s.Ranges) {
			return affine.NewFor(b, 0, s.Ranges[len(point)], 1, []*ir.Value{out}, func(b *ir.Builder, i *ir.Value, carried []*ir.Value) []*ir.Value {
				return []*ir.Value{nest(b, append(point, i), carried[0])}
			}).Result()
		}
		elements := append(slices.Clone(s.Inputs), out)
		for i, operand := range elements {
			if operand.Type.IsShaped() {
				elements[i] = tensor.NewExtract(b, operand, affine.Expand(b, s.Maps[i], point)...)
			}
		}
		element := s.Body(b, elements, func(dim int) *ir.Value { return point[dim] })[0]
		return tensor.NewInsert(b, element, out, affine.Expand(b, s.Maps[len(s.Inputs)], point)...)
	}
	op.Replace(nest(ir.Before(op), nil, s.Outputs[0]))
}

func generic(maps, iterators string) string {
	list := "affine_map<(i, j) -> (" + strings.ReplaceAll(maps, "; ", ")>, affine_map<(i, j) -> (") + ")>"
	return `generic {indexing_maps = [` + list + `], iterator_types = ["parallel", "` + iterators + `"]}`
}

func TestEveryWayToRunAgreesWithLoopsBitForBit(t *testing.T) {
	const window = " {strides = dense<[2, 1]> : vector<2xi64>, dilations = dense<[1, 2]> : vector<2xi64>}"
	const weigh = `{ ^bb0(%x: i16, %out: i16):
  %i = linalg.index 0 : index
  %j = linalg.index 1 : index
  %d = arith.subi %i, %j : index
  %w = arith.index_cast %d : index to i16
  %p = arith.muli %out, %w : i16
  %s = arith.subi %x, %p : i16
  linalg.yield %s : i16 }`
	for _, text := range []string{
		applied("matmul", "", "tensor<3x17xf32>", "tensor<17x4xf32>", "tensor<3x4xf32>"),
		applied("matmul", "", "tensor<3x9xf16>", "tensor<9x4xf16>", "tensor<3x4xf16>"),
		applied("matmul", "", "tensor<3x2xi1>", "tensor<2x4xi1>", "tensor<3x4xi1>"),
		applied("matmul", "", "tensor<3x0xi8>", "tensor<0x4xi8>", "tensor<3x4xi8>"),
		applied("matmul {cast = #linalg.type_fn<cast_unsigned>}", "", "tensor<3x5xi8>", "tensor<5x4xi64>", "tensor<3x4xi16>"),
		applied("matvec", "", "tensor<3x5xi8>", "tensor<5xf32>", "tensor<3xf64>"),
		applied("dot", "", "tensor<5xi100>", "tensor<5xi100>", "tensor<i100>"),
		applied("quantized_matmul", "", "tensor<3x5xi8>", "tensor<5x4xi8>", "i32", "i32", "tensor<3x4xi32>"),
		applied("conv_2d_nchw_fchw"+window, "", "tensor<2x3x8x7xf32>", "tensor<4x3x3x2xf32>", "tensor<2x4x3x5xf32>"),
		applied("pooling_nhwc_sum"+window, "", "tensor<2x8x7x3xf32>", "tensor<3x2xf32>", "tensor<2x3x5x3xf32>"),
		applied("pooling_nhwc_max"+window, "", "tensor<2x8x7x3xi8>", "tensor<3x2xi8>", "tensor<2x3x5x3xi8>"),
		applied(generic("2 - i, j; j, i", "parallel"), weigh, "tensor<3x4xi16>", "tensor<4x3xi16>"),
		applied(generic("i, j; i", "reduction"), weigh, "tensor<3x4xi16>", "tensor<3xi16>"),
		applied(generic("(i + j) mod 3; i, j", "parallel"), weigh, "tensor<3xi16>", "tensor<3x4xi16>"),
		applied(generic("i, j; i + j", "reduction"), weigh, "tensor<3x4xi16>", "tensor<6xi16>"),
		applied(generic("j; i, j", "parallel"), "{ ^bb0(%x: index, %o: index): %i = linalg.index 0 : index linalg.yield %i : index }",
			"tensor<4xindex>", "tensor<3x4xindex>"),
	} {
		m := golden.Parse(t, text)
		args := randomArgs(m)
		got, _ := golden.Eval(t, m, args)
		machine := interp.New(t.Context(), m)
		machine.Observe = func(*interp.Call) {}
		observed, err := machine.Invoke(fn.All(m)[0], args)
		toLoops(fn.All(m)[0].Body().First())
		want, _ := golden.Eval(t, golden.RoundTrip(t, m), args)
		if err != nil || !num.Same(got[0], want[0]) || !num.Same(observed[0], want[0]) {
			t.Errorf("%s\ngives %v, observed %v (%v), and as loops %v", text, got[0], observed, err, want[0])
		}
	}
}

func TestOutputsMayBeViewsOfBuffers(t *testing.T) {
	golden.Expect(t, golden.Parse(t, `func.func @f(%a: memref<2x2xi8>, %x: memref<2xi8>) -> memref<2x2xi8> {
  %out = memref.alloc() : memref<2x2xi8>
  %column = memref.subview %out[0, 1] [2, 1] [1, 1] : memref<2x2xi8> to memref<2xi8, strided<[2], offset: 1>>
  linalg.matvec ins(%a, %x : memref<2x2xi8>, memref<2xi8>) outs(%column : memref<2xi8, strided<[2], offset: 1>>)
  return %out : memref<2x2xi8>
}`), "[[[1, 2], [3, 4]], [5, 6]]", "[[[0, 17], [0, 39]]]", 0)
}

func TestExpandedSoftmaxDoesNotOverflow(t *testing.T) {
	m := golden.Parse(t, "func.func @f(%x: tensor<2x2xf32>) -> tensor<2x2xf32> { return %x : tensor<2x2xf32> }")
	end := fn.All(m)[0].Body().Last()
	end.SetOperand(0, linalg.ExpandSoftmax(ir.Before(end), end.Operand(0), 0))
	golden.Expect(t, golden.RoundTrip(t, m), "[[[1, 900], [2, 900]]]", "[[[0.2689414, 0.5], [0.7310586, 0.5]]]", 1e-6)
}

func TestALongProductCanBeInterrupted(t *testing.T) {
	m := golden.Parse(t, applied("conv_1d", "", "tensor<2000000xf32>", "tensor<1000000xf32>", "tensor<1000000xf32>"))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var args []interp.Value
	for _, arg := range fn.All(m)[0].Body().Args {
		args = append(args, arg.Type.Zero())
	}
	if _, _, err := eval.Plain(ctx, m, "", args); !errors.Is(err, context.Canceled) {
		t.Fatalf("the error is %v", err)
	}
}

// leNet writes LeNet-5 in the ops that torch-mlir exports it in.
func leNet() string {
	var text strings.Builder
	count, last, lastType := 0, "%image", "tensor<1x1x32x32xf32>"
	step := func(shape, op, weights string) {
		count++
		t := "tensor<" + shape + "xf32>"
		fmt.Fprintf(&text, "%%e%d = tensor.empty() : %s\n", count, t)
		if weights != "" {
			weights = "tensor<" + weights + "xf32>"
			fmt.Fprintf(&text, "%%w%d = arith.constant dense_resource<__elided__> : %s\n", count, weights)
			last, lastType = fmt.Sprint(last, ", %w", count), lastType+", "+weights
		}
		head, body, _ := strings.Cut(op, "|")
		fmt.Fprintf(&text, "%%v%d = linalg.%s ins(%s : %s) outs(%%e%[1]d : %[5]s) %s -> %[5]s\n", count, head, last, lastType, t, body)
		last, lastType = fmt.Sprintf("%%v%d", count), t
	}
	each := func(shape, body string) {
		rank := strings.Count(shape, "x") + 1
		step(shape, fmt.Sprintf(`generic {indexing_maps = [%s, %[1]s], iterator_types = ["parallel"%s]}|{ ^bb0(%%x: f32, %%o: f32): %s : f32 linalg.yield %%y : f32 }`,
			ir.Text(ir.IdentityMap(rank)), strings.Repeat(`, "parallel"`, rank-1), body), "")
	}
	const relu = "%c = arith.cmpf ugt, %x, %zero : f32 %y = arith.select %c, %x, %zero"
	for _, layer := range [][3]string{{"1x6x28x28", "6x1x5x5", "1x6x14x14"}, {"1x16x10x10", "16x6x5x5", "1x16x5x5"}} {
		step(layer[0], "conv_2d_nchw_fchw", layer[1])
		each(layer[0], relu)
		step(layer[2], "pooling_nchw_sum {strides = dense<2> : vector<2xi64>}", "2x2")
		each(layer[2], "%y = arith.divf %x, %four")
	}
	fmt.Fprintf(&text, "%%flat = tensor.collapse_shape %s [[0], [1, 2, 3]] : %s into tensor<1x400xf32>\n", last, lastType)
	last, lastType = "%flat", "tensor<1x400xf32>"
	for _, layer := range [][2]string{{"1x120", "400x120"}, {"1x84", "120x84"}, {"1x10", "84x10"}} {
		step(layer[0], "matmul", layer[1])
		each(layer[0], relu)
	}
	return fmt.Sprintf("func.func @f(%%image: tensor<1x1x32x32xf32>) -> %s {\n%%zero = arith.constant 0.0 : f32\n%%four = arith.constant 4.0 : f32\n%sreturn %s : %[1]s\n}",
		lastType, &text, last)
}

func BenchmarkLeNet(b *testing.B) {
	m := golden.Parse(b, leNet())
	args := randomArgs(m)
	for b.Loop() {
		golden.Eval(b, m, args)
	}
}
