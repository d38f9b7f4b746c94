// Package debug is HEIR's dialect of marks at which a debugging build shows a value.
package debug

import (
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
)

var _ = ir.Define("debug.validate", ir.Spec{
	Doc:    "Marks a value that HEIR hands to a debugging hook. It changes nothing.",
	Sig:    "(input: any) -> ()",
	Attrs:  "name: string, metadata?: string",
	Traits: ir.ReadsOnly,
},
	syntax.Format("$input prop-dict attr-dict : type($input)"),
	interp.Means(func(*interp.Call) {}),
	interp.Example("%x = arith.constant 3 : i8\ndebug.validate %x <name = \"x\"> : i8\narith.addi %x, %x : i8", "6"),
)
