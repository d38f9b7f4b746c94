package slots

import (
	"math/bits"
	"slices"

	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/tensorext"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/compiler/pass"
)

// network is the shift network of Vos, Vos and Erkin. Stage k turns by 2^k the slots whose shift has
// that bit. Moves that would meet in a slot on the way go through different lanes, which are summed.
type network [][]stage

// stage masks out the slots that turn, and those that stay. A nil mask keeps nothing.
type stage struct {
	shift      int
	turn, stay mask
	// exact says that the one mask there is drops nothing, so that it needs no product.
	exact bool
}

// route puts each move in the first lane where it meets no other.
func route(c *pass.Context, moves []move, length int) (n network) {
	stages := bits.Len(uint(length - 1))
	after := func(m move, stages int) int { return num.Mod(m.from-m.shift&(1<<stages-1), length) }
	var lanes [][]move
	var held [][]int32 // by lane, then stage and slot: 1 more than the source that is there
	for _, m := range moves {
		c.Poll()
		lane := slices.IndexFunc(held, func(slots []int32) bool {
			for k := range stages {
				if source := slots[k*length+after(m, k+1)]; source != 0 && source != int32(m.from+1) {
					return false
				}
			}
			return true
		})
		if lane < 0 {
			lane, lanes, held = len(lanes), append(lanes, nil), append(held, make([]int32, stages*length))
		}
		for k := range stages {
			held[lane][k*length+after(m, k+1)] = int32(m.from + 1)
		}
		lanes[lane] = append(lanes[lane], m)
	}
	for _, lane := range lanes {
		var steps []stage
		for k := range max(stages, 1) {
			var masks [2]mask
			for _, m := range lane {
				bit := m.shift >> k & 1
				if masks[bit] == nil {
					masks[bit] = make(mask, length)
				}
				masks[bit][after(m, k)] = true
			}
			s := stage{shift: 1 << k, turn: masks[1], stay: masks[0]}
			only := slices.Concat(s.turn, s.stay)
			if s.exact = len(only) == length && (steps != nil || !slices.Contains(only, false)); s.turn != nil || steps == nil && k >= stages-1 {
				steps = append(steps, s)
			}
		}
		n = append(n, steps)
	}
	return n
}

func (n network) cost() float64 {
	var rotations, masks, levels int
	for _, lane := range n {
		depth := 0
		for _, s := range lane {
			if s.turn != nil {
				rotations++
			}
			if !s.exact {
				depth, masks = depth+1, masks+(len(s.turn)+len(s.stay))/max(len(s.turn), len(s.stay))
			}
		}
		levels = max(levels, depth)
	}
	return cost(rotations, masks, levels)
}

func (n network) build(b *ir.Builder, x *ir.Value) *ir.Value {
	var ends []*ir.Value
	for _, lane := range n {
		v := x
		for _, s := range lane {
			part := func(m mask) *ir.Value {
				if s.exact {
					return v
				}
				return m.apply(b, v, nil)
			}
			switch {
			case s.turn == nil:
				v = part(s.stay)
			case s.stay == nil:
				v = tensorext.RotateBy(b, part(s.turn), s.shift)
			default:
				v = arith.Add(b, tensorext.RotateBy(b, part(s.turn), s.shift), part(s.stay))
			}
		}
		ends = append(ends, v)
	}
	return total(b, ends)
}
