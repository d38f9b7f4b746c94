package polynomial

import (
	"math/big"
	"slices"

	"fhelab/compiler/dialect/arith"
	poly "fhelab/compiler/dialect/polynomial"
	"fhelab/compiler/dialect/rns"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/ir"
)

// builder inserts ops on polynomials, or on tensors of them, in the bases of one ring size.
type builder struct {
	*ir.Builder
	degree  int
	indices map[int]*ir.Value
	parts   map[*ir.Value][]*ir.Value
	scalars map[scalarKey]*ir.Value
}

type scalarKey struct {
	basis *ir.Type
	value string
}

func (b *builder) polynomialType(basis []uint64) *ir.Type {
	return poly.TypeOf(poly.NewRing(rns.TypeOf(basis...), b.degree), false)
}

func basisOf(v *ir.Value) []uint64 { return rns.Moduli(poly.Coefficient(poly.RingOf(v.Type))) }

func over(v *ir.Value, basis []uint64) *ir.Type { return poly.Over(v.Type, rns.TypeOf(basis...)) }

func product(primes []uint64) *big.Int {
	p := big.NewInt(1)
	for _, q := range primes {
		p.Mul(p, new(big.Int).SetUint64(q))
	}
	return p
}

// split gives the polynomials of a tensor.
func (b *builder) split(v *ir.Value) []*ir.Value {
	if b.parts[v] == nil {
		for i := range v.Type.Len() {
			if b.indices[i] == nil {
				b.indices[i] = arith.Index(b.Builder, i)
			}
			b.parts[v] = append(b.parts[v], tensor.NewExtract(b.Builder, v, b.indices[i]))
		}
	}
	return slices.Clone(b.parts[v])
}

func (b *builder) join(parts ...*ir.Value) *ir.Value {
	v := b.Value(tensor.FromElements, ir.TensorType([]int{len(parts)}, parts[0].Type), parts...)
	b.parts[v] = parts
	return v
}

func (b *builder) apply(def *ir.Def, x, y *ir.Value) *ir.Value { return b.Value(def, x.Type, x, y) }

// timesEach multiplies each polynomial of a tensor by one.
func (b *builder) timesEach(x, factor *ir.Value) *ir.Value {
	return b.apply(poly.Mul, x, b.Value(tensor.Splat, x.Type, factor))
}

func (b *builder) scale(x *ir.Value, factor *big.Int) *ir.Value {
	if factor.Cmp(big.NewInt(1)) == 0 {
		return x
	}
	key := scalarKey{poly.Coefficient(poly.RingOf(x.Type)), factor.String()}
	if b.scalars[key] == nil {
		b.scalars[key] = rns.Const(b.Builder, key.basis, factor)
	}
	return b.apply(poly.MulScalar, x, b.scalars[key])
}

func (b *builder) negate(x *ir.Value) *ir.Value { return b.scale(x, big.NewInt(-1)) }

// slice keeps the primes from start to before end.
func (b *builder) slice(x *ir.Value, start, end int) *ir.Value {
	basis := basisOf(x)
	if end-start == len(basis) {
		return x
	}
	return b.Op(poly.ExtractSlice, []*ir.Value{x}, []*ir.Type{over(x, basis[start:end])},
		ir.Named("start", ir.IntAttr(int64(start), ir.Index)), ir.Named("size", ir.IntAttr(int64(end-start), ir.Index))).Result()
}

func (b *builder) convert(x *ir.Value, basis []uint64) *ir.Value {
	return b.Value(poly.ModSwitch, over(x, basis), x)
}

// extend gives the same integers in a basis with more primes before and after. The residues that x
// has are kept, so that they need no transform.
func (b *builder) extend(before []uint64, x *ir.Value, after []uint64) *ir.Value {
	parts := []*ir.Value{x}
	if len(before) > 0 {
		parts = []*ir.Value{b.convert(x, before), x}
	}
	if len(after) > 0 {
		parts = append(parts, b.convert(x, after))
	}
	return b.Value(poly.Concat, over(x, slices.Concat(before, basisOf(x), after)), parts...)
}

// divide divides a number by the product of some of its primes, rounding to the nearest. Kept and
// shed are its residues modulo the others and modulo those.
func (b *builder) divide(kept, shed *ir.Value) *ir.Value {
	inverse := new(big.Int).ModInverse(product(basisOf(shed)), product(basisOf(kept)))
	return b.scale(b.apply(poly.Sub, kept, b.convert(shed, basisOf(kept))), inverse)
}

// divideTo divides by all primes but the first few.
func (b *builder) divideTo(x *ir.Value, primes int) *ir.Value {
	return b.divide(b.slice(x, 0, primes), b.slice(x, primes, len(basisOf(x))))
}
