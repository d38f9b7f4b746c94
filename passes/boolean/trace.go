package boolean

import (
	"slices"

	"fhelab/compiler/analysis/secretness"
	"fhelab/compiler/dialect/affine"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/scf"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/pass"
	"fhelab/passes/boolean/internal/word"
)

const (
	// maxTraced bounds the graph of one generic, and maxSteps the ops that are run to find it.
	maxTraced = 8 << 20
	maxSteps  = 200 << 20
)

// A tracer runs ops in the interpreter with words in place of the integers that are not known yet,
// so loops, calls and tensors leave nothing behind but the integer graph.
type tracer struct {
	word.Graph
	origins []*ir.Op // of each node
}

// unknown reports whether a value is a word, or may hold some.
func unknown(v interp.Value) bool {
	switch v := v.(type) {
	case word.Word:
		return true
	case *num.Tensor:
		return v.Kind() == num.Objects
	}
	return false
}

func isWord(v interp.Value) bool {
	_, ok := v.(word.Word)
	return ok
}

// widthOf is the width of the integers in a type that a circuit can hold.
func widthOf(op *ir.Op, t *ir.Type) int {
	switch t = t.Stored(); {
	case t.Elem().IsFloat():
		panic(op.Errorf("has floats that depend on an argument, and CGGI computes on integers").WithHint("use --mlir-to-ckks, or quantize the program"))
	case !t.Elem().IsInt() || t.Elem().Width() > 64 || t.Elem().Width() == 0:
		panic(op.Errorf("has the type %s, and a circuit takes integers of up to 64 bits", t))
	case t.IsShaped() && !t.IsStatic():
		panic(op.Errorf("has the type %s, and a circuit needs fixed sizes", t).WithHint("give every dimension a size"))
	}
	return t.Elem().Width()
}

func (t *tracer) word(v interp.Value, width int) word.Word {
	if w, ok := v.(word.Word); ok {
		return w
	}
	if v == nil { // an element of tensor.empty
		v = int64(0)
	}
	return t.Const(v.(int64), width)
}

// value turns a constant word back into a number, which can then be an index or a bound.
func (t *tracer) value(w word.Word) interp.Value {
	if k, constant := t.Value(w); constant {
		return num.Wrap(k, w.Width)
	}
	return w
}

// elementsOf lists a scalar, or the elements of a tensor.
func elementsOf(v interp.Value) []interp.Value {
	whole, ok := v.(*num.Tensor)
	if !ok {
		return []interp.Value{v}
	}
	elements := make([]interp.Value, whole.Len())
	for i := range elements {
		elements[i] = whole.At(i)
	}
	return elements
}

// assemble is the value of type t whose elements f gives.
func assemble(t *ir.Type, f func(i int) interp.Value) interp.Value {
	if !t.IsShaped() {
		return f(0)
	}
	elements, kind := make([]any, t.Len()), num.Ints
	for i := range elements {
		if elements[i] = f(i); isWord(elements[i]) {
			kind = num.Objects
		}
	}
	return num.FromScalars(kind, t.Shape(), elements)
}

func elementAt(v interp.Value, i int) interp.Value {
	if whole, ok := v.(*num.Tensor); ok {
		return whole.At(i)
	}
	return v
}

// meaning is the interpreter's Override.
func (t *tracer) meaning(op *ir.Op) interp.Meaning {
	usual := interp.MeaningOf(op.Def)
	if usual == nil {
		return nil
	}
	if op.Def == scf.While {
		return t.while
	}
	return func(c *interp.Call) {
		if !slices.ContainsFunc(c.In, unknown) && (op.Def.Dialect() != "linalg" || !readsBuffers(c)) {
			usual(c)
			return
		}
		t.note(op)
		switch rule := ruleOf(op); {
		case rule != nil:
			t.compute(c, rule)
		case op.Def == scf.If:
			t.branch(c)
		case op.Def == tensor.Extract && slices.ContainsFunc(c.In[1:], isWord):
			t.extract(c)
		case op.Def == tensor.Insert && slices.ContainsFunc(c.In[2:], isWord):
			t.insert(c)
		default:
			checkMoves(c)
			usual(c)
		}
		if t.note(op); len(t.Nodes) > maxTraced {
			c.Failf("makes the circuit too large: over %d integer ops", maxTraced)
		}
	}
}

func readsBuffers(c *interp.Call) bool {
	return slices.ContainsFunc(c.Op.Operands(), func(v *ir.Value) bool { return v.Type.IsMemRef() })
}

// note makes op the origin of the nodes that have none yet.
func (t *tracer) note(op *ir.Op) {
	for len(t.origins) < len(t.Nodes) {
		t.origins = append(t.origins, op)
	}
}

// checkMoves fails unless an op only hands unknown values on.
func checkMoves(c *interp.Call) {
	op := c.Op
	switch dialect := op.Def.Dialect(); {
	case dialect == "linalg":
		panic(pass.TooEarly(op, "is not made of loops and scalar arithmetic yet", linalgToLoops))
	case dialect == "tosa":
		panic(pass.TooEarly(op, "is not made of loops and scalar arithmetic yet", tosaToLoops))
	case op.Def == scf.For || op.Def == affine.For || op.Def == affine.If:
		if slices.ContainsFunc(c.In[:len(secretness.Controls(op))], isWord) {
			panic(unknownControl(op))
		}
	case dialect == "func":
	case dialect == "tensor", dialect == "memref", dialect == "affine",
		op.Name() == "tensor_ext.rotate", op.Name() == "tensor_ext.remap":
		for i, in := range c.In {
			stored := op.Def == tensor.FromElements || i == 0 && (op.Def == tensor.Insert || op.Def == tensor.Splat || len(op.Results) == 0)
			if isWord(in) && !stored || op.Def == tensor.Reshape && i == 1 && unknown(in) {
				panic(op.Errorf("has an index or size that depends on an argument").WithHint("only tensor.extract and tensor.insert can take one"))
			}
		}
	default:
		for _, v := range slices.Concat(op.Operands(), op.Results) {
			widthOf(op, v.Type)
		}
		panic(op.Errorf("cannot be turned into a circuit").WithHint("write it with the integer ops of arith"))
	}
}

func unknownControl(op *ir.Op) error {
	return op.Errorf("runs a number of times that depends on an argument, and a circuit has a fixed size").
		WithHint("give a secret bound its limits and run --convert-to-data-oblivious; for a public one, run --secret-distribute-generic=distribute-through=%s", op.Name())
}

func (t *tracer) while(c *interp.Call) {
	for values := slices.Clone(c.In); ; {
		values = c.Run(c.Op.Regions[0], values...)
		if isWord(values[0]) {
			panic(unknownControl(c.Op))
		}
		if values[0].(int64) == 0 {
			c.Return(values[1:]...)
			return
		}
		values = c.Run(c.Op.Regions[1], values[1:]...)
	}
}

func (t *tracer) compute(c *interp.Call, r rule) {
	in := make([]word.Word, len(c.In))
	for k, result := range c.Op.Results {
		width := widthOf(c.Op, result.Type)
		c.Out[k] = assemble(result.Type, func(i int) interp.Value {
			if i%1024 == 1023 && c.Machine.Context.Err() != nil {
				panic(c.Machine.Context.Err())
			}
			for j, operand := range c.In {
				in[j] = t.word(elementAt(operand, i), widthOf(c.Op, c.Op.Operand(j).Type))
			}
			return t.value(r(&t.Graph, call{c.Op, in, k, width}))
		})
	}
}

// updatesInBranch reports whether a side of an scf.if inside root might change a tensor in place.
func updatesInBranch(root *ir.Op) bool {
	for op := range root.Walk() {
		if op.Def == fn.Call || op.Def == scf.If && slices.ContainsFunc(slices.Collect(op.Walk()), func(inner *ir.Op) bool {
			return !inner.Def.Has(ir.ReadsOnly) && slices.ContainsFunc(inner.Operands(), func(v *ir.Value) bool { return v.Type.IsTensor() })
		}) {
			return true
		}
	}
	return false
}

// branch runs both sides of an unknown condition.
func (t *tracer) branch(c *interp.Call) {
	if !c.Op.IsPure() {
		panic(c.Op.Errorf("has effects under a condition that depends on an argument").WithHint("yield values from it instead, and store them after it"))
	}
	if len(c.Out) == 0 {
		return
	}
	condition := c.In[0].(word.Word)
	yes, no := c.Run(c.Op.Regions[0]), c.Run(c.Op.Regions[1])
	for k, result := range c.Op.Results {
		width := widthOf(c.Op, result.Type)
		c.Out[k] = assemble(result.Type, func(i int) interp.Value {
			return t.value(t.Select(condition, t.word(elementAt(yes[k], i), width), t.word(elementAt(no[k], i), width)))
		})
	}
}

// extract reads at indices of which some are unknown.
func (t *tracer) extract(c *interp.Call) {
	source, width := c.Tensor(0), widthOf(c.Op, c.Op.Result().Type)
	if source.Len() == 0 {
		c.Failf("reads from a tensor with no elements")
	}
	// The choices are laid out with each axis rounded up to a power of two, so the position needs no arithmetic.
	position, offsets := t.Const(0, 64), []int{0}
	for axis, stride := range slices.Backward(num.Strides(source.Shape())) {
		size, inner := source.Shape()[axis], offsets
		index, known := c.In[1+axis].(int64)
		if offsets = nil; known {
			offsets = shifted(offsets, inner, checkedIndex(c, index, size)*stride)
			continue
		}
		for i := 0; i < size || i&(i-1) != 0; i++ {
			offsets = shifted(offsets, inner, min(i, size-1)*stride)
		}
		digit := t.And(c.In[1+axis].(word.Word), t.Const(int64(len(offsets)/len(inner)-1), 64))
		position = t.Or(position, t.Mul(digit, t.Const(int64(len(inner)), 64)))
	}
	choices := make([]word.Word, len(offsets))
	for i, offset := range offsets {
		choices[i] = t.word(source.At(offset), width)
	}
	c.Return(t.value(t.Pick(position, choices)))
}

func shifted(to, offsets []int, by int) []int {
	for _, offset := range offsets {
		to = append(to, offset+by)
	}
	return to
}

func checkedIndex(c *interp.Call, index int64, size int) int {
	if index < 0 || index >= int64(size) {
		c.Failf("has the index %d, outside a dimension of size %d", index, size)
	}
	return int(index)
}

func (t *tracer) insert(c *interp.Call) {
	dest, width := c.Tensor(1), widthOf(c.Op, c.Op.Result().Type)
	strides := num.Strides(dest.Shape())
	c.Return(assemble(c.Op.Result().Type, func(i int) interp.Value {
		here := t.Const(1, 1)
		for axis, index := range c.In[2:] {
			here = t.And(here, t.Equal(t.word(index, 64), t.Const(int64(i/strides[axis]%dest.Shape()[axis]), 64)))
		}
		return t.value(t.Select(here, t.word(c.In[0], width), t.word(dest.At(i), width)))
	}))
}
