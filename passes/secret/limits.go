package secret

import (
	"errors"
	"slices"

	"fhelab/compiler/boundary"
	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/affine"
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/scf"
	"fhelab/compiler/eval"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/loops"
	"fhelab/compiler/pass"
)

type forOptions struct {
	All bool `name:"convert-all-scf-for" help:"also convert each public scf.for whose bounds are constant or stated"`
}

var _ = pass.Define(pass.Info{
	Name: "convert-secret-for-to-static-for",
	Doc: `Turns a loop with secret bounds into an affine.for over its stated limits, whose body is under a branch.
The attributes lower and upper state the limits; a bound that is a constant needs none. Trips outside them
are lost, so a run first checks its arguments in the clear, and fails if they lead there.`,
	Example: `func.func @f(%x: tensor<8xi16>, %count: index {secret.secret}) -> i16 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i16
  %sum = scf.for %i = %c0 to %count step %c1 iter_args(%partial = %zero) -> (i16) {
    %element = tensor.extract %x[%i] : tensor<8xi16>
    %next = arith.addi %partial, %element : i16
    scf.yield %next : i16
  } {lower = 0, upper = 8}
  return %sum : i16
}`,
}, forOptions{}, staticFors)

func staticFors(c *pass.Context, m *ir.Module, o forOptions) error {
	if ops := secretOps(m, scf.Parallel, scf.Forall); len(ops) > 0 {
		return ops[0].Errorf("has a secret bound").WithHint("write it as an scf.for with stated limits")
	}
	ops := secretOps(m, scf.For, affine.For)
	for _, op := range slices.Backward(ops) {
		lower, upper, known := limitsOf(op)
		if !known {
			return op.Errorf("has a secret bound, so the most trips that it can make must be stated").
				WithHint("write the limits of its index after its body, as in {lower = 0, upper = 32}")
		}
		diag.Noticef(c, "the loop at %s is right only while its index stays in [%d, %d)", op.Pos, lower, upper)
	}
	if err := checkLimits(c, m, ops, checkedFor); err != nil {
		return err
	}
	if err := pushGuards(m, ops); err != nil {
		return err
	}
	convert := func(op *ir.Op) {
		c.Poll()
		staticFor(loops.Loop{Op: op})
	}
	for _, op := range ops {
		convert(op)
	}
	for _, op := range slices.Backward(slices.Collect(m.Top.Walk())) {
		if o.All && op.Def == scf.For {
			if _, _, known := limitsOf(op); known {
				convert(op)
			}
		}
	}
	return nil
}

// limitsOf gives each bound of a loop if it is a constant, and otherwise what the loop states.
func limitsOf(op *ir.Op) (lower, upper int64, known bool) {
	var limits [2]int64
	for i, name := range []string{"lower", "upper"} {
		if op.Def == scf.For {
			limits[i], known = arith.IntOf(op.Operand(i))
		}
		if op.Def != scf.For || !known {
			limits[i], known = ir.AsInt(op.Attr(name))
		}
		if !known {
			return 0, 0, false
		}
	}
	return limits[0], limits[1], true
}

func staticFor(l loops.Loop) {
	b := ir.Before(l.Op)
	first, end, _ := limitsOf(l.Op)
	lower, upper, step := l.Bounds(b)
	stride, fixedStep := arith.IntOf(step)
	unit := fixedStep && stride == 1
	aligned := fixedStep && stride > 0 && lower.Constant() != nil && arith.Is(lower, first)
	if !aligned {
		stride = 1
	}
	atLeast, below := "sge", "slt"
	if l.Attr("unsignedCmp") != nil {
		atLeast, below = "uge", "ult"
	}
	l.Replace(affine.NewFor(b, int(first), int(max(first, end)), int(stride), l.Inits(), func(b *ir.Builder, i *ir.Value, carried []*ir.Value) []*ir.Value {
		// The comparisons are made on indices, since the limits need not fit the loop's own type.
		asIndex := func(v *ir.Value) *ir.Value {
			switch {
			case v.Type == ir.Index:
				return v
			case below == "ult":
				return b.Value(arith.IndexCastUI, ir.Index, v)
			}
			return b.Value(arith.IndexCast, ir.Index, v)
		}
		var active *ir.Value
		if !aligned {
			active = arith.Compare(b, atLeast, i, asIndex(lower))
		}
		if !arith.Is(upper, end) {
			active = and(b, active, arith.Compare(b, below, i, asIndex(upper)))
		}
		if !aligned && !unit {
			divisor := asIndex(step)
			if !fixedStep {
				divisor = b.Value(arith.MaxSI, ir.Index, divisor, arith.Index(b, 1))
			}
			rest := b.Value(arith.RemSI, ir.Index, arith.Sub(b, i, asIndex(lower)), divisor)
			active = and(b, active, arith.Compare(b, "eq", rest, arith.Index(b, 0)))
		}
		if t := l.Induction().Type; t != ir.Index {
			i = b.Value(arith.IndexCast, t, i)
		}
		return when(b, active, carried, func(b *ir.Builder) []*ir.Value { return b.Splice(l.Body(), append([]*ir.Value{i}, carried...)) })
	}).Results...)
}

// when gives what then builds if a condition holds or is nil, and otherwise the values unchanged.
func when(b *ir.Builder, condition *ir.Value, unchanged []*ir.Value, then func(b *ir.Builder) []*ir.Value) []*ir.Value {
	if condition == nil {
		return then(b)
	}
	return scf.NewIf(b, condition, ir.TypesOf(unchanged), then, func(*ir.Builder) []*ir.Value { return unchanged }).Results
}

var _ = pass.Define(pass.Info{
	Name: "convert-secret-while-to-static-for",
	Doc: `Turns an scf.while with a secret condition into an affine.for of max_iter trips, whose body is under a branch.
Trips past max_iter are lost, so a run first checks its arguments in the clear, and fails if they need more.`,
	Example: `func.func @f(%x: i16 {secret.secret}) -> i16 {
  %hundred = arith.constant 100 : i16
  %y = scf.while (%v = %x) : (i16) -> i16 {
    %small = arith.cmpi slt, %v, %hundred : i16
    scf.condition(%small) %v : i16
  } do {
  ^bb0(%v: i16):
    %twice = arith.addi %v, %v : i16
    scf.yield %twice : i16
  } attributes {max_iter = 7}
  return %y : i16
}`,
}, pass.NoOptions{}, staticWhiles)

func staticWhiles(c *pass.Context, m *ir.Module, _ pass.NoOptions) error {
	ops := secretOps(m, scf.While)
	for _, op := range slices.Backward(ops) {
		trips, known := ir.AsInt(op.Attr("max_iter"))
		if !known || trips < 0 {
			return op.Errorf("has a secret condition, so the most trips that it can make must be stated").
				WithHint("write them after its body, as in attributes {max_iter = 16}")
		}
		diag.Noticef(c, "the loop at %s is right only if it ends within %d trips", op.Pos, trips)
	}
	if err := checkLimits(c, m, ops, checkedWhile); err != nil {
		return err
	}
	if err := pushGuards(m, ops); err != nil {
		return err
	}
	for _, op := range ops {
		c.Poll()
		b, test, body := ir.Before(op), op.Regions[0], op.Regions[1]
		// The state is what the test gives: whether to go on, and then the values.
		state := b.Inline(test, op.Operands(), ir.Mapping{})
		loop := affine.NewFor(b, 0, int(op.IntAttr("max_iter")), 1, state, func(b *ir.Builder, _ *ir.Value, state []*ir.Value) []*ir.Value {
			return when(b, state[0], state, func(b *ir.Builder) []*ir.Value { return b.Splice(test, b.Splice(body, state[1:])) })
		})
		op.Replace(loop.Results[1:]...)
	}
	return nil
}

func beyondLimits(op *ir.Op, format string, args ...any) error {
	return op.Errorf(format, args...).WithHint("state wider limits").Because(diag.OutOfRange)
}

func checkedFor(c *interp.Call) {
	lower, upper, _ := limitsOf(c.Op)
	if from, to, step := boundsIn(c); step > 0 && from < to && (from < lower || from+(to-1-from)/step*step >= upper) {
		panic(beyondLimits(c.Op, "runs from %d to %d on these arguments, outside its stated limits [%d, %d)", from, to, lower, upper))
	}
	interp.MeaningOf(c.Op.Def)(c)
}

// boundsIn gives the bounds that a loop is about to run with.
func boundsIn(c *interp.Call) (from, to, step int64) {
	if c.Op.Def == scf.For {
		from, _ = c.In[0].(int64)
		to, _ = c.In[1].(int64)
		step, _ = c.In[2].(int64)
		return from, to, step
	}
	bound := func(name, group string) []int64 {
		var operands []int64
		for _, v := range c.Group(group) {
			operands = append(operands, v.(int64))
		}
		values, err := c.Op.Attr(name).(*ir.AffineMap).Eval(operands)
		if err != nil {
			c.Failf("%v", err)
		}
		return values
	}
	return slices.Max(bound("lowerBoundMap", "lower")), slices.Min(bound("upperBoundMap", "upper")), c.Op.IntAttr("step")
}

func checkedWhile(c *interp.Call) {
	state := c.Run(c.Op.Regions[0], c.In...)
	for trip := int64(0); state[0] != int64(0); trip++ {
		if trip == c.Op.IntAttr("max_iter") {
			panic(beyondLimits(c.Op, "makes more than its stated %d trips on these arguments", trip))
		}
		state = c.Run(c.Op.Regions[0], c.Run(c.Op.Regions[1], state[1:]...)...)
	}
	c.Return(state[1:]...)
}

// checkLimits runs the program on the user's sample arguments, if there are any. Once converted it
// cannot tell that a limit was passed, since only the holder of the key could see that.
func checkLimits(c *pass.Context, m *ir.Module, ops []*ir.Op, checked interp.Meaning) error {
	if c.Args == nil || len(ops) == 0 {
		return nil
	}
	entry, err := eval.FindEntry(m, c.Entry)
	if err != nil {
		return err
	}
	machine := interp.New(c, m)
	machine.Fuel = 1 << 26
	machine.Override = func(op *ir.Op) interp.Meaning {
		if slices.Contains(ops, op) {
			return checked
		}
		return nil
	}
	args, err := boundary.Lower(machine, entry.Func, entry.Stages, c.Args)
	if err == nil {
		_, err = machine.Invoke(entry.Func, args)
	}
	if fault, ok := errors.AsType[*diag.Error](err); ok && fault.Cause == diag.OutOfRange {
		return err
	}
	return c.Err() // any other fault belongs to the run
}
