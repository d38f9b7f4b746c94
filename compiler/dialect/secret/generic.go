package secret

import (
	"errors"
	"fmt"
	"slices"

	"fhelab/compiler/dataflow"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/syntax"
)

// HEIR's names for the lists of attributes of a generic's operands and results.
const (
	operandAttrs = "__argattrs"
	resultAttrs  = "__resattrs"
)

// Generic computes on secrets with ordinary ops.
var Generic = ir.Define("secret.generic", ir.Spec{
	Doc: `Runs ordinary ops on what its secret operands hide, and gives the results as secrets.
Its body may also use public values from outside.`,
	Sig:     "(inputs...: any) -> (outputs...: any)",
	Regions: "body",
	Traits:  ir.Pure | ir.HandsOn | ir.RunsOnce,
	Verify:  verifyGeneric,
},
	syntax.Custom(parseGeneric, printGeneric),
	interp.Means(func(c *interp.Call) { c.Return(c.Run(c.Op.Body(), c.In...)...) }),
	dataflow.Forwards(func(op *ir.Op, edge func(from, to *ir.Value)) {
		for i, arg := range op.Body().Args {
			edge(op.Operand(i), arg)
		}
		for i, result := range op.Results {
			edge(op.Body().Last().Operand(i), result)
		}
	}),
	interp.Example(`%s = secret.conceal $(7 : i16) : i16 -> !secret.secret<i16>
secret.generic(%s: !secret.secret<i16>) {
^body(%x: i16):
  %y = arith.muli %x, %x : i16
  secret.yield %y : i16
} -> !secret.secret<i16>`, "49"),
)

// Yield ends a generic.
var Yield = ir.Define("secret.yield", ir.Spec{
	Doc:    "Ends a secret.generic and gives the values that its results hide.",
	Sig:    "(values...: any) -> ()",
	Traits: ir.Terminator | ir.HandsOn,
	Verify: func(op *ir.Op) error {
		if op.Parent().Name() != "secret.generic" {
			return errors.New("must stand directly in a secret.generic")
		}
		return nil
	},
}, syntax.Custom(parseValues, printValues))

func verifyGeneric(op *ir.Op) error {
	body := op.Body()
	if body.Empty() || body.Last().Def != Yield {
		return errors.New("must end in secret.yield")
	}
	if len(body.Args) != op.NumOperands() || body.Last().NumOperands() != len(op.Results) {
		return fmt.Errorf("has %d operands and %d results, but its body takes %d values and yields %d",
			op.NumOperands(), len(op.Results), len(body.Args), body.Last().NumOperands())
	}
	for i, arg := range body.Args {
		if want := Unwrap(op.Operand(i).Type); arg.Type != want {
			return fmt.Errorf("needs argument %d of its body to have type %s, not %s", i, want, arg.Type)
		}
	}
	for i, result := range op.Results {
		if err := checkHides(result.Type, body.Last().Operand(i).Type); err != nil {
			return err
		}
	}
	for key, count := range map[string]int{operandAttrs: op.NumOperands(), resultAttrs: len(op.Results)} {
		list, _ := op.Attr(key).(ir.ArrayAttr)
		notDict := func(a ir.Attr) bool { _, ok := a.(ir.DictAttr); return !ok }
		if op.Attr(key) != nil && (len(list) != count || slices.ContainsFunc(list, notDict)) {
			return fmt.Errorf("needs %s to be a list of %d dictionaries", key, count)
		}
	}
	return nil
}

// NewGeneric inserts a generic. Body builds its ops from what the operands hide, and gives what to yield.
func NewGeneric(b *ir.Builder, operands []*ir.Value, body func(b *ir.Builder, args []*ir.Value) []*ir.Value) *ir.Op {
	block := b.Module().NewBlock()
	for _, operand := range operands {
		block.AddArg(Unwrap(operand.Type))
	}
	inner := b.In(block)
	yielded := body(inner, block.Args)
	inner.Op(Yield, yielded, nil)
	results := make([]*ir.Type, len(yielded))
	for i, v := range yielded {
		results[i] = TypeOf(v.Type)
	}
	return b.Create(ir.State{Def: Generic, Operands: operands, Results: results, Regions: []*ir.Block{block}})
}

// OnlyOp gives the op of a generic whose body holds one besides the yield, and otherwise nil.
func OnlyOp(generic *ir.Op) *ir.Op {
	if body := generic.Body(); body.First().Next() == body.Last() {
		return body.First()
	}
	return nil
}

// OperandAttrs gives the attributes of a generic's operand.
func OperandAttrs(generic *ir.Op, i int) ir.DictAttr { return entryOf(generic, operandAttrs, i) }

// ResultAttrs gives the attributes of a generic's result.
func ResultAttrs(generic *ir.Op, i int) ir.DictAttr { return entryOf(generic, resultAttrs, i) }

// SetOperandAttr sets an attribute of a generic's operand, or removes it if value is nil.
func SetOperandAttr(generic *ir.Op, i int, name string, value ir.Attr) {
	UpdateOperandAttrs(generic, ir.WithAt(i, name, value))
}

// SetResultAttr sets an attribute of a generic's result, or removes it if value is nil.
func SetResultAttr(generic *ir.Op, i int, name string, value ir.Attr) {
	UpdateResultAttrs(generic, ir.WithAt(i, name, value))
}

// UpdateOperandAttrs replaces the attributes of every operand of a generic.
func UpdateOperandAttrs(generic *ir.Op, update func(i int, old ir.DictAttr) ir.DictAttr) {
	generic.UpdateDicts(operandAttrs, generic.NumOperands(), update)
}

// UpdateResultAttrs replaces the attributes of every result of a generic. A loop over [SetResultAttr] would copy the list each time.
func UpdateResultAttrs(generic *ir.Op, update func(i int, old ir.DictAttr) ir.DictAttr) {
	generic.UpdateDicts(resultAttrs, len(generic.Results), update)
}

func entryOf(op *ir.Op, key string, i int) ir.DictAttr {
	if list, _ := op.Attr(key).(ir.ArrayAttr); i < len(list) {
		return list[i].(ir.DictAttr)
	}
	return nil
}

// listOf gives nil for a list that says nothing.
func listOf(entries []ir.DictAttr) ir.Attr {
	if !slices.ContainsFunc(entries, func(d ir.DictAttr) bool { return len(d) > 0 }) {
		return nil
	}
	list := make(ir.ArrayAttr, len(entries))
	for i, entry := range entries {
		list[i] = entry
	}
	return list
}
