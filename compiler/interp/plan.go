package interp

import "fhelab/compiler/ir"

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
	place := map[*ir.Op]int{}
	for op := block.First(); op != block.Last(); op = op.Next() {
		place[op] = len(p.steps)
		p.steps = append(p.steps, step{op: op, meaning: m.meaningOf(op)})
	}
	if last := block.Last(); last != nil {
		if !last.Def.Has(ir.Terminator) {
			panic(unrunnable(last))
		}
		place[last] = len(p.steps)
	}
	for i := range p.steps {
		for _, result := range p.steps[i].op.Results {
			if result.Type.IsNumber() {
				continue
			}
			last := i
			for use := range result.Uses() {
				last = max(last, place[use.Op.AncestorIn(block)])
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
		if sole = hasSoleTaker(v, p.block); p.sole == nil {
			p.sole = map[*ir.Value]bool{}
		}
		p.sole[v] = sole
	}
	return sole
}

func hasSoleTaker(v *ir.Value, block *ir.Block) bool {
	var taker *ir.Op
	for use := range v.Uses() {
		if use.Op.Def.Has(ir.ReadsOnly) {
			continue
		}
		if taker != nil || use.Op.Block() != block || !use.Op.Def.Has(ir.HandsOn) {
			return false
		}
		taker = use.Op
	}
	for use := range v.Uses() {
		if taker != nil && use.Op != taker && !use.Op.AncestorIn(block).Before(taker) {
			return false
		}
	}
	return true
}
