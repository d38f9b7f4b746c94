package secret

import (
	"slices"

	"fhelab/compiler/analysis/secretness"
	"fhelab/compiler/dialect/affine"
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/cf"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/memref"
	"fhelab/compiler/dialect/scf"
	"fhelab/compiler/ir"
	"fhelab/compiler/loops"
	"fhelab/compiler/num"
	"fhelab/compiler/pass"
	"fhelab/passes/general"
)

const branchExample = `func.func @f(%member: i1 {secret.secret}, %amount: i16 {secret.secret}, %parts: i16) -> i16 {
  %fee = scf.if %member -> (i16) {
    %share = arith.divsi %amount, %parts : i16
    scf.yield %share : i16
  } else {
    scf.yield %amount : i16
  }
  return %fee : i16
}`

var _ = pass.DefinePipeline(pass.Info{
	Name: "convert-to-data-oblivious",
	Doc: `Makes a program do the same steps whatever its secrets are.
Loops with secret ends run to their stated limits, secret indices visit every place, and secret branches run both sides.`,
	Example: branchExample,
}, pass.NoOptions{}, func(pass.NoOptions) []string {
	return []string{
		"convert-secret-while-to-static-for",
		"convert-secret-for-to-static-for",
		"convert-secret-extract-to-static-extract",
		"convert-secret-insert-to-static-insert",
		"convert-if-to-select",
	}
})

var _ = pass.Define(pass.Info{
	Name: "convert-if-to-select",
	Doc: `Runs both sides of each branch on a secret, and selects the results.
The side not taken must do no harm: a divisor of zero becomes one, an index out of bounds becomes zero,
and a store writes back what was there.`,
	Example: branchExample,
}, pass.NoOptions{}, selectBranches)

// secretOps lists the ops of some kinds that a secret controls, inner ones first.
func secretOps(m *ir.Module, kinds ...*ir.Def) (ops []*ir.Op) {
	var facts *secretness.Facts
	for op := range m.Top.Walk() {
		if !slices.Contains(kinds, op.Def) {
			continue
		}
		if facts == nil {
			facts = new(secretness.Analyze(m))
		}
		if facts.Any(controlsOf(op)) {
			ops = append(ops, op)
		}
	}
	slices.Reverse(ops)
	return ops
}

func selectBranches(c *pass.Context, m *ir.Module, _ pass.NoOptions) error {
	branches, err := secretBranches(c, m)
	if err != nil {
		return err
	}
	g := guard{safe: map[*ir.Op]bool{}}
	for _, op := range branches {
		c.Poll()
		if err := checkSelectable(op); err != nil {
			return err
		}
		b, condition := ir.Before(op), op.Operand(0)
		if op.Def == affine.If {
			condition = affine.Condition(b, op)
		}
		var sides [2][]*ir.Value
		for i, region := range op.Regions {
			if region.Empty() {
				continue
			}
			g.taken = func(b *ir.Builder, ifTaken, otherwise *ir.Value) *ir.Value {
				pair := [2]*ir.Value{ifTaken, otherwise}
				return choose(b, condition, pair[i], pair[1-i])
			}
			if err := g.block(region); err != nil {
				return err
			}
			sides[i] = b.Splice(region, nil)
		}
		for i := range op.Results {
			sides[0][i] = choose(b, condition, sides[0][i], sides[1][i])
		}
		op.Replace(sides[0]...)
	}
	return nil
}

// switchToIfs turns a switch into a branch for each case, whose other side has what the earlier cases gave.
func switchToIfs(op *ir.Op) {
	b, types, cases := ir.Before(op), ir.TypesOf(op.Results), op.IntsAttr("cases")
	none := arith.Number(b, ir.I1, 1)
	var hits []*ir.Value
	for _, value := range cases {
		hits = append(hits, arith.Compare(b, "eq", op.Operand(0), arith.Index(b, value)))
		none = and(b, none, arith.Compare(b, "ne", op.Operand(0), arith.Index(b, value)))
	}
	var results []*ir.Value
	for _, t := range types {
		results = append(results, arith.Number(b, t, 0))
	}
	for i, condition := range append([]*ir.Value{none}, hits...) {
		results = when(b, condition, results, func(b *ir.Builder) []*ir.Value { return b.Splice(op.Regions[i], nil) })
	}
	op.Replace(results...)
}

func checkSelectable(op *ir.Op) error {
	if slices.ContainsFunc(op.Results, func(v *ir.Value) bool { return v.Type.IsMemRef() || !v.Type.IsStatic() || !v.Type.Elem().IsNumber() }) {
		return op.Errorf("depends on a secret, so it can give only numbers and tensors of known size").
			WithHint("store into one buffer instead of choosing between two, and run this pass on the source program")
	}
	return nil
}

// secretBranches lists the branches on secrets, once none is a switch or holds a call.
func secretBranches(c *pass.Context, m *ir.Module) ([]*ir.Op, error) {
	if firstCall(secretOps(m, scf.If, affine.If, scf.IndexSwitch)) != nil {
		if err := general.InlineCalls(c, m, func(_, _ *ir.Op) bool { return true }); err != nil {
			return nil, err
		}
	}
	for _, op := range secretOps(m, scf.IndexSwitch) {
		if err := checkSelectable(op); err != nil {
			return nil, err
		}
		switchToIfs(op)
	}
	branches := secretOps(m, scf.If, affine.If)
	if call := firstCall(branches); call != nil {
		return nil, call.Errorf("stands in a branch on a secret, and its function is recursive or has no body").WithHint("call it before the branch")
	}
	return branches, nil
}

func firstCall(branches []*ir.Op) *ir.Op {
	for _, branch := range branches {
		for op := range branch.Walk() {
			if op.Def == fn.Call {
				return op
			}
		}
	}
	return nil
}

// guard makes ops harmless where their branch is not taken. Divisors and indices are mended whatever
// the condition is, so that public ones stay public.
type guard struct {
	taken func(b *ir.Builder, ifTaken, otherwise *ir.Value) *ir.Value
	safe  map[*ir.Op]bool // those that cannot fail, since an inner branch has mended them
}

func (g guard) block(block *ir.Block) error {
	for op := range block.Ops() {
		for _, region := range op.Regions {
			if err := g.block(region); err != nil {
				return err
			}
		}
		if err := g.op(op); err != nil {
			return err
		}
	}
	return nil
}

func (g guard) op(op *ir.Op) error {
	if a, ok := accessOf(op); ok {
		return g.access(a.withoutMap())
	}
	switch b := ir.Before(op); op.Def {
	case arith.DivSI, arith.DivUI, arith.CeilDivSI, arith.CeilDivUI, arith.FloorDivSI, arith.RemSI, arith.RemUI:
		if divisor := op.Operand(1); !g.safe[op] && mayBeZero(divisor) {
			op.SetOperand(1, choose(b, arith.Compare(b, "eq", divisor, arith.Number(b, divisor.Type, 0)), arith.Number(b, divisor.Type, 1), divisor))
		}
	case scf.For:
		if step := op.Operand(2); !g.safe[op] && step.Constant() == nil {
			op.SetOperand(2, b.Value(arith.MaxSI, step.Type, step, arith.Number(b, step.Type, 1)))
		}
	case cf.Assert:
		op.SetOperand(0, g.taken(b, op.Operand(0), arith.Number(b, ir.I1, 1)))
	case scf.While:
		return op.Errorf("stands in a branch on a secret, and might not end when that is not taken").WithHint("write it as a for loop")
	case memref.Dealloc:
		op.Erase()
	default:
		if len(secretness.Written(op)) > 0 || op.Def.Has(ir.Unregistered) {
			return op.Errorf("stands in a branch on a secret, and has effects that cannot be undone").
				WithHint("compute on tensors, or store one element at a time")
		}
	}
	g.safe[op] = true
	return nil
}

func mayBeZero(v *ir.Value) bool {
	switch value := v.Constant().(type) {
	case int64:
		return value == 0
	case *num.Tensor:
		return value.Kind() != num.Ints || slices.Contains(value.Ints(), 0)
	}
	return true
}

func (g guard) access(a access) error {
	b := ir.Before(a.Op)
	if !g.safe[a.Op] && len(a.indices()) > 0 {
		limits, err := a.limits()
		if err != nil {
			return err
		}
		for axis, index := range a.indices() {
			if !staysBelow(index, limits[axis]) {
				inside := arith.Compare(b, "ult", index, arith.Index(b, limits[axis]))
				a.SetOperand(a.firstIndex()+axis, choose(b, inside, index, arith.Index(b, 0)))
			}
		}
	}
	if g.safe[a.Op] = true; a.Def == memref.Store {
		old := a.read(b, a.whole(), a.indices())
		g.safe[old.Op()] = true
		a.SetOperand(0, g.taken(b, a.Operand(0), old))
	}
	return nil
}

// staysBelow reports whether an index is known to lie from 0 up to a limit.
func staysBelow(index *ir.Value, limit int) bool {
	if at, known := arith.IntOf(index); known {
		return 0 <= at && at < int64(limit)
	}
	l, isLoop := loops.Of(index.Block().Parent())
	if !isLoop || l.Induction() != index {
		return false
	}
	r, known := l.Range()
	return known && r.Lower >= 0 && r.At(r.Trips-1) < int64(limit)
}
