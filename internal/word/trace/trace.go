// Package trace turns ops into an integer graph by running them on values that are not known yet.
package trace

import (
	"slices"

	"fhelab/compiler/analysis/secretness"
	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/affine"
	"fhelab/compiler/dialect/builtin"
	"fhelab/compiler/dialect/cf"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/memref"
	"fhelab/compiler/dialect/scf"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/pass"
	"fhelab/internal/gate"
	"fhelab/internal/word"
)

const (
	maxTraced = 8 << 20
	// MaxSteps bounds the ops that are run to find one graph.
	MaxSteps = 200 << 20
)

// A Tracer runs ops in the interpreter with words in place of the integers that are not known yet,
// so loops, calls and tensors leave nothing behind but the integer graph.
type Tracer struct {
	word.Graph
	// Origins gives the op that each node came from.
	Origins []*ir.Op
	lent    []loan
	bits    int // of all inputs
	warned  bool
}

// A loan is a buffer of inputs, with what it held at first.
type loan struct {
	buffer   *interp.Buffer
	contents *num.Tensor
}

// CheckUnwritten fails if the run has changed a memref of inputs: a circuit's only effect is its results.
func (t *Tracer) CheckUnwritten(op *ir.Op) error {
	for _, l := range t.lent {
		for i := range l.contents.Len() {
			if l.buffer.Storage.At(i) != l.contents.At(i) {
				return op.Errorf("writes to a memref from outside, which a circuit cannot").WithHint("return the new values instead")
			}
		}
	}
	return nil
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

// Width is the width of the integers in a type that a circuit can hold.
func Width(op *ir.Op, t *ir.Type) int {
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

func (t *Tracer) word(v interp.Value, width int) word.Word {
	if w, ok := v.(word.Word); ok {
		return w
	}
	if v == nil { // an element of tensor.empty
		v = int64(0)
	}
	return t.Const(v.(int64), width)
}

// value turns a constant word back into a number, which can then be an index or a bound.
func (t *Tracer) value(w word.Word) interp.Value {
	if k, constant := t.Value(w); constant {
		return num.Wrap(k, w.Width)
	}
	return w
}

// Assemble is the value of type t whose elements f gives.
func Assemble(t *ir.Type, f func(i int) interp.Value) interp.Value {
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

// ElementAt gives an element of a tensor; a scalar stands for all elements.
func ElementAt(v interp.Value, i int) interp.Value {
	if whole, ok := v.(*num.Tensor); ok {
		return whole.At(i)
	}
	return v
}

// Inputs adds an input for each element of a type, and gives the value that holds them. Op is blamed if it cannot.
func (t *Tracer) Inputs(op *ir.Op, of *ir.Type) interp.Value {
	width := Width(op, of)
	if t.bits += gate.Count(of.Stored()) * width; t.bits > maxTraced {
		panic(op.Errorf("has over %d bits of input, each of which would be a ciphertext of 16 kB", maxTraced))
	}
	v := Assemble(of.Stored(), func(int) interp.Value { return t.Input(width) })
	if t.note(op); of.Stored().IsMemRef() {
		buffer := interp.NewBuffer(v.(*num.Tensor))
		t.lent = append(t.lent, loan{buffer, v.(*num.Tensor)})
		return buffer
	}
	return v
}

// Words lists the elements of a value of a type. Op is blamed if it cannot.
func (t *Tracer) Words(op *ir.Op, v interp.Value, of *ir.Type) []word.Word {
	width := Width(op, of)
	if buffer, ok := v.(*interp.Buffer); ok {
		v = buffer.Contents()
	}
	defer t.note(op)
	words := make([]word.Word, gate.Count(of.Stored()))
	for i := range words {
		words[i] = t.word(ElementAt(v, i), width)
	}
	return words
}

// Attach makes a machine trace what it runs inside root, a function or a secret.generic.
func (t *Tracer) Attach(m *interp.Machine, root *ir.Op) {
	t.note(root)
	m.Fuel, m.Override = MaxSteps, t.meaning
	// Both sides of a branch are run, so neither may update a tensor in place; an observer turns that off.
	if m.Observe = nil; updatesInBranch(root) {
		m.Observe = func(*interp.Call) {}
	}
}

func (t *Tracer) meaning(op *ir.Op) interp.Meaning {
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
		switch rule := rules[op.Name()]; {
		case rule != nil:
			t.compute(c, rule)
		case op.Def == cf.Assert:
			if !t.warned {
				diag.Noticef(c.Machine.Context, "a circuit cannot stop, so the assertion at %s is not checked", op.Pos)
			}
			t.warned = true
		case op.Def == scf.If:
			t.branch(c)
		case op.Def == tensor.Extract && slices.ContainsFunc(c.In[1:], isWord):
			c.Return(t.extract(c, c.Tensor(0), c.In[1:]))
		case op.Def == memref.Load || op.Def == affine.Load:
			c.Return(t.extract(c, c.In[0].(*interp.Buffer).Contents(), t.indices(op, c.In[1:])))
		case op.Def == tensor.Insert && slices.ContainsFunc(c.In[2:], isWord):
			c.Return(t.insert(c, c.Tensor(1), c.In[2:]))
		case (op.Def == memref.Store || op.Def == affine.Store) && slices.ContainsFunc(c.In[2:], isWord):
			t.store(c, c.In[1].(*interp.Buffer), t.indices(op, c.In[2:]))
		case op.Def == affine.Apply:
			c.Return(t.indices(op, c.In)...)
		case op.Def == builtin.Cast && len(c.In) == 1 && len(c.Out) == 1 && Width(op, op.Operand(0).Type) == Width(op, op.Result().Type) &&
			slices.Equal(op.Operand(0).Type.Shape(), op.Result().Type.Shape()):
			t.compute(c, resize(false))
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
func (t *Tracer) note(op *ir.Op) {
	for len(t.Origins) < len(t.Nodes) {
		t.Origins = append(t.Origins, op)
	}
}

// checkMoves fails unless an op only hands unknown values on.
func checkMoves(c *interp.Call) {
	op := c.Op
	switch dialect := op.Def.Dialect(); {
	case dialect == "linalg":
		panic(pass.TooEarly(op, "is not made of loops and scalar arithmetic yet", "tensor-linalg-to-affine-loops"))
	case dialect == "tosa":
		panic(pass.TooEarly(op, "is not made of loops and scalar arithmetic yet", "tosa-to-linalg"))
	case op.Def == scf.For || op.Def == affine.For || op.Def == affine.If:
		if slices.ContainsFunc(c.In[:len(secretness.Controls(op))], isWord) {
			panic(unknownControl(op))
		}
	case dialect == "func", dialect == "secret" && op.Name() != "secret.cast":
	case dialect == "tensor", dialect == "memref", dialect == "affine",
		op.Name() == "tensor_ext.rotate", op.Name() == "tensor_ext.remap":
		for i, in := range c.In {
			stored := op.Def == tensor.FromElements || i == 0 && (op.Def == tensor.Insert || op.Def == tensor.Splat || len(op.Results) == 0)
			if isWord(in) && !stored || op.Def == tensor.Reshape && i == 1 && unknown(in) {
				panic(op.Errorf("has an index or size that depends on an argument").
					WithHint("in a circuit, only the reading or writing of one element can have one"))
			}
		}
	default:
		for _, v := range slices.Concat(op.Operands(), op.Results) {
			Width(op, v.Type)
		}
		panic(op.Errorf("cannot be turned into a circuit").WithHint("write it with the integer ops of arith"))
	}
}

func unknownControl(op *ir.Op) error {
	return op.Errorf("runs a number of times that depends on an argument, and a circuit has a fixed size").
		WithHint("give a secret bound its limits and run --convert-to-data-oblivious; for a public one, run --secret-distribute-generic=distribute-through=%s", op.Name())
}

func (t *Tracer) while(c *interp.Call) {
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

func (t *Tracer) compute(c *interp.Call, r rule) {
	in := make([]word.Word, len(c.In))
	for k, result := range c.Op.Results {
		width := Width(c.Op, result.Type)
		c.Out[k] = Assemble(result.Type, func(i int) interp.Value {
			if i%1024 == 1023 && c.Machine.Context.Err() != nil {
				panic(c.Machine.Context.Err())
			}
			for j, operand := range c.In {
				in[j] = t.word(ElementAt(operand, i), Width(c.Op, c.Op.Operand(j).Type))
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
func (t *Tracer) branch(c *interp.Call) {
	if !c.Op.IsPure() {
		panic(c.Op.Errorf("has effects under a condition that depends on an argument").WithHint("run --convert-if-to-select first"))
	}
	if len(c.Out) == 0 {
		return
	}
	condition := c.In[0].(word.Word)
	yes, no := c.Run(c.Op.Regions[0]), c.Run(c.Op.Regions[1])
	for k, result := range c.Op.Results {
		width := Width(c.Op, result.Type)
		c.Out[k] = Assemble(result.Type, func(i int) interp.Value {
			return t.value(t.Select(condition, t.word(ElementAt(yes[k], i), width), t.word(ElementAt(no[k], i), width)))
		})
	}
}
