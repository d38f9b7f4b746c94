package cggi

import (
	"fmt"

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
			var bits []int64
			for _, integer := range gate.Flat(v) {
				for i := range gate.Width(whole) {
					bits = append(bits, integer>>i&1)
				}
			}
			return gate.Shaped(bits, split)
		})
	},
	Lift: func(_ *interp.Machine, s boundary.Stage, results []interp.Value) []interp.Value {
		return convert(results, s.From.Results(), s.To.Results(), func(v interp.Value, whole, _ *ir.Type) interp.Value {
			bits, width := gate.Flat(v), gate.Width(whole)
			integers := make([]int64, len(bits)/width)
			for i, bit := range bits {
				if bit>>1 != 0 {
					panic(fmt.Errorf("a result holds %d where a bit belongs", bit))
				}
				integers[i/width] = num.Wrap(integers[i/width]|bit<<(i%width), width)
			}
			return gate.Shaped(integers, whole.Stored())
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
		if width := gate.Width(from[i]); width == 0 || width > 64 || gate.Count(to[i]) != width*gate.Count(from[i].Stored()) {
			panic(fmt.Errorf("%s says that %s holds the bits of %s, which it cannot", boundary.Attr, to[i], from[i]))
		}
		converted[i] = f(v, from[i], to[i])
	}
	return converted
}
