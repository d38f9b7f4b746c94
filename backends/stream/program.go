// Package stream turns a function on polynomials into a plain list of instructions, writes that
// list as text, and runs it on real ciphertexts.
package stream

import (
	"cmp"
	"context"
	"slices"

	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/dialect/modarith"
	"fhelab/compiler/dialect/polynomial"
	"fhelab/compiler/dialect/rns"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/loops"
	"fhelab/compiler/num"
	"fhelab/compiler/pass"
	"fhelab/internal/polyhost"
)

// program is a list of instructions. A place is an input, which is only read, or a buffer after the inputs.
type program struct {
	degree       int
	bases        [][]uint64
	inputs       []input
	instructions []instruction
	outputs      []operand
	buffers      int
}

// operand is a polynomial in a place.
type operand struct {
	place, basis int
	eval         bool
}

type input struct {
	operand
	kind string // ciphertext, plaintext or key
	of   *ir.Value
}

type instruction struct {
	kind    kind
	out     operand
	in      []operand
	number  int64    // the first prime of a slice, or the power of an automorphism
	factors []uint64 // of a scale, by prime
	from    *ir.Op
}

type kind uint8

const (
	add kind = iota
	sub
	mul
	scale
	ntt
	intt
	// The kinds from here on never write to a buffer that they read.
	automorphism
	convert
	slice
	concat
	constant
	kinds
)

var names = [kinds]string{"add", "sub", "mul", "scale", "ntt", "intt", "automorphism", "convert", "slice", "concat", "constant"}

func kindOf(op *ir.Op) (kind, bool) {
	i := slices.Index([]*ir.Def{polynomial.Add, polynomial.Sub, polynomial.Mul, polynomial.MulScalar, polynomial.NTT, polynomial.INTT,
		polynomial.Automorphism, polynomial.ModSwitch, polynomial.ExtractSlice, polynomial.Concat, polynomial.Constant}, op.Def)
	return kind(i), i >= 0
}

// checkFlat names what is left of schemes, loops, branches and tensors, in the order of the passes that remove them.
func checkFlat(f *ir.Op) error {
	var early, loop, branch, tensor error
	for op := range f.Walk() {
		values := op.Results
		if op == f {
			values = f.Body().Args
		}
		for _, v := range values {
			switch {
			case lwe.IsCiphertext(v.Type) && early == nil:
				scheme := "bgv"
				if p := lwe.ParamsOf(f); p != nil && p.Scheme == lwe.CKKS {
					scheme = "ckks"
				}
				early = pass.TooEarly(op, "still works on ciphertexts, and a stream has only polynomials", scheme+"-to-polynomial")
			case v.Type.IsShaped() && tensor == nil:
				tensor = leftTensor(op, v.Type)
			}
		}
		if _, isLoop := loops.Of(op); isLoop && loop == nil {
			loop = pass.TooEarly(op, "is a loop, and a stream has none", "full-loop-unroll")
		} else if d := op.Def.Dialect(); (d == "scf" || d == "affine") && len(op.Regions) > 0 && branch == nil {
			branch = op.Errorf("is a branch, and a stream has none").WithHint("--canonicalize removes it once its condition is a constant")
		}
	}
	return cmp.Or(early, loop, branch, tensor)
}

func leftTensor(op *ir.Op, t *ir.Type) error {
	if polynomial.RingOf(t) == nil {
		return op.Errorf("has a %s, and a stream has only polynomials", t).
			WithHint("lower the program with --mlir-to-bgv --bgv-to-polynomial, or the same for ckks; --convert-tensor-to-scalars removes small tensors")
	}
	return op.Errorf("has a tensor of polynomials of shape %v, and a stream has no tensors", t.Shape()).
		WithHint("run --convert-tensor-to-scalars; its max-size must cover the tensor, and every index must be constant")
}

type compiler struct {
	program
	machine *interp.Machine
	basisOf map[*ir.Type]int
	places  map[*ir.Value]operand
}

func compile(ctx context.Context, m *ir.Module, f *ir.Op) (*program, error) {
	if err := checkFlat(f); err != nil {
		return nil, err
	}
	c := &compiler{machine: interp.New(ctx, m), basisOf: map[*ir.Type]int{}, places: map[*ir.Value]operand{}}
	for i, arg := range f.Body().Args {
		at, err := c.define(f, arg, i)
		if err != nil {
			return nil, err
		}
		kind, _ := ir.AsString(fn.ArgAttrs(f, i).Get(polyhost.KindAttr))
		c.inputs = append(c.inputs, input{at, cmp.Or(kind, "ciphertext"), arg})
	}
	for op := range f.Body().Ops() {
		if err := cmp.Or(ctx.Err(), c.op(op)); err != nil {
			return nil, err
		}
	}
	c.reuseBuffers()
	return &c.program, nil
}

// define gives a value a place of its own.
func (c *compiler) define(at *ir.Op, v *ir.Value, place int) (operand, error) {
	basis, known := c.basisOf[v.Type]
	if !known {
		ring := polynomial.RingOf(v.Type)
		primes := rns.Moduli(polynomial.Coefficient(ring))
		if c.degree = cmp.Or(c.degree, polynomial.Degree(ring)); primes == nil || !polynomial.IsNegacyclic(ring) || polynomial.Degree(ring) != c.degree {
			return operand{}, at.Errorf("has a %s, and a stream has only polynomials modulo one 1 + x**N and moduli below 2^63", v.Type).
				WithHint("lower the program with --mlir-to-bgv --bgv-to-polynomial, or the same for ckks")
		}
		if basis = slices.IndexFunc(c.bases, func(b []uint64) bool { return slices.Equal(b, primes) }); basis < 0 {
			basis, c.bases = len(c.bases), append(c.bases, primes)
		}
		c.basisOf[v.Type] = basis
	}
	c.places[v] = operand{place, basis, polynomial.IsEval(v.Type)}
	return c.places[v], nil
}

func (c *compiler) op(op *ir.Op) (err error) {
	kind, known := kindOf(op)
	switch {
	case op.Def == fn.Call:
		return pass.TooEarly(op, "is a call, and a stream has none", "inline")
	case op.Def == fn.Return:
		c.outputs, err = c.operands(op, op.Operands())
		return err
	case !known && op.Def.Has(ir.ConstantLike):
		return nil
	case !known:
		return op.Errorf("is no instruction of a stream").WithHint("a stream has add, sub, mul, mul_scalar, ntt, intt, automorphism, mod_switch, extract_slice, concat and constant")
	case kind == mul && !polynomial.IsEval(op.Result().Type):
		return pass.TooEarly(op, "multiplies coefficients, and a stream multiplies only in evaluation form", "convert-polynomial-mul-to-ntt")
	case op.Attr("root") != nil:
		return op.Errorf("names a root, and a stream leaves the choice of roots to the device").WithHint("remove the attribute")
	}
	in, operands := instruction{kind: kind, from: op, number: op.IntAttr("start") + op.IntAttr("power")}, op.Operands()
	if in.out, err = c.define(op, op.Result(), len(c.inputs)+len(c.instructions)); err != nil {
		return err
	}
	if kind == scale {
		if in.factors, err = c.factors(op); err != nil {
			return err
		}
		operands = operands[:1]
	}
	in.in, err = c.operands(op, operands)
	c.instructions = append(c.instructions, in)
	return err
}

func (c *compiler) operands(op *ir.Op, values []*ir.Value) (list []operand, _ error) {
	for _, v := range values {
		at, ok := c.places[v]
		if !ok {
			return nil, op.Errorf("has a %s, and a stream has only polynomials", v.Type)
		}
		list = append(list, at)
	}
	return list, nil
}

func (c *compiler) factors(op *ir.Op) (factors []uint64, _ error) {
	scalar, t := op.Operand(1), polynomial.Coefficient(polynomial.RingOf(op.Result().Type))
	if scalar.Op() == nil || !scalar.Op().Def.Has(ir.ConstantLike) {
		return nil, op.Errorf("has a scalar that is not a constant, and a stream's are")
	}
	out, err := c.machine.Eval(scalar.Op(), nil)
	if err != nil {
		return nil, err
	}
	if scalar.Type != t {
		out[0] = modarith.Reduced(t, num.BigSigned(out[0], scalar.Type.Width()))
	}
	for _, residue := range modarith.Split(t, out[0]) {
		factors = append(factors, residue.Uint64())
	}
	return factors, nil
}

// reuseBuffers moves each result to a buffer whose polynomial is no longer read.
func (p *program) reuseBuffers() {
	first := len(p.inputs)
	lastUse, buffer := make([]int, first+len(p.instructions)), make([]int, first+len(p.instructions))
	for i := range first {
		buffer[i] = i
	}
	for i, in := range p.instructions {
		lastUse[in.out.place] = i
		for _, read := range in.in {
			lastUse[read.place] = i
		}
	}
	for _, out := range p.outputs {
		lastUse[out.place] = len(p.instructions)
	}
	var free []int
	for i := range p.instructions {
		in := &p.instructions[i]
		var dying []int
		for k, read := range in.in {
			if in.in[k].place = buffer[read.place]; read.place >= first && lastUse[read.place] == i && !slices.Contains(dying, buffer[read.place]) {
				dying = append(dying, buffer[read.place])
			}
		}
		if in.kind < automorphism {
			free, dying = append(free, dying...), nil
		}
		if len(free) == 0 {
			free = append(free, first+p.buffers)
			p.buffers++
		}
		value := in.out.place
		buffer[value] = free[len(free)-1]
		free = append(free[:len(free)-1], dying...)
		if in.out.place = buffer[value]; lastUse[value] == i {
			free = append(free, buffer[value])
		}
	}
	for i, out := range p.outputs {
		p.outputs[i].place = buffer[out.place]
	}
}
