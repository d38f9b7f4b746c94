package polynomial

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"fhelab/compiler/dialect/modarith"
	"fhelab/compiler/dialect/rns"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/internal/polyring"
)

// The interpreter holds a polynomial as a polyring.Poly where Lattigo can compute in its ring, and
// otherwise as a list. It never changes either.

// list has the coefficients, lowest first, or the values at the roots in their natural order.
type list []any

// algebra computes on the values of one polynomial type.
type algebra struct {
	ctx         context.Context
	ring        *ir.DialectAttr
	coefficient *ir.Type
	degree      int // 0 without a modulus
	eval        bool
	words       polyring.Ring // nil if the values are lists
	zero        any
}

func algebraOf(m *interp.Machine, t *ir.Type) *algebra {
	known := interp.State[map[*ir.Type]*algebra](m)
	if t = t.Elem(); (*known)[t] == nil {
		ring := RingOf(t)
		a := &algebra{ctx: m.Context, ring: ring, coefficient: Coefficient(ring), degree: Degree(ring), eval: IsEval(t)}
		if a.zero = a.number(new(big.Int)); IsNegacyclic(ring) {
			a.words = polyring.New(a.degree, rns.Moduli(a.coefficient))
		}
		if *known == nil {
			*known = map[*ir.Type]*algebra{}
		}
		(*known)[t] = a
	}
	return (*known)[t]
}

func (a *algebra) poll() {
	if err := a.ctx.Err(); err != nil {
		panic(err)
	}
}

// numberIn takes a *big.Int or a float64 to a coefficient type; a float needs a float type.
func numberIn(t *ir.Type, v any) any {
	integer, ok := v.(*big.Int)
	switch {
	case !ok:
		return t.Format().Round(v.(float64))
	case t.IsFloat():
		f, _ := integer.Float64()
		return t.Format().Round(f)
	case t.IsInt():
		return num.WrapBig(integer, t.Width())
	}
	return modarith.Reduced(t, integer)
}

func (a *algebra) number(v any) any { return numberIn(a.coefficient, v) }

// scalar takes a value of type t, which is the coefficient type or an integer type, to a coefficient.
func (a *algebra) scalar(t *ir.Type, v any) any {
	switch {
	case t.IsInt():
		return a.number(num.BigSigned(v, t.Width()))
	case t.IsFloat():
		return v
	}
	return plus.in(t, v, a.zero)
}

type operator struct {
	integers func(z, x, y *big.Int) *big.Int
	floats   func(x, y float64) float64
}

var (
	plus  = operator{(*big.Int).Add, func(x, y float64) float64 { return x + y }}
	minus = operator{(*big.Int).Sub, func(x, y float64) float64 { return x - y }}
	times = operator{(*big.Int).Mul, func(x, y float64) float64 { return x * y }}
)

func (o operator) in(t *ir.Type, x, y any) any {
	switch {
	case t.IsFloat():
		return t.Format().Round(o.floats(x.(float64), y.(float64)))
	case t.IsInt():
		return num.WrapBig(o.integers(new(big.Int), num.BigSigned(x, t.Width()), num.BigSigned(y, t.Width())), t.Width())
	}
	return modarith.Combine(t, o.integers, x, y)
}

func vanishes(v any) bool {
	switch v := v.(type) {
	case modarith.Residues:
		return !slices.ContainsFunc(v, func(r any) bool { return !vanishes(r) })
	case *big.Int:
		return v.Sign() == 0
	}
	return v == int64(0) || v == 0.0
}

func (a *algebra) zeros(n int) list {
	if n > 2*maxDegree {
		panic(fmt.Errorf("a polynomial of degree %d is above the limit of %d", n-1, maxDegree))
	}
	return slices.Repeat(list{a.zero}, n)
}

// rows reads a value in a ring of words. Like list, it takes the nil of tensor.empty for zero.
func (a *algebra) rows(v any) polyring.Poly {
	if v == nil {
		return a.words.Zero()
	}
	return v.(polyring.Poly)
}

func (a *algebra) place(k int) int {
	if a.eval {
		return a.words.Reversed(k)
	}
	return k
}

// list reads any value. The result must not be changed.
func (a *algebra) list(v any) list {
	switch v := v.(type) {
	case list:
		return v
	case polyring.Poly:
		out := make(list, a.degree)
		for k := range out {
			out[k] = modarith.Join(a.coefficient, func(i int) *big.Int { return new(big.Int).SetUint64(v[i][a.place(k)]) })
		}
		return out
	}
	return a.zeros(a.degree)
}

// value makes a value from a list of any length, which it may change.
func (a *algebra) value(l list) any {
	if l = a.reduce(l); a.words == nil {
		return l
	}
	out := a.words.Zero()
	for k, coefficient := range l {
		if !vanishes(coefficient) {
			for i, residue := range modarith.Split(a.coefficient, coefficient) {
				out[i][a.place(k)] = residue.Uint64()
			}
		}
	}
	return out
}

func trimmed(l list) list {
	for len(l) > 0 && vanishes(l[len(l)-1]) {
		l = l[:len(l)-1]
	}
	return l
}

// reduce divides by the ring's modulus, and gives the remainder at full length.
func (a *algebra) reduce(l list) list {
	if l = trimmed(l); a.degree == 0 {
		return l
	}
	if len(l) <= a.degree {
		return append(l, a.zeros(a.degree-len(l))...)
	}
	if a.eval {
		panic(fmt.Errorf("a polynomial in evaluation form has %d values, not %d", a.degree, len(l)))
	}
	modulus, t := modulusOf(a.ring), a.coefficient
	inverse := a.inverse(modulus[len(modulus)-1].coefficient.(*big.Int))
	for top := len(l) - 1; top >= a.degree; top-- {
		if a.poll(); vanishes(l[top]) {
			continue
		}
		quotient := times.in(t, l[top], inverse)
		for _, m := range modulus[:len(modulus)-1] {
			at := top - a.degree + m.degree
			l[at] = minus.in(t, l[at], times.in(t, quotient, a.number(m.coefficient)))
		}
	}
	return l[:a.degree]
}

func (a *algebra) inverse(v *big.Int) any {
	t := a.coefficient
	switch {
	case t.IsFloat():
		return 1 / a.number(v).(float64)
	case t.IsInt():
		return a.number(inverseModulo(v, new(big.Int).Lsh(big.NewInt(1), uint(t.Width()))))
	}
	limbs := modarith.Limbs(t)
	return modarith.Join(t, func(i int) *big.Int { return inverseModulo(v, modarith.Modulus(limbs[i])) })
}

func inverseModulo(v, q *big.Int) *big.Int {
	inverse := new(big.Int).ModInverse(v, q)
	if inverse == nil {
		panic(fmt.Errorf("this needs to divide by %v, which has no inverse modulo %v", v, q))
	}
	return inverse
}

// pointwise combines two values place by place.
func (a *algebra) pointwise(o operator, fast func(r polyring.Ring, out, x, y polyring.Poly), x, y any) any {
	if a.words != nil {
		out := a.words.Zero()
		fast(a.words, out, a.rows(x), a.rows(y))
		return out
	}
	left, right := a.list(x), a.list(y)
	out := a.zeros(max(len(left), len(right)))
	copy(out, left)
	for k, v := range right {
		out[k] = o.in(a.coefficient, out[k], v)
	}
	return a.value(out)
}

func (a *algebra) add(x, y any) any { return a.pointwise(plus, polyring.Ring.Add, x, y) }
func (a *algebra) sub(x, y any) any { return a.pointwise(minus, polyring.Ring.Sub, x, y) }

func (a *algebra) mul(x, y any) any {
	switch {
	case a.eval && a.degree == 0:
		panic(errors.New("a ring without a modulus has no evaluation form"))
	case a.eval:
		return a.pointwise(times, polyring.Ring.Mul, x, y)
	case a.words != nil:
		out, other := a.words.Zero(), a.words.Zero()
		a.words.NTT(out, a.rows(x))
		a.words.NTT(other, a.rows(y))
		a.words.Mul(out, out, other)
		a.words.INTT(out, out)
		return out
	}
	left, right, t := trimmed(a.list(x)), trimmed(a.list(y)), a.coefficient
	out := a.zeros(len(left) + len(right))
	for i, u := range left {
		if a.poll(); vanishes(u) {
			continue
		}
		for k, v := range right {
			if !vanishes(v) {
				out[i+k] = plus.in(t, out[i+k], times.in(t, u, v))
			}
		}
	}
	return a.value(out)
}

func (a *algebra) scale(x, factor any) any {
	if a.words == nil {
		return a.mapTo(a, x, func(_ int, v any) any { return times.in(a.coefficient, v, factor) })
	}
	var factors []uint64
	for _, residue := range modarith.Split(a.coefficient, factor) {
		factors = append(factors, residue.Uint64())
	}
	out := a.words.Zero()
	a.words.Scale(out, a.rows(x), factors)
	return out
}

// mapTo makes a value of another type from each coefficient of x.
func (a *algebra) mapTo(to *algebra, x any, f func(degree int, coefficient any) any) any {
	out := slices.Clone(a.list(x))
	for k, v := range out {
		out[k] = f(k, v)
	}
	return to.value(out)
}

// shift multiplies by x^by.
func (a *algebra) shift(l list, by int64) any {
	if IsNegacyclic(a.ring) {
		by = num.Mod(by, 2*int64(a.degree))
	}
	if by < 0 || by > maxDegree {
		panic(fmt.Errorf("the degree %d is outside 0 to %d", by, maxDegree))
	}
	return a.value(append(a.zeros(int(by)), l...))
}

// Rows gives the coefficients of the interpreter's value of a polynomial type, in either form, as a
// row for each of its moduli. These must be below 2^64.
func Rows(m *interp.Machine, t *ir.Type, value interp.Value) [][]uint64 {
	if IsEval(t) {
		value = Transform(m, t, value)
	}
	a := algebraOf(m, InForm(t, false))
	rows := make([][]uint64, len(modarith.Limbs(a.coefficient)))
	for _, coefficient := range a.list(value) {
		for i, residue := range modarith.Split(a.coefficient, coefficient) {
			rows[i] = append(rows[i], residue.Uint64())
		}
	}
	return rows
}
