// Package num holds the numbers and tensors that constants store and the interpreter computes on.
//
// An integer of up to 64 bits is an int64, sign-extended from its width, except that i1 is 0 or 1.
// A wider one is a *big.Int, which is never changed. A float is a float64, rounded to its format.
package num

import (
	"math"
	"math/big"

	"github.com/x448/float16"
)

// Wrap reduces v to the stored form of an integer of the given width, up to 64.
func Wrap(v int64, width int) int64 {
	if width == 1 {
		return v & 1
	}
	return Signed(v, width)
}

// Signed reads the low bits of v as two's complement; a true i1 is -1.
func Signed(v int64, width int) int64 { return v << (64 - width) >> (64 - width) }

// Unsigned reads the low bits of v as a natural number.
func Unsigned(v int64, width int) uint64 { return uint64(v) << (64 - width) >> (64 - width) }

// BigSigned reads a stored integer of any width as two's complement.
func BigSigned(v any, width int) *big.Int {
	if small, ok := v.(int64); ok {
		return big.NewInt(Signed(small, min(width, 64)))
	}
	return v.(*big.Int)
}

// BigUnsigned reads a stored integer of any width as a natural number.
func BigUnsigned(v any, width int) *big.Int {
	return new(big.Int).Mod(BigSigned(v, width), powerOfTwo(width))
}

// WrapBig reduces v to the stored form of an integer of any width.
func WrapBig(v *big.Int, width int) any {
	low := BigUnsigned(v, width)
	if width <= 64 {
		return Wrap(int64(low.Uint64()), width)
	}
	if low.Bit(width-1) == 1 {
		low.Sub(low, powerOfTwo(width))
	}
	return low
}

// Fits reports whether v is in the signed or the unsigned range of a width.
func Fits(v *big.Int, width int) bool {
	if v.Sign() < 0 {
		return new(big.Int).Not(v).BitLen() < width
	}
	return v.BitLen() <= width
}

func powerOfTwo(n int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(n)) }

// Format is a floating-point format.
type Format uint8

// The formats.
const (
	F64 Format = iota
	F32
	F16
	BF16
)

// Width is the format's size in bits.
func (f Format) Width() int { return [...]int{64, 32, 16, 16}[f] }

func (f Format) String() string { return [...]string{"f64", "f32", "f16", "bf16"}[f] }

// Round gives the nearest number that the format holds.
func (f Format) Round(v float64) float64 {
	switch f {
	case F64:
		return v
	case F32:
		return float64(float32(v))
	}
	return f.FromBits(f.Bits(v))
}

// Bits encodes v, rounding to the nearest.
func (f Format) Bits(v float64) uint64 {
	switch f {
	case F64:
		return math.Float64bits(v)
	case F32:
		return uint64(math.Float32bits(float32(v)))
	case F16:
		return uint64(float16.Fromfloat32(roundToOdd(v)).Bits())
	}
	bits := math.Float32bits(roundToOdd(v))
	if math.IsNaN(v) {
		return uint64(bits>>16 | 0x40)
	}
	return uint64((bits + 0x7FFF + bits>>16&1) >> 16)
}

// roundToOdd narrows so that a second rounding gives what a single one would.
func roundToOdd(v float64) float32 {
	near := float32(v)
	bits := math.Float32bits(near)
	if float64(near) == v || math.IsNaN(v) || bits&1 == 1 {
		return near
	}
	if math.Abs(float64(near)) > math.Abs(v) {
		return math.Float32frombits(bits - 1)
	}
	return math.Float32frombits(bits + 1)
}

// FromBits decodes a number.
func (f Format) FromBits(bits uint64) float64 {
	switch f {
	case F64:
		return math.Float64frombits(bits)
	case F32:
		return float64(math.Float32frombits(uint32(bits)))
	case F16:
		return float64(float16.Frombits(uint16(bits)).Float32())
	}
	return float64(math.Float32frombits(uint32(bits) << 16))
}

// Same reports whether two scalars or tensors are identical, floats bit for bit.
func Same(a, b any) bool {
	switch a := a.(type) {
	case float64:
		b, ok := b.(float64)
		return ok && math.Float64bits(a) == math.Float64bits(b)
	case *big.Int:
		b, ok := b.(*big.Int)
		return ok && a.Cmp(b) == 0
	case *Tensor:
		b, ok := b.(*Tensor)
		return ok && a.same(b)
	}
	return a == b
}
