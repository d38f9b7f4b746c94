package cggi

import (
	"fmt"
	"math/big"
	"slices"

	"fhelab/compiler/boundary"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/internal/gate"
)

// BitsCodec is the stage at which each secret integer becomes one ciphertext for each bit, lowest first.
var BitsCodec = boundary.DefineCodec("bits", boundary.Codec{
	Lower: func(_ *interp.Machine, s boundary.Stage, args []interp.Value) []interp.Value {
		return convert(args, s.From.Inputs(), s.To.Inputs(), func(v interp.Value, whole, split *ir.Type) interp.Value {
			if buffer, ok := v.(*interp.Buffer); ok {
				v = buffer.Contents()
			} else if !whole.Stored().IsShaped() {
				v = num.Splat(nil, v)
			}
			var bits []int64
			for element := range gate.Count(whole.Stored()) {
				integer := num.BigSigned(v.(*num.Tensor).At(element), gate.Width(whole))
				for i := range gate.Width(whole) {
					bits = append(bits, int64(integer.Bit(i)))
				}
			}
			return gate.Shaped(bits, split)
		})
	},
	Lift: func(_ *interp.Machine, s boundary.Stage, results []interp.Value) []interp.Value {
		return convert(results, s.From.Results(), s.To.Results(), func(v interp.Value, whole, _ *ir.Type) interp.Value {
			t, width := whole.Stored(), gate.Width(whole)
			var integers []any
			for bits := range slices.Chunk(gate.Flat(v), width) {
				integer := new(big.Int)
				for i, bit := range bits {
					if bit>>1 != 0 {
						panic(fmt.Errorf("a result holds %d where a bit belongs", bit))
					}
					integer.SetBit(integer, i, uint(bit))
				}
				integers = append(integers, num.WrapBig(integer, width))
			}
			switch {
			case t.IsMemRef():
				return interp.NewBuffer(num.FromScalars(t.Kind(), t.Shape(), integers))
			case t.IsShaped():
				return num.FromScalars(t.Kind(), t.Shape(), integers)
			}
			return integers[0]
		})
	},
})

func convert(values []interp.Value, from, to []*ir.Type, f func(v interp.Value, whole, split *ir.Type) interp.Value) []interp.Value {
	if len(from) != len(values) || len(to) != len(values) {
		panic(fmt.Errorf("the function no longer has the arguments and results that %s lists", boundary.Attr))
	}
	converted := make([]interp.Value, len(values))
	for i, v := range values {
		if converted[i] = v; !gate.Encrypted(to[i]) || gate.Encrypted(from[i]) {
			continue
		}
		if width := gate.Width(from[i]); width == 0 || gate.Count(to[i]) != width*gate.Count(from[i].Stored()) {
			panic(fmt.Errorf("%s says that %s holds the bits of %s, which it cannot", boundary.Attr, to[i], from[i]))
		}
		converted[i] = f(v, from[i], to[i])
	}
	return converted
}
