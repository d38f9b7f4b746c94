package scalars

import (
	"slices"
	"strconv"

	"fhelab/compiler/boundary"
	"fhelab/compiler/dialect/affine"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/scf"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// passesValuesOn reports whether an op's operands, results and regions carry values of any type and number.
func passesValuesOn(op *ir.Op) bool {
	switch op.Def {
	case scf.For, scf.If, scf.IndexSwitch, scf.While, scf.ExecuteRegion, affine.For, affine.If:
		return true
	case fn.Call:
		return !fn.Callee(op).Body().Empty()
	}
	return false
}

// flow widens every list of such an op.
func (c *converter) flow(op *ir.Op) {
	for _, region := range op.Regions {
		c.region(region)
	}
	if !c.splitsAny(op.Operands()) && !c.splitsAny(op.Results) {
		return
	}
	b := ir.Before(op)
	s := ir.State{Def: op.Def, Operands: c.flatten(op.Operands()), Results: c.flatTypes(op.Results), Regions: op.Regions,
		Attrs: op.Attrs.With("arg_attrs", nil).With("res_attrs", nil)}
	if sizes := op.IntsAttr(ir.SegmentsAttr); sizes != nil { // the carried values come last
		sizes[len(sizes)-1] += len(s.Operands) - op.NumOperands()
		s.Attrs = s.Attrs.With(ir.SegmentsAttr, ir.Segments(sizes...).Value)
	}
	op.Regions = nil
	op.Replace(c.regroup(b, op.Results, b.Create(s).Results)...)
}

// region widens a block's arguments, converts its ops, and widens what it gives.
func (c *converter) region(block *ir.Block) {
	if old := block.Args; c.splitsAny(old) {
		for _, t := range c.flatTypes(old) {
			block.AddArg(t)
		}
		for i, v := range c.regroup(ir.AtStart(block), old, block.Args[len(old):]) {
			old[i].ReplaceUses(v)
		}
		block.RemoveArgs(func(i int) bool { return i < len(old) })
	}
	if c.block(block); !block.Empty() {
		block.Last().SetOperands(c.flatten(block.Last().Operands()))
	}
}

func (c *converter) flatten(values []*ir.Value) (flat []*ir.Value) {
	for _, v := range values {
		if c.splits(v.Type) {
			flat = append(flat, c.elements(v)...)
		} else {
			flat = append(flat, v)
		}
	}
	return flat
}

// width is the number of values that stand for one of type t.
func (c *converter) width(t *ir.Type) int {
	if c.splits(t) {
		return t.Len()
	}
	return 1
}

func (c *converter) flatTypes(values []*ir.Value) (flat []*ir.Type) {
	for _, v := range values {
		if c.splits(v.Type) {
			flat = append(flat, slices.Repeat([]*ir.Type{v.Type.Elem()}, v.Type.Len())...)
		} else {
			flat = append(flat, v.Type)
		}
	}
	return flat
}

// regroup makes a value like each of old from the flat list, whose members take their names.
func (c *converter) regroup(b *ir.Builder, old, flat []*ir.Value) (values []*ir.Value) {
	for _, v := range old {
		parts := flat[:c.width(v.Type)]
		if flat = flat[len(parts):]; !c.splits(v.Type) {
			parts[0].Name, values = v.Name, append(values, parts[0])
			continue
		}
		for i, part := range parts {
			if v.Name != "" && (v.Name[0] < '0' || v.Name[0] > '9') {
				part.Name = v.Name + "_" + strconv.Itoa(i)
			}
		}
		values = append(values, b.Value(tensor.FromElements, v.Type, parts...))
	}
	return values
}

func (c *converter) function(f *ir.Op) error {
	t := fn.Type(f)
	if !slices.ContainsFunc(slices.Concat(t.Inputs(), t.Results()), c.splits) {
		c.region(f.Body())
		return nil
	}
	if err := boundary.Push(f, codec); err != nil {
		return err
	}
	args, results := c.repeatAttrs(f, "arg_attrs", t.Inputs()), c.repeatAttrs(f, "res_attrs", t.Results())
	c.region(f.Body())
	fn.Retype(f)
	f.SetAttr("arg_attrs", args)
	f.SetAttr("res_attrs", results)
	return nil
}

// repeatAttrs gives each element the attributes of its tensor.
func (c *converter) repeatAttrs(f *ir.Op, name string, types []*ir.Type) ir.Attr {
	list, ok := f.Attr(name).(ir.ArrayAttr)
	if !ok {
		return nil
	}
	var repeated ir.ArrayAttr
	for i, t := range types {
		repeated = append(repeated, slices.Repeat(list[i:i+1], c.width(t))...)
	}
	return repeated
}

// wasSplit tells from the next type of the flat list, which a later pass may have made secret.
// So the stage needs no parameters.
func wasSplit(t, next *ir.Type) bool { return t.IsTensor() && !next.IsTensor() && next.Stored() != t }

var codec = boundary.DefineCodec("scalars", boundary.Codec{
	Lower: func(_ *interp.Machine, s boundary.Stage, args []interp.Value) (flat []interp.Value) {
		for i, t := range s.From.Inputs() {
			if !wasSplit(t, s.To.Inputs()[len(flat)]) {
				flat = append(flat, args[i])
				continue
			}
			for position := range t.Len() {
				flat = append(flat, args[i].(*num.Tensor).At(position))
			}
		}
		return flat
	},
	Lift: func(_ *interp.Machine, s boundary.Stage, flat []interp.Value) (results []interp.Value) {
		next := 0
		for _, t := range s.From.Results() {
			if !wasSplit(t, s.To.Results()[next]) {
				results, next = append(results, flat[next]), next+1
				continue
			}
			results, next = append(results, num.FromScalars(num.KindOf(flat[next]), t.Shape(), flat[next:next+t.Len()])), next+t.Len()
		}
		return results
	},
})
