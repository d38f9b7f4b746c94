package preprocessing_test

import (
	"os"
	"strings"
	"testing"

	_ "fhelab/compiler/dialect/all"
	"fhelab/compiler/eval"
	"fhelab/compiler/interp"
	"fhelab/internal/golden"
)

func TestAResourceIsReadFromItsFile(t *testing.T) {
	t.Chdir(t.TempDir())
	m := golden.RoundTrip(t, golden.Parse(t, `func.func @f() -> (tensor<2xi16>, memref<1xf32>, tensor<4xi8>) {
  %empty = tensor.empty() : tensor<2xi16>
  %words = preprocessing.load_resource "a.bin" into %empty : (tensor<2xi16>) -> tensor<2xi16>
  %float = memref.alloc() : memref<1xf32>
  preprocessing.load_resource "a.bin" into %float : (memref<1xf32>) -> ()
  %bytes = preprocessing.load_resource "a.bin" : tensor<4xi8>
  return %words, %float, %bytes : tensor<2xi16>, memref<1xf32>, tensor<4xi8>
}`))
	entry, err := eval.FindEntry(m, "")
	if err != nil {
		t.Fatal(err)
	}
	write := func(data ...byte) {
		if err := os.WriteFile("a.bin", data, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	for _, want := range []string{"cannot read its file", "needs 4 bytes for tensor<2xi16>, and a.bin has 1"} {
		if _, err := entry.Run(interp.New(t.Context(), m), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		write(0)
	}
	write(0, 0, 0x20, 0xC0)
	golden.Expect(t, m, "[]", "[[0, -16352], [-2.5], [0, 0, 32, -64]]", 0)
}
