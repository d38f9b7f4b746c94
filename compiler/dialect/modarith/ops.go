package modarith

import (
	"errors"
	"fmt"
	"math/big"
	"slices"

	"fhelab/compiler/diag"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/syntax"
)

const (
	modular = "!mod_arith.int|!rns.rns"
	prelude = `!Z = !mod_arith.int<17 : i32>
%a = mod_arith.constant 12 : !Z
%b = mod_arith.constant -7 : !Z
`
)

// Constant is a number or a dense tensor modulo its type's modulus.
var Constant = ir.Define("mod_arith.constant", ir.Spec{
	Doc:    "A constant number or tensor, reduced by its type's modulus.",
	Sig:    "() -> (output: !mod_arith.int)",
	Attrs:  "value: any",
	Traits: ir.Pure | ir.ConstantLike,
	Verify: func(op *ir.Op) error {
		want := op.Result().Type.Stored()
		number, _ := op.Attr("value").(ir.NumberAttr)
		if dense, _ := op.Attr("value").(*ir.DenseAttr); number.Type != want && (dense == nil || dense.Type != want) {
			return fmt.Errorf("needs a value of type %s", want)
		}
		return nil
	},
},
	syntax.Custom(parseConstant, func(p *syntax.Printer, op *ir.Op) {
		t := op.Result().Type
		if p.AttrDict(op, "value"); t.IsShaped() {
			printDense(p, op.Attr("value").(*ir.DenseAttr), t)
		} else {
			p.Print(fmt.Sprintf(" %v : ", op.Result().Constant()), t)
		}
	}),
	interp.Means(func(c *interp.Call) {
		c.In = append(c.In, c.Op.Result().Constant())
		reduce(c)
	}),
	interp.Example("mod_arith.constant dense<[-1, 20]> : tensor<2x!mod_arith.int<17 : i32>>", "[16, 3]"),
)

func parseConstant(p *syntax.Parser, s *ir.State) {
	p.AttrDict(s)
	pos := p.Pos()
	var value ir.Attr
	var t *ir.Type
	if p.PeekNumber() {
		v := p.Number(anyInteger).(*big.Int)
		p.Expect(":")
		if t = p.Type(); Modulus(t) == nil || !num.Fits(v, t.Stored().Width()) {
			p.Fail(diag.Errorf(pos, "%.40s is no value of type %s", v.String(), t))
		}
		value = ir.NumberAttr{Value: num.WrapBig(v, t.Stored().Width()), Type: t.Stored()}
	} else if dense, ok := p.Attr().(*ir.DenseAttr); ok {
		stored := *dense
		t, stored.Type, value = dense.Type, dense.Type.Stored(), &stored
	} else {
		p.Fail(diag.Errorf(pos, "'mod_arith.constant' needs a number or dense<...> with its type"))
	}
	s.Attrs, s.Results = s.Attrs.With("value", value), []*ir.Type{t}
}

// printDense lists a vector's elements, since heir-opt reads neither a splat nor hexadecimal here.
func printDense(p *syntax.Printer, value *ir.DenseAttr, t *ir.Type) {
	const longestList = 1 << 17
	if t.Rank() != 1 || t.Len() == 0 || t.Len() > longestList {
		p.Print(" ", ir.Attr(&ir.DenseAttr{Type: t, Tensor: value.Tensor}))
		return
	}
	p.Text(" dense<[")
	for i := range t.Len() {
		p.Separator(i)
		p.Number(value.Tensor.At(i), value.Type.Elem())
	}
	p.Print("]> : ", t)
}

func reduce(c *interp.Call) {
	t := c.Op.Result().Type.Elem()
	c.Map(0, func(in []interp.Value) interp.Value {
		residues := Split(t, in[0])
		return Join(t, func(i int) *big.Int { return residues[i] })
	})
}

func binary(name, doc string, traits ir.Trait, f func(z, x, y *big.Int) *big.Int, want string) *ir.Def {
	return ir.Define(name, ir.Spec{
		Doc:    doc,
		Sig:    "(lhs: T " + modular + ", rhs: T) -> (output: T)",
		Traits: ir.Pure | ir.Elementwise | traits,
	},
		syntax.Format("$lhs, $rhs attr-dict : type($output)"),
		interp.Means(func(c *interp.Call) {
			t := c.Op.Result().Type.Elem()
			c.Map(0, func(in []interp.Value) interp.Value { return Combine(t, f, in[0], in[1]) })
		}),
		interp.Example(prelude+name+" %b, %a : !Z", want),
	)
}

var (
	_ = binary("mod_arith.add", "Adds, and reduces.", ir.Commutative, (*big.Int).Add, "5")
	_ = binary("mod_arith.sub", "Subtracts, and reduces.", 0, (*big.Int).Sub, "15")
	_ = binary("mod_arith.mul", "Multiplies, and reduces.", ir.Commutative, (*big.Int).Mul, "1")
)

var _ = ir.Define("mod_arith.mac", ir.Spec{
	Doc:    "Multiplies the first two operands, adds the third, and reduces.",
	Sig:    "(lhs: T " + modular + ", rhs: T, acc: T) -> (output: T)",
	Traits: ir.Pure | ir.Elementwise,
},
	syntax.Format("$lhs, $rhs, $acc attr-dict : type($output)"),
	interp.Means(func(c *interp.Call) {
		t := c.Op.Result().Type.Elem()
		c.Map(0, func(in []interp.Value) interp.Value {
			return Combine(t, (*big.Int).Add, Combine(t, (*big.Int).Mul, in[0], in[1]), in[2])
		})
	}),
	interp.Example(prelude+"mod_arith.mac %a, %b, %a : !Z", "13"),
)

var _ = ir.Define("mod_arith.reduce", ir.Spec{
	Doc:    "Gives the representative from 0 up to the modulus, reading the storage as signed.",
	Sig:    "(input: T " + modular + ") -> (output: T)",
	Traits: ir.Pure | ir.Elementwise,
},
	syntax.Format("$input attr-dict : type($output)"),
	interp.Means(reduce),
	interp.Example(prelude+"mod_arith.reduce %b : !Z", "10"),
)

// storageOf is the integer type that holds a modular one: a basis adds a last dimension for its members.
func storageOf(t *ir.Type) *ir.Type {
	if t.Elem().Is(Int.Name) {
		return t.Stored()
	}
	limbs := Limbs(t.Elem())
	return ir.TensorType(append(slices.Clone(t.Shape()), len(limbs)), limbs[0].Stored())
}

func checkStorage(modular, integers *ir.Type) error {
	if want := storageOf(modular); integers != want {
		return fmt.Errorf("needs the integers to have type %s, not %s", want, integers)
	}
	return nil
}

// Encapsulate turns integers into modular ones.
var Encapsulate = ir.Define("mod_arith.encapsulate", ir.Spec{
	Doc:    "Takes integers as modular ones. For an rns.rns, the last dimension lists the residues.",
	Sig:    "(input: int) -> (output: " + modular + ")",
	Traits: ir.Pure,
	Verify: func(op *ir.Op) error { return checkStorage(op.Result().Type, op.Operand(0).Type) },
},
	syntax.Format("$input attr-dict : type($input) -> type($output)"),
	interp.Means(func(c *interp.Call) {
		if t := c.Op.Result().Type; !t.Elem().Is(Int.Name) {
			c.In[0] = groupResidues(c.Tensor(0), t.IsShaped())
		}
		reduce(c)
	}),
	interp.Example("mod_arith.encapsulate $(20 : i32) : i32 -> !mod_arith.int<17 : i32>", "3"),
)

func groupResidues(in *num.Tensor, shaped bool) interp.Value {
	last := len(in.Shape()) - 1
	out, size := num.New(num.Objects, in.Shape()[:last]), in.Shape()[last]
	for i := range out.Len() {
		residues := make(Residues, size)
		for k := range residues {
			residues[k] = in.At(i*size + k)
		}
		out.Set(i, residues)
	}
	if shaped {
		return out
	}
	return out.At(0)
}

// Lift turns modular integers into plain ones.
var Lift = ir.Define("mod_arith.lift", ir.Spec{
	Doc:    "Gives the integer from 0 up to the modulus (standard) or nearest zero (centered). For an rns.rns, a last dimension lists the residues.",
	Sig:    "(input: " + modular + ") -> (output: int)",
	Attrs:  "lift_type: enum(standard|centered)",
	Traits: ir.Pure,
	Verify: func(op *ir.Op) error { return checkStorage(op.Operand(0).Type, op.Result().Type) },
},
	syntax.Format("$lift_type $input attr-dict : type($input) -> type($output)"),
	interp.Means(lift),
	interp.Example(prelude+"mod_arith.lift centered %a : !Z -> i32", "-5"),
	interp.Example(`!R = !rns.rns<!mod_arith.int<5 : i8>, !mod_arith.int<7 : i8>>
%r = mod_arith.encapsulate $(dense<[[6, -1], [2, 9]]> : tensor<2x2xi8>) : tensor<2x2xi8> -> tensor<2x!R>
mod_arith.lift standard %r : tensor<2x!R> -> tensor<2x2xi8>`, "[[1, 6], [2, 2]]"),
)

func lift(c *interp.Call) {
	t, result := c.Op.Operand(0).Type.Elem(), c.Op.Result().Type
	in, shaped := c.In[0].(*num.Tensor)
	if !shaped {
		in = num.Splat(nil, c.In[0])
	}
	limbs, shape := Limbs(t), in.Shape()
	if !t.Is(Int.Name) {
		shape = append(slices.Clone(shape), len(limbs))
	}
	out := num.New(result.Kind(), shape)
	for i := range in.Len() {
		for k, v := range Split(t, in.At(i)) {
			if c.Op.IntAttr("lift_type") == 1 {
				v = Centered(limbs[k], v)
			}
			out.Set(i*len(limbs)+k, num.WrapBig(v, result.Elem().Width()))
		}
	}
	if c.Out[0] = out; !result.IsShaped() {
		c.Out[0] = out.At(0)
	}
}

// CheckSwitch verifies an op that takes each element of its operand to another modular type.
func CheckSwitch(op *ir.Op) error {
	from, to := op.Operand(0).Type, op.Result().Type
	if from.WithElem(to.Elem()) != to {
		return errors.New("needs an operand and a result of one shape")
	}
	if !Coprime(from.Elem()) {
		return errors.New("needs the operand's moduli to have no common factor")
	}
	return nil
}

// Switch is the meaning of such an op: it keeps the integer nearest zero.
func Switch(c *interp.Call) {
	from, to := c.Op.Operand(0).Type.Elem(), c.Op.Result().Type.Elem()
	c.Map(0, func(in []interp.Value) interp.Value { return Reduced(to, Centered(from, in[0])) })
}

var _ = ir.Define("mod_arith.mod_switch", ir.Spec{
	Doc:    "Reduces the representative nearest zero by another modulus, or splits it into residues, or joins residues.",
	Sig:    "(input: " + modular + ") -> (output: " + modular + ")",
	Traits: ir.Pure | ir.Elementwise,
	Verify: CheckSwitch,
},
	syntax.Format("$input attr-dict : type($input) to type($output)"),
	interp.Means(Switch),
	interp.Example(prelude+"mod_arith.mod_switch %a : !Z to !mod_arith.int<97 : i32>", "92"),
)

var _ = ir.Define("mod_arith.barrett_reduce", ir.Spec{
	Doc:    "One step of Barrett's reduction: takes an unsigned integer below the modulus squared to a congruent one below twice the modulus.",
	Sig:    "(input: T int) -> (output: T)",
	Attrs:  "modulus: int",
	Traits: ir.Pure | ir.Elementwise,
	Verify: func(op *ir.Op) error {
		q, width := barrettModulus(op), op.Result().Type.Elem().Width()
		if q.Sign() <= 0 {
			return errors.New("needs a positive modulus")
		}
		if bits := new(big.Int).Sub(q, big.NewInt(1)).BitLen(); width < bits || width > 2*bits {
			return fmt.Errorf("needs an operand of %d to %d bits for this modulus, not %d", bits, 2*bits, width)
		}
		return nil
	},
},
	syntax.Format("$input prop-dict attr-dict : type($input)"),
	interp.Means(func(c *interp.Call) {
		q, width := barrettModulus(c.Op), c.Op.Result().Type.Elem().Width()
		shift := uint(2 * new(big.Int).Sub(q, big.NewInt(1)).BitLen())
		ratio := new(big.Int).Lsh(big.NewInt(1), shift)
		ratio.Div(ratio, q)
		c.Map(0, func(in []interp.Value) interp.Value {
			x, multiple := num.BigUnsigned(in[0], width), new(big.Int)
			multiple.Mul(x, ratio).Rsh(multiple, shift).Mul(multiple, q)
			return num.WrapBig(x.Sub(x, multiple), width)
		})
	}),
	interp.Example("mod_arith.barrett_reduce $(dense<[17, 40]> : tensor<2xi10>) <modulus = 17 : i64> : tensor<2xi10>", "[17, 6]"),
)

func barrettModulus(op *ir.Op) *big.Int {
	n := op.Attr("modulus").(ir.NumberAttr)
	return num.BigSigned(n.Value, n.Type.Width())
}

var _ = ir.Define("mod_arith.subifge", ir.Spec{
	Doc:    "Subtracts the second operand if the first, unsigned, is at least as large.",
	Sig:    "(lhs: T int, rhs: T) -> (output: T)",
	Traits: ir.Pure | ir.Elementwise,
},
	syntax.Format("$lhs, $rhs attr-dict : type($output)"),
	interp.Means(func(c *interp.Call) {
		width := c.Op.Result().Type.Elem().Width()
		c.Map(0, func(in []interp.Value) interp.Value {
			x, y := num.BigUnsigned(in[0], width), num.BigUnsigned(in[1], width)
			if x.Cmp(y) >= 0 {
				x.Sub(x, y)
			}
			return num.WrapBig(x, width)
		})
	}),
	interp.Example("mod_arith.subifge $(dense<[20, 3]> : tensor<2xi8>), $(dense<17> : tensor<2xi8>) : tensor<2xi8>", "[3, 3]"),
)
