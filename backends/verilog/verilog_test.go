package verilog

import (
	"strings"
	"testing"

	_ "fhelab/compiler/dialect/all"
	"fhelab/internal/golden"
)

func TestWiresAreAsNarrowAsTheirValues(t *testing.T) {
	got, err := emit(t.Context(), golden.Parse(t, `func.func @and(%x: tensor<2xi4>, %flag: i1) -> i32 {
  %i = arith.constant 1 : index
  %e = tensor.extract %x[%i] : tensor<2xi4>
  %y = call @scale(%e) : (i4) -> i32
  %least = arith.constant -128 : i32
  %z = arith.select %flag, %y, %least : i32
  return %z : i32
}
func.func private @scale(%x: i4) -> i32 {
  %seven = arith.constant 7 : i32
  %wide = arith.extsi %x : i4 to i32
  %y = arith.muli %wide, %seven : i32
  return %y : i32
}`))
	const want = `module \and (
  input wire [7:0] arg0,
  input wire [0:0] arg1,
  output wire signed [31:0] _out_0
);
  wire signed [3:0] v1 = $signed(arg0[7:4]);
  wire signed [1:0] v2 = arg1;
  wire signed [6:0] v4 = - v1 + (v1 <<< 3);
  wire signed [7:0] v7 = v2[0] ? v4 : (-9'sd128);
  assign _out_0 = v7;
endmodule
`
	if err != nil || got != want {
		t.Errorf("got the error %v and\n%s", err, got)
	}
}

func TestWhatIsNoCircuitIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"func.func @f(%x: f32) -> f32 { return %x : f32 }":                                    "has floats",
		"func.func @f(%x: tensor<?xi8>) -> tensor<?xi8> { return %x : tensor<?xi8> }":         "needs fixed sizes",
		"func.func @f(%m: memref<i8>, %x: i8) { memref.store %x, %m[] : memref<i8>\nreturn }": "writes to a memref",
		"func.func private @f(i8) -> i8":                                                      "no public function",
	} {
		if _, err := Target.Emit(t.Context(), golden.Parse(t, text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives the error %v, want one with %q", text, err, want)
		}
	}
}
