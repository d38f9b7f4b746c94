package interp

import (
	"slices"

	"fhelab/compiler/ir"
)

// plan is what is worked out once for a block.
type plan struct {
	block *ir.Block
	steps []step // all but the terminator
	sole  map[*ir.Value]bool
}

type step struct {
	op       *ir.Op
	meaning  Meaning
	lastUses []int // IDs of values to let go after the op, so that dead ciphertexts are freed
}

func (m *Machine) planOf(block *ir.Block) *plan {
	if p := m.plans[block]; p != nil {
		return p
	}
	p := &plan{block: block}
	for op := block.First(); op != block.Last(); op = op.Next() {
		m.places.Set(op, len(p.steps))
		p.steps = append(p.steps, step{op: op, meaning: m.meaningOf(op)})
	}
	if last := block.Last(); last != nil {
		if !last.Def.Has(ir.Terminator) {
			panic(unrunnable(last))
		}
		m.places.Set(last, len(p.steps))
	}
	for i := range p.steps {
		for _, result := range p.steps[i].op.Results {
			if result.Type.IsNumber() {
				continue
			}
			last := i
			for use := range result.Uses() {
				last = max(last, m.places.Of(use.Op.AncestorIn(block)))
			}
			if last < len(p.steps) {
				p.steps[last].lastUses = append(p.steps[last].lastUses, result.ID)
			}
		}
	}
	m.plans[block] = p
	return p
}

// soleHolder reports whether a tensor bound to v can go on to just one op, with nothing reading it
// afterwards. That op may then update it in place, which keeps a loop of inserts linear.
func (p *plan) soleHolder(v *ir.Value) bool {
	sole, known := p.sole[v]
	if !known {
		if sole = hasSoleTaker(slices.Collect(v.Uses()), p.block); p.sole == nil {
			p.sole = map[*ir.Value]bool{}
		}
		p.sole[v] = sole
	}
	return sole
}

// hasSoleTaker looks at the uses within a block. The taker may be a conditional whose regions each have one.
func hasSoleTaker(uses []*ir.Use, block *ir.Block) bool {
	first := slices.IndexFunc(uses, func(use *ir.Use) bool { return !use.Op.Def.Has(ir.ReadsOnly) })
	if first < 0 {
		return true
	}
	taker := uses[first].Op.AncestorIn(block)
	var taken []*ir.Use
	for _, use := range uses {
		if user := use.Op.AncestorIn(block); user == taker {
			taken = append(taken, use)
		} else if !use.Op.Def.Has(ir.ReadsOnly) || !user.Before(taker) {
			return false
		}
	}
	if slices.ContainsFunc(taken, func(use *ir.Use) bool { return use.Op == taker }) {
		return len(taken) == 1 && taker.Def.Has(ir.HandsOn)
	}
	return taker.Def.Has(ir.RunsOnce) && !slices.ContainsFunc(taker.Regions, func(region *ir.Block) bool {
		outside := func(use *ir.Use) bool { return use.Op.AncestorIn(region) == nil }
		return !hasSoleTaker(slices.DeleteFunc(slices.Clone(taken), outside), region)
	})
}
