package packing_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/eval"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/pass"
	"fhelab/internal/golden"
	"fhelab/passes/packing"
)

// weights gives a constant whose elements differ, and are no whole numbers.
func weights(rows, columns int) string {
	lines := make([]string, rows)
	for i := range lines {
		row := make([]string, columns)
		for j := range row {
			row[j] = fmt.Sprintf("%.3f", float64((i*37+j*101)%97-48)/1000+0.0005)
		}
		lines[i] = "[" + strings.Join(row, ",") + "]"
	}
	return fmt.Sprintf("arith.constant dense<[%s]> : tensor<%dx%dxf32>", strings.Join(lines, ","), rows, columns)
}

// layers chains matrix products of these sizes, with a square between each two if asked.
func layers(square bool, sizes ...int) string {
	vector := func(size int) string { return fmt.Sprintf("tensor<%dxf32>", size) }
	body, last := "", "%x"
	for i, size := range sizes[1:] {
		if square && i > 0 {
			body += fmt.Sprintf("%%s%d = arith.mulf %s, %[2]s : %s\n", i, last, vector(sizes[i]))
			last = fmt.Sprintf("%%s%d", i)
		}
		body += fmt.Sprintf("%%w%d = %s\n%%z%[1]d = arith.constant dense<0.0> : %[3]s\n", i, weights(size, sizes[i]), vector(size))
		body += fmt.Sprintf("%%y%d = linalg.matvec ins(%%w%[1]d, %s : tensor<%dx%dxf32>, %s) outs(%%z%[1]d : %[6]s) -> %[6]s\n",
			i, last, size, sizes[i], vector(sizes[i]), vector(size))
		last = fmt.Sprintf("%%y%d", i)
	}
	result := vector(sizes[len(sizes)-1])
	return fmt.Sprintf("func.func @f(%%x: %s {secret.secret}) -> %s {\n%sreturn %s : %[2]s\n}", vector(sizes[0]), result, body, last)
}

const horner = `func.func @f(%x: tensor<5xf32> {secret.secret}) -> tensor<5xf32> {
  %c = arith.constant dense<0.5> : tensor<5xf32>
  %y = affine.for %i = 0 to 15 iter_args(%p = %c) -> (tensor<5xf32>) {
    %px = arith.mulf %p, %x : tensor<5xf32>
    %next = arith.addf %px, %c : tensor<5xf32>
    affine.yield %next : tensor<5xf32>
  }
  return %y : tensor<5xf32>
}`

const pooled = `func.func @f(%x: tensor<1x3x6x10xf32> {secret.secret}) -> tensor<1x3x3x5xf32> {
  %window = tensor.empty() : tensor<2x2xf32>
  %zero = arith.constant dense<0.0> : tensor<1x3x3x5xf32>
  %y = linalg.pooling_nchw_sum {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>}
    ins(%x, %window : tensor<1x3x6x10xf32>, tensor<2x2xf32>) outs(%zero : tensor<1x3x3x5xf32>) -> tensor<1x3x3x5xf32>
  return %y : tensor<1x3x3x5xf32>
}`

const secretMatrices = `func.func @f(%a: tensor<6x8xf32> {secret.secret}, %b: tensor<8x5xf32> {secret.secret}) -> tensor<6x5xf32> {
  %zero = arith.constant dense<0.0> : tensor<6x5xf32>
  %c = linalg.matmul ins(%a, %b : tensor<6x8xf32>, tensor<8x5xf32>) outs(%zero : tensor<6x5xf32>) -> tensor<6x5xf32>
  return %c : tensor<6x5xf32>
}`

const variance = `func.func @f(%x: tensor<20xf32> {secret.secret}) -> f32 {
  %zero = arith.constant 0.0 : f32
  %count = arith.constant 20.0 : f32
  %sum = affine.for %i = 0 to 20 iter_args(%s = %zero) -> f32 {
    %e = tensor.extract %x[%i] : tensor<20xf32>
    %next = arith.addf %e, %s : f32
    affine.yield %next : f32
  }
  %mean = arith.divf %sum, %count : f32
  %squares = affine.for %i = 0 to 20 iter_args(%s = %zero) -> f32 {
    %e = tensor.extract %x[%i] : tensor<20xf32>
    %d = arith.subf %e, %mean : f32
    %square = arith.mulf %d, %d : f32
    %next = arith.addf %square, %s : f32
    affine.yield %next : f32
  }
  return %squares : f32
}`

// The limits are those of the textbook methods: 2*sqrt(diagonals) - 2 rotations, and one for each halving.
func TestCountsMeetTheTextbook(t *testing.T) {
	for _, c := range []struct {
		name, text               string
		rotations, plain, levels int
	}{
		{"square matrix", layers(false, 256, 256), 30, 32, 1},
		{"wide matrix", layers(false, 500, 12), 6 + 5, 16, 1},
		{"tall matrix", layers(false, 16, 200), 6, 16, 1},
		{"two matrices fuse", layers(false, 60, 50, 4), 2 + 4, 4, 1},
		{"network", layers(true, 100, 64, 8), 15 + 7, 64 + 8, 3},
		{"pooling", pooled, 2, 0, 0},
		{"secret matrices", secretMatrices, 3, 0, 1},
		{"variance", variance, 5 + 5, 2, 3},
		{"Horner's rule", horner, 0, 16, 4},
	} {
		source := golden.Parse(t, c.text)
		args, err := eval.RandomArgs(fn.Type(fn.All(source)[0]).Inputs(), 1, 1)
		if err != nil {
			t.Fatal(err)
		}
		want, _ := golden.Eval(t, source, args)
		got, stats := golden.Eval(t, golden.Compile(t, source, "--mlir-to-ckks"), args)
		if gap := eval.Compare(got, want); gap.Size > 1e-5 || stats.Rotations > c.rotations || stats.PlainMultiplications > c.plain || stats.Depth > c.levels {
			t.Errorf("%s: off by %g, with %+v", c.name, gap.Size, stats)
		}
	}
}

func TestSlotsOfNamesWhatEachSlotHolds(t *testing.T) {
	source := golden.Parse(t, layers(true, 5, 3, 2))
	if _, err := packing.SlotsOf(t.Context(), fn.All(source)[0].Body().Args[0]); err == nil || !strings.Contains(err.Error(), "not packed yet") {
		t.Errorf("before packing: %v", err)
	}
	args := golden.Args(t, source, "[[0.9, -0.7, 0.5, 0.3, -0.2]]")
	for _, flags := range [][]string{{"--convert-to-ciphertext-semantics"}, {"--convert-to-ciphertext-semantics", "--wrap-generic"}} {
		m := golden.Compile(t, source, flags...)
		want, got := namedValues(t, source, args), namedValues(t, m, args)
		for _, name := range []string{"y0", "s1", "y1"} {
			slots, err := packing.SlotsOf(t.Context(), got[name].value)
			if err != nil || !slices.Contains(slots.Elements, len(want[name].numbers)-1) {
				t.Fatalf("%v, %%%s: %v, %v", flags, name, slots, err)
			}
			for slot, element := range slots.Elements {
				if element >= 0 && fmt.Sprintf("%.5f", got[name].numbers[slot]) != fmt.Sprintf("%.5f", want[name].numbers[element]) {
					t.Errorf("%v: slot %d of %%%s does not hold element %d", flags, slot, name, element)
				}
			}
		}
	}
}

type observed struct {
	value   *ir.Value
	numbers []float64
}

func namedValues(t *testing.T, m *ir.Module, args []interp.Value) map[string]observed {
	seen, machine := map[string]observed{}, interp.New(t.Context(), m)
	machine.Observe = func(c *interp.Call) {
		if tensor, ok := c.Out[0].(*num.Tensor); ok {
			seen[c.Op.Result().Name] = observed{c.Op.Result(), tensor.Floats()}
		}
	}
	entry, err := eval.FindEntry(m, "")
	if err == nil {
		_, err = entry.Run(machine, args)
	}
	if err != nil {
		t.Fatal(err)
	}
	return seen
}

func TestHEIRsOptionsAreAcceptedWithANotice(t *testing.T) {
	var notices string
	ctx := diag.Listen(t.Context(), diag.Listener{Notice: func(text string) { notices += text }})
	_, err := pass.Run(ctx, golden.Parse(t, horner), pass.Inputs{}, "--torch-linalg-to-ckks=min-slot-count=1024 unroll-fhe-kernel-loops=true "+
		"greedy-modulus-switch-after-mul=true greedy-level-budget=40 first-mod-bits=60 scaling-mod-bits=40 ciphertext-degree=1024 entry-function=f")
	if want := "ignoring HEIR's unroll-fhe-kernel-loops, greedy-modulus-switch-after-mul, greedy-level-budget"; err != nil || !strings.Contains(notices, want) {
		t.Errorf("got %v, and the notices %q", err, notices)
	}
}
