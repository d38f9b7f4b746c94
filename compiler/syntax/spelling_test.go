package syntax_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
	"fhelab/internal/golden"
	"fhelab/internal/textfile"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = `// a sum
func.func @f(%x: tensor<2xi16> {secret.secret, other.mark = #other.mark<a = 1, b = 2>}) -> tensor<2xi16> {
  %c = arith.constant dense<[1, 2]> : tensor<2xi16>
  %y = arith.addi %x, %c : tensor<2xi16>
  return %y : tensor<2xi16>
}
`
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	want := golden.Parse(t, clean)
	for name, saved := range map[string]string{
		"CRLF":                crlf,
		"CR":                  strings.ReplaceAll(clean, "\n", "\r"),
		"byte-order mark":     "\ufeff" + clean,
		"UTF-16 LE":           utf16(unicode.LittleEndian),
		"UTF-16 BE":           utf16(unicode.BigEndian),
		"tabs":                strings.ReplaceAll(clean, " ", "\t"),
		"no final newline":    strings.TrimSpace(clean) + " // end",
		"non-ASCII comments":  "// Größe ≤ 2, 合計\n// caf\xe9\n" + clean,
		"non-breaking spaces": strings.ReplaceAll(clean, " ", "\u00a0"),
		"zero-width spaces":   strings.ReplaceAll(clean, "  ", "\u200b "),
		"fences":              "```mlir\n" + clean + "```",
		"separators":          "// -----\n" + clean + "\n// -----\n",
	} {
		t.Run(name, func(t *testing.T) {
			text, err := textfile.Decode([]byte(saved))
			if err != nil {
				t.Fatal(err)
			}
			if got := golden.Parse(t, text); !ir.Identical(got, want) {
				t.Errorf("it reads as:\n%s", syntax.Print(got))
			}
		})
	}
}

func TestOtherSpellingsReadAlike(t *testing.T) {
	const header = "func.func @f(%i: index, %x: f32, %t: tensor<4xf32>, %m: memref<4xf32>) {\n"
	const pointwise = " ins(%t : tensor<4xf32>) outs(%t : tensor<4xf32>)"
	for _, spellings := range [][]string{
		{
			"%0 = memref.alloc() alignment = 64 : memref<4xf32>", "%0 = memref.alloc() {alignment = 64 : i64} : memref<4xf32>",
			"%0 = memref.alloc() <alignment = 64> : memref<4xf32>", "%0 = memref.alloc() <{alignment = 64}> : memref<4xf32>",
		},
		{
			"%0 = tensor.expand_shape %t [[0, 1]] output_shape [2, 2] : tensor<4xf32> into tensor<2x2xf32>",
			`%0 = tensor.expand_shape %t [[0, 1]] : tensor<4xf32> into tensor<2x2xf32> loc("model.py":3:1)`,
		},
		{
			"%0 = linalg.map { math.exp }" + pointwise,
			"%0 = linalg.map" + pointwise + " (%a: f32) { %e = math.exp %a : f32 linalg.yield %e : f32 }",
			"%0 = linalg.map" + pointwise + " (%a: f32, %b: f32) { %e = math.exp %a : f32 linalg.yield %e : f32 }",
		},
		{
			"%0 = linalg.elementwise <exp>" + pointwise + " -> tensor<4xf32>",
			"%0 = linalg.elementwise kind=#linalg.elementwise_kind<exp>" + pointwise + " -> tensor<4xf32>",
		},
		{
			"linalg.fill ins(%x : f32) outs(%m : memref<4xf32>)",
			`"linalg.fill"(%x, %m) <{operandSegmentSizes = array<i32: 1, 1>}> ({ ^bb0(%a: f32, %b: f32): "linalg.yield"(%x) : (f32) -> () })
			  {linalg.memoized_indexing_maps = []} : (f32, memref<4xf32>) -> ()`,
		},
		{
			"%0 = affine.load %m[%i + %i] : memref<4xf32>",
			`%0 = "affine.load"(%m, %i, %i) <{map = affine_map<(a, b) -> (b + b)>}> : (memref<4xf32>, index, index) -> f32`,
		},
		{"%0 = arith.constant dense<[1, -2]> : tensor<2xi16>", `%0 = arith.constant dense<"0x0100FEFF"> : tensor<2xi16>`},
		{"%0 = tensor_ext.assign_layout %t {layout} : tensor<4xf32>", "%0 = tensor_ext.assign_layout %t <layout = unit> : tensor<4xf32>"},
		{"", "return\n^unreachable(%y: f32):\n%0 = arith.addf %x, %y : f32"},
	} {
		want := golden.RoundTrip(t, golden.Parse(t, header+spellings[0]+"\nreturn }"))
		for _, spelling := range spellings[1:] {
			if got := golden.Parse(t, header+spelling+"\nreturn }"); !ir.Identical(got, want) {
				t.Errorf("%s\nreads as:\n%s", spelling, syntax.Print(got))
			}
		}
	}
}

func TestResourcesComeFromTheTrailer(t *testing.T) {
	m := golden.RoundTrip(t, golden.Parse(t, `memref.global constant @w : memref<2xi16> = dense_resource<weights>
func.func @f() -> (memref<2xi16>, tensor<2xi16>) {
  %a = memref.get_global @w : memref<2xi16>
  %b = arith.constant dense_resource<weights> : tensor<2xi16>
  return %a, %b : memref<2xi16>, tensor<2xi16>
}
{-# dialect_resources: { builtin: { weights: "0x020000000100FEFF" } } #-}`))
	golden.Expect(t, m, "[]", "[[1, -2], [1, -2]]", 0)
}

func TestFoldingShortensLongStrings(t *testing.T) {
	m := golden.Parse(t, `"a.b"() {data = "`+strings.Repeat("x", 1000)+`"} : () -> ()`)
	if text := syntax.List(m, syntax.Options{FoldOver: 8}).Text; !strings.Contains(text, `xx... 1000 bytes"`) || len(text) > 200 {
		t.Errorf("it prints as:\n%s", text)
	}
}

func TestNamesEndWithTheirRegion(t *testing.T) {
	var text strings.Builder // on one line, so that the table of names must grow
	text.WriteString("%x0 = arith.constant 0 : i8 func.func @f(%x0: i16, %c: i1) -> i16 { ")
	for i := range 300 {
		fmt.Fprintf(&text, "%%x%d = scf.if %%c -> i16 { %%y = arith.constant 1 : i16 %%x%[1]d = arith.addi %%x%d, %%y : i16 "+
			"scf.yield %%x%[1]d : i16 } else { scf.yield %%x0 : i16 } ", i+1, i)
	}
	m := golden.Parse(t, text.String()+"return %x300 : i16 } %y = arith.addi %x0, %x0 : i8")
	golden.Expect(t, m, "[5, 1]", "[305]", 0)
}

var _ = ir.Define("test.marker", ir.Spec{Sig: "() -> ()", Attrs: "value: i64"}, syntax.Format("prop-dict"))

func TestAFormatWithOnlyPropertiesKeepsOtherAttributes(t *testing.T) {
	if text := syntax.Print(golden.Parse(t, "test.marker {note, value = 1}")); !strings.Contains(text, "test.marker <value = 1> {note}") {
		t.Errorf("it prints as:\n%s", text)
	}
}
