// Package cleanup holds the passes that tidy IR at any stage.
package cleanup

import (
	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
	"fhelab/compiler/rewrite"
)

var _ = pass.Define(pass.Info{
	Name: "canonicalize",
	Doc: `Folds constants, applies each op's own simplifications and erases what is unused.
Equal constants are merged at the top of their function.`,
	Example: `func.func @f(%x: i16) -> i16 {
  %two = arith.constant 2 : i16
  %zero = arith.subi %two, %two : i16
  %y = arith.addi %zero, %x : i16
  return %y : i16
}`,
}, pass.NoOptions{}, func(c *pass.Context, m *ir.Module, _ pass.NoOptions) error {
	if err := rewrite.Canonicalize(c, m.Top); err != nil {
		return err
	}
	for op := range m.Top.Walk() {
		if op.Def.Has(ir.Isolated) && !op.Def.Has(ir.SymbolTable) {
			gatherConstants(op)
		}
	}
	return nil
})

// gatherConstants moves a function's constants to its top, in the order of the text, one of each.
func gatherConstants(function *ir.Op) {
	seen := table{}
	var last *ir.Op
	for op := range function.Walk() {
		if !op.Def.Has(ir.ConstantLike) || op.Result().Type.IsMemRef() {
			continue
		}
		if twin := seen.findOrAdd(op); twin != nil {
			op.Replace(twin.Results...)
			continue
		}
		place := function.Body().First()
		if last != nil {
			place = last.Next()
		}
		op.MoveBefore(place)
		last = op
	}
}
