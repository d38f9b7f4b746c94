package ir_test

import (
	"encoding/binary"
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

func TestHexWritesLittleEndianBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size, values := rapid.IntRange(1, 8).Draw(t, "size"), rapid.SliceOf(rapid.Int64()).Draw(t, "values")
		var want []byte
		for i, v := range values {
			values[i] = num.Wrap(v, 8*size)
			want = append(want, binary.LittleEndian.AppendUint64(nil, uint64(v))[:size]...)
		}
		var w ir.Writer
		if w.Hex(num.FromInts([]int{len(values)}, values), ir.Integer("i", 8*size)); string(w.Bytes) != fmt.Sprintf("%X", want) {
			t.Fatalf("wrote %s, not %X", w.Bytes, want)
		}
	})
}
