package mgmt

import (
	"slices"

	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/dialect/mgmt"
	"fhelab/compiler/ir"
)

// emitter inserts what a plan calls for. Each conversion stands right behind the value that it
// reads, so outside any loop that it can be, and is made once.
type emitter struct {
	*planner
	top      int
	made     map[conversion]*ir.Value
	adjusted int
	user     *ir.Op // the op whose operand is being supplied
}

type conversion struct {
	of      *ir.Value
	def     *ir.Def
	dropped int
}

// height is the highest level that the plan reads.
func (p *planner) height() (top int) {
	for n := range p.nodes.Entries() {
		top = max(top, n.level, n.needed)
	}
	return top
}

func (p *planner) emit(top int) {
	e := emitter{planner: p, top: top, made: map[conversion]*ir.Value{}}
	var demands []demand
	for op := range p.function.Walk() {
		demands = append(demands, p.demands(op)...)
	}
	offered := make([]form, len(demands))
	for i, d := range demands {
		offered[i] = p.offered(d.Value())
	}
	for i, d := range demands {
		p.Poll()
		e.user = d.Op
		d.Op.SetOperand(d.Index, e.supply(d, offered[i]))
	}
	fn.UpdateArgAttrs(p.function, func(i int, attrs ir.DictAttr) ir.DictAttr {
		if n := p.nodes.Of(p.function.Body().Args[i]); n != nil {
			return attrs.With(mgmt.AttrName, mgmt.NewState(n.level, 2, 0))
		}
		return attrs
	})
}

func (e *emitter) apply(def *ir.Def, v *ir.Value, dropped int) *ir.Value {
	key := conversion{v, def, dropped}
	if e.made[key] == nil {
		b := ir.AtStart(v.Block()).From(e.user)
		if v.Op() != nil {
			b = ir.After(v.Op())
		}
		op := b.Op(def, []*ir.Value{v}, []*ir.Type{v.Type})
		switch {
		case dropped > 1:
			op.SetAttr("levelToDrop", ir.Int(dropped))
		case def == mgmt.Bootstrap:
			op.SetAttr(mgmt.AttrName, mgmt.NewState(e.top, 2, 0))
		}
		e.made[key] = op.Result()
		e.nodes.Set(op.Result(), &node{})
	}
	return e.made[key]
}

func (e *emitter) supply(d demand, offered form) *ir.Value {
	v := d.Value()
	n, due, at := e.nodes.Of(v), false, d.level
	if n == nil {
		v = ir.Before(d.Op).Op(mgmt.Init, []*ir.Value{v}, []*ir.Type{v.Type}, ir.Named(mgmt.AttrName, mgmt.NewState(at, 2, 0))).Result()
		e.nodes.Set(v, &node{})
	} else {
		refreshed := e.refreshed[v]
		due, at = n.rank.due(), n.level
		if n.wide && !d.wide {
			v = e.apply(mgmt.Relinearize, v, 0)
		}
		if due && (!d.due || !offered.rank.due()) {
			v, due, at = e.apply(mgmt.ModReduce, v, 0), false, at-1
		}
		if refreshed {
			v, at = e.apply(mgmt.Bootstrap, v, 0), e.top
		}
	}
	if e.scheme == lwe.BFV { // its message sits in the top bits, so primes cannot just be forgotten
		for range at - d.level {
			v = e.apply(mgmt.ModReduce, v, 0)
		}
		return v
	}
	if at > d.level {
		v = e.apply(mgmt.LevelReduce, v, at-d.level)
	}
	// Under BGV, a product at the top level has the scale of its factors.
	if d.due && !due && (e.scheme == lwe.CKKS || d.level < e.top) {
		e.adjusted++
		v = ir.Before(d.Op.AncestorIn(v.Block())).From(d.Op).Op(mgmt.AdjustScale, []*ir.Value{v}, []*ir.Type{v.Type}, ir.Named("id", ir.Int(e.adjusted))).Result()
		e.nodes.Set(v, &node{})
	}
	return v
}

// strip removes earlier upkeep and concealing, but remembers where bootstraps stood.
func (p *planner) strip() {
	for _, op := range slices.Collect(p.function.Walk()) {
		op.SetAttr(mgmt.AttrName, nil)
		if op.Def == mgmt.Bootstrap && p.scheme == lwe.CKKS {
			p.refreshed[op.Operand(0)] = true
		}
		if op.Def.Dialect() == "mgmt" || op.Name() == "secret.conceal" {
			op.Replace(op.Operand(0))
		}
	}
}
