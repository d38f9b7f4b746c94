package polynomial

import (
	"errors"
	"fmt"
	"math/big"

	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/modarith"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/syntax"
)

const poly = "!polynomial.polynomial"

// example runs code, which defines %r, on %p = 1 + 2x + 3x**3 and %q = 5x, and shows %r's coefficients.
func example(code, want string) ir.Part {
	return interp.Example(`!Z = !mod_arith.int<17 : i32>
!P = !polynomial.polynomial<ring = <coefficientType = !Z, polynomialModulus = <1 + x**4>>>
%p = polynomial.constant int<1 + 2x + 3x**3> : !P
%q = polynomial.constant int<5x> : !P
`+code+`
polynomial.to_tensor %r : !P -> tensor<4x!Z>`, want)
}

// The ring's operations.
var (
	Add = binary("polynomial.add", "Adds two polynomials.", ir.Commutative, (*algebra).add, "[1, 7, 0, 3]")
	Sub = binary("polynomial.sub", "Subtracts the second polynomial from the first.", 0, (*algebra).sub, "[1, 14, 0, 3]")
	Mul = binary("polynomial.mul", "Multiplies in the ring; in evaluation form, that is place by place.", ir.Commutative, (*algebra).mul, "[2, 5, 10, 0]")
)

func binary(name, doc string, traits ir.Trait, f func(a *algebra, x, y any) any, want string) *ir.Def {
	return ir.Define(name, ir.Spec{
		Doc:    doc,
		Sig:    "(lhs: T " + poly + ", rhs: T) -> (result: T)",
		Traits: ir.Pure | ir.Elementwise | traits,
	},
		syntax.Format("$lhs, $rhs attr-dict : type($result)"),
		each(func(_ *ir.Op, a *algebra, in []interp.Value) any { return f(a, in[0], in[1]) }),
		example("%r = "+name+" %p, %q : !P", want),
	)
}

// each is the meaning of an elementwise op, given the algebra of its result.
func each(f func(op *ir.Op, a *algebra, in []interp.Value) any) ir.Part {
	return interp.Means(func(c *interp.Call) {
		a := algebraOf(c.Machine, c.Op.Result().Type)
		c.Map(0, func(in []interp.Value) interp.Value { return f(c.Op, a, in) })
	})
}

// checkCoefficient accepts the coefficient type of a polynomial type, and integers for any.
func checkCoefficient(t, polynomial *ir.Type) error {
	if want := Coefficient(RingOf(polynomial)); t != want && !t.IsInt() {
		return fmt.Errorf("needs coefficients of type %s, not %s", want, t)
	}
	return nil
}

func checkByCoefficients(t *ir.Type) error {
	if IsEval(t) {
		return errors.New("needs a polynomial held by its coefficients, not in evaluation form")
	}
	return nil
}

// MulScalar multiplies by one coefficient.
var MulScalar = ir.Define("polynomial.mul_scalar", ir.Spec{
	Doc:    "Multiplies a polynomial, or each of a tensor, by a scalar.",
	Sig:    "(polynomial: T " + poly + ", scalar: scalar) -> (output: T)",
	Traits: ir.Pure | ir.Elementwise,
	Verify: func(op *ir.Op) error { return checkCoefficient(op.Operand(1).Type, op.Result().Type) },
},
	syntax.Format("$polynomial, $scalar attr-dict : type($polynomial), type($scalar)"),
	each(func(op *ir.Op, a *algebra, in []interp.Value) any {
		return a.scale(in[0], a.scalar(op.Operand(1).Type, in[1]))
	}),
	example("%k = mod_arith.constant 6 : !Z\n%r = polynomial.mul_scalar %p, %k : !P, !Z", "[6, 12, 0, 1]"),
)

var _ = ir.Define("polynomial.monomial", ir.Spec{
	Doc:    "The polynomial coefficient * x**degree.",
	Sig:    "(coefficient: scalar, degree: index) -> (output: scalar " + poly + ")",
	Traits: ir.Pure,
	Verify: func(op *ir.Op) error { return checkCoefficient(op.Operand(0).Type, op.Result().Type) },
},
	syntax.Format("$coefficient, $degree attr-dict : functional-type"),
	interp.Means(func(c *interp.Call) {
		t := c.Op.Result().Type
		a := algebraOf(c.Machine, InForm(t, false))
		if c.Out[0] = a.shift(list{a.scalar(c.Op.Operand(0).Type, c.In[0])}, c.Int(1)); IsEval(t) {
			c.Out[0] = Transform(c.Machine, InForm(t, false), c.Out[0])
		}
	}),
	example("%k = mod_arith.constant 6 : !Z\n%r = polynomial.monomial %k, $(5 : index) : (!Z, index) -> !P", "[0, 11, 0, 0]"),
)

var _ = ir.Define("polynomial.monic_monomial_mul", ir.Spec{
	Doc:    "Multiplies by x**degree.",
	Sig:    "(input: T " + poly + ", degree: index) -> (output: T)",
	Traits: ir.Pure | ir.Elementwise,
	Verify: func(op *ir.Op) error { return checkByCoefficients(op.Result().Type) },
},
	syntax.Format("$input, $degree attr-dict : functional-type"),
	each(func(_ *ir.Op, a *algebra, in []interp.Value) any { return a.shift(a.list(in[0]), in[1].(int64)) }),
	example("%r = polynomial.monic_monomial_mul %p, $(2 : index) : (!P, index) -> !P", "[0, 14, 1, 2]"),
)

// Automorphism is the permutation behind a rotation of slots.
var Automorphism = ir.Define("polynomial.automorphism", ir.Spec{
	Doc:    "Puts x**power for x, modulo 1 + x**N, in either form. The power is odd and N a power of two. HEIR has no such op.",
	Sig:    "(input: T " + poly + ") -> (output: T)",
	Attrs:  "power: i64",
	Traits: ir.Pure | ir.Elementwise,
	Verify: func(op *ir.Op) error {
		ring, power := RingOf(op.Result().Type), op.IntAttr("power")
		if n := Degree(ring); !IsNegacyclic(ring) || n&(n-1) != 0 || power%2 != 1 || power >= 2*int64(n) {
			return errors.New("needs a modulus 1 + x**N with N a power of two, and an odd power from 1 to 2N")
		}
		return nil
	},
},
	syntax.Format("$input prop-dict attr-dict : type($input)"),
	each(func(op *ir.Op, a *algebra, in []interp.Value) any {
		return a.substitute(in[0], int(op.IntAttr("power")))
	}),
	example("%r = polynomial.automorphism %p <power = 5> : !P", "[1, 15, 0, 14]"),
)

func (a *algebra) substitute(x any, power int) any {
	if a.words != nil {
		out := a.words.Zero()
		a.words.Substitute(out, a.rows(x), uint64(power), a.eval)
		return out
	}
	in, out := a.list(x), a.zeros(2*a.degree)
	for k, v := range in {
		if a.eval {
			out[k] = in[(2*k+1)*power%len(out)/2]
		} else {
			out[k*power%len(out)] = v
		}
	}
	return a.value(out)
}

// Constant is a polynomial written out.
var Constant = ir.Define("polynomial.constant", ir.Spec{
	Doc:    "A constant polynomial. With a type in evaluation form, the coefficients written are its values.",
	Sig:    "() -> (output: scalar " + poly + ")",
	Attrs:  "value: any",
	Traits: ir.Pure | ir.ConstantLike,
	Verify: verifyConstant,
},
	syntax.Custom(parseConstant, printConstant),
	interp.Means(func(c *interp.Call) {
		a := algebraOf(c.Machine, c.Op.Result().Type)
		c.Return(a.value(a.written(c.Op.Attr("value").(*ir.DialectAttr))))
	}),
)

// Zero inserts the zero of a polynomial type.
func Zero(b *ir.Builder, t *ir.Type) *ir.Value {
	value := typedInt.Attr(ir.Named("terms", terms{}))
	value.Type = t
	return b.Op(Constant, nil, []*ir.Type{t}, ir.Named("value", value)).Result()
}

// IsZero reports whether v is a constant without terms.
func IsZero(v *ir.Value) bool {
	op := v.DefinedBy(Constant)
	return op != nil && typedInt.Match(op.Attr("value")) != nil && len(termsOf(typedInt.Match(op.Attr("value")))) == 0
}

func (a *algebra) written(value *ir.DialectAttr) list {
	if rows, ok := value.Get("rows").(*ir.DenseAttr); ok {
		out := a.zeros(rows.Type.Shape()[1])
		for k := range out {
			out[k] = modarith.Join(a.coefficient, func(i int) *big.Int {
				return num.BigSigned(rows.Tensor.At(i*len(out)+k), rows.Type.Elem().Width())
			})
		}
		return out
	}
	out := a.zeros(termsOf(value).degree() + 1)
	for _, t := range termsOf(value) {
		out[t.degree] = a.number(t.coefficient)
	}
	return out
}

func verifyConstant(op *ir.Op) error {
	value, _ := op.Attr("value").(*ir.DialectAttr)
	t := op.Result().Type
	switch coefficient := Coefficient(RingOf(t)); {
	case value == nil || value.Type != t:
	case value.Name == typedInt.Name || value.Name == typedFloat.Name && coefficient.IsFloat():
		return nil
	case value.Name == rnsPolynomial.Name:
		if limbs := modarith.Limbs(coefficient); limbs == nil || len(limbs) != value.Get("rows").(*ir.DenseAttr).Type.Shape()[0] {
			return errors.New("needs a row for each member of the basis")
		}
		if (value.Get("form") != nil) != IsEval(t) {
			return errors.New("needs a value in the form of its type")
		}
		return nil
	}
	return fmt.Errorf("needs a polynomial of type %s", t)
}

func parseConstant(p *syntax.Parser, s *ir.State) {
	p.AttrDict(s)
	pos := p.Pos()
	var value *ir.DialectAttr
	switch {
	case p.Accept("int"):
		value = bodies["typed_int_polynomial"](p)
	case p.Accept("float"):
		value = bodies["typed_float_polynomial"](p)
	default:
		value, _ = p.Attr().(*ir.DialectAttr)
	}
	if value == nil || value.Type == nil {
		p.Fail(diag.Errorf(pos, "'polynomial.constant' needs a polynomial with its type, as in int<1 + x> : !poly"))
	}
	s.Attrs, s.Results = s.Attrs.With("value", value), []*ir.Type{value.Type}
}

func printConstant(p *syntax.Printer, op *ir.Op) {
	p.AttrDict(op, "value")
	value := op.Attr("value").(*ir.DialectAttr)
	if kind := map[string]string{typedInt.Name: " int", typedFloat.Name: " float"}[value.Name]; kind != "" {
		p.Text(kind)
		writeTerms(&p.Writer, value)
		p.Print(" : ", value.Type)
	} else {
		p.Print(" ", ir.Attr(value))
	}
}
