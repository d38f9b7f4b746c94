package poulpy

import (
	"slices"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/memref"
	"fhelab/compiler/dialect/poulpy"
	"fhelab/compiler/dialect/scf"
	"fhelab/compiler/ir"
	"fhelab/compiler/loops"
)

// A bufferizer writes one function's calls in front of its old ops, which go at the end.
type bufferizer struct {
	*lowering
	function *ir.Op
	context  map[*ir.Type]*ir.Value
	buffers  ir.Table[*ir.Value, *ir.Value]
	// lastUse is the op, in a value's own block, that reads it last or holds the op that does.
	lastUse ir.Table[*ir.Value, *ir.Op]
	free    []*ir.Value
	// carried holds the buffers that the loops being lowered keep from trip to trip.
	carried map[*ir.Value]bool
	encoded map[encoding]*ir.Value
	old     []*ir.Op
	choices []*ir.Op
}

func (l *lowering) bufferize(f *ir.Op) {
	z := &bufferizer{lowering: l, function: f, context: map[*ir.Type]*ir.Value{},
		carried: map[*ir.Value]bool{}, encoded: map[encoding]*ir.Value{}}
	for op := range f.Walk() {
		if op.Def == arith.Select && isCiphertext(op.Result()) {
			op.Replace(selectToBranch(op))
		}
	}
	for op := range f.Walk() {
		for _, v := range op.Operands() {
			if isCiphertext(v) {
				z.lastUse.Set(v, op.AncestorIn(v.Block()))
			}
		}
	}
	args := slices.Clone(f.Body().Args)
	for _, arg := range args {
		z.buffers.Set(arg, arg)
	}
	z.block(f.Body())
	for i, v := range f.Body().Last().Operands() {
		if isCiphertext(v) {
			f.Body().Last().SetOperand(i, z.buffers.Of(v))
		}
	}
	z.eraseOld()
	z.retype(args)
}

func selectToBranch(op *ir.Op) *ir.Value {
	arm := func(i int) func(*ir.Builder) []*ir.Value {
		return func(*ir.Builder) []*ir.Value { return []*ir.Value{op.Operand(i)} }
	}
	return scf.NewIf(ir.Before(op), op.Operand(0), ir.TypesOf(op.Results), arm(1), arm(2)).Result()
}

// given is the function's argument of a type such as a key's. It is added when first asked for.
func (z *bufferizer) given(t *ir.Type) *ir.Value {
	if z.context[t] == nil {
		z.context[t] = z.function.Body().AddArg(t)
	}
	return z.context[t]
}

func (z *bufferizer) moduleType() *ir.Type { return poulpy.Backend(z.Backend).Module() }

// retype puts the module, the scratch, the keys and the constants in front of the old arguments.
func (z *bufferizer) retype(args []*ir.Value) {
	body := z.function.Body()
	z.given(z.moduleType())
	before := len(body.Args)
	names := []string{"module", "scratch", "tsk", "akm", "constants"}
	for i, t := range []*ir.Type{z.moduleType(), poulpy.Scratch, poulpy.TensorKey, poulpy.AutomorphismKeys, poulpy.Constants} {
		if old := z.context[t]; old != nil {
			arg := body.AddArg(t)
			arg.Name = names[i]
			old.ReplaceUses(arg)
		}
	}
	for _, old := range args {
		if isCiphertext(old) {
			old.Type = poulpy.Buffer(poulpy.Ciphertext)
		}
		arg := body.AddArg(old.Type)
		arg.Name = old.Name
		old.ReplaceUses(arg)
	}
	body.RemoveArgs(func(i int) bool { return i < before })
	fn.Retype(z.function)
}

func (z *bufferizer) alloc(at *ir.Op, elem *ir.Type) *ir.Value {
	return memref.NewAlloc(ir.Before(at.AncestorIn(z.function.Body())).From(at), poulpy.Buffer(elem))
}

// take gives a buffer whose contents are dead.
func (z *bufferizer) take(at *ir.Op) *ir.Value {
	if len(z.free) == 0 {
		return z.alloc(at, poulpy.Ciphertext)
	}
	buffer := z.free[len(z.free)-1]
	z.free = z.free[:len(z.free)-1]
	return buffer
}

// mayOverwrite reports whether nothing reads a value after op. The caller's arguments are never written.
func (z *bufferizer) mayOverwrite(op *ir.Op, v *ir.Value) bool {
	return z.lastUse.Of(v) == op && z.buffers.Of(v).Op() != nil
}

func (z *bufferizer) block(block *ir.Block) {
	dying := map[*ir.Op][]*ir.Value{}
	note := func(values []*ir.Value) {
		for _, v := range values {
			if last := z.lastUse.Of(v); last != nil {
				dying[last] = append(dying[last], v)
			}
		}
	}
	note(block.Args)
	for _, op := range slices.Collect(block.Ops()) {
		z.Poll()
		note(op.Results)
		switch loop, isLoop := loops.Of(op); {
		case op.Def.Has(ir.Terminator):
			return
		case isLoop:
			z.loop(loop)
		case len(op.Regions) > 0:
			z.branch(op)
		case touchesScheme(op):
			z.old = append(z.old, op)
			z.call(op)
		}
		for _, v := range dying[op] {
			if !slices.ContainsFunc(op.Results, func(result *ir.Value) bool { return z.buffers.Of(result) == z.buffers.Of(v) }) {
				z.release(z.buffers.Of(v))
			}
		}
	}
}

func (z *bufferizer) release(buffer *ir.Value) {
	if buffer.Op() != nil && !z.carried[buffer] {
		z.free = append(z.free, buffer)
	}
}

// yield copies what a region gives into the buffers of its op's results, as if all at once.
func (z *bufferizer) yield(region *ir.Block) {
	last, results := region.Last(), region.Parent().Results
	from := make([]*ir.Value, len(results))
	var dead []*ir.Value
	for i, v := range last.Operands() {
		if !isCiphertext(v) {
			continue
		}
		from[i] = z.buffers.Of(v)
		if z.lastUse.Of(v) == last && !slices.Contains(dead, from[i]) {
			dead = append(dead, from[i])
		}
		if slices.ContainsFunc(results[:i], func(result *ir.Value) bool { return z.buffers.Of(result) == from[i] }) {
			from[i] = z.copy(last, z.take(last), from[i])
			dead = append(dead, from[i])
		}
	}
	for i, buffer := range from {
		if buffer != nil && buffer != z.buffers.Of(results[i]) {
			z.copy(last, z.buffers.Of(results[i]), buffer)
		}
	}
	for _, buffer := range dead {
		z.release(buffer)
	}
}

func (z *bufferizer) branch(op *ir.Op) {
	for _, result := range op.Results {
		if isCiphertext(result) {
			z.buffers.Set(result, z.take(op))
		}
	}
	for _, region := range op.Regions {
		if z.block(region); slices.ContainsFunc(op.Results, isCiphertext) {
			z.yield(region)
		}
	}
	z.choices = append(z.choices, op)
}

func (z *bufferizer) loop(loop loops.Loop) {
	var pinned []*ir.Value
	for i, initial := range loop.Inits() {
		if !isCiphertext(initial) {
			continue
		}
		buffer := z.buffers.Of(initial)
		if !z.mayOverwrite(loop.Op, initial) || initial.OnlyUse() == nil {
			buffer = z.copy(loop.Op, z.take(loop.Op), buffer)
		}
		z.buffers.Set(loop.Results[i], buffer)
		z.buffers.Set(loop.Carried()[i], buffer)
		if !z.carried[buffer] {
			z.carried[buffer], pinned = true, append(pinned, buffer)
		}
	}
	z.block(loop.Body())
	z.yield(loop.Body())
	for _, buffer := range pinned {
		delete(z.carried, buffer)
	}
	z.choices = append(z.choices, loop.Op)
}

// eraseOld removes the old ops, and the ciphertexts from what loops and branches carry.
func (z *bufferizer) eraseOld() {
	public := func(values []*ir.Value) []*ir.Value { return slices.DeleteFunc(slices.Clone(values), isCiphertext) }
	z.choices = slices.DeleteFunc(z.choices, func(op *ir.Op) bool { return !slices.ContainsFunc(op.Results, isCiphertext) })
	for _, op := range z.old {
		op.SetOperands(nil)
	}
	for _, op := range z.choices {
		if op.Def.NeedsSegments() {
			op.SetAttr(ir.SegmentsAttr, ir.Segments(len(op.Group("lower")), len(op.Group("upper")), len(public(op.Results))).Value)
		}
		op.SetOperands(public(op.Operands()))
		for _, region := range op.Regions {
			region.Last().SetOperands(public(region.Last().Operands()))
		}
	}
	for _, op := range z.old {
		op.Erase()
	}
	for _, op := range z.choices {
		for _, region := range op.Regions {
			args := slices.Clone(region.Args)
			region.RemoveArgs(func(i int) bool { return isCiphertext(args[i]) })
		}
		kept := public(op.Results)
		made := ir.Before(op).Create(ir.State{Def: op.Def, Operands: op.Operands(), Results: ir.TypesOf(kept), Attrs: op.Attrs, Regions: op.Regions})
		for i, result := range kept {
			result.ReplaceUses(made.Results[i])
		}
		op.Erase()
	}
}
