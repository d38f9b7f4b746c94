// Package trace turns ops into an integer graph by running them on values that are not known yet.
package trace

import (
	"slices"

	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/affine"
	"fhelab/compiler/dialect/builtin"
	"fhelab/compiler/dialect/cf"
	"fhelab/compiler/dialect/memref"
	"fhelab/compiler/dialect/scf"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/dialect/tensorext"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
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
	side    *journal // of the innermost side of an unknown condition that is being run, or nil
	bits    int      // of all inputs
	warned  bool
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

// note makes op the origin of the nodes that have none yet.
func (t *Tracer) note(op *ir.Op) {
	for len(t.Origins) < len(t.Nodes) {
		t.Origins = append(t.Origins, op)
	}
}

func (t *Tracer) meaning(op *ir.Op) interp.Meaning {
	if interp.MeaningOf(op.Def) == nil {
		return nil
	}
	traced, always := t.traced(op)
	return func(c *interp.Call) {
		if !always && !slices.ContainsFunc(c.In, unknown) {
			t.asUsual(c)
			return
		}
		t.note(op)
		traced(c)
		if t.note(op); len(t.Nodes) > maxTraced {
			c.Failf("makes the circuit too large: over %d integer ops", maxTraced)
		}
	}
}

// traced gives an op's meaning on operands that are not known, and whether it also holds for known ones.
func (t *Tracer) traced(op *ir.Op) (meaning interp.Meaning, always bool) {
	switch op.Def {
	case scf.While:
		return t.while, true
	case affine.Parallel:
		return t.parallel, true
	case cf.Assert:
		return t.assert, true
	case memref.Store, affine.Store:
		return t.store, true
	case memref.Copy:
		return t.copy, true
	case memref.GetGlobal:
		return t.global, true
	case memref.Load, affine.Load:
		return t.load, false
	case scf.If, affine.If, scf.IndexSwitch:
		return t.branch, false
	case tensor.Extract, tensor.Insert:
		return t.element, false
	case tensor.ExtractSlice, tensor.InsertSlice:
		return t.slice, false
	case tensor.Gather, tensor.Scatter:
		return t.gather, false
	case tensorext.Rotate:
		return t.rotate, false
	case affine.Apply, affine.Min, affine.Max:
		return t.applyMap, false
	case affine.LinearizeIndex, affine.DelinearizeIndex:
		return t.changeBasis, false
	}
	switch values := slices.Concat(op.Operands(), op.Results); {
	case (op.Def.Has(ir.Elementwise) || rules[op.Name()] != nil || op.Def == builtin.Cast) && slices.ContainsFunc(values, isWide):
		return t.wideIntegers, false
	case op.Def.Has(ir.Elementwise) && slices.ContainsFunc(values, func(v *ir.Value) bool { return v.Type.Elem().IsFloat() }):
		return t.floats, false
	case rules[op.Name()] != nil:
		return t.integers(rules[op.Name()]), false
	case op.Def == builtin.Cast && op.NumOperands() == 1 && len(op.Results) == 1 && sameBits(values[0].Type, values[1].Type):
		return t.integers(resize(false)), false
	default:
		return t.move, op.Def.Dialect() == "linalg" && slices.ContainsFunc(values, func(v *ir.Value) bool { return v.Type.IsMemRef() })
	}
}

func isWide(v *ir.Value) bool { return gate.Width(v.Type) > 64 }

func sameBits(a, b *ir.Type) bool {
	a, b = a.Stored(), b.Stored()
	return a.Elem().IsInt() && b.Elem().IsInt() && a.Elem().Width() == b.Elem().Width() && slices.Equal(a.Shape(), b.Shape())
}

// integers is the meaning of an elementwise op that has a rule.
func (t *Tracer) integers(r rule) interp.Meaning {
	return func(c *interp.Call) {
		in := make([]word.Word, len(c.In))
		for k, result := range c.Op.Results {
			width := Width(c.Op, result.Type)
			c.Out[k] = Assemble(result.Type, func(i int) interp.Value {
				c.Spend(1)
				for j, operand := range c.In {
					in[j] = t.word(ElementAt(operand, i), Width(c.Op, c.Op.Operand(j).Type))
				}
				return t.value(r(&t.Graph, call{c.Op, in, k, width}))
			})
		}
	}
}

func (t *Tracer) assert(c *interp.Call) {
	switch {
	case c.In[0] == int64(1):
	case t.side == nil && !isWord(c.In[0]):
		t.asUsual(c)
	case !t.warned:
		t.warned = true
		diag.Noticef(c.Machine.Context, "a circuit cannot stop, so the assertion at %s is not checked", c.Op.Pos)
	}
}

// move runs an op that only hands unknown values on, and refuses any other.
func (t *Tracer) move(c *interp.Call) {
	op := c.Op
	switch dialect := op.Def.Dialect(); {
	case dialect == "linalg":
		panic(pass.TooEarly(op, "is not made of loops and scalar arithmetic yet", "tensor-linalg-to-affine-loops"))
	case dialect == "tosa":
		panic(pass.TooEarly(op, "is not made of loops and scalar arithmetic yet", "tosa-to-linalg"))
	case dialect == "scf" || op.Def == affine.For:
		checkTrips(c, len(c.In)-len(c.Out))
	case dialect == "func", dialect == "debug", dialect == "secret" && op.Name() != "secret.cast":
	case dialect == "tensor", dialect == "memref", dialect == "bufferization", op.Def == tensorext.Remap:
		for i, in := range c.In {
			stored := op.Def == tensor.FromElements || op.Def == tensor.Splat && i == 0
			if isWord(in) && !stored || op.Def == tensor.Reshape && i == 1 && unknown(in) {
				panic(unknownShape(op))
			}
		}
	default:
		for _, v := range slices.Concat(op.Operands(), op.Results) {
			Width(op, v.Type)
		}
		panic(op.Errorf("cannot be turned into a circuit").WithHint("write it with the integer ops of arith"))
	}
	t.asUsual(c)
}

func unknownShape(op *ir.Op) error {
	return op.Errorf("has a size or layout that depends on an argument").
		WithHint("in a circuit, only the position of an element, or of a tensor's slice, can")
}
