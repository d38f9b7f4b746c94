// Package fn is the func dialect, whose own name is a Go keyword.
package fn

import (
	"errors"
	"fmt"
	"slices"

	"fhelab/compiler/dataflow"
	_ "fhelab/compiler/dialect/builtin" // functions stand in modules
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
)

// Func is a function, or without a body the declaration of one.
var Func = ir.Define("func.func", ir.Spec{
	Doc:     "A function. An argument marked {secret.secret} is private.",
	Sig:     "() -> ()",
	Attrs:   "sym_name: string, function_type: type, sym_visibility?: string, arg_attrs?: any, res_attrs?: any, no_inline?: unit",
	Regions: "body",
	Traits:  ir.Isolated,
	Verify:  verifyFunc,
}, syntax.Custom(parseFunc, printFunc))

// Return ends a function.
var Return = ir.Define("func.return", ir.Spec{
	Doc:    "Ends a function and gives its results.",
	Sig:    "(values...: any) -> ()",
	Traits: ir.Terminator | ir.HandsOn,
	Verify: verifyReturn,
}, syntax.Format("attr-dict (?$values : type($values)?)"))

// Call calls a function of the module.
var Call = ir.Define("func.call", ir.Spec{
	Doc:    "Calls a function of the module.",
	Sig:    "(args...: any) -> (outs...: any)",
	Attrs:  "callee: symbol, arg_attrs?: any, res_attrs?: any, no_inline?: unit",
	Traits: ir.HandsOn,
	Verify: verifyCall,
},
	syntax.Format("$callee($args) attr-dict : functional-type"),
	interp.Means(func(c *interp.Call) { c.Return(c.Invoke(Callee(c.Op), c.In...)...) }),
	dataflow.Forwards(callEdges),
	interp.Example(`func.func private @twice(%x: i8) -> i8 {
  %y = arith.addi %x, %x : i8
  return %y : i8
}
func.call @twice($(21 : i8)) : (i8) -> i8`, "42"),
)

// Callee is the function that a call names.
func Callee(call *ir.Op) *ir.Op { return ir.LookupSymbol(call, call.StringAttr("callee")) }

func callEdges(call *ir.Op, edge func(from, to *ir.Value)) {
	body := Callee(call).Body()
	if body.Empty() {
		return
	}
	for i, arg := range body.Args {
		edge(call.Operand(i), arg)
	}
	for i, result := range call.Results {
		edge(body.Last().Operand(i), result)
	}
}

func verifyFunc(op *ir.Op) error {
	t := Type(op)
	if !t.IsFunction() {
		return errors.New("needs a function type")
	}
	for key, count := range map[string]int{argAttrs: len(t.Inputs()), resultAttrs: len(t.Results())} {
		list, _ := op.Attr(key).(ir.ArrayAttr)
		notDict := func(a ir.Attr) bool { _, ok := a.(ir.DictAttr); return !ok }
		if op.Attr(key) != nil && (len(list) != count || slices.ContainsFunc(list, notDict)) {
			return fmt.Errorf("needs %s to be a list of %d dictionaries", key, count)
		}
	}
	if visibility := op.Attr("sym_visibility"); visibility != nil && !slices.Contains(visibilities, op.StringAttr("sym_visibility")) {
		return fmt.Errorf("has the unknown visibility %s", ir.Text(visibility))
	}
	body := op.Body()
	switch {
	case body.Empty() && len(body.Args) == 0:
		return nil
	case !slices.Equal(ir.TypesOf(body.Args), t.Inputs()):
		return fmt.Errorf("has arguments that do not match its type %s", t)
	case body.Empty() || body.Last().Name() != "func.return" && !body.Last().Def.Has(ir.Unregistered):
		return errors.New("must end in return")
	}
	return nil
}

func verifyReturn(op *ir.Op) error {
	if op.Parent().Name() != "func.func" {
		return errors.New("must stand directly in a function")
	}
	if got, want := ir.TypesOf(op.Operands()), Type(op.Parent()).Results(); !slices.Equal(got, want) {
		return fmt.Errorf("gives %v, but the function returns %v", got, want)
	}
	return nil
}

func verifyCall(op *ir.Op) error {
	callee := Callee(op)
	if callee == nil || callee.Name() != "func.func" {
		return fmt.Errorf("names @%s, which is no function of this module", op.StringAttr("callee"))
	}
	if t := ir.FunctionType(ir.TypesOf(op.Operands()), ir.TypesOf(op.Results)); callee.Attr("function_type") != ir.Attr(t) {
		return fmt.Errorf("has type %s, which is not that of @%s", t, op.StringAttr("callee"))
	}
	return nil
}
