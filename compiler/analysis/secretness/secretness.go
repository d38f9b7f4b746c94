// Package secretness finds the values that depend on something private.
package secretness

import (
	"slices"

	"fhelab/compiler/dataflow"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/secret"
	"fhelab/compiler/ir"
)

// Facts says which values are secret. One made after the analysis is not.
type Facts struct{ facts dataflow.Facts[bool] }

// Of reports whether v is secret.
func (f Facts) Of(v *ir.Value) bool { return f.facts.Of(v) }

// Any reports whether any of the values is secret.
func (f Facts) Any(values []*ir.Value) bool { return slices.ContainsFunc(values, f.Of) }

// Analyze starts from arguments marked {secret.secret} and from values of secret and ciphertext types.
// What a secret condition or bound decides is secret, and so is a buffer that ever holds a secret.
// A function that is called with a secret anywhere has a secret argument everywhere.
func Analyze(m *ir.Module) Facts {
	a := &analysis{aliases: aliasesOf(m), tainted: map[*ir.Value]bool{}, controlled: map[*ir.Op]bool{}}
	return Facts{dataflow.Solve(m, dataflow.Analysis[bool]{
		Start:    func(arg *ir.Value) bool { return hides(arg.Type) },
		Transfer: a.transfer,
		Join:     func(old, fact bool, _ int) (bool, bool) { return old || fact, fact && !old },
	})}
}

var hidingTypes = []string{"secret.secret", "lwe.lwe_ciphertext", "lwe.new_lwe_ciphertext", "lwe.rlwe_ciphertext"}

func hides(t *ir.Type) bool {
	body := t.Elem().Body()
	return body != nil && slices.Contains(hidingTypes, body.Name)
}

// Controls gives the operands of a loop or branch, or of scf.condition, that decide what is run.
func Controls(op *ir.Op) []*ir.Value {
	switch op.Name() {
	case "scf.if", "scf.condition", "scf.index_switch":
		return op.Operands()[:1]
	case "affine.if":
		return op.Operands()
	case "scf.for", "affine.for", "scf.parallel", "scf.forall":
		return op.Operands()[:op.NumOperands()-len(op.Results)]
	}
	return nil
}

type analysis struct {
	aliases    map[*ir.Value][]*ir.Value
	tainted    map[*ir.Value]bool
	controlled map[*ir.Op]bool
}

type setter = func(v *ir.Value, fact bool)

func (a *analysis) transfer(op *ir.Op, in []bool, set setter) {
	anySecret := slices.Contains(in, true)
	switch {
	case op.Def == fn.Func:
		for i, arg := range op.Body().Args {
			set(arg, hides(arg.Type) || fn.ArgAttrs(op, i).Get(secret.Mark) != nil)
		}
	case op.Def == secret.Reveal || op.Name() == "tensor.dim" || op.Name() == "memref.dim":
		set(op.Result(), false)
	case op.Def.Has(ir.Terminator):
		parent := op.Parent()
		if anySecret && (op.Name() == "scf.condition" && in[0] || parent.Def != fn.Func && !forwards(parent)) {
			a.control(parent, set)
		}
	case op.Name() == "tensor.parallel_insert_slice":
		if anySecret && op.Parent().Parent() != nil {
			for _, result := range op.Parent().Parent().Results {
				set(result, true)
			}
		}
	case forwards(op):
		for _, result := range op.Results {
			set(result, hides(result.Type))
		}
		if slices.Contains(in[:len(Controls(op))], true) {
			a.control(op, set)
		}
	default:
		for _, result := range op.Results {
			set(result, anySecret || hides(result.Type))
		}
		if anySecret {
			a.enter(op, in, set)
			a.taint(Written(op), set)
		}
	}
}

func forwards(op *ir.Op) bool {
	return dataflow.EdgesOf(op.Def) != nil && (op.Def != fn.Call || !fn.Callee(op).Body().Empty())
}

// enter gives facts to the body of a structured op, whose arguments are elements of its operands.
func (a *analysis) enter(op *ir.Op, in []bool, set setter) {
	for _, region := range op.Regions {
		paired := op.Def.Dialect() == "linalg" && len(region.Args) <= len(in)
		for i, arg := range region.Args {
			// What accumulates in an output is secret once any input is.
			set(arg, paired && (in[i] || i >= len(in)-max(len(op.Results), len(Written(op)))) || !paired && op.Def.Dialect() != "tensor")
		}
	}
}

// control makes secret all that an op gives, carries or stores.
func (a *analysis) control(op *ir.Op, set setter) {
	if a.controlled[op] {
		return
	}
	a.controlled[op] = true
	for _, result := range op.Results {
		set(result, true)
	}
	for _, region := range op.Regions {
		for i := 0; i < len(region.Args) && forwards(op); i++ {
			set(region.Args[i], true)
		}
	}
	for inner := range op.Walk() {
		a.taint(Written(inner), set)
	}
}

func (a *analysis) taint(buffers []*ir.Value, set setter) {
	for pending := slices.Clone(buffers); len(pending) > 0; pending = pending[1:] {
		if v := pending[0]; !a.tainted[v] {
			a.tainted[v] = true
			set(v, true)
			pending = append(pending, a.aliases[v]...)
		}
	}
}
