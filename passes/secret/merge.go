package secret

import (
	"slices"

	"fhelab/compiler/dialect/secret"
	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
)

var _ = pass.Define(pass.Info{
	Name:         "secret-merge-adjacent-generics",
	Doc:          "Merges each run of secret.generic ops that follow one another into one.",
	Example:      markedExample,
	ExampleAfter: []string{"--wrap-generic", "--secret-distribute-generic"},
}, pass.NoOptions{}, func(c *pass.Context, m *ir.Module, _ pass.NoOptions) error {
	for _, first := range genericsOf(m.Top) {
		c.Poll()
		var run []*ir.Op
		for op := first; op.Block() != nil && op.Def == secret.Generic && nestedSecretOp(op) == nil; op = op.Next() {
			if run = append(run, op); op.Next() == nil {
				break
			}
		}
		if len(run) > 1 {
			merge(run)
		}
	}
	return nil
})

func merge(run []*ir.Op) {
	member := map[*ir.Op]bool{}
	seen := map[*ir.Value]bool{}
	var operands, results []*ir.Value
	var operandAttrs []ir.DictAttr
	for _, generic := range run {
		member[generic] = true
		for i, v := range generic.Operands() {
			if !member[v.Op()] && !seen[v] {
				seen[v], operands, operandAttrs = true, append(operands, v), append(operandAttrs, secret.OperandAttrs(generic, i))
			}
		}
	}
	inside := ir.Mapping{}
	merged := secret.NewGeneric(ir.Before(run[0]), operands, func(b *ir.Builder, args []*ir.Value) []*ir.Value {
		inside.Bind(operands, args)
		for _, generic := range run {
			inside.Bind(generic.Results, b.Splice(generic.Body(), inside.All(generic.Operands())))
			for _, result := range generic.Results {
				if slices.ContainsFunc(slices.Collect(result.Uses()), func(u *ir.Use) bool { return !member[u.Op] }) {
					results = append(results, result)
				}
			}
		}
		return inside.All(results)
	})
	secret.UpdateOperandAttrs(merged, func(i int, _ ir.DictAttr) ir.DictAttr { return operandAttrs[i] })
	secret.UpdateResultAttrs(merged, func(i int, _ ir.DictAttr) ir.DictAttr {
		return secret.ResultAttrs(results[i].Op(), results[i].Index())
	})
	for i, result := range results {
		result.ReplaceUses(merged.Results[i])
	}
	for _, generic := range slices.Backward(run) {
		generic.Erase()
	}
}
