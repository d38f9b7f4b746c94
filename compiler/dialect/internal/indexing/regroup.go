package indexing

import (
	"fmt"
	"slices"

	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/syntax"
)

// OutputShape is the list of sizes of an expand_shape.
var OutputShape = List{"static_output_shape", "output_shape"}

// Groups lists, for each dimension of the narrow side of a collapse or expansion, those of the wide side.
func Groups(op *ir.Op) (groups [][]int) {
	list, _ := op.Attr("reassociation").(ir.ArrayAttr)
	for _, entry := range list {
		group, _ := ir.AsInts(entry)
		groups = append(groups, group)
	}
	return groups
}

// GroupsAttr is the attribute that Groups reads.
func GroupsAttr(groups [][]int) ir.NamedAttr {
	list := make(ir.ArrayAttr, len(groups))
	for i, group := range groups {
		axes := make(ir.ArrayAttr, len(group))
		for k, axis := range group {
			axes[k] = ir.Int(axis)
		}
		list[i] = axes
	}
	return ir.Named("reassociation", list)
}

// Collapsed gives the shape in which each group of dimensions is one.
func Collapsed(shape []int, groups [][]int) []int {
	narrow := make([]int, len(groups))
	for i, group := range groups {
		if sizes := shape[group[0]:][:len(group)]; slices.Contains(sizes, ir.Dynamic) {
			narrow[i] = ir.Dynamic
		} else {
			narrow[i] = num.Count(sizes)
		}
	}
	return narrow
}

func checkGroups(op *ir.Op, wide, narrow *ir.Type) error {
	if err := CheckAlike(wide, narrow); err != nil {
		return err
	}
	groups := Groups(op)
	axes := slices.Concat(groups...)
	inOrder := ir.Equal(op.Attr("reassociation"), GroupsAttr(groups).Value) && !slices.ContainsFunc(groups, func(g []int) bool { return len(g) == 0 })
	for i, axis := range axes {
		inOrder = inOrder && i == axis
	}
	if toScalar := len(groups) == 0 && Compatible(wide.Shape(), slices.Repeat([]int{1}, wide.Rank())); !inOrder || len(axes) != wide.Rank() && !toScalar {
		return fmt.Errorf("needs groups that list the dimensions of %s in order", wide)
	}
	if shape := Collapsed(wide.Shape(), groups); !Compatible(shape, narrow.Shape()) {
		return fmt.Errorf("has groups that make %s of %s, not %s", narrow.WithShape(shape), wide, narrow)
	}
	return nil
}

// CheckCollapse verifies a collapse_shape.
func CheckCollapse(op *ir.Op) error { return checkGroups(op, op.Operand(0).Type, op.Result().Type) }

// CheckExpand verifies an expand_shape.
func CheckExpand(op *ir.Op) error {
	wide := op.Result().Type
	if err := OutputShape.Check(op, wide.Rank()); err != nil {
		return err
	}
	if !Compatible(ShapeOf(OutputShape.Of(op)), wide.Shape()) {
		return fmt.Errorf("has an output_shape that is not that of %s", wide)
	}
	return checkGroups(op, wide, op.Operand(0).Type)
}

// Expanded gives the shape that a call of expand_shape makes of another.
func Expanded(c *interp.Call, narrow []int) []int {
	wide := Reshaped(c, narrow, OutputShape.Resolve(c.Op, c.Int))
	if !slices.Equal(Collapsed(wide, Groups(c.Op)), narrow) {
		c.Failf("cannot turn the shape %s into %s", Text(narrow), Text(wide))
	}
	return wide
}

// CollapseFormat is the form of a collapse_shape.
const CollapseFormat = "$source $reassociation attr-dict : type($source) into type($result)"

// ExpandForm is the form of an expand_shape. Older files lack the output_shape.
var ExpandForm = syntax.Custom(func(p *syntax.Parser, s *ir.State) {
	s.Operands = []*ir.Value{p.Operand()}
	s.Attrs = s.Attrs.With("reassociation", p.Attr())
	var sizes []Mixed
	written := p.Accept("output_shape")
	if written {
		sizes = Parse(p, "[", "]")
	}
	p.AttrDict(s)
	if ParseConversion(p, s, "into"); !written {
		sizes = Statics(s.Results[0].Shape()...)
	}
	OutputShape.Append(s, sizes)
}, func(p *syntax.Printer, op *ir.Op) {
	p.Print(" ", op.Operand(0), " ", op.Attr("reassociation"))
	Print(p, " output_shape [", OutputShape.Of(op), "]")
	p.AttrDict(op, "reassociation", OutputShape.Attr)
	PrintConversion(p, op, "into")
})
