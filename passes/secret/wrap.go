// Package secret holds the passes that mark, wrap and spread computation on private values, and that
// make it independent of their contents.
package secret

import (
	"slices"

	"fhelab/compiler/analysis/secretness"
	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/secret"
	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
	"fhelab/passes/general"
)

type secretizeOptions struct {
	Function string `name:"function" help:"the function to mark; by default every public one"`
}

var _ = pass.Define(pass.Info{
	Name: "secretize",
	Doc: `Marks every argument of a function {secret.secret}.
A function that already says which of its arguments are secret is left as it is.`,
	Example: `func.func @f(%x: i16, %y: i16) -> i16 {
  %z = arith.muli %x, %y : i16
  return %z : i16
}`,
}, secretizeOptions{}, secretize)

func secretize(_ *pass.Context, m *ir.Module, o secretizeOptions) error {
	var names []string
	for _, f := range fn.All(m) {
		names = append(names, fn.Name(f))
		chosen := fn.Name(f) == o.Function || o.Function == "" && fn.IsPublic(f)
		if !chosen || isMarked(f) || slices.ContainsFunc(fn.Type(f).Inputs(), secret.Is) {
			continue
		}
		fn.UpdateArgAttrs(f, func(_ int, attrs ir.DictAttr) ir.DictAttr { return attrs.With(secret.Mark, ir.UnitAttr{}) })
	}
	if o.Function != "" && !slices.Contains(names, o.Function) {
		return diag.Errorf(m.Top.Pos, "there is no function @%s", o.Function).
			WithHint("%s", diag.Suggest(o.Function, names, "leave the option out to mark every public function"))
	}
	return nil
}

// isMarked reports whether a function has an argument that is marked secret and is not yet of such a type.
func isMarked(f *ir.Op) bool {
	return slices.ContainsFunc(f.Body().Args, func(arg *ir.Value) bool {
		return fn.ArgAttrs(f, arg.Index()).Get(secret.Mark) != nil && arg.Type.Elem().Body() == nil
	})
}

const markedExample = `func.func @f(%x: i16 {secret.secret}, %k: i16) -> i16 {
  %twice = arith.addi %k, %k : i16
  %square = arith.muli %x, %x : i16
  %y = arith.addi %square, %twice : i16
  return %y : i16
}`

var _ = pass.Define(pass.Info{
	Name: "wrap-generic",
	Doc: `Gives the arguments marked {secret.secret} secret types, and moves the function's body into one secret.generic.
Constants, and results that depend on no secret, stay outside. Calls of such a function are inlined.`,
	Example: markedExample,
}, pass.NoOptions{}, wrapGenerics)

func wrapGenerics(c *pass.Context, m *ir.Module, _ pass.NoOptions) error {
	if err := general.InlineCalls(c, m, func(_, callee *ir.Op) bool { return isMarked(callee) }); err != nil {
		return err
	}
	for op := range m.Top.Walk() {
		if op.Def == fn.Call && isMarked(fn.Callee(op)) {
			return op.Errorf("calls a recursive function with secret arguments").WithHint("write the recursion as a loop")
		}
	}
	marked := slices.DeleteFunc(fn.All(m), func(f *ir.Op) bool { return !isMarked(f) })
	for _, f := range marked {
		fn.UpdateArgAttrs(f, func(i int, attrs ir.DictAttr) ir.DictAttr {
			if secret.Is(f.Body().Args[i].Type) {
				return attrs.With(secret.Mark, ir.UnitAttr{})
			}
			return attrs
		})
		forget(f)
	}
	facts := secretness.Analyze(m)
	for _, f := range marked {
		c.Poll()
		wrapBody(f, facts)
	}
	return nil
}

func wrapBody(f *ir.Op, facts secretness.Facts) {
	body := f.Body()
	outside := staysOutside(body, facts)
	var inside []*ir.Op
	for op := body.First(); op != body.Last(); op = op.Next() {
		if !outside[op] {
			inside = append(inside, op)
		}
	}
	for _, arg := range body.Args {
		if facts.Of(arg) {
			arg.Type = secret.TypeOf(arg.Type)
		}
	}
	fn.UpdateArgAttrs(f, func(_ int, attrs ir.DictAttr) ir.DictAttr { return attrs.With(secret.Mark, nil) })
	if len(inside) > 0 {
		enclose(ir.Before(body.Last()).From(inside[len(inside)-1]), inside, slices.DeleteFunc(slices.Clone(body.Args), isOpen))
	}
	fn.Retype(f)
}

// staysOutside picks the constants, and the pure public ops that the public results come from.
func staysOutside(body *ir.Block, facts secretness.Facts) map[*ir.Op]bool {
	free := map[*ir.Op]bool{}
	isFree := func(v *ir.Value) bool { return !facts.Of(v) && (v.Op() == nil || free[v.Op()]) }
	for op := range body.Ops() {
		free[op] = op.IsPure() && !facts.Any(op.Results) && all(inputsOf(op), isFree)
	}
	outside := map[*ir.Op]bool{}
	for op := body.Last(); op != nil; op = op.Prev() {
		if outside[op] = outside[op] || op == body.Last() || free[op] && op.Def.Has(ir.ConstantLike); !outside[op] {
			continue
		}
		for _, v := range inputsOf(op) {
			if v.Op() != nil && isFree(v) {
				outside[v.Op()] = true
			}
		}
	}
	return outside
}
