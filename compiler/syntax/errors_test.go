package syntax_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"fhelab/compiler/diag"
	_ "fhelab/compiler/dialect/all"
	"fhelab/compiler/syntax"
)

// refusal gives the error of a text as "line:column: message; hint".
func refusal(t *testing.T, text string) string {
	t.Helper()
	_, err := syntax.Parse(t.Context(), diag.NewSource("in.mlir", text))
	var placed *diag.Error
	if !errors.As(err, &placed) {
		t.Fatalf("the error is %v, for:\n%.300s", err, text)
	}
	return fmt.Sprintf("%d:%d: %s; %s", placed.Pos.Line(), placed.Pos.Column(), placed.Message, placed.Hint)
}

func TestErrorsGivePlaceAndCause(t *testing.T) {
	const header = "func.func @f(%value: i16, %i: index, %c: i1, %t: tensor<4xi16>, %w: tensor<2x3xi16>, %m: memref<4xi16>) {\n"
	for _, c := range [][2]string{
		{`%y = arith.addi %valeu, %value : i16`, "2:17: %valeu is not defined here; did you mean %value?"},
		{`%y = arith.adi %value, %value : i16`, "2:6: unknown op 'arith.adi'; did you mean arith.add"},
		{`%y = arith.addi %value, %value : i32`, "2:34: %value has type i16, but is used as i32"},
		{`%y = arith.addi %value %value : i16`, `2:24: expected ',', found "%value"`},
		{`%i = arith.constant 1 : index`, "2:1: %i is already defined"},
		{`%a, %b = arith.constant 1 : i8`, "2:1: 'arith.constant' has 1 results here, but 2 are named"},
		{`%y = arith.constant 300 : i8`, "2:21: 300 does not fit in i8"},
		{`%y = arith.constant dense<[1, 2]> : tensor<3xi8>`, "2:27: this list has 2 elements, but tensor<3xi8> needs 3"},
		{`%y = arith.constant dense<"0x0102"> : tensor<3xi8>`, "2:27: the data has 2 bytes"},
		{`%y = tensor.empty() : !missing`, "2:23: the alias !missing is not defined"},
		{`"a.b"() {note = "open} : () -> ()`, "2:17: the string has no closing quote"},
		{`cf.br ^next`, "2:1: branches between blocks are not supported; use scf.if"},
		{`%y = "arith.addi"(%value) : (i16) -> i16`, "2:6: 'arith.addi' cannot have 1 operands"},
		{`func.call @g() : () -> ()`, "2:1: 'func.call' names @g, which is no function"},
		{`%y = tensor.extract %w[%i] : tensor<2x3xi16>`, "2:6: 'tensor.extract' needs 2 indices for tensor<2x3xi16>, not 1"},
		{`%y = tensor.empty() : tensor<?xi16>`, "2:6: 'tensor.empty' needs one size for each ?"},
		{`%y = tensor.extract_slice %t[3] [2] [1] : tensor<4xi16> to tensor<2xi16>`, "2:6: 'tensor.extract_slice' has a slice that runs out of the bounds"},
		{`%y = tensor.extract_slice %t[0] [2] [1] : tensor<4xi16> to tensor<3xi16>`, "2:6: 'tensor.extract_slice' has sizes that give tensor<2xi16>, not tensor<3xi16>"},
		{`%y = tensor.collapse_shape %w [[1, 0]] : tensor<2x3xi16> into tensor<6xi16>`, "2:6: 'tensor.collapse_shape' needs groups that list the dimensions"},
		{`%y = tensor.concat dim(0) %t, %t : (tensor<4xi16>, tensor<4xi16>) -> tensor<7xi16>`, "2:6: 'tensor.concat' has operands that do not add up"},
		{`%y = affine.for %k = 0 to 4 iter_args(%a = %i) -> index { affine.yield %c : i1 }`, "2:59: 'affine.yield' gives (i1), but its 'affine.for' needs (index)"},
		{`affine.for %k = 0 to 4 { scf.yield }`, "2:26: 'scf.yield' cannot end a region of 'affine.for'"},
		{`affine.for %k = 0 to 4 step 0 { }`, "2:1: 'affine.for' needs a positive step"},
		{`%y = affine.apply affine_map<(a, b) -> (a + b)>(%i)`, "2:48: expected 2 dimensions in (...)"},
		{`%y = scf.if %c -> i1 { scf.yield %c : i1 }`, "2:6: 'scf.if' has results, so it needs an else region"},
		{`%y = linalg.matvec ins(%w, %t : tensor<2x3xi16>, tensor<4xi16>) outs(%t : tensor<4xi16>) -> tensor<4xi16>`,
			"2:6: 'linalg.matvec' needs dimension 0 of operand 1 to have size 3, to match operand 0, but it has 4"},
		{`%y = linalg.conv_1d ins(%t, %t : tensor<4xi16>, tensor<4xi16>) outs(%t : tensor<4xi16>) -> tensor<4xi16>`,
			"2:6: 'linalg.conv_1d' runs out of the bounds of dimension 0 of operand 0"},
		{`%y = linalg.exp ins(%t : tensor<4xi16>) outs(%t : tensor<4xi16>) -> tensor<4xi16>`, "2:6: 'linalg.exp' cannot compute on elements of the types (i16, i16)"},
		{`linalg.copy ins(%t : tensor<4xi16>) outs(%m : memref<4xi16>)`, "2:1: 'linalg.copy' needs its operands to be all tensors or all memrefs"},
		{`%y = linalg.index 0 : index`, "2:6: 'linalg.index' must stand in the body of a linalg op"},
		{`%y = memref.get_global @g : memref<4xi16>`, "2:6: 'memref.get_global' names @g, which is no memref.global"},
		{`%y = math.exp %value : i16`, "2:6: 'math.exp' needs 'operand' to be float"},
	} {
		if got := refusal(t, header+c[0]+"\nreturn\n}"); !strings.HasPrefix(got, c[1]) {
			t.Errorf("%s\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestLimitsAreRefusedAtOnce(t *testing.T) {
	const deep = 100_000
	doubling := "#a0 = [1, 1]\n"
	for i := range 40 {
		doubling += fmt.Sprintf("#a%d = [#a%d, #a%[2]d]\n", i+1, i)
	}
	const nesting = "deeper than the limit of 500"
	for name, c := range map[string][2]string{
		"regions":      {strings.Repeat("module {", deep), nesting},
		"lists":        {"#a = " + strings.Repeat("[", deep), nesting},
		"dictionaries": {"#a = " + strings.Repeat("{a = ", deep), nesting},
		"types":        {"!a = " + strings.Repeat("memref<", deep), nesting},
		"functions":    {"!a = " + strings.Repeat("(", deep), nesting},
		"expressions":  {"#a = affine_map<(i) -> (" + strings.Repeat("(", deep), nesting},
		"foreign":      {"#a = #x.y" + strings.Repeat("<", deep), nesting},
		"aliases":      {doubling, "expands to over 64 MB"},
		"bytecode":     {"ML\xefR\x0d", "convert it with: heir-opt"},
		"elided":       {"%w = arith.constant dense_resource<__elided__> : tensor<100000x100000xf32>", "needs 74.5 GB"},
		"bare body":    {"#key = <>", "expected an attribute with its name"},
		"width":        {"!a = i99999999", "from 1 to 65536 bits"},
	} {
		if got := refusal(t, c[0]); !strings.Contains(got, c[1]) {
			t.Errorf("%s: got %.200s, want %s", name, got, c[1])
		}
	}
}

func TestParsingCanBeInterrupted(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := syntax.Parse(ctx, diag.NewSource("in.mlir", chain(5000))); !errors.Is(err, context.Canceled) {
		t.Fatalf("the error is %v", err)
	}
}
