package general

import (
	"slices"

	"fhelab/compiler/analysis/secretness"
	"fhelab/compiler/dialect/affine"
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/bufferization"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/memref"
	"fhelab/compiler/dialect/scf"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/ir"
	"fhelab/compiler/loops"
	"fhelab/compiler/pass"
)

var _ = pass.Define(pass.Info{
	Name: "convert-memref-to-tensor",
	Doc: `Turns buffers into tensors that loops and branches carry.
It takes a function's own buffers, constant globals, and arguments that nothing writes, if they are only loaded from,
stored to, copied and returned. Signatures stay as they are.`,
	Example: `func.func @f(%x: i16) -> i16 {
  %m = memref.alloc() : memref<3xi16>
  affine.for %i = 0 to 3 {
    affine.store %x, %m[%i] : memref<3xi16>
  }
  %e = affine.load %m[1] : memref<3xi16>
  return %e : i16
}`,
}, pass.NoOptions{}, func(c *pass.Context, m *ir.Module, _ pass.NoOptions) error {
	for _, f := range fn.All(m) {
		p := &promoter{c, promotable(f), ir.Mapping{}}
		for _, arg := range f.Body().Args {
			if p.chosen[arg] && arg.Used() {
				p.contents[arg] = ir.AtStart(f.Body()).Value(bufferization.ToTensor, tensorOf(arg), arg)
			}
		}
		p.block(f.Body())
	}
	return nil
})

func tensorOf(buffer *ir.Value) *ir.Type {
	return ir.TensorType(buffer.Type.Shape(), buffer.Type.Elem())
}

func carries(op *ir.Op) bool {
	_, isLoop := loops.Of(op)
	return isLoop || op.Def == scf.If || op.Def == affine.If
}

// promotable finds the buffers of a function whose every use can be followed.
func promotable(f *ir.Op) map[*ir.Value]bool {
	chosen := map[*ir.Value]bool{}
	for op := range f.Walk() {
		if op.Def == memref.Alloc || op.Def == memref.Alloca {
			chosen[op.Result()] = followed(op.Result())
		} else if op.Def == memref.GetGlobal && constantOf(op) != nil {
			chosen[op.Result()] = followed(op.Result()) && !slices.ContainsFunc(slices.Collect(op.Result().Uses()), writes)
		}
	}
	for op := range f.Walk() {
		if slices.ContainsFunc(secretness.Written(op), func(v *ir.Value) bool { return !chosen[v] }) {
			return chosen // which may be another name of any argument
		}
	}
	for _, arg := range f.Body().Args {
		chosen[arg] = arg.Type.IsMemRef() && followed(arg)
	}
	return chosen
}

func constantOf(get *ir.Op) *ir.DenseAttr {
	global := memref.GlobalOf(get)
	if value, ok := global.Attr("initial_value").(*ir.DenseAttr); ok && global.Attr("constant") != nil {
		return value
	}
	return nil
}

func writes(use *ir.Use) bool {
	return use.Index == 1 && (use.Op.Def == memref.Store || use.Op.Def == affine.Store || use.Op.Def == memref.Copy)
}

func followed(buffer *ir.Value) bool {
	if !buffer.Type.IsStatic() || !buffer.Type.Elem().IsNumber() {
		return false
	}
	returns := 0
	for use := range buffer.Uses() {
		switch op := use.Op; {
		case op.Def == memref.Copy && !slices.Equal(op.Operand(0).Type.Shape(), op.Operand(1).Type.Shape()):
			return false
		case writes(use):
			for op := op; op.Block() != buffer.Block(); op = op.Parent() {
				if !carries(op.Parent()) {
					return false
				}
			}
		case op.Def == fn.Return:
			returns++
		case op.Def != memref.Load && op.Def != affine.Load && op.Def != memref.Copy && op.Def != memref.Dealloc:
			return false
		}
	}
	return returns == 0 || returns == 1 && buffer.Op() != nil // a caller could tell two names of one buffer from two copies
}

type promoter struct {
	*pass.Context
	chosen   map[*ir.Value]bool
	contents ir.Mapping // of each chosen buffer, at the op that is being rewritten
}

func (p *promoter) block(block *ir.Block) {
	var makers []*ir.Op
	for _, op := range slices.Collect(block.Ops()) {
		switch p.Poll(); {
		case len(op.Results) == 1 && p.chosen[op.Result()]:
			b, buffer := ir.Before(op), op.Result()
			if makers = append(makers, op); op.Def == memref.GetGlobal {
				p.contents[buffer] = arith.Const(b, tensorOf(buffer), constantOf(op).Tensor)
			} else {
				p.contents[buffer] = b.Value(tensor.Empty, tensorOf(buffer))
			}
		case len(op.Regions) > 0:
			p.regions(op)
		case slices.ContainsFunc(op.Operands(), func(v *ir.Value) bool { return p.chosen[v] }):
			p.use(ir.Before(op), op)
		}
	}
	for _, op := range makers {
		op.Erase()
	}
}

func (p *promoter) use(b *ir.Builder, op *ir.Op) {
	indices := func() []*ir.Value {
		if op.Def.Dialect() == "affine" {
			return affine.Indices(b, op)
		}
		return op.Group("indices")
	}
	switch op.Def {
	case memref.Load, affine.Load:
		op.Replace(tensor.NewExtract(b, p.contents[op.Operand(0)], indices()...))
	case memref.Store, affine.Store:
		p.contents[op.Operand(1)] = tensor.NewInsert(b, op.Operand(0), p.contents[op.Operand(1)], indices()...)
		op.Erase()
	case memref.Copy:
		source, target := p.contents[op.Operand(0)], op.Operand(1)
		if source == nil {
			source = b.Value(bufferization.ToTensor, tensorOf(target), op.Operand(0))
		}
		if p.chosen[target] {
			p.contents[target] = source
		} else {
			b.Op(bufferization.Materialize, []*ir.Value{source, target}, nil, ir.Named("writable", ir.UnitAttr{}))
		}
		op.Erase()
	case memref.Dealloc:
		op.Erase()
	case fn.Return:
		for i, v := range op.Operands() {
			if p.chosen[v] {
				op.SetOperand(i, b.Value(bufferization.ToBuffer, v.Type, p.contents[v]))
			}
		}
	}
}

// regions rewrites an op's regions, and makes it carry the buffers from outside that they write.
func (p *promoter) regions(op *ir.Op) {
	var written []*ir.Value
	for inner := range op.Walk() {
		for _, v := range secretness.Written(inner) {
			if p.chosen[v] && !op.Encloses(v) && !slices.Contains(written, v) {
				written = append(written, v)
			}
		}
	}
	_, isLoop := loops.Of(op)
	before := p.contents.All(written)
	for _, region := range op.Regions {
		for i, v := range written {
			if p.contents[v] = before[i]; isLoop {
				p.contents[v] = region.AddArg(before[i].Type)
			}
		}
		if p.block(region); written == nil {
			continue
		}
		if region.Empty() {
			ir.AtEnd(region).From(op).Op(op.Body().Last().Def, nil, nil)
		}
		region.Last().SetOperands(append(region.Last().Operands(), p.contents.All(written)...))
	}
	if written == nil {
		return
	}
	s := ir.State{Def: op.Def, Operands: op.Operands(), Results: ir.TypesOf(slices.Concat(op.Results, before)), Attrs: op.Attrs, Regions: op.Regions}
	if isLoop {
		s.Operands = append(s.Operands, before...)
	}
	if sizes := op.IntsAttr(ir.SegmentsAttr); sizes != nil { // the carried values come last
		sizes[len(sizes)-1] += len(before)
		s.Attrs = s.Attrs.With(ir.SegmentsAttr, ir.Segments(sizes...).Value)
	}
	op.Regions = nil
	results := ir.Before(op).Create(s).Results
	p.contents.Bind(written, results[len(op.Results):])
	op.Replace(results[:len(op.Results)]...)
}
