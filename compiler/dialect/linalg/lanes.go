package linalg

import (
	"slices"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/internal/indexing"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// lanes runs a nest with one lane for each element of the output, so that each op of the body works on
// whole tensors. The other loops run in their order, so floats round as they do point by point.
type lanes struct {
	*nest
	across, along []int    // the loops of the output, in its order, and the others
	accesses      []linear // the position in each operand
}

// inLanes reports whether the nest is simple enough. A named op always is.
func (n *nest) inLanes() (*lanes, bool) {
	output := n.Maps[len(n.Inputs)]
	across, distinct := indexing.Axes(output)
	unlike := func(m *ir.AffineMap) bool { return m != output && !ir.Equal(m, output) }
	if !distinct || slices.ContainsFunc(n.Maps[len(n.Inputs):], unlike) || len(n.Op.Regions) > 0 && !n.isSimple() {
		return nil, false
	}
	l := &lanes{nest: n, across: across}
	for loop := range n.Ranges {
		if !slices.Contains(across, loop) {
			l.along = append(l.along, loop)
		}
	}
	for i, m := range n.Maps {
		access := linear{strides: make([]int, m.Dims)}
		for axis, stride := range num.Strides(n.operands[i].Shape()) {
			if !access.add(m.Results[axis], stride) {
				return nil, false
			}
		}
		l.accesses = append(l.accesses, access)
	}
	return l, true
}

// isSimple reports whether the region is plain arithmetic on numbers that nobody watches op by op.
func (n *nest) isSimple() bool {
	if m := n.c.Machine; m.Observe != nil || m.Override != nil {
		return false
	}
	for op := range n.body.Ops() {
		for _, v := range slices.Concat(op.Operands(), op.Results) {
			if !v.Type.IsNumber() {
				return false
			}
		}
		dialect := op.Def.Dialect()
		arithmetic := op.Def.Has(ir.Elementwise|ir.ConstantLike) && (dialect == "arith" || dialect == "math" || dialect == "math_ext")
		if !arithmetic && op.Def != Index && op.Def != Yield {
			return false
		}
	}
	return true
}

// positions lists where an operand is read as some loops run and the others stay at 0.
func (l *lanes) positions(operand int, loops []int, offset int) []int {
	return num.Positions(indexing.Pick(l.Ranges, loops), indexing.Pick(l.accesses[operand].strides, loops), offset)
}

// reader gives an operand's elements in all lanes, at a point of the other loops.
func (l *lanes) reader(operand int, shape []int) func(point []int) interp.Value {
	source, access := l.operands[operand], l.accesses[operand]
	switch {
	case source.IsSplat():
		return func([]int) interp.Value { return source.Reshape(shape) }
	case len(l.along) == 0 && slices.Equal(source.Shape(), shape) && ir.Equal(l.Maps[operand], l.Maps[len(l.Inputs)]):
		return func([]int) interp.Value { return source }
	}
	positions, shift := l.positions(operand, l.across, access.offset), 0
	return func(point []int) interp.Value {
		move := -shift
		for k, loop := range l.along {
			move += point[k] * access.strides[loop]
		}
		for i := range positions {
			positions[i] += move
		}
		shift += move
		return source.Gather(shape, positions)
	}
}

func (l *lanes) sweep() {
	first := len(l.Inputs)
	shape, args := l.operands[first].Shape(), l.body.Args
	readers := make([]func([]int) interp.Value, first)
	for i := range readers {
		if args[i].Used() {
			readers[i] = l.reader(i, shape)
		}
	}
	values := map[*ir.Value]interp.Value{}
	valueOf := func(v *ir.Value) interp.Value {
		if v.Block() != l.body {
			return num.Splat(shape, l.c.Read(v))
		}
		return values[v]
	}
	for _, point := range num.Indices(indexing.Pick(l.Ranges, l.along)) {
		for i, arg := range args {
			if i >= first {
				values[arg] = l.operands[i]
			} else if readers[i] != nil {
				values[arg] = readers[i](point)
			}
		}
		for op := range l.body.Ops() {
			switch l.c.Spend(1 + num.Count(shape)/lanesPerOp); op.Def {
			case Yield:
				for i := range op.NumOperands() {
					l.operands[first+i] = valueOf(op.Operand(i)).(*num.Tensor)
				}
			case Index:
				values[op.Result()] = l.index(int(op.IntAttr("dim")), point, shape)
			case arith.Constant:
				values[op.Result()] = num.Splat(shape, op.Result().Constant())
			default:
				for i, value := range l.evaluate(op, valueOf) {
					values[op.Results[i]] = value
				}
			}
		}
	}
}

// lanesPerOp is about how many elements take as long as one op of the interpreter.
const lanesPerOp = 32

// evaluate applies an op of the body to tensors in place of its scalars.
func (l *lanes) evaluate(op *ir.Op, valueOf func(*ir.Value) interp.Value) []interp.Value {
	call := interp.Call{Machine: l.c.Machine, Op: op, Out: make([]interp.Value, len(op.Results))}
	for i := range op.NumOperands() {
		call.In = append(call.In, valueOf(op.Operand(i)))
	}
	interp.MeaningOf(op.Def)(&call)
	return call.Out
}

func (l *lanes) index(loop int, point, shape []int) *num.Tensor {
	if k := slices.Index(l.along, loop); k >= 0 {
		return num.Splat(shape, int64(point[k]))
	}
	result, axis := num.New(num.Ints, shape), slices.Index(l.across, loop)
	for position, index := range num.Indices(shape) {
		result.Ints()[position] = int64(index[axis])
	}
	return result
}
