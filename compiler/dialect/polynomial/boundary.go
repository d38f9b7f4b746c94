package polynomial

import (
	"math/big"
	"slices"

	"fhelab/compiler/boundary"
	"fhelab/compiler/dialect/modarith"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// A function written on polynomials or bases takes and gives them as numbers: a polynomial adds a
// dimension for its coefficients, and then a basis one for its residues.
var _ = boundary.DefineCodec("coefficients", boundary.Codec{
	Recognize: func(_ *ir.Op, to *ir.Type) (boundary.Stage, bool) {
		from := ir.FunctionType(asNumbers(to.Inputs()), asNumbers(to.Results()))
		return boundary.Stage{From: from}, from != to
	},
	Lower: func(m *interp.Machine, s boundary.Stage, args []interp.Value) []interp.Value {
		args = slices.Clone(args)
		for i, t := range s.To.Inputs() {
			if t != s.From.Inputs()[i] {
				args[i] = fromNumbers(m, args[i].(*num.Tensor), t)
			}
		}
		return args
	},
	Lift: func(m *interp.Machine, s boundary.Stage, results []interp.Value) []interp.Value {
		for i, t := range s.To.Results() {
			if numbers := s.From.Results()[i]; t != numbers {
				results[i] = toNumbers(m, results[i], t, numbers)
			}
		}
		return results
	},
})

// spread is the tensor of a polynomial type's coefficients, and any other type itself.
func spread(t *ir.Type) *ir.Type {
	if ring := RingOf(t); Degree(ring) > 0 {
		return ir.TensorType(append(slices.Clone(t.Shape()), Degree(ring)), Coefficient(ring))
	}
	return t
}

func asNumbers(types []*ir.Type) (out []*ir.Type) {
	for _, t := range types {
		if t.IsStatic() && !t.IsMemRef() {
			if t = spread(t); t.Elem().Is("rns.rns") {
				limbs := modarith.Limbs(t.Elem())
				t = ir.TensorType(append(slices.Clone(t.Shape()), len(limbs)), limbs[0])
				t = t.Stored()
			}
		}
		out = append(out, t)
	}
	return out
}

func fromNumbers(m *interp.Machine, numbers *num.Tensor, t *ir.Type) interp.Value {
	var value interp.Value = numbers
	coefficients := spread(t)
	if basis := coefficients.Elem(); basis.Is("rns.rns") {
		limbs := modarith.Limbs(basis)
		value = tabulate(coefficients, func(k int) any {
			return modarith.Join(basis, func(i int) *big.Int { return num.BigSigned(numbers.At(k*len(limbs)+i), limbs[i].Stored().Width()) })
		})
	}
	if coefficients == t {
		return value
	}
	return fromTensor(m, value.(*num.Tensor), coefficients.Elem(), t)
}

func toNumbers(m *interp.Machine, value interp.Value, t, numbers *ir.Type) interp.Value {
	coefficients := spread(t)
	if coefficients != t {
		value = toTensor(m, value, t, coefficients)
	}
	if !coefficients.Elem().Is("rns.rns") {
		return value
	}
	out := num.New(numbers.Kind(), numbers.Shape())
	for k := range coefficients.Len() {
		residues := modarith.Split(coefficients.Elem(), elementOf(value, k))
		for i, residue := range residues {
			out.Set(k*len(residues)+i, num.WrapBig(residue, numbers.Elem().Width()))
		}
	}
	return out
}
