// Package slots finds the elements of tensors that are zero whatever the arguments are.
package slots

import (
	"context"
	"slices"

	"fhelab/compiler/dataflow"
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/secret"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/dialect/tensorext"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

const (
	// Nothing is known of larger tensors. An insert copies its set, so its limit is lower.
	maxElements     = 1 << 20
	maxInsertedInto = 1 << 12
	// A loop that reaches a few more slots on each trip is given up after so many.
	maxChanges = 64
)

// Facts says which slots may be other than zero. As elsewhere, a float times zero is zero.
type Facts struct {
	solved  dataflow.Facts[Set]
	known   int // values with lower IDs were there to be solved
	later   map[*ir.Value]Set
	machine *interp.Machine
}

// Analyze follows zeros through sums, products, rotations, slices, generics, calls and loops.
func Analyze(ctx context.Context, m *ir.Module) *Facts {
	f := &Facts{known: m.NumValues(), later: map[*ir.Value]Set{}, machine: interp.New(ctx, m)}
	f.solved = dataflow.Solve(m, dataflow.Analysis[Set]{
		Start: func(*ir.Value) Set { return nil },
		Transfer: func(op *ir.Op, in []Set, set func(*ir.Value, Set)) {
			if dataflow.EdgesOf(op.Def) == nil || op.Def == fn.Call && fn.Callee(op).Body().Empty() {
				for _, result := range op.Results {
					set(result, f.transfer(op, in))
				}
			}
		},
		Join: func(old, fact Set, changes int) (Set, bool) {
			joined := union(old, fact)
			if old == nil || joined != nil && joined.size() == old.size() {
				return old, false
			}
			if changes >= maxChanges {
				return nil, true
			}
			return joined, true
		},
	})
	return f
}

// Of gives the slots of v that may be other than zero. It also takes a value made since the analysis.
func (f *Facts) Of(v *ir.Value) Set {
	if v.ID < f.known || v.Op() == nil {
		return f.solved.Of(v)
	}
	s, known := f.later[v]
	if !known {
		var in []Set
		for _, operand := range v.Op().Operands() {
			in = append(in, f.Of(operand))
		}
		s = f.transfer(v.Op(), in)
		f.later[v] = s
	}
	return s
}

func tracked(t *ir.Type) bool {
	t = t.Stored()
	return t.Elem().IsNumber() && !t.IsMemRef() && t.IsStatic() && t.Len() <= maxElements
}

func (f *Facts) transfer(op *ir.Op, in []Set) Set {
	if len(op.Results) != 1 || !tracked(op.Result().Type) || f.machine.Context.Err() != nil {
		return nil
	}
	t := op.Result().Type.Stored()
	switch op.Def {
	case arith.Constant:
		return nonZero(op.Result().Constant())
	case tensor.Empty:
		return none(t)
	case arith.AddI, arith.AddF, arith.SubI, arith.SubF, arith.OrI, arith.XOrI:
		return union(in[0], in[1])
	case arith.MulI, arith.MulF, arith.AndI:
		return intersection(in[0], in[1])
	case arith.Select:
		return union(in[1], in[2])
	case arith.NegF, arith.ExtSI, arith.ExtUI, arith.ExtF, arith.TruncI, arith.TruncF, arith.SIToFP, arith.UIToFP,
		secret.Conceal, secret.Reveal, tensor.CollapseShape, tensor.ExpandShape, tensor.Reshape, tensor.Cast:
		return in[0]
	case tensorext.Rotate:
		if _, known := tensorext.ShiftOf(op); !known && in[0] != nil {
			return wholeRows(in[0], t)
		}
		return f.move(op, in, 1)
	case tensorext.Remap, tensor.Extract, tensor.ExtractSlice, tensor.Splat:
		return f.move(op, in, 1)
	case tensor.Insert:
		if t.Len() > maxInsertedInto {
			return nil
		}
		return f.move(op, in, 2)
	case tensor.InsertSlice:
		return f.move(op, in, 2)
	case tensor.Concat, tensor.FromElements:
		return f.move(op, in, len(in))
	case tensor.Pad:
		return padded(op, in[0])
	}
	if op.Def.Dialect() == "mgmt" && len(in) > 0 && op.Operand(0).Type == op.Result().Type {
		return in[0]
	}
	return nil
}

func none(t *ir.Type) Set { return make(Set, (t.Len()+63)/64) }

func wholeRows(s Set, t *ir.Type) Set {
	length := t.Shape()[t.Rank()-1]
	reached := map[int]bool{}
	for i := range t.Len() {
		if s.Has(i) {
			reached[i/length] = true
		}
	}
	return newSet(t.Len(), func(i int) bool { return reached[i/length] })
}

// move runs an op that only moves elements on flags. Its first operands are data, the rest indices.
func (f *Facts) move(op *ir.Op, in []Set, data int) Set {
	switch {
	case !slices.ContainsFunc(in[:data], func(s Set) bool { return !s.Empty() }):
		return none(op.Result().Type.Stored())
	case op.Def != tensorext.Remap && !slices.ContainsFunc(in[:data], func(s Set) bool { return s != nil }):
		return nil
	}
	args := make([]interp.Value, len(in))
	for i, v := range op.Operands() {
		switch {
		case i >= data:
			args[i] = v.Constant()
		case !tracked(v.Type):
		case op.Def == tensor.Extract:
			position, known := tensor.Position(v.Type, op.Operands()[1:])
			return newSet(1, func(int) bool { return !known || in[0].Has(position) })
		default:
			args[i] = flagsLike(in[i], v.Type.Stored())
		}
	}
	if slices.Contains(args, nil) {
		return nil
	}
	out, err := f.machine.Eval(op, args)
	if err != nil {
		return nil
	}
	return nonZero(out[0])
}

// flagsLike gives a set as ones and zeros of a type.
func flagsLike(s Set, t *ir.Type) interp.Value {
	numbers := [2]any{t.Elem().Zero(), any(1.0)}
	if !t.Elem().IsFloat() {
		numbers[1] = ir.IntAttr(1, t.Elem()).Value
	}
	flags := num.New(t.Kind(), t.Shape())
	for i := range flags.Len() {
		if s.Has(i) {
			flags.Set(i, numbers[1])
		} else {
			flags.Set(i, numbers[0])
		}
	}
	if !t.IsShaped() {
		return flags.At(0)
	}
	return flags
}

func padded(op *ir.Op, inside Set) Set {
	source, t := op.Operand(0).Type, op.Result().Type
	if value := tensor.PadValue(op); value == nil || !arith.Is(value, 0) || !tracked(source) || op.NumOperands() > 1 {
		return nil
	}
	low, _ := tensor.Padding(op)
	strides, offset := num.Strides(t.Shape()), 0
	for axis, amount := range low {
		if amount.Static < 0 || amount.Static+source.Shape()[axis] > t.Shape()[axis] {
			return nil
		}
		offset += amount.Static * strides[axis]
	}
	reached := make([]bool, t.Len())
	for i, position := range num.Positions(source.Shape(), strides, offset) {
		reached[position] = inside.Has(i)
	}
	return newSet(len(reached), func(i int) bool { return reached[i] })
}
