package polynomial

import (
	"errors"
	"fmt"
	"math/big"

	"fhelab/compiler/dialect/modarith"
	"fhelab/compiler/dialect/rns"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
	"fhelab/internal/polyring"
)

// NTT and INTT change a polynomial's form.
var (
	NTT = defineTransform("polynomial.ntt", true,
		`Goes to evaluation form. Modulo 1 + x**N, value i is that at root**(2i + 1); modulo x**N - 1, at root**i.
Without a root, the same one is chosen for every op of a ring.`,
		`%p = polynomial.constant int<1 + 2x + 3x**2 + 4x**3> : !P
%q = polynomial.ntt %p <root = #root> : !P
polynomial.to_tensor %q : !E -> tensor<4x!Z>`, "[1467, 2807, 3471, 7621]")
	INTT = defineTransform("polynomial.intt", false,
		"Goes from evaluation form to coefficients: the inverse of ntt with the same root.",
		`%p = polynomial.constant int<1467 + 2807x + 3471x**2 + 7621x**3> : !E
%q = polynomial.intt %p <root = #root> : !E
polynomial.to_tensor %q : !P -> tensor<4x!Z>`, "[1, 2, 3, 4]")
)

func defineTransform(name string, toEval bool, doc, example, want string) *ir.Def {
	return ir.Define(name, ir.Spec{
		Doc:    doc,
		Sig:    "(input: " + poly + ") -> (output: " + poly + ")",
		Attrs:  "root?: #polynomial.primitive_root",
		Traits: ir.Pure | ir.Elementwise,
		Verify: func(op *ir.Op) error { return verifyTransform(op, toEval) },
	},
		syntax.Custom(func(p *syntax.Parser, s *ir.State) {
			s.Operands = []*ir.Value{p.Operand()}
			p.AttrDict(s)
			p.Expect(":")
			if p.TypesOf(s.Operands...); RingOf(s.Operands[0].Type) == nil {
				p.Failf("'%s' needs a polynomial", name)
			}
			s.Results = []*ir.Type{InForm(s.Operands[0].Type, toEval)}
		}, func(p *syntax.Printer, op *ir.Op) {
			p.Print(" ", op.Operand(0))
			p.Properties(op)
			p.AttrDict(op, "root")
			p.Print(" : ", op.Operand(0).Type)
		}),
		interp.Means(func(c *interp.Call) {
			c.Map(0, func(in []interp.Value) interp.Value {
				return transform(c.Machine, c.Op.Operand(0).Type, in[0], rootsOf(c.Op))
			})
		}),
		interp.Example(`!Z = !mod_arith.int<7681 : i32>
#ring = #polynomial.ring<coefficientType = !Z, polynomialModulus = <1 + x**4>>
!P = !polynomial.polynomial<ring = #ring>
!E = !polynomial.polynomial<ring = #ring, form = eval>
#root = #polynomial.primitive_root<value = #mod_arith.value<1925 : !Z>, degree = 8 : i32>
`+example, want),
	)
}

// rootsOf gives an op's root modulo each member of its basis, or nil if it names none.
func rootsOf(op *ir.Op) []*big.Int {
	value, t := primitiveRoot.Match(op.Attr("root")).Get("value"), Coefficient(RingOf(op.Result().Type))
	if v, ok := ir.AsInt(value); ok {
		return modarith.Split(t, modarith.Reduced(t, big.NewInt(v)))
	}
	if _, residues := rns.ValueOf(value); residues != nil {
		return modarith.Split(t, residues)
	}
	return nil
}

func verifyTransform(op *ir.Op, toEval bool) error {
	in := op.Operand(0).Type
	if IsEval(in) == toEval || op.Result().Type != InForm(in, toEval) {
		return fmt.Errorf("needs to go from %s to %s", InForm(in, !toEval), InForm(in, toEval))
	}
	root, coefficient := primitiveRoot.Match(op.Attr("root")), Coefficient(RingOf(in))
	if root == nil {
		return nil
	}
	limbs := modarith.Limbs(coefficient)
	if t, _ := rns.ValueOf(root.Get("value")); limbs == nil || t != nil && t != coefficient {
		return fmt.Errorf("needs a modular root of the coefficient type %s", coefficient)
	}
	order := root.IntOr("degree", 0)
	for i, v := range rootsOf(op) {
		if q := modarith.Modulus(limbs[i]); power(v, order, q).Cmp(one) != 0 || order%2 == 0 && power(v, order/2, q).Cmp(one) == 0 {
			return fmt.Errorf("has the root %v, whose order modulo %v is not %d", v, q, order)
		}
	}
	return nil
}

var one = big.NewInt(1)

func power(v *big.Int, exponent int64, q *big.Int) *big.Int {
	return new(big.Int).Exp(v, big.NewInt(exponent), q)
}

// rootOrder is the order of the roots of a ring's modulus, or 0 if that is not x**N ± 1.
func rootOrder(ring *ir.DialectAttr) int64 {
	m := modulusOf(ring)
	switch {
	case IsNegacyclic(ring):
		return 2 * int64(m.degree())
	case len(m) == 2 && m[0].degree == 0 && new(big.Int).Neg(m[0].coefficient.(*big.Int)).Cmp(one) == 0 && m[1].coefficient.(*big.Int).Cmp(one) == 0:
		return int64(m.degree())
	}
	return 0
}

// HasTransform reports whether ntt needs no root in a ring: its modulus is x**N ± 1 for a power of
// two N, and its coefficients are modulo primes that have the roots of that.
func HasTransform(ring *ir.DialectAttr) bool {
	limbs, order := modarith.Limbs(Coefficient(ring)), rootOrder(ring)
	for _, limb := range limbs {
		if !splits(modarith.Modulus(limb), order) {
			return false
		}
	}
	return limbs != nil
}

func splits(q *big.Int, order int64) bool {
	return order > 1 && order&(order-1) == 0 && new(big.Int).Mod(q, big.NewInt(order)).Cmp(one) == 0 && q.ProbablyPrime(0)
}

// defaultRoot is Lattigo's where it has one, so that a prime's values do not depend on its neighbours in a basis.
func defaultRoot(q *big.Int, degree int, order int64) *big.Int {
	if !splits(q, order) {
		panic(fmt.Errorf("no root of order %d is known modulo %v; name one with <root = ...>", order, q))
	}
	if q.IsUint64() && order == 2*int64(degree) {
		if words := polyring.New(degree, []uint64{q.Uint64()}); words != nil {
			return new(big.Int).SetUint64(words.Root(0))
		}
	}
	cofactor := new(big.Int).Div(q, big.NewInt(order))
	for base := big.NewInt(2); ; base.Add(base, one) {
		if root := new(big.Int).Exp(base, cofactor, q); power(root, order/2, q).Cmp(one) != 0 {
			return root
		}
	}
}

// Transform gives the interpreter's value of a polynomial type in the other form, as ntt or intt without a root does.
func Transform(m *interp.Machine, t *ir.Type, value interp.Value) interp.Value {
	return transform(m, t, value, nil)
}

func transform(m *interp.Machine, t *ir.Type, value any, roots []*big.Int) any {
	from, to := algebraOf(m, t), algebraOf(m, InForm(t, !IsEval(t)))
	if from.words != nil && roots == nil {
		out := from.words.Zero()
		if to.eval {
			from.words.NTT(out, from.rows(value))
		} else {
			from.words.INTT(out, from.rows(value))
		}
		return out
	}
	limbs, order := modarith.Limbs(from.coefficient), rootOrder(from.ring)
	if limbs == nil || order == 0 {
		panic(errors.New("the transform needs modular coefficients and a modulus x**N + 1 or x**N - 1"))
	}
	rows := make([][]*big.Int, len(limbs))
	for _, coefficient := range from.list(value) {
		for i, residue := range modarith.Split(from.coefficient, coefficient) {
			rows[i] = append(rows[i], residue)
		}
	}
	for i, limb := range limbs {
		q := modarith.Modulus(limb)
		if roots == nil {
			rows[i] = from.transformRow(rows[i], defaultRoot(q, from.degree, order), q)
		} else {
			rows[i] = from.transformRow(rows[i], roots[i], q)
		}
	}
	return from.mapTo(to, value, func(k int, _ any) any {
		return modarith.Join(to.coefficient, func(i int) *big.Int { return rows[i][k] })
	})
}

// transformRow takes one member's residues out of a's form. The points are twist * step^i.
func (a *algebra) transformRow(row []*big.Int, root, q *big.Int) []*big.Int {
	twist, step := one, root
	if IsNegacyclic(a.ring) {
		twist, step = root, power(root, 2, q)
		if new(big.Int).Add(power(root, int64(a.degree), q), one).Cmp(q) != 0 {
			panic(fmt.Errorf("%v is no root of 1 + x**%d modulo %v", root, a.degree, q))
		}
	} else if power(root, int64(a.degree), q).Cmp(one) != 0 {
		panic(fmt.Errorf("%v is no root of x**%d - 1 modulo %v", root, a.degree, q))
	}
	weigh := func(row []*big.Int, first, ratio *big.Int) []*big.Int {
		for weight, k := new(big.Int).Set(first), 0; k < len(row); k++ {
			row[k].Mul(row[k], weight).Mod(row[k], q)
			weight.Mul(weight, ratio).Mod(weight, q)
		}
		return row
	}
	if !a.eval {
		return a.evaluate(weigh(row, one, twist), step, q)
	}
	return weigh(a.evaluate(row, inverseModulo(step, q), q), inverseModulo(big.NewInt(int64(a.degree)), q), inverseModulo(twist, q))
}

// evaluate gives a polynomial's values at the powers of step, whose order divides its length.
func (a *algebra) evaluate(coefficients []*big.Int, step, q *big.Int) []*big.Int {
	n := len(coefficients)
	parts := n // by Horner's rule alone, unless it can be halved
	if n%2 == 0 {
		parts = 2
	}
	values := make([][]*big.Int, parts)
	for k, coefficient := range coefficients {
		values[k%parts] = append(values[k%parts], coefficient)
	}
	for part := 0; part < parts && parts < n; part++ {
		values[part] = a.evaluate(values[part], power(step, 2, q), q)
	}
	out, point := make([]*big.Int, n), big.NewInt(1)
	for i := range out {
		a.poll()
		sum := new(big.Int)
		for part := parts - 1; part >= 0; part-- {
			sum.Mul(sum, point).Add(sum, values[part][i%(n/parts)]).Mod(sum, q)
		}
		out[i] = sum
		point.Mul(point, step).Mod(point, q)
	}
	return out
}

// Convert inserts the ntt or intt that puts v in the other form.
func Convert(b *ir.Builder, v *ir.Value) *ir.Value {
	if IsEval(v.Type) {
		return b.Value(INTT, InForm(v.Type, false), v)
	}
	return b.Value(NTT, InForm(v.Type, true), v)
}
