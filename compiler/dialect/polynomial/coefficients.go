package polynomial

import (
	"errors"
	"fmt"
	"math/big"
	"slices"

	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/syntax"
)

// checkTensor verifies that a tensor has a last dimension of coefficients for each polynomial.
func checkTensor(tensor, polynomials *ir.Type) error {
	if tensor.Rank() == 0 || !tensor.IsStatic() || !slices.Equal(tensor.Shape()[:tensor.Rank()-1], polynomials.Shape()) {
		return fmt.Errorf("needs a tensor of static shape, with one dimension more than %s", polynomials)
	}
	if n, degree := tensor.Shape()[tensor.Rank()-1], Degree(RingOf(polynomials)); degree > 0 && n > degree {
		return fmt.Errorf("has %d coefficients, but the ring's modulus has degree %d", n, degree)
	}
	return nil
}

var _ = ir.Define("polynomial.from_tensor", ir.Spec{
	Doc:    "Makes a polynomial from its coefficients, lowest first, which are the tensor's last dimension.",
	Sig:    "(input: tensor) -> (output: " + poly + ")",
	Traits: ir.Pure,
	Verify: func(op *ir.Op) error {
		if err := checkCoefficient(op.Operand(0).Type.Elem(), op.Result().Type); err != nil {
			return err
		}
		return checkTensor(op.Operand(0).Type, op.Result().Type)
	},
},
	syntax.Format("$input attr-dict : type($input) -> type($output)"),
	interp.Means(func(c *interp.Call) {
		c.Return(fromTensor(c.Machine, c.Tensor(0), c.Op.Operand(0).Type.Elem(), c.Op.Result().Type))
	}),
	example("%t = mod_arith.constant dense<[4, -1]> : tensor<2x!Z>\n%r = polynomial.from_tensor %t : tensor<2x!Z> -> !P", "[4, 16, 0, 0]"),
)

func fromTensor(m *interp.Machine, in *num.Tensor, elem, t *ir.Type) interp.Value {
	a, n := algebraOf(m, t), in.Shape()[t.Rank()]
	return tabulate(t, func(i int) any {
		l := a.zeros(n)
		for k := range l {
			l[k] = a.scalar(elem, in.At(i*n+k))
		}
		return a.value(l)
	})
}

// tabulate makes a scalar, or each element of a tensor, of a dialect's objects.
func tabulate(t *ir.Type, element func(i int) any) interp.Value {
	if !t.IsShaped() {
		return element(0)
	}
	out := num.New(num.Objects, t.Shape())
	for i := range out.Len() {
		out.Set(i, element(i))
	}
	return out
}

func elementOf(value interp.Value, i int) any {
	if tensor, ok := value.(*num.Tensor); ok {
		return tensor.At(i)
	}
	return value
}

var _ = ir.Define("polynomial.to_tensor", ir.Spec{
	Doc:    "Gives the coefficients, lowest first, as a tensor's last dimension; in evaluation form, the values.",
	Sig:    "(input: " + poly + ") -> (output: tensor)",
	Traits: ir.Pure,
	Verify: func(op *ir.Op) error {
		if want := Coefficient(RingOf(op.Operand(0).Type)); op.Result().Type.Elem() != want {
			return fmt.Errorf("needs a tensor of %s", want)
		}
		return checkTensor(op.Result().Type, op.Operand(0).Type)
	},
},
	syntax.Format("$input attr-dict : type($input) -> type($output)"),
	interp.Means(func(c *interp.Call) { c.Return(toTensor(c.Machine, c.In[0], c.Op.Operand(0).Type, c.Op.Result().Type)) }),
)

func toTensor(m *interp.Machine, value interp.Value, t, result *ir.Type) *num.Tensor {
	a, n, out := algebraOf(m, t), result.Shape()[t.Rank()], num.New(result.Kind(), result.Shape())
	for i := range t.Len() {
		l := trimmed(a.list(elementOf(value, i)))
		if len(l) > n {
			panic(fmt.Errorf("a polynomial of degree %d does not fit in %d coefficients", len(l)-1, n))
		}
		for k, v := range slices.Concat(l, a.zeros(n-len(l))) {
			out.Set(i*n+k, v)
		}
	}
	return out
}

var _ = ir.Define("polynomial.leading_term", ir.Spec{
	Doc:    "Gives the degree and the coefficient of the highest term; both are zero for the zero polynomial.",
	Sig:    "(input: scalar " + poly + ") -> (degree: index, coefficient: scalar)",
	Traits: ir.Pure,
	Verify: func(op *ir.Op) error {
		if want := Coefficient(RingOf(op.Operand(0).Type)); op.Results[1].Type != want {
			return fmt.Errorf("needs a coefficient of type %s", want)
		}
		return checkByCoefficients(op.Operand(0).Type)
	},
},
	syntax.Format("$input attr-dict : type($input) -> (type($degree), type($coefficient))"),
	interp.Means(func(c *interp.Call) {
		a := algebraOf(c.Machine, c.Op.Operand(0).Type)
		if l := trimmed(a.list(c.In[0])); len(l) > 0 {
			c.Return(int64(len(l)-1), l[len(l)-1])
		} else {
			c.Return(int64(0), a.zero)
		}
	}),
	interp.Example(`!P = !polynomial.polynomial<ring = <coefficientType = i32>>
%p = polynomial.constant int<1 + 3x**2> : !P
%q = polynomial.mul %p, %p : !P
polynomial.leading_term %q : !P -> (index, i32)`, "4, 9"),
)

var yield = ir.Define("polynomial.yield", ir.Spec{
	Doc:    "Ends the body of apply_coefficientwise.",
	Sig:    "(value: scalar) -> ()",
	Traits: ir.Terminator | ir.Pure,
}, syntax.Format("$value attr-dict : type($value)"))

var _ = ir.Define("polynomial.apply_coefficientwise", ir.Spec{
	Doc:     "Runs its body on each coefficient, with its degree, and makes a polynomial of what it yields.",
	Sig:     "(input: scalar " + poly + ") -> (output: scalar " + poly + ")",
	Regions: "body",
	Traits:  ir.Pure,
	Verify: func(op *ir.Op) error {
		from, to, body := RingOf(op.Operand(0).Type), RingOf(op.Result().Type), op.Body()
		if !slices.Equal(ir.TypesOf(body.Args), []*ir.Type{Coefficient(from), ir.Index}) {
			return fmt.Errorf("needs a body that takes (%s, index)", Coefficient(from))
		}
		if body.Empty() || body.Last().Def != yield || body.Last().Operand(0).Type != Coefficient(to) {
			return fmt.Errorf("needs a body that yields a %s", Coefficient(to))
		}
		return nil
	},
},
	syntax.Format("($input : type($input)) $body attr-dict -> type($output)"),
	interp.Means(func(c *interp.Call) {
		from, to := algebraOf(c.Machine, c.Op.Operand(0).Type), algebraOf(c.Machine, c.Op.Result().Type)
		c.Return(from.mapTo(to, c.In[0], func(k int, v any) any { return to.scalar(to.coefficient, c.Run(c.Op.Body(), v, int64(k))[0]) }))
	}),
	example(`%r = polynomial.apply_coefficientwise(%p : !P) {
^body(%c: !Z, %degree: index):
  %square = mod_arith.mul %c, %c : !Z
  polynomial.yield %square : !Z
} -> !P`, "[1, 4, 0, 9]"),
)

var _ = ir.Define("polynomial.eval", ir.Spec{
	Doc: `Gives a constant polynomial's value at a number, or at each of a tensor.
A Chebyshev polynomial is on [-1, 1], or on [domain_lower, domain_upper] if the op has those.`,
	Sig:    "(value: T number|!mod_arith.int|!rns.rns) -> (output: T)",
	Attrs:  "polynomial: any",
	Traits: ir.Pure | ir.Elementwise,
	Verify: func(op *ir.Op) error {
		p, _ := op.Attr("polynomial").(*ir.DialectAttr)
		switch {
		case p == nil || p.Get("terms") == nil && p.Get("coefficients") == nil:
			return errors.New("needs an integer, float or Chebyshev polynomial")
		case p.Name != typedInt.Name && p.Name != IntPolynomial.Name && !op.Result().Type.Elem().IsFloat():
			return errors.New("needs a float to evaluate this polynomial at")
		}
		return nil
	},
},
	syntax.Format("$polynomial, $value attr-dict : type($value)"),
	interp.Means(func(c *interp.Call) {
		p, t := c.Op.Attr("polynomial").(*ir.DialectAttr), c.Op.Result().Type.Elem()
		c.Map(0, func(in []interp.Value) interp.Value {
			if coefficients, ok := p.Get("coefficients").(ir.ArrayAttr); ok {
				return t.Format().Round(chebyshev(c.Op, coefficients, in[0].(float64)))
			}
			return horner(termsOf(p), t, in[0])
		})
	}),
	interp.Example(`!P = !polynomial.polynomial<ring = <coefficientType = f64>>
polynomial.eval #polynomial.typed_float_polynomial<1.0 + 0.5x**3> : !P, $(2.0 : f32) : f32`, "5"),
	interp.Example(`!P = !polynomial.polynomial<ring = <coefficientType = f64>>
polynomial.eval #polynomial<typed_chebyshev_polynomial <[1.0, 2.0, 3.0]> : !P>, $(3.0 : f32) {domain_lower = 0.0, domain_upper = 4.0} : f32`, "0.5"),
)

func horner(ts terms, t *ir.Type, x any) any {
	working := t
	if t.IsFloat() {
		working = ir.F64
	}
	sum := numberIn(working, new(big.Int))
	for i, term := range slices.Backward(ts) {
		sum = plus.in(working, sum, numberIn(working, term.coefficient))
		gap := term.degree
		if i > 0 {
			gap -= ts[i-1].degree
		}
		for square := x; gap > 0; gap, square = gap/2, times.in(working, square, square) {
			if gap%2 == 1 {
				sum = times.in(working, sum, square)
			}
		}
	}
	if t.IsFloat() {
		return numberIn(t, sum)
	}
	return sum
}

// chebyshev sums by Clenshaw's recurrence.
func chebyshev(op *ir.Op, coefficients ir.ArrayAttr, x float64) float64 {
	lower, hasLower := ir.AsFloat(op.Attr("domain_lower"))
	if upper, hasUpper := ir.AsFloat(op.Attr("domain_upper")); hasLower && hasUpper {
		x = (2*x - lower - upper) / (upper - lower)
	}
	var this, next float64
	for _, coefficient := range slices.Backward(coefficients) {
		c, _ := ir.AsFloat(coefficient)
		this, next = c+2*x*this-next, this
	}
	return this - x*next
}
