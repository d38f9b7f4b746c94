package general

import (
	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/affine"
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/scf"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/loops"
	"fhelab/compiler/pass"
	"fhelab/compiler/rewrite"
)

var _ = pass.Define(pass.Info{
	Name: "full-loop-unroll",
	Doc: `Replaces each affine.for and scf.for whose bounds are known by a copy of its body for each trip.
Indices, branches and reads of constants are folded on the way. A result too large for memory is refused.`,
	Example: `func.func @f(%x: tensor<3xi16>) -> i16 {
  %zero = arith.constant 0 : i16
  %sum = affine.for %i = 0 to 3 iter_args(%partial = %zero) -> (i16) {
    %element = tensor.extract %x[%i] : tensor<3xi16>
    %next = arith.addi %partial, %element : i16
    affine.yield %next : i16
  }
  return %sum : i16
}`,
}, pass.NoOptions{}, func(c *pass.Context, m *ir.Module, _ pass.NoOptions) error {
	if err := Unroll(c, m.Top, nil); err != nil {
		return err
	}
	for op := range m.Top.Walk() {
		if _, isLoop := loops.Of(op); isLoop {
			diag.Noticef(c, "the loop at %s stays, since its bounds are not known before the program runs", op.Pos)
			break
		}
	}
	return nil
})

// Unroll unrolls the loops inside root whose bounds are known and that which, if not nil, picks.
// It is also asked about the copies of inner loops.
func Unroll(c *pass.Context, root *ir.Op, which func(loop *ir.Op) bool) error {
	if which == nil {
		which = func(*ir.Op) bool { return true }
	}
	u := &unroller{Context: c, which: which, machine: interp.New(c, root.Body().Module())}
	u.enter(root)
	if u.err == nil {
		rewrite.EraseDead(root)
	}
	return u.err
}

type unroller struct {
	*pass.Context
	which     func(loop *ir.Op) bool
	machine   *interp.Machine
	constants *constantPool
	outermost loops.Loop
	copied    int
	err       error
}

// constantPool keeps one constant of each integer at the top of a block.
type constantPool struct {
	block *ir.Block
	last  *ir.Op
	made  map[ir.NumberAttr]*ir.Value
}

func (p *constantPool) get(from *ir.Op, t *ir.Type, value interp.Value) *ir.Value {
	_, shared := value.(int64)
	key := ir.NumberAttr{Value: value, Type: t}
	if shared && p.made[key] != nil {
		return p.made[key]
	}
	b := ir.AtStart(p.block)
	if p.last != nil {
		b = ir.After(p.last)
	}
	v := arith.Const(b.From(from), t, value)
	if p.last = v.Op(); shared {
		p.made[key] = v
	}
	return v
}

func (u *unroller) enter(op *ir.Op) {
	outer := u.constants
	for _, region := range op.Regions {
		if outer == nil || op.Def.Has(ir.Isolated) {
			u.constants = &constantPool{block: region, made: map[ir.NumberAttr]*ir.Value{}}
		}
		for inner := range region.Ops() {
			if values, replaced := u.expand(inner); replaced && u.err == nil {
				for i, result := range inner.Results {
					result.ReplaceUses(values[i])
				}
				inner.Erase()
			}
		}
		u.constants = outer
	}
}

// expand gives what stands for an op's results, built in front of it, or else works inside it.
func (u *unroller) expand(op *ir.Op) (values []*ir.Value, replaced bool) {
	if u.err != nil {
		return nil, false
	}
	if l, isLoop := loops.Of(op); isLoop && u.which(op) {
		if r, known := l.Range(); known {
			return u.unroll(l, r), true
		}
	}
	if side := u.knownSide(op); side != nil {
		return u.copyBlock(ir.Before(op), side, nil), true
	}
	if values = u.fold(op, nil); values == nil {
		u.enter(op)
	}
	return values, values != nil
}

func (u *unroller) knownSide(op *ir.Op) *ir.Block {
	var condition *ir.Value
	switch op.Def {
	case scf.If:
		condition = op.Operand(0)
	case affine.If:
		var made []*ir.Op
		b, folded := ir.Before(op), ir.Mapping{}
		b.Made = func(op *ir.Op) { made = append(made, op) }
		condition = affine.Condition(b, op)
		for _, step := range made {
			if values := u.fold(step, folded); values != nil {
				folded.Bind(step.Results, values)
			}
		}
		condition = folded.Of(condition)
	default:
		return nil
	}
	if holds, known := arith.IntOf(condition); known {
		return op.Regions[1-holds]
	}
	return nil
}

// fold works out scalars and parts of constants. Folding whole tensors would take quadratic time on a
// chain of inserts.
func (u *unroller) fold(op *ir.Op, mapping ir.Mapping) (values []*ir.Value) {
	if op.NumOperands() == 0 || len(op.Results) == 0 {
		return nil
	}
	var in []interp.Value
	for i := range op.NumOperands() {
		value := mapping.Of(op.Operand(i)).Constant()
		if value == nil {
			return nil
		}
		in = append(in, value)
	}
	if op.Result().Type.IsShaped() && op.Name() != "tensor.extract_slice" {
		return nil
	}
	for i, value := range evaluate(u.machine, op, in) {
		values = append(values, u.constants.get(op, op.Results[i].Type, value))
	}
	return values
}

// size counts the ops that op comes to, as far as the bounds say now.
func (u *unroller) size(op *ir.Op) float64 {
	count := 0.0
	for _, region := range op.Regions {
		for inner := range region.Ops() {
			count += u.size(inner)
		}
	}
	if l, isLoop := loops.Of(op); isLoop && u.which(op) {
		if r, known := l.Range(); known {
			return count * float64(r.Trips)
		}
	}
	return count + 1
}

func (u *unroller) unroll(l loops.Loop, r loops.Range) []*ir.Value {
	if u.outermost.Op == nil {
		u.outermost = l
		defer func() { u.outermost = loops.Loop{} }()
	}
	u.err = u.outermost.CheckSize(float64(u.copied) + u.size(l.Op))
	b, carried := ir.Before(l.Op), l.Inits()
	for trip := int64(0); trip < r.Trips && u.err == nil; trip++ {
		var i *ir.Value
		if t := l.Induction().Type; l.Induction().Used() {
			i = u.constants.get(l.Op, t, ir.IntAttr(r.At(trip), t).Value)
		}
		carried = u.copyBlock(b, l.Body(), append([]*ir.Value{i}, carried...))
	}
	return carried
}

func (u *unroller) copyBlock(b *ir.Builder, block *ir.Block, args []*ir.Value) []*ir.Value {
	if block.Empty() {
		return nil
	}
	u.Poll()
	u.copied++
	mapping := ir.Mapping{}
	mapping.Bind(block.Args, args)
	for op := block.First(); op != block.Last(); op = op.Next() {
		u.copied++
		if values := u.fold(op, mapping); values != nil {
			mapping.Bind(op.Results, values)
			continue
		}
		made := b.Clone(op, mapping)
		if len(op.Regions) == 0 {
			continue
		}
		if values, replaced := u.expand(made); replaced && u.err == nil {
			mapping.Bind(op.Results, values)
			made.Erase()
		}
	}
	return mapping.All(block.Last().Operands())
}
