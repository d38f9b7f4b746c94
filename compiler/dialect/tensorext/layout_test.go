package tensorext_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	_ "fhelab/compiler/dialect/all"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/tensorext"
	"fhelab/compiler/eval"
	"fhelab/compiler/ir"
	"fhelab/internal/golden"
)

func TestLayoutsReadBackFromTheirAttributes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		l := &tensorext.Layout{Shape: []int{1 + r.IntN(3), 1 + r.IntN(12)}, Split: r.IntN(2) == 0}
		for range l.Shape[0] * l.Shape[1] {
			l.Elements = append(l.Elements, r.IntN(4)-1)
		}
		back, err := tensorext.LayoutOf(t.Context(), l.Attr(), ir.TensorType([]int{3}, ir.I16), nil)
		if err != nil || !slices.Equal(back.Elements, l.Elements) || back.Split != l.Split {
			t.Fatalf("%v reads back as %v, %v", l, back, err)
		}
	}
}

func TestATiledStridedVectorTakesOneRun(t *testing.T) {
	l := &tensorext.Layout{Shape: []int{8192}, Elements: slices.Repeat([]int{-1}, 8192)}
	for slot := 0; slot < 8192; slot += 4 {
		if element := slot / 4 % 128; element < 100 {
			l.Elements[slot] = element
		}
	}
	if got, want := ir.Text(l.Attr().(ir.DictAttr).Get("runs")), "array<i64: 0, 4, 0, 1, 100>"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestValuesCrossALayoutStage(t *testing.T) {
	m := golden.Parse(t, `func.func private @source(tensor<3xi8>, i32) -> (tensor<2xi8>, i32)
func.func @f(%a: tensor<2xi32>, %b: tensor<2xi32>, %k: i32) -> (tensor<2xi32>, tensor<2xi32>, i32) {
  %sum = arith.addi %a, %b : tensor<2xi32>
  return %b, %sum, %k : tensor<2xi32>, tensor<2xi32>, i32
}`)
	f := m.Body().Last()
	f.SetAttr("function_type", fn.Type(m.Body().First()))
	split := func(elements ...int) []*tensorext.Layout {
		return []*tensorext.Layout{{Shape: []int{2, 2}, Elements: elements, Split: true}}
	}
	if err := tensorext.PushLayouts(f, split(2, 0, 1, -1), split(-1, -1, 1, 0)); err != nil {
		t.Fatal(err)
	}
	fn.Retype(f)
	golden.Expect(t, golden.RoundTrip(t, m), "[[1, 20, 30], 7]", "[[1, 50], 7]", 0)

	f.Body().AddArg(ir.I8)
	fn.Retype(f)
	if _, _, err := eval.Plain(t.Context(), m, "", golden.Args(t, m, "[[1, 20, 30], 7]")); err == nil || !strings.Contains(err.Error(), "does not fit") {
		t.Errorf("a stage that no longer fits its function gives %v", err)
	}
}

func TestOriginalTypesAreRecognized(t *testing.T) {
	m := golden.Parse(t, `#tiled = #tensor_ext.layout<"{ [i0] -> [ct, slot] : ct = 0 and (slot - i0) mod 4 = 0 and 0 <= i0 <= 2 }">
#third = #tensor_ext.layout<"{ [] -> [ct, slot] : ct = 0 and slot = 2 }">
!packed = !secret.secret<tensor<1x8xi16>>
func.func @f(%x: !packed {tensor_ext.original_type = #tensor_ext.original_type<originalType = tensor<3xi16>, layout = #tiled>})
    -> (!packed {tensor_ext.original_type = #tensor_ext.original_type<originalType = i16, layout = #third>}) {
  %three = arith.constant 3 : index
  %y = secret.generic(%x: !packed) {
  ^body(%v: tensor<1x8xi16>):
    %turned = tensor_ext.rotate %v, %three : tensor<1x8xi16>, index
    secret.yield %turned : tensor<1x8xi16>
  } -> !packed
  return %y : !packed
}`)
	golden.Expect(t, m, "[[10, 20, 30]]", "[20]", 0)
}
