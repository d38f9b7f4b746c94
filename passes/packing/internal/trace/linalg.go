package trace

import (
	"slices"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/linalg"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/passes/packing/internal/graph"
)

// nest is one execution of a structured op, as steps that each work on a vector of lanes.
type nest struct {
	linalg.Structured
	c    *interp.Call
	body *ir.Block
	// lanes and steps are the ranges of the loops, with 1 for each loop of the other kind.
	lanes, steps []int
	operands     []interp.Value
	access       []access
}

// access gives an operand's position at a lane of a step: the sum of the two parts where its map is linear.
type access struct {
	lane, step []int
	linear     bool
}

func (t *tracer) structured(op *ir.Op, view linalg.Structured) interp.Meaning {
	var body *ir.Block
	return func(c *interp.Call) {
		if body == nil {
			body = bodyOf(view)
		}
		if slices.Contains(view.Ranges, ir.Dynamic) {
			c.Failf("has sizes that are not given, which cannot be packed")
		}
		n := &nest{Structured: view, c: c, body: body}
		for _, in := range c.In {
			n.operands = append(n.operands, contents(in))
		}
		if count := num.Count(view.Ranges); count > fusingWork {
			panic(op.Errorf("has %d points, over the limit of %d for packing", count, fusingWork).WithHint("work on smaller tensors"))
		} else if count > 0 {
			t.sweep(n)
		}
		t.op, t.g.From = op, op
		for i, out := range n.operands[len(n.Inputs):] {
			if buffer, ok := c.In[len(n.Inputs)+i].(*interp.Buffer); ok {
				*buffer.Storage = *scatter(buffer.Storage, buffer.Positions(), out.(*num.Tensor))
			} else {
				c.Out[i] = out
			}
		}
	}
}

// bodyOf gives a block of the op's own module, which the interpreter can run.
func bodyOf(s linalg.Structured) *ir.Block {
	if len(s.Op.Regions) > 0 {
		return s.Op.Body()
	}
	body := s.Op.Block().Module().NewBlock(ir.TypesOf(s.Block().Args)...)
	b := ir.AtEnd(body).From(s.Op)
	b.Op(linalg.Yield, s.Body(b, body.Args, nil), nil)
	return body
}

// scatter gives a copy of a tensor with some elements replaced.
func scatter(into *num.Tensor, positions []int, elements *num.Tensor) *num.Tensor {
	kind := into.Kind()
	if elements.Kind() != kind {
		kind = num.Objects
	}
	out := holding(into, kind).Clone()
	out.Scatter(positions, holding(elements, kind))
	return out
}

func holding(t *num.Tensor, kind num.Kind) *num.Tensor {
	if t.Kind() == kind {
		return t
	}
	out := num.New(kind, t.Shape())
	for i := range t.Len() {
		out.Set(i, t.At(i))
	}
	return out
}

func (t *tracer) sweep(n *nest) {
	defer func(index func(int) interp.Value, repeats int) { t.index, t.repeats = index, repeats }(t.index, t.repeats)
	n.lanes, n.steps = slices.Clone(n.Ranges), slices.Clone(n.Ranges)
	for loop, reduces := range n.Reduction {
		if reduces {
			n.lanes[loop] = 1
		} else {
			n.steps[loop] = 1
		}
	}
	if n.plan(); !n.vectorizes() {
		t.repeats++
		t.pointByPoint(n)
	} else if !t.contract(n) {
		t.stepByStep(n)
	}
}

func (n *nest) plan() {
	n.access = make([]access, len(n.operands))
	for i, m := range n.Maps {
		a := &n.access[i]
		if a.linear = !slices.ContainsFunc(m.Results, func(e *ir.AffineExpr) bool { return !isLinear(e) }); !a.linear {
			continue
		}
		point := make([]int64, len(n.Ranges))
		origin, strides := n.position(i, point), make([]int, len(point))
		for loop, size := range n.Ranges {
			if point[loop] = 1; size > 1 {
				strides[loop] = n.position(i, point) - origin
			}
			point[loop] = 0
		}
		a.lane, a.step = num.Positions(n.lanes, strides, origin), num.Positions(n.steps, strides, 0)
	}
}

func isLinear(e *ir.AffineExpr) bool {
	switch e.Kind {
	case ir.AffineConst, ir.AffineDim:
		return true
	case ir.AffineAdd:
		return isLinear(e.LHS) && isLinear(e.RHS)
	}
	return e.Kind == ir.AffineMul && e.RHS.Kind == ir.AffineConst && isLinear(e.LHS)
}

func (n *nest) position(operand int, point []int64) (position int) {
	shape := n.Op.Operand(operand).Type.Shape()
	for axis, e := range n.Maps[operand].Results {
		at, err := e.Eval(point, nil)
		if err != nil || at < 0 || at >= int64(shape[axis]) {
			n.c.Failf("runs out of the bounds of dimension %d of operand %d", axis, operand)
		}
		position = position*shape[axis] + int(at)
	}
	return position
}

// positions lists where the lanes of a step are in an operand.
func (n *nest) positions(operand, step int, at []int) []int {
	a := n.access[operand]
	positions := make([]int, num.Count(n.lanes))
	if a.linear {
		for lane, position := range a.lane {
			positions[lane] = position + a.step[step]
		}
		return positions
	}
	point := make([]int64, len(at))
	for lane, index := range num.Indices(n.lanes) {
		for loop := range point {
			point[loop] = int64(index[loop] + at[loop])
		}
		positions[lane] = n.position(operand, point)
	}
	return positions
}

// vectorizes reports whether the body can run on whole vectors, each lane with outputs of its own.
func (n *nest) vectorizes() bool {
	for op := range n.body.Ops() {
		shaped := slices.ContainsFunc(op.Results, func(v *ir.Value) bool { return v.Type.IsShaped() })
		if shaped || !op.Def.Has(ir.Elementwise|ir.ConstantLike|ir.Terminator) && op.Def != linalg.Index {
			return false
		}
	}
	for _, a := range n.access[len(n.Inputs):] {
		if !a.linear || slices.ContainsFunc(a.step, func(step int) bool { return step != 0 }) ||
			len(slices.Compact(slices.Sorted(slices.Values(a.lane)))) != len(a.lane) {
			return false
		}
	}
	return true
}

// laneShape is the ranges of the loops that do not reduce.
func (n *nest) laneShape() (shape []int) {
	for loop, size := range n.Ranges {
		if !n.Reduction[loop] {
			shape = append(shape, size)
		}
	}
	return shape
}

func (t *tracer) stepByStep(n *nest) {
	first, shape := len(n.Inputs), n.laneShape()
	points, lanes := num.Count(n.Ranges), num.Count(shape)
	values := make([]interp.Value, len(n.operands))
	for i, operand := range n.operands {
		if tensor, ok := operand.(*num.Tensor); i >= first {
			values[i] = tensor.Gather(shape, n.access[i].lane)
		} else if isSecret(operand) && n.body.Args[i].Used() && (!ok && points > 1 || ok && points > tensor.Len()) {
			n.operands[i] = t.relieve(t.vectorOf(operand), points, points).value()
		}
	}
	if num.Count(n.steps) > 1 {
		t.repeats++
	}
	for step, at := range num.Indices(n.steps) {
		for i, operand := range n.operands[:first] {
			if values[i] = operand; n.Inputs[i].Type.IsShaped() {
				values[i] = operand.(*num.Tensor).Gather(shape, n.positions(i, step, at))
			}
		}
		t.index = func(loop int) interp.Value {
			counts := make([]int64, lanes)
			for lane, index := range num.Indices(n.lanes) {
				counts[lane] = int64(index[loop] + at[loop])
			}
			return num.FromInts(shape, counts)
		}
		copy(values[first:], n.c.Run(n.body, values[:len(n.body.Args)]...))
	}
	for i := first; i < len(values); i++ {
		tensor, ok := t.force(values[i]).(*num.Tensor)
		if !ok {
			tensor = num.Splat(shape, t.force(values[i]))
		}
		n.operands[i] = scatter(n.operands[i].(*num.Tensor), n.access[i].lane, tensor)
	}
}

func (t *tracer) pointByPoint(n *nest) {
	first := len(n.Inputs)
	for i := first; i < len(n.operands); i++ {
		n.operands[i] = holding(n.operands[i].(*num.Tensor), num.Objects).Clone()
	}
	elements, point := make([]interp.Value, len(n.operands)), make([]int64, len(n.Ranges))
	for _, index := range num.Indices(n.Ranges) {
		for loop, at := range index {
			point[loop] = int64(at)
		}
		for i, operand := range n.operands {
			if elements[i] = operand; n.Op.Operand(i).Type.IsShaped() {
				elements[i] = t.settled(operand.(*num.Tensor).At(n.position(i, point)), n.Op.Operand(i).Type.Elem())
			}
		}
		t.index = func(loop int) interp.Value { return point[loop] }
		for i, element := range n.c.Run(n.body, elements[:len(n.body.Args)]...) {
			n.operands[first+i].(*num.Tensor).Set(n.position(first+i, point), t.force(element))
		}
	}
}

// factors gives the whole operands whose product the body adds to its one output, each after its
// cast. For a plain sum the second is the number one. It gives nil for any other body.
func (t *tracer) factors(n *nest) (values []interp.Value, places []int) {
	args, sum := n.body.Args, n.body.Last().Operand(0).Op()
	if len(n.Outputs) != 1 || len(args) != len(n.operands) || sum == nil || sum.Def != arith.AddI && sum.Def != arith.AddF || sum.Result().Type == ir.I1 {
		return nil, nil
	}
	at := slices.Index(sum.Operands(), args[len(args)-1])
	if at < 0 {
		return nil, nil
	}
	parts := []*ir.Value{sum.Operand(1 - at)}
	if op := parts[0].Op(); op != nil && isProduct(op) && op.Block() == n.body {
		parts = op.Operands()
	}
	var casts []*ir.Op
	for _, part := range parts {
		cast := part.Op()
		if cast != nil && cast.Block() == n.body && slices.Contains([]*ir.Def{arith.ExtSI, arith.ExtF}, cast.Def) {
			part = cast.Operand(0)
		}
		place := slices.Index(args[:len(n.Inputs)], part)
		if place < 0 || !n.access[place].linear || !n.Inputs[place].Type.IsShaped() {
			return nil, nil
		}
		values, places, casts = append(values, n.operands[place]), append(places, place), append(casts, cast)
	}
	if len(parts) == 1 {
		values, places = append(values, 1.0), append(places, -1)
	}
	if isSecret(values[0]) == isSecret(values[1]) {
		return nil, nil
	}
	for i, cast := range casts {
		if cast != nil {
			call := &interp.Call{Machine: n.c.Machine, Op: cast, In: values[i : i+1], Out: make([]interp.Value, 1)}
			t.meaning(cast)(call)
			values[i] = call.Out[0]
		}
	}
	if isSecret(values[1]) {
		slices.Reverse(values)
		slices.Reverse(places)
	}
	return values, places
}

// contract writes down the rows of a sum of secrets with public weights, such as a matrix product, a
// convolution or a pooling. Zero weights stay, so that the rows keep their pattern.
func (t *tracer) contract(n *nest) bool {
	steps := num.Count(n.steps)
	values, places := t.factors(n)
	if values == nil {
		return false
	}
	t.op, t.g.From = n.Op, n.Op
	elem, last := n.Outputs[0].Type.Elem(), len(n.operands)-1
	ring, numbers := graph.RingOf(elem), numbersOf(values[1])
	var weights []*graph.Form
	if numbers == nil {
		values[0], values[1] = t.plainFactors(elem, values[0], values[1])
		weights = t.vectorOf(values[1]).forms
		if slices.ContainsFunc(t.vectorOf(values[0]).forms, (*graph.Form).Symbolic) { // public elements among the secrets
			return false
		}
	}
	out, lanes := t.vectorOf(n.operands[last]), n.access[last].lane
	x := t.relieve(t.vectorOf(values[0]), steps*len(lanes), len(lanes)).forms
	from, by := n.access[places[0]], access{lane: make([]int, len(lanes)), step: make([]int, steps)}
	if places[1] >= 0 {
		by = n.access[places[1]]
	}
	length := steps
	rows, alike := vector{make([]*graph.Form, len(lanes)), n.laneShape(), true}, len(lanes) > 1 && steps > longForm
	for lane := range lanes {
		t.poll()
		terms := make([]graph.Term, 0, length+2)
		for step := range steps {
			weight := graph.Term{}
			if at := by.lane[lane] + by.step[step]; numbers != nil {
				weight.Coef = numbers[at]
			} else if weights[at].Len() > 0 {
				weight = weights[at].Terms[0]
			}
			terms = graph.AppendScaled(terms, ring, x[from.lane[lane]+from.step[step]], weight)
		}
		if alike = alike && (lane == 0 || slices.Equal(terms, rows.forms[0].Terms)); alike && lane > 0 {
			rows.forms[lane] = rows.forms[0]
			continue
		}
		if rows.forms[lane], length = t.g.NewForm(terms), len(terms); length > steps {
			t.g.Merge(ring, rows.forms[lane])
		}
	}
	if alike {
		rows = t.cut(rows, nil)
	}
	for lane, position := range lanes {
		out.forms[position] = t.g.Sum(ring, rows.forms[lane], out.forms[position])
	}
	n.operands[last] = out.value()
	return true
}
