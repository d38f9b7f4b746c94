// Package cf is the one op of upstream MLIR's control flow dialect that is no branch.
package cf

import (
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/rewrite"
	"fhelab/compiler/syntax"
)

// Assert ends the run unless its operand holds.
var Assert = ir.Define("cf.assert", ir.Spec{
	Doc: "Ends the run with a message unless the condition holds.", Sig: "(condition: i1) -> ()", Attrs: "msg: string",
},
	syntax.Format("$condition, $msg attr-dict"),
	interp.Means(func(c *interp.Call) {
		if c.Int(0) == 0 {
			c.Failf("failed: %s", c.Op.StringAttr("msg"))
		}
	}),
	rewrite.Simplify("always-holds", func(r *rewrite.Rewriter, op *ir.Op) bool { return arith.Is(op.Operand(0), 1) && r.Erase(op) }),
	interp.Example(`cf.assert $(true), "never shown"`, ""),
)
