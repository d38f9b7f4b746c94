package tensorext

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/syntax"
)

// Remap moves slots to other slots.
var Remap = ir.Define("tensor_ext.remap", ir.Spec{
	Doc: `Copies slots to other slots; those that nothing reaches are zero.
The permutation is a table whose rows are a source's ciphertext and slot and then its target's, or a
#tensor_ext.layout from sources to targets. A slot may have several targets. A table gives each target one
source; where a layout gives several, they are taken to be copies, and the nearest is read.`,
	Sig:    "(input: T tensor number) -> (output: T)",
	Attrs:  "permutation: any",
	Traits: ir.Pure,
	Verify: verifyRemap,
},
	syntax.Format("$input prop-dict attr-dict : type($input)"),
	interp.Means(func(c *interp.Call) {
		l := cached(c, func() (*Layout, error) { return Sources(c.Machine.Context, c.Op) })
		c.Return(l.Pack(c.In[0]))
	}),
	interp.Example(`tensor_ext.remap $(dense<[[5, 6, 7]]> : tensor<1x3xi16>)
  <permutation = dense<[[0, 2, 0, 0], [0, 2, 0, 1]]> : tensor<2x4xi64>> : tensor<1x3xi16>`, "[[7, 7, 0]]"),
	interp.Example(`#reverse = #tensor_ext.layout<"{ [i0, i1] -> [ct, slot] : ct = i0 and slot = 2 - i1 }">
tensor_ext.remap $(dense<[[5, 6, 7]]> : tensor<1x3xi16>) <permutation = #reverse> : tensor<1x3xi16>`, "[[7, 6, 5]]"),
)

func verifyRemap(op *ir.Op) error {
	if t := op.Result().Type; !t.IsStatic() || t.Rank() != 1 && t.Rank() != 2 {
		return fmt.Errorf("needs a tensor of slots, or of ciphertexts by slots, not %s", t)
	}
	permutation := op.Attr("permutation")
	if table, ok := permutation.(*ir.DenseAttr); ok {
		if table.Tensor.Kind() != num.Ints || table.Type.Rank() != 2 || table.Type.Shape()[1] != 4 {
			return fmt.Errorf("needs a table of type tensor<Nx4xi64>, not %s", table.Type)
		}
	} else if layoutAttr.Match(permutation) == nil {
		return errors.New("needs a permutation that is a table or a #tensor_ext.layout")
	}
	return nil
}

// Sources gives a remap as a layout of its operand: the source of each slot of its result.
func Sources(ctx context.Context, remap *ir.Op) (*Layout, error) {
	shape := remap.Result().Type.Shape()
	grid := gridOf(shape)
	table, ok := remap.Attr("permutation").(*ir.DenseAttr)
	if !ok {
		return enumerate(ctx, layoutAttr.Match(remap.Attr("permutation")), grid, shape, placeNearest)
	}
	l := emptyLayout(shape)
	for row := range slices.Chunk(table.Tensor.Ints(), 4) {
		for i, at := range row {
			if at < 0 || at >= int64(grid[i%2]) {
				return nil, fmt.Errorf("has the row %v, which is outside %d ciphertexts of %d slots", row, grid[0], grid[1])
			}
		}
		if err := l.place(int(row[0])*grid[1]+int(row[1]), int(row[2])*grid[1]+int(row[3])); err != nil {
			return nil, err
		}
	}
	return l, nil
}

// placeNearest keeps the source that needs the shortest turn, and of those the first.
func placeNearest(l *Layout, from, to int) error {
	turn := func(from int) int { return num.Mod(from-to, rowLength(l.Shape)) }
	if held := l.Elements[to]; held < 0 || turn(from) < turn(held) || turn(from) == turn(held) && from < held {
		l.Elements[to] = from
	}
	return nil
}

type layoutsByOp struct{ known map[*ir.Op]*Layout }

// cached works out an op's table once for each machine.
func cached(c *interp.Call, compute func() (*Layout, error)) *Layout {
	state := interp.State[layoutsByOp](c.Machine)
	if state.known == nil {
		state.known = map[*ir.Op]*Layout{}
	}
	if state.known[c.Op] == nil {
		l, err := compute()
		if err != nil {
			c.Failf("%v", err)
		}
		state.known[c.Op] = l
	}
	return state.known[c.Op]
}
