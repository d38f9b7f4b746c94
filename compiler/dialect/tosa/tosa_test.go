package tosa_test

import (
	"errors"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"fhelab/compiler/diag"
	_ "fhelab/compiler/dialect/all"
	"fhelab/compiler/eval"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
	"fhelab/internal/golden"
)

func TestSpellingsSinceVersionOneAreTheSameOp(t *testing.T) {
	const types = " : (tensor<2xf32>) -> tensor<2xf32>\nreturn }"
	var first *ir.Module
	for _, op := range []string{
		`tosa.clamp %x {min_val = 0.0 : f32, max_val = 6.0 : f32, nan_mode = IGNORE}`,
		`tosa.clamp %x {min_val = 0.0 : f32, max_val = 6.0 : f32, nan_mode = "IGNORE"}`,
		`tosa.clamp %x min_val(0.0 : f32) max_val(6.0 : f32) nan_mode<IGNORE>`,
		`"tosa.clamp"(%x) <{min_val = 0.0 : f32, max_val = 6.0 : f32, nan_mode = #tosa.nan_mode<IGNORE>}>`,
	} {
		m := golden.RoundTrip(t, golden.Parse(t, "func.func @f(%x: tensor<2xf32>) {\n%y = "+op+types))
		if first == nil {
			first = m
		} else if !ir.Identical(first, m) {
			t.Errorf("%s reads as\n%s", op, syntax.Print(m))
		}
	}
}

const operands = `func.func @f(%v: tensor<3xi32>, %w: tensor<2xi32>, %b: tensor<3xi8>, %f: tensor<3xf32>, %image: tensor<1x2x2x1xi8>) {
%zero = tosa.const values(dense<0> : tensor<1xi8>) : () -> tensor<1xi8>
%s = tosa.const_shape values(dense<2> : tensor<1xindex>) : () -> !tosa.shape<1>
%r = `

func TestFaultsAreNamed(t *testing.T) {
	const vector, scale = " : (tensor<3xi32>) -> tensor<3xi8>", "tosa.rescale %v {scale32 = true, double_round = true, "
	for op, want := range map[string]string{
		"tosa.add %v, %w : (tensor<3xi32>, tensor<2xi32>) -> tensor<3xi32>":                                                   "cannot broadcast the shapes [3] and [2]",
		"tosa.add %v, %b : (tensor<3xi32>, tensor<3xi8>) -> tensor<3xi32>":                                                    "operands of one element type",
		"tosa.abs %v : (tensor<3xi32>) -> tensor<4xi32>":                                                                      "shape [3], which is no tensor<4xi32>",
		"tosa.abs %v {foo = IGNORE} : (tensor<3xi32>) -> tensor<3xi32>":                                                       "cannot be the bare word IGNORE",
		"tosa.clz %f : (tensor<3xf32>) -> tensor<3xf32>":                                                                      "takes signed integers, not f32",
		"tosa.reduce_sum %v axis(1) : (tensor<3xi32>) -> tensor<1xi32>":                                                       "has the axis 1, but its operand has rank 1",
		"tosa.reduce_sum %v axes(0) : (tensor<3xi32>) -> tensor<1xi32>":                                                       "has no attribute 'axes'",
		"tosa.reshape %v, %s : (tensor<3xi32>, !tosa.shape<1>) -> tensor<2xi32>":                                              "cannot give 3 elements the shape [2]",
		"tosa.slice %v, %s, %s : (tensor<3xi32>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<2xi32>":                            "reaches to 4 along axis 0",
		"tosa.negate %b, %zero : (tensor<3xi8>, tensor<1xi8>) -> tensor<3xi8>":                                                "needs all of the operands [input_zp output_zp]",
		"tosa.negate %b {input1_zp = 128 : i32} : (tensor<3xi8>) -> tensor<3xi8>":                                             "cannot have 128 for 'input_zp'",
		"tosa.table %b, %b : (tensor<3xi8>, tensor<3xi8>) -> tensor<3xi8>":                                                    "a table of 256 entries",
		"tosa.clamp %b min_val(3 : i8) max_val(2 : i8) : (tensor<3xi8>) -> tensor<3xi8>":                                      "lower bound, 3, above",
		"tosa.maximum %f, %f nan_mode<QUIET> : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>":                               "'QUIET' is no nan_mode",
		"tosa.const values(dense<1> : tensor<2xi8>) : () -> tensor<2xi32>":                                                    "needs dense 'values' of type tensor<2xi32>",
		"tosa.identity %b : (tensor<3xi8>) -> tensor<3x!quant.uniform<f32, 0.5>>":                                             "needs an integer storage type",
		scale + "per_channel = true, multiplier = [1], shift = [3]}" + vector:                                                 "needs 3 numbers in 'multiplier', not 1",
		scale + "per_channel = false, multiplier = [1], shift = [64]}" + vector:                                               "shift 64",
		"tosa.max_pool2d %image kernel([3, 1]) stride([1, 1]) pad([0, 0, 0, 0]) : (tensor<1x2x2x1xi8>) -> tensor<1x1x2x1xi8>": "does not fit in its input",
	} {
		if _, err := syntax.Parse(t.Context(), diag.NewSource("in.mlir", operands+op+"\nreturn }")); err == nil ||
			!strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "in.mlir:4:") {
			t.Errorf("%s gives the error %v, want one with %q", op, err, want)
		}
	}
}

func TestWhatTheSpecificationLeavesUndefinedEndsTheRun(t *testing.T) {
	for op, args := range map[string]string{"logical_left_shift": "[[1], [32]]", "intdiv": "[[1], [0]]", "div": "[[-2147483648], [-1]]"} {
		m := golden.Parse(t, strings.NewReplacer("OP", op, "T", "tensor<1xi32>").Replace("func.func @f(%a: T, %b: T) -> T {\n%r = tosa.OP %a, %b : (T, T) -> T\nreturn %r : T }"))
		_, _, err := eval.Plain(t.Context(), m, "", golden.Args(t, m, args))
		if fault := new(diag.Error); !errors.As(err, &fault) || fault.Cause != diag.OutOfRange {
			t.Errorf("%s on %s gives the error %v", op, args, err)
		}
	}
}

// Each op's example, with a number or a type changed, is refused or runs; it never finds a bug.
func TestDamagedExamples(t *testing.T) {
	random, parts := rand.New(rand.NewPCG(1, 1)), regexp.MustCompile(`[if]\d+|-?\d+`)
	numbers, types := strings.Fields("0 1 2 3 -1 -2 64 300"), strings.Fields("i1 i8 ui8 i16 i32 i64 f16 f32 index")
	for _, def := range ir.Defs() {
		if def.Dialect() != "tosa" || interp.Examples(def) == nil {
			continue
		}
		example := interp.Examples(def)[0].Program()
		for range 150 {
			found := parts.FindAllStringIndex(example, -1)
			at, choices := found[random.IntN(len(found))], numbers
			if example[at[0]] > '9' {
				choices = types
			}
			old, with := example[at[0]:at[1]], choices[random.IntN(len(choices))]
			text := example[:at[0]] + with + example[at[1]:]
			if random.IntN(2) == 0 {
				text = strings.NewReplacer("<"+old+"x", "<"+with+"x", "x"+old+"x", "x"+with+"x", "x"+old+">", "x"+with+">").Replace(example)
			}
			m, err := syntax.Parse(t.Context(), diag.NewSource("in.mlir", "func.func @f() {\n"+text+"\nreturn }"))
			if err == nil {
				_, _, err = eval.Plain(t.Context(), m, "", nil)
			}
			if err != nil && strings.Contains(err.Error(), "internal error") {
				t.Fatalf("%s\n%v", text, err)
			}
		}
	}
}
