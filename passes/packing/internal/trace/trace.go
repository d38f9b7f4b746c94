// Package trace turns a function into a graph by running it in the interpreter with forms in place of
// what is not known: loops unroll, indices and constants fold, and slices move forms about, all by the
// ops' own meanings. Only arithmetic on secrets is given another.
package trace

import (
	"context"
	"slices"

	"fhelab/compiler/analysis/secretness"
	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/affine"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/linalg"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/loops"
	"fhelab/compiler/num"
	"fhelab/passes/packing/internal/graph"
)

// Options says what to trace.
type Options struct {
	// Secret says, for each argument, whether it is one.
	Secret []bool
	// Facts are those of the module.
	Facts secretness.Facts
	// KeepLoops leaves loops over whole secret vectors rolled.
	KeepLoops bool
}

type tracer struct {
	Options
	ctx context.Context
	g   *graph.Graph
	// op is the one being run.
	op *ir.Op
	// carrier is the type that holds an i1 as 0 or 1.
	carrier *ir.Type
	// repeats counts the loops and structured ops being run, in which one op makes many elements.
	repeats int
	// role tells apart the products that one op stands for.
	role   int
	within *graph.Loop
	// guard holds where the branches being run under public conditions are taken; nil is always.
	guard *ir.Value
	// index gives linalg.index its value.
	index func(dim int) interp.Value

	wholes map[interp.Value]*ir.Value
	open   map[nodeKey]*graph.Node
	// products is keyed by the first elements of the operands, and by that of the product alone.
	products map[[2]*graph.Form]remembered
	sources  map[*graph.Form]source
	twins    map[twinKey]*graph.Node
}

// fuel bounds the unrolled size of a program.
const fuel = 1 << 27

// Function traces f. Public values that the graph needs are computed in its Entry block, from f's own
// arguments.
func Function(ctx context.Context, f *ir.Op, options Options) (*graph.Graph, error) {
	m := f.Body().Module()
	t := &tracer{Options: options, ctx: ctx, g: graph.New(m), op: f, carrier: carrierOf(f, options.Facts), wholes: map[interp.Value]*ir.Value{},
		open: map[nodeKey]*graph.Node{}, products: map[[2]*graph.Form]remembered{}, twins: map[twinKey]*graph.Node{},
		sources: map[*graph.Form]source{}}
	t.g.From = f
	args := make([]interp.Value, len(f.Body().Args))
	t.g.Args = make([]*ir.Value, len(args))
	for i, arg := range f.Body().Args {
		stored := arg.Type.Stored()
		if !traceable(stored) {
			return nil, diag.Errorf(f.Pos, "argument %d of @%s has the type %s, which cannot be packed", i, fn.Name(f), arg.Type).
				WithHint("use numbers of up to 64 bits, and tensors of them whose sizes are given")
		}
		switch {
		case options.Secret[i]:
			args[i] = t.elementsOf(&graph.Node{Kind: graph.Input, Arg: i}, stored)
		case stored.IsMemRef():
			t.g.Args[i] = t.g.Entry.AddArg(ir.TensorType(stored.Shape(), stored.Elem()))
			args[i] = t.wrap(t.g.Args[i])
		default:
			t.g.Args[i], args[i] = arg, t.wrap(arg)
		}
		if stored.IsMemRef() {
			args[i] = interp.NewBuffer(args[i].(*num.Tensor))
		}
	}
	machine := interp.New(ctx, m)
	machine.Override, machine.Fuel = t.meaning, fuel
	results, err := machine.Invoke(f, args)
	if err == nil {
		err = machine.Guard(f.Body().Last().Pos, func() {
			for i, result := range results {
				t.finish(f.Body().Last().Operand(i), t.force(contents(result)))
			}
		})
	}
	if err != nil {
		t.g.Discard()
	}
	return t.g, err
}

func (t *tracer) finish(returned *ir.Value, result interp.Value) {
	if t.op = returned.Op(); t.op == nil {
		t.op = returned.Block().Last()
	}
	t.g.From = t.op
	stored := returned.Type.Stored()
	if !traceable(stored) {
		panic(diag.Errorf(returned.Pos(), "a result of type %s cannot be packed", stored).
			WithHint("return numbers of up to 64 bits, or tensors of them whose sizes are given"))
	}
	if !isSecret(result) {
		if stored.IsMemRef() {
			stored = ir.TensorType(stored.Shape(), stored.Elem())
		}
		t.g.Results = append(t.g.Results, graph.Result{Public: t.materialize(result, stored)})
		return
	}
	n := t.linear(t.vectorOf(result), t.held(stored))
	n.Result = true
	t.g.Results = append(t.g.Results, graph.Result{Node: n})
}

func (t *tracer) poll() {
	if err := t.ctx.Err(); err != nil {
		panic(err)
	}
}

func traceable(t *ir.Type) bool { return t.IsStatic() && t.Elem().IsNumber() && t.Elem().Width() <= 64 }

// carrierOf is the narrowest type of any secret other than i1, a float if there is one, so that a
// condition only ever has to be widened.
func carrierOf(f *ir.Op, facts secretness.Facts) *ir.Type {
	var best *ir.Type
	for _, function := range Called(f) {
		for op := range function.Walk() {
			for _, v := range op.Results {
				t := v.Type.Stored().Elem()
				if facts.Of(v) && t.IsNumber() && t != ir.I1 && t != ir.Index &&
					(best == nil || t.IsFloat() && !best.IsFloat() || t.IsFloat() == best.IsFloat() && t.Width() < best.Width()) {
					best = t
				}
			}
		}
	}
	if best == nil {
		return ir.IntType(16)
	}
	return best
}

// Called lists some functions and all that they call, once each.
func Called(functions ...*ir.Op) []*ir.Op {
	seen := map[*ir.Op]bool{}
	for _, f := range functions {
		seen[f] = true
	}
	for i := 0; i < len(functions); i++ {
		for op := range functions[i].Walk() {
			if op.Def == fn.Call && !seen[fn.Callee(op)] {
				functions, seen[fn.Callee(op)] = append(functions, fn.Callee(op)), true
			}
		}
	}
	return functions
}

// held is the type in which the elements of a value are computed.
func (t *tracer) held(of *ir.Type) *ir.Type {
	if of = of.Stored().Elem(); of != ir.I1 {
		return of
	}
	return t.carrier
}

// meaning gives an op's own meaning wherever all that it reads is known.
func (t *tracer) meaning(op *ir.Op) interp.Meaning {
	own := interp.MeaningOf(op.Def)
	if loop, ok := loops.Of(op); ok {
		return t.loop(loop, own)
	}
	traced, always := t.rule(op, own)
	if traced == nil {
		return nil
	}
	defers, marked := isProduct(op) || isSum(op), isMarked(op)
	return func(c *interp.Call) {
		if !always && own != nil && !slices.ContainsFunc(c.In, isTraced) {
			if t.index != nil && op.Def.Has(ir.Elementwise) {
				spread(c.In)
			}
			own(c)
			return
		}
		t.op, t.g.From = op, op
		for i := 0; i < len(c.In) && !defers; i++ {
			c.In[i] = t.force(c.In[i])
		}
		if traced(c); marked {
			t.markResult(c)
		} else if t.repeats == 0 && len(c.Out) == 1 {
			t.credit(op, c.In, c.Out[0])
		}
	}
}

// rule gives what an op does with values that are not known, or nil if its own meaning only hands
// them on. With always, the rule also holds where the operands are known.
func (t *tracer) rule(op *ir.Op, own interp.Meaning) (rule interp.Meaning, always bool) {
	switch op.Name() {
	case "func.call", "secret.generic", "secret.conceal", "scf.execute_region", "arith.constant", "tensor.generate":
		return nil, false
	case "linalg.index":
		return func(c *interp.Call) { c.Return(t.index(int(op.IntAttr("dim")))) }, true
	case "scf.if", "affine.if":
		return t.branch, false
	case "scf.index_switch":
		return t.indexSwitch, false
	case "scf.while":
		return t.while, true
	case "tensor_ext.rotate":
		return func(c *interp.Call) { t.rotate(c, own) }, false
	case "tensor_ext.remap", "tensor_ext.assign_layout", "tensor_ext.unpack", "tensor_ext.convert_layout":
		return t.permute, false
	case "tensor_ext.rotate_and_reduce":
		return t.rotateAndReduce, false
	case "tensor_ext.broadcasted_reduce":
		return t.broadcastedReduce, false
	case "tensor.bitcast":
		return t.public, false
	}
	if op.Def == affine.Parallel && t.Facts.Any(op.Results) {
		return func(*interp.Call) {
			panic(op.Errorf("reduces secrets, which cannot be packed in this form").WithHint("write it as affine.for, or as scf.parallel with scf.reduce"))
		}, true
	}
	if view, ok := linalg.View(op); ok {
		return t.structured(op, view), capturesValues(op)
	}
	if dialect := op.Def.Dialect(); dialect == "tensor" || dialect == "memref" || op.Name() == "affine.load" || op.Name() == "affine.store" {
		return func(c *interp.Call) { t.move(c, own) }, false
	}
	if compute := t.arithmetic(op); compute != nil {
		return func(c *interp.Call) {
			if slices.ContainsFunc(c.In, isSecret) {
				c.Out[0] = compute(c)
			} else {
				t.public(c)
			}
		}, false
	}
	return t.public, false
}

// capturesValues reports whether an op's regions read its counters, or anything but constants from outside.
func capturesValues(op *ir.Op) bool {
	for v := range op.Captures() {
		if v.Constant() == nil {
			return true
		}
	}
	for inner := range op.Walk() {
		if inner.Def == linalg.Index {
			return true
		}
	}
	return false
}

// spread makes tensors of scalars that meet tensors, as they do where a body is run on whole vectors.
func spread(values []interp.Value) {
	shape, shaped := shapeOf(values)
	for i, v := range values {
		if _, isTensor := v.(*num.Tensor); shaped && !isTensor {
			values[i] = num.Splat(shape, v)
		}
	}
}

// public copies an op to the new function, where it runs in the clear.
func (t *tracer) public(c *interp.Call) {
	op := c.Op
	if slices.ContainsFunc(c.In, isSecret) {
		panic(refusal(op))
	}
	shape, shaped := shapeOf(c.In)
	typeOf := func(v *ir.Value) *ir.Type {
		if shaped && op.Def.Has(ir.Elementwise) {
			return ir.TensorType(shape, v.Type.Elem())
		}
		return v.Type
	}
	state := ir.State{Def: op.Def, Attrs: op.Attrs}
	for i, v := range op.Operands() {
		state.Operands = append(state.Operands, t.materialize(t.force(c.In[i]), typeOf(v)))
	}
	for _, result := range op.Results {
		state.Results = append(state.Results, typeOf(result))
	}
	if len(op.Regions) > 0 || slices.ContainsFunc(state.Results, func(t *ir.Type) bool { return !traceable(t) || t.IsMemRef() }) {
		panic(op.Errorf("depends on a public argument in a way that cannot be packed").WithHint("make that argument a constant"))
	}
	for i, result := range t.guarded(state) {
		c.Out[i] = t.wrap(result)
	}
}

// refusal says why an op cannot be done on packed secrets, and what to do instead.
func refusal(op *ir.Op) error {
	real := func(v *ir.Value) bool { return v.Type.Stored().Elem().IsFloat() }
	switch dialect := op.Def.Dialect(); {
	case op.Name() == "secret.reveal":
		return op.Errorf("needs the secret key, which the server does not have").WithHint("return the secret instead")
	case dialect != "arith" && dialect != "math" && dialect != "math_ext" && dialect != "affine" && dialect != "linalg":
		return op.Errorf("cannot be applied to a packed secret").WithHint("only arithmetic, tensor, linalg and loop ops can; lower it to those first")
	case op.Name() == "arith.uitofp" || op.Name() == "arith.sitofp":
		return op.Errorf("turns a secret integer into a real, which only the client can do, and only to arguments and to sums of them that cannot wrap").
			WithHint("convert or widen the arguments first")
	case op.Name() == "arith.cmpf":
		return op.Errorf("compares secret reals, which gives no exact bit").
			WithHint("--mlir-to-ckks approximates a comparison that arith.select, scf.if or arith.uitofp turns into a real; return that instead")
	case slices.ContainsFunc(op.Operands(), real) && real(op.Result()):
		return op.Errorf("is not a polynomial, so it cannot be computed exactly on a secret").
			WithHint("--polynomial-approximation, a step of --mlir-to-ckks, approximates what takes one real and gives a real; write it with such functions, sums and products")
	}
	return op.Errorf("cannot be computed on a secret under BGV, BFV or CKKS, which only add and multiply").
		WithHint("--mlir-to-cggi compiles comparisons, divisions, casts and bit operations")
}
