package syntax_test

import (
	"fmt"
	"strings"
	"testing"

	"fhelab/compiler/syntax"
	"fhelab/internal/golden"
)

// chain is a function of so many ops, of the kinds that an unrolled program has.
func chain(ops int) string {
	var text strings.Builder
	text.WriteString("func.func @f(%t0: tensor<64xi16>) {\n")
	for i := range ops / 4 {
		fmt.Fprintf(&text, `  %%i%[1]d = arith.constant %[3]d : index
  %%x%[1]d = tensor.extract %%t%[1]d[%%i%[1]d] : tensor<64xi16>
  %%y%[1]d = arith.muli %%x%[1]d, %%x%[1]d : i16
  %%t%[2]d = tensor.insert %%y%[1]d into %%t%[1]d[%%i%[1]d] : tensor<64xi16>
`, i, i+1, i%64)
	}
	return text.String() + "  return\n}\n"
}

func BenchmarkParse(b *testing.B) {
	for _, ops := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(ops), func(b *testing.B) {
			text := chain(ops)
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				golden.Parse(b, text)
			}
		})
	}
}

func BenchmarkPrint(b *testing.B) {
	m := golden.Parse(b, chain(100_000))
	for b.Loop() {
		syntax.Print(m)
	}
}
