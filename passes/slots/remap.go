package slots

import (
	"maps"
	"slices"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/dialect/tensorext"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/pass"
	"fhelab/compiler/rewrite"
	"fhelab/passes/internal/diagonals"
)

type shiftOptions struct {
	Method string `name:"method" help:"how to move the slots" choices:"cheaper|network|diagonals"`
}

var _ = pass.Define(pass.Info{
	Name: "implement-shift-network",
	Doc: `Lowers tensor_ext.remap to masks, rotations and sums.
Diagonals take one level of masks, and about twice the square root of the number of distinct shifts in rotations.
A shift network turns by powers of two, and takes a level for each. The cheaper of the two is chosen.`,
	Example: `func.func @f(%x: tensor<1x4xi16>) -> tensor<1x4xi16> {
  %y = tensor_ext.remap %x <permutation = dense<[[0, 0, 0, 1], [0, 1, 0, 0], [0, 2, 0, 2]]> : tensor<3x4xi64>> : tensor<1x4xi16>
  return %y : tensor<1x4xi16>
}`,
}, shiftOptions{Method: "cheaper"}, func(c *pass.Context, m *ir.Module, o shiftOptions) error {
	for op := range m.Top.Walk() {
		if op.Def == tensorext.Remap {
			if err := lowerRemap(c, op, o.Method); err != nil {
				return err
			}
		}
	}
	rewrite.EraseDead(m.Top)
	return nil
})

// move copies a slot of one ciphertext to the slot that lies shift places to its left in another.
type move struct{ from, shift int }

func lowerRemap(c *pass.Context, op *ir.Op, method string) error {
	sources, err := tensorext.Sources(c, op)
	if err != nil {
		c.Poll()
		return op.Errorf("%v", err)
	}
	b, in, t := ir.Before(op), op.Operand(0), op.Result().Type
	length := t.Shape()[t.Rank()-1]
	whole := t.Len() == length
	rowAt := func(row int) tensor.Slice { return tensor.Block(tensor.Statics(row, 0), 1, length) }
	rows := map[int]*ir.Value{}
	if whole {
		rows[0] = in
	}
	out := arith.Number(b, t, 0)
	for start := 0; start < t.Len(); start += length {
		bySource := map[int][]move{}
		for to, from := range sources.Elements[start : start+length] {
			if from >= 0 {
				bySource[from/length] = append(bySource[from/length], move{from % length, num.Mod(from-to, length)})
			}
		}
		var terms []*ir.Value
		for _, row := range slices.Sorted(maps.Keys(bySource)) {
			if rows[row] == nil {
				rows[row] = tensor.NewExtractSlice(b, in, rowAt(row), []int{1, length})
			}
			terms = append(terms, shiftSlots(c, b, rows[row], bySource[row], method))
		}
		if len(terms) > 0 && whole {
			out = total(b, terms)
		} else if len(terms) > 0 {
			out = tensor.NewInsertSlice(b, total(b, terms), out, rowAt(start/length))
		}
	}
	op.Replace(out)
	return nil
}

// cost is in rotations. A mask is about a sixteenth of one, and each level that masks use up makes
// every ciphertext about a quarter larger.
func cost(rotations, masks, levels int) float64 {
	return (float64(rotations) + float64(masks)/16) * (1 + float64(levels)/4)
}

// maxDiagonalElements bounds the constants that one set of diagonals may take: 512 MB.
const maxDiagonalElements = 1 << 26

func shiftSlots(c *pass.Context, b *ir.Builder, x *ir.Value, moves []move, method string) *ir.Value {
	length := x.Type.Len()
	byShift := map[int][]move{}
	for _, m := range moves {
		byShift[m.shift] = append(byShift[m.shift], m)
	}
	shifts := slices.Sorted(maps.Keys(byShift))
	tooLarge := len(shifts)*length > maxDiagonalElements
	if method != "diagonals" || tooLarge {
		n := route(c, moves, length)
		if method == "network" || tooLarge || n.cost() < cost(diagonals.Plan(shifts, length, diagonals.Fewest).Rotations(), len(shifts), min(1, length-len(moves)+len(shifts)-1)) {
			return n.build(b, x)
		}
	}
	return diagonals.Apply(b, x, shifts, func(shift int) *num.Tensor {
		if c.Poll(); len(byShift[shift]) == length {
			return nil
		}
		targets := make(mask, length)
		for _, m := range byShift[shift] {
			targets[num.Mod(m.from-shift, length)] = true
		}
		return targets.tensor(x.Type)
	})
}
