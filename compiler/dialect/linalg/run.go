package linalg

import (
	"slices"

	"fhelab/compiler/dialect/internal/indexing"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
)

// nest is one execution of a structured op.
type nest struct {
	Structured
	c    *interp.Call
	body *ir.Block
	// operands hold a scalar as a tensor of rank 0. The outputs are replaced as they are computed.
	operands []*num.Tensor
}

func contents(v interp.Value) *num.Tensor {
	switch v := v.(type) {
	case *num.Tensor:
		return v
	case *interp.Buffer:
		return v.Contents()
	}
	return num.Splat(nil, v)
}

// deliver makes tensors the results, or writes them to the buffers from operand first on.
func deliver(c *interp.Call, first int, outputs ...*num.Tensor) {
	for i, output := range outputs {
		if buffer, ok := c.In[first+i].(*interp.Buffer); ok {
			indexing.Fill(buffer, output)
		} else {
			c.Out[i] = output
		}
	}
}

func run(c *interp.Call) {
	s, err := view(c.Op)
	n := &nest{Structured: s, c: c}
	var shapes [][]int
	for i, in := range c.In {
		operand := contents(in)
		if !c.Op.Operand(i).Type.IsShaped() {
			operand = num.Splat(nil, in) // a secret may itself be stored as a tensor
		}
		n.operands, shapes = append(n.operands, operand), append(shapes, operand.Shape())
	}
	if err == nil {
		n.Ranges, err = ranges(s.Maps, shapes)
	}
	if err != nil {
		c.Failf("%v", err)
	}
	if n.body = s.Block(); !slices.Contains(n.Ranges, 0) {
		if lanes, ok := n.inLanes(); !ok {
			n.pointByPoint()
		} else if !lanes.contract() {
			lanes.sweep()
		}
	}
	deliver(c, len(s.Inputs), n.operands[len(s.Inputs):]...)
}

// sweeping holds the point that linalg.index reads.
type sweeping struct{ point []int }

// pointByPoint runs the region once for each point, whatever its maps and ops are.
func (n *nest) pointByPoint() {
	state := interp.State[sweeping](n.c.Machine)
	defer func(outer []int) { state.point = outer }(state.point)
	first := len(n.Inputs)
	for i := first; i < len(n.operands); i++ {
		n.operands[i] = n.operands[i].Clone()
	}
	elements, positions := make([]interp.Value, len(n.operands)), make([]int, len(n.operands))
	dims := make([]int64, len(n.Ranges))
	for _, point := range num.Indices(n.Ranges) {
		for loop, at := range point {
			dims[loop] = int64(at)
		}
		for i, operand := range n.operands {
			positions[i] = n.position(i, dims)
			elements[i] = operand.At(positions[i])
		}
		state.point = point
		for i, element := range n.c.Run(n.body, elements...) {
			n.operands[first+i] = indexing.Holding(n.operands[first+i], num.KindOf(element))
			n.operands[first+i].Set(positions[first+i], element)
		}
	}
}

func (n *nest) position(operand int, dims []int64) (position int) {
	shape := n.operands[operand].Shape()
	for axis, e := range n.Maps[operand].Results {
		at, err := e.Eval(dims, nil)
		if err == nil && (at < 0 || at >= int64(shape[axis])) {
			err = outOfBounds(operand, axis, shape)
		}
		if err != nil {
			n.c.Failf("%v", err)
		}
		position = position*shape[axis] + int(at)
	}
	return position
}
