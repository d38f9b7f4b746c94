package cleanup

import (
	"slices"

	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
	"fhelab/compiler/rewrite"
)

var _ = pass.Define(pass.Info{
	Name: "cse",
	Doc:  "Merges pure ops that compute the same from the same operands, and erases what is unused.",
	Example: `func.func @f(%x: i16, %y: i16) -> i16 {
  %a = arith.muli %x, %y : i16
  %b = arith.muli %y, %x : i16
  %sum = arith.addi %a, %b : i16
  return %sum : i16
}`,
}, pass.NoOptions{}, func(c *pass.Context, m *ir.Module, _ pass.NoOptions) error {
	table{}.eliminate(c, m.Body())
	rewrite.EraseDead(m.Top)
	return nil
})

type key struct {
	def    *ir.Def
	result *ir.Type
	hash   uint64
}

// table holds the ops that are visible from the one being looked at.
type table map[key][]*ir.Op

func keyOf(op *ir.Op) key {
	hash := ir.Hash(op.Attrs)
	for i := range op.NumOperands() {
		id := uint64(op.Operand(i).ID+1) * 0x9E3779B97F4A7C15
		if !op.Def.Has(ir.Commutative) {
			hash *= 31
		}
		hash += id ^ id>>32
	}
	return key{op.Def, op.Result().Type, hash}
}

func (t table) findOrAdd(op *ir.Op) *ir.Op {
	k := keyOf(op)
	for _, other := range t[k] {
		if equivalent(op, other) {
			return other
		}
	}
	t[k] = append(t[k], op)
	return nil
}

func equivalent(a, b *ir.Op) bool {
	x, y := a.Operands(), b.Operands()
	if a.Def.Has(ir.Commutative) && !slices.Equal(x, y) {
		slices.Reverse(x)
	}
	return slices.Equal(x, y) && ir.Equal(a.Attrs, b.Attrs) && slices.Equal(ir.TypesOf(a.Results), ir.TypesOf(b.Results))
}

func (t table) eliminate(c *pass.Context, block *ir.Block) {
	var added []key
	for op := range block.Ops() {
		c.Poll()
		for _, region := range op.Regions {
			if op.Def.Has(ir.Isolated) {
				table{}.eliminate(c, region)
			} else {
				t.eliminate(c, region)
			}
		}
		if !op.Def.Has(ir.Pure) || len(op.Regions) > 0 || len(op.Results) == 0 || op.Result().Type.IsMemRef() {
			continue
		}
		if twin := t.findOrAdd(op); twin != nil {
			op.Replace(twin.Results...)
		} else {
			added = append(added, keyOf(op))
		}
	}
	for _, k := range added {
		t[k] = t[k][:len(t[k])-1]
	}
}
