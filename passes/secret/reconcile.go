package secret

import (
	"slices"

	"fhelab/compiler/analysis/secretness"
	"fhelab/compiler/dialect/secret"
	"fhelab/compiler/ir"
	"fhelab/compiler/loops"
	"fhelab/compiler/pass"
	"fhelab/compiler/rewrite"
)

type reconcileOptions struct {
	Strategy string `name:"strategy" help:"peel the first trips, or encrypt the initial values" choices:"peel|encrypt"`
}

var _ = pass.Define(pass.Info{
	Name: "reconcile-mixed-secretness-iter-args",
	Doc: `Mends loops that carry a value which starts public and becomes secret.
By default it moves trips in front of the loop until every such value enters as a secret; a loop left with no
trips goes. With strategy=encrypt the loop moves out of its generic, and the initial value is concealed, which
a scheme lowers to a trivial ciphertext. What peeling cannot mend, such as a loop with unknown bounds, is
concealed later by secret-distribute-generic.`,
	Example: `func.func @f(%x: i16 {secret.secret}) -> i16 {
  %bias = arith.constant 3 : i16
  %y = affine.for %i = 0 to 4 iter_args(%sum = %bias) -> (i16) {
    %next = arith.addi %sum, %x : i16
    affine.yield %next : i16
  }
  return %y : i16
}`,
}, reconcileOptions{Strategy: "peel"}, func(c *pass.Context, m *ir.Module, o reconcileOptions) error {
	if o.Strategy == "encrypt" {
		return concealInits(c, m)
	}
	return peelMixedLoops(c, m)
})

// isMixed reports whether a loop carries a secret whose initial value is public, concealed or not.
func isMixed(l loops.Loop, facts secretness.Facts) bool {
	return slices.ContainsFunc(l.Carried(), func(v *ir.Value) bool {
		init := l.Operand(l.FirstInit() + v.Index() - 1)
		return facts.Of(v) && (!facts.Of(init) || init.DefinedBy(secret.Conceal) != nil)
	}) && !facts.Any(secretness.Controls(l.Op))
}

// mixedLoops lists the outermost ones that pick accepts.
func mixedLoops(root *ir.Op, facts secretness.Facts, pick func(loops.Loop) bool) (found []loops.Loop) {
	for _, region := range root.Regions {
		for op := range region.Ops() {
			if l, isLoop := loops.Of(op); isLoop && isMixed(l, facts) && pick(l) {
				found = append(found, l)
			} else {
				found = append(found, mixedLoops(op, facts, pick)...)
			}
		}
	}
	return found
}

func concealInits(c *pass.Context, m *ir.Module) error {
	mixed := func() []loops.Loop {
		return mixedLoops(m.Top, secretness.Analyze(m), func(loops.Loop) bool { return true })
	}
	if len(mixed()) == 0 {
		return nil
	}
	if err := wrapGenerics(c, m, pass.NoOptions{}); err != nil {
		return err
	}
	return distributeGenerics(c, m, distributeOptions{Through: []string{"affine.for", "scf.for", "affine.if", "scf.if"}})
}

// peelMixedLoops takes a trip off every mixed loop in each round. A secret reaches every carried value
// that it ever will within as many trips as there are values, so more would not help.
func peelMixedLoops(c *pass.Context, m *ir.Module) error {
	peeled := map[*ir.Op]int{}
	for {
		c.Poll()
		mixed := mixedLoops(m.Top, secretness.Analyze(m), func(l loops.Loop) bool {
			_, known := l.Range()
			return known && peeled[l.Op] < len(l.Results)
		})
		if len(mixed) == 0 {
			rewrite.EraseDead(m.Top)
			return nil
		}
		for _, l := range mixed {
			if err := l.CheckSize(float64(m.NumOps())); err != nil {
				return err
			}
			previous := l.Prev()
			l.PeelFirst()
			peeled[l.Op]++
			first := l.Block().First()
			if previous != nil {
				first = previous.Next()
			}
			for op := first; op != l.Op; {
				next := op.Next()
				openConcealed(op)
				op = next
			}
			if r, _ := l.Range(); r.Trips == 0 {
				l.Replace(l.Inits()...)
			}
		}
	}
}

// openConcealed lets a generic use public values in place of their concealed forms, and leaves no
// generic if that was all that it had.
func openConcealed(op *ir.Op) {
	if op.Def != secret.Generic || len(op.Attrs) > 0 || !op.IsPure() {
		return
	}
	operands := op.Operands()
	for i, v := range operands {
		if conceal := v.DefinedBy(secret.Conceal); conceal != nil {
			operands[i] = conceal.Operand(0)
		}
	}
	if b := ir.Before(op); all(operands, isOpen) {
		results := b.Splice(op.Body(), operands)
		for i, v := range results {
			results[i] = secret.Concealed(b, v)
		}
		op.Replace(results...)
		return
	}
	for i, v := range operands {
		if isOpen(v) {
			op.Body().Args[i].ReplaceUses(v)
		}
	}
	op.Body().RemoveArgs(func(i int) bool { return isOpen(operands[i]) })
	op.SetOperands(slices.DeleteFunc(operands, isOpen))
}
