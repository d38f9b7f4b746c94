package packing

import (
	"context"
	"fmt"
	"slices"

	"fhelab/compiler/boundary"
	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/secret"
	"fhelab/compiler/dialect/tensorext"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/passes/packing/internal/layout"
)

// Slots says what each slot of a packed value holds.
type Slots struct {
	// Of names the tensor whose elements they are, such as "argument 0".
	Of string
	// Shape is that tensor's.
	Shape []int
	// Elements has a row-major position in that tensor for each slot, or -1 for zero or junk.
	Elements []int
}

// SlotsOf gives the layout of a secret value of a packed function. An argument or result has its own,
// and so has what a linear map gives. A rotation has its operand's, turned, and any other op its first
// secret operand's.
func SlotsOf(ctx context.Context, v *ir.Value) (*Slots, error) {
	f := fn.Around(v.Block().Parent())
	if f == nil {
		return nil, diag.Errorf(v.Pos(), "this value is in no function")
	}
	stages, err := boundary.Stages(f)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(stages, func(s boundary.Stage) bool { return s.Codec == tensorext.Codec })
	if at < 0 {
		return nil, diag.Errorf(v.Pos(), "@%s is not packed yet", fn.Name(f)).WithHint("run --convert-to-ciphertext-semantics, or a pipeline such as --mlir-to-ckks")
	}
	stage, known := stages[at], map[*ir.Value]*Slots{}
	if err := readBoundary(ctx, known, "result", stage.Params.Get("results"), stage.From.Results(), stage.To.Results(), f.Body().Last().Operands()); err != nil {
		return nil, diag.At(f.Pos, err)
	}
	if err := readBoundary(ctx, known, "argument", stage.Params.Get("args"), stage.From.Inputs(), stage.To.Inputs(), f.Body().Args); err != nil {
		return nil, diag.At(f.Pos, err)
	}
	if slots := inherit(ctx, known, v); slots != nil {
		return slots, nil
	}
	return nil, diag.Errorf(v.Pos(), "this value is public, so it has no layout of its own").WithHint("name a secret value")
}

func readBoundary(ctx context.Context, known map[*ir.Value]*Slots, what string, param ir.Attr, source, packed []*ir.Type, values []*ir.Value) error {
	attrs, _ := param.(ir.ArrayAttr)
	for i, at := 0, 0; i < min(len(attrs), len(source)) && at < len(packed) && len(values) == len(packed); i++ {
		if _, through := attrs[i].(ir.UnitAttr); through {
			at++
			continue
		}
		l, err := tensorext.LayoutOf(ctx, attrs[i], source[i], packed[at].Stored().Shape())
		if err != nil {
			return fmt.Errorf("the function %w", err)
		}
		for elements := range slices.Chunk(l.Elements, max(packed[at].Stored().Len(), 1)) {
			if at < len(values) {
				slots := &Slots{fmt.Sprintf("%s %d", what, i), source[i].Stored().Shape(), elements}
				if known[values[at]] = slots; values[at].DefinedBy(secret.Generic) != nil {
					known[values[at].Op().Body().Last().Operand(values[at].Index())] = slots
				}
			}
			at++
		}
	}
	return nil
}

func inherit(ctx context.Context, known map[*ir.Value]*Slots, v *ir.Value) (slots *Slots) {
	if slots, done := known[v]; done {
		return slots
	}
	known[v] = nil
	defer func() { known[v] = slots }()
	op := v.Op()
	if op == nil { // an argument of a generic or a loop, whose operands end with those of the block
		around := v.Block().Parent()
		if at := around.NumOperands() - len(v.Block().Args) + v.Index(); at >= 0 && around.Def != fn.Func {
			slots = inherit(ctx, known, around.Operand(at))
		}
		if yield := v.Block().Last(); slots == nil && around.Def != fn.Func && v.Index() > 0 && len(v.Block().Args) == yield.NumOperands()+1 {
			slots = inherit(ctx, known, yield.Operand(v.Index()-1))
		}
		return slots
	}
	if len(op.Regions) > 0 && !op.Body().Empty() && v.Index() < op.Body().Last().NumOperands() {
		return inherit(ctx, known, op.Body().Last().Operand(v.Index()))
	}
	if table, ok := op.Attr(layout.Attr).(ir.DictAttr); ok {
		shape, _ := ir.AsInts(table.Get("of"))
		if !slices.ContainsFunc(shape, func(size int) bool { return size < 0 }) {
			if l, err := tensorext.LayoutOf(ctx, table, ir.TensorType(shape, ir.I1), nil); err == nil {
				return &Slots{fmt.Sprintf("the value at %s", op.Pos), shape, l.Elements}
			}
		}
	}
	for i := 0; i < op.NumOperands() && slots == nil; i++ {
		slots = inherit(ctx, known, op.Operand(i))
	}
	if slots == nil || op.Def != tensorext.Rotate {
		return slots
	}
	shift, _ := tensorext.ShiftOf(op)
	shift = num.Mod(shift, len(slots.Elements))
	return &Slots{slots.Of, slots.Shape, slices.Concat(slots.Elements[shift:], slots.Elements[:shift])}
}
