package mgmt

import (
	"slices"

	"fhelab/compiler/analysis/level"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/dialect/secret"
	"fhelab/compiler/ir"
	"fhelab/compiler/loops"
	"fhelab/compiler/pass"
	"fhelab/passes/internal/bare"
)

// A rank orders the forms that a ciphertext can take: twice the rescales behind it, plus one if it
// is a product that is still due for its rescale. Any rank can be turned into any higher one.
type rank int

func (r rank) due() bool     { return r%2 == 1 }
func (r rank) settled() rank { return r + r%2 }
func (r rank) depth() int    { return int(r.settled() / 2) }

// form is a rank, and whether the ciphertext has a third polynomial.
type form struct {
	rank rank
	wide bool
}

// node is a secret value.
type node struct {
	form        // as its op gives it
	level  int  // as its op gives it
	needed int  // the highest level at which a user reads it
	shared bool // it is settled once, for all its users
}

// planner places the upkeep of one opened function. A forward walk finds each value's form, putting
// every rescale and relinearization off for as long as one user alone waits for it. A backward walk
// then gives each op the lowest level that its users allow.
type planner struct {
	*pass.Context
	function *ir.Op
	scheme   lwe.Scheme
	options  sharedOptions
	// budget is the most levels between bootstraps, or 0 while none are placed.
	budget    int
	enforce   bool // a product that would pass the budget gets a bootstrap
	refreshed map[*ir.Value]bool
	said      map[string]bool // the notices given

	nodes    ir.Table[*ir.Value, *node]
	spenders []spender
	deepest  *ir.Value
}

// spender is a loop whose carried values get deeper with each trip.
type spender struct {
	loops.Loop
	perTrip int
	entry   int   // the depth of its deepest initial value
	growing []int // which carried values
}

func (p *planner) isSecret(v *ir.Value) bool { return p.nodes.Of(v) != nil }

// offered is the form in which a value's users find it.
func (p *planner) offered(v *ir.Value) form {
	switch n := p.nodes.Of(v); {
	case n == nil || p.refreshed[v]:
		return form{}
	case n.shared:
		return form{rank: n.rank.settled()}
	default:
		return n.form
	}
}

func (p *planner) define(v *ir.Value, f form) {
	n := p.nodes.Of(v)
	if n == nil {
		use := v.OnlyUse()
		n = &node{shared: p.options.AfterMul || p.refreshed[v] || use == nil || use.Op.Block() != v.Block()}
		p.nodes.Set(v, n)
	}
	if n.form = f; p.deepest == nil || f.rank > p.nodes.Of(p.deepest).rank {
		p.deepest = v
	}
}

// survey runs the forward walk from scratch, and gives the function's depth.
func (p *planner) survey() int {
	p.nodes, p.spenders, p.deepest = ir.Table[*ir.Value, *node]{}, nil, nil
	for i, t := range fn.Type(p.function).Inputs() {
		if secret.Is(t) {
			p.define(p.function.Body().Args[i], form{})
		}
	}
	p.forward(p.function.Body())
	if p.deepest == nil {
		return 0
	}
	return p.nodes.Of(p.deepest).rank.depth()
}

func (p *planner) action(op *ir.Op) level.Action {
	action, err := bare.Action(op, p.scheme, p.isSecret)
	if err != nil {
		panic(err)
	}
	return action
}

func (p *planner) forward(block *ir.Block) {
	for op := range block.Ops() {
		p.Poll()
		switch loop, isLoop := loops.Of(op); {
		case op.Def.Has(ir.Terminator):
		case bare.Chooses(op) && slices.ContainsFunc(bare.Controls(op), p.isSecret):
			p.action(op)
		case isLoop:
			p.forwardLoop(loop)
		case bare.Chooses(op):
			for _, region := range op.Regions {
				p.forward(region)
			}
			for i, result := range op.Results {
				p.join(result, bare.Choices(op, i))
			}
		case slices.ContainsFunc(op.Operands(), p.isSecret):
			action := p.action(op)
			p.define(op.Result(), p.result(action))
		case len(op.Regions) > 0:
			for inner := range op.Walk() {
				if slices.ContainsFunc(inner.Operands(), p.isSecret) {
					p.action(op)
				}
			}
		}
	}
}

// join gives v the least form that all its choices can take, and reports a change.
func (p *planner) join(v *ir.Value, from []bare.Place) bool {
	old, joined, found := p.nodes.Of(v), form{}, false
	if old != nil {
		joined = old.form
	}
	for _, at := range from {
		joined.rank, found = max(joined.rank, p.offered(at.Value()).rank), found || p.isSecret(at.Value())
	}
	if !found || old != nil && old.form == joined {
		return false
	}
	p.define(v, joined)
	return true
}

func (p *planner) forwardLoop(l loops.Loop) {
	s, inner := spender{Loop: l}, len(p.spenders)
	for i, arg := range l.Carried() {
		p.join(arg, bare.Choices(l.Op, i)[:1])
		s.entry = max(s.entry, p.offered(l.Inits()[i]).rank.depth())
	}
	// Secretness, and then depth, can move on by one carried value in each trip.
	count := len(l.Carried())
	halfway := make([]int, count)
	for trip, changed := 0, true; changed; trip++ {
		for i, arg := range l.Carried() {
			if trip == 2*count+2 && p.isSecret(arg) {
				halfway[i] = p.nodes.Of(arg).rank.depth()
			} else if trip == 3*count+2 && p.isSecret(arg) && p.nodes.Of(arg).rank.depth() > halfway[i] {
				s.growing, s.perTrip = append(s.growing, i), max(s.perTrip, (p.nodes.Of(arg).rank.depth()-halfway[i]+count-1)/count)
			}
		}
		if s.growing != nil {
			break
		}
		p.spenders = p.spenders[:inner]
		p.forward(l.Body())
		changed = false
		for i, arg := range l.Carried() {
			changed = p.join(arg, bare.Choices(l.Op, i)) || changed
		}
	}
	for i, arg := range l.Carried() {
		if span, known := l.Range(); slices.Contains(s.growing, i) {
			if !known {
				span.Trips = unbounded
			}
			p.define(l.Results[i], form{rank: rank(2 * min(s.entry+s.perTrip*int(min(span.Trips, unbounded)), unbounded))})
		} else if p.isSecret(arg) {
			p.define(l.Results[i], p.nodes.Of(arg).form)
		}
	}
	if s.growing != nil && len(p.spenders) == inner {
		p.spenders = append(p.spenders, s)
	}
}

// unbounded stands for the depth of a loop that spends levels for an unknown number of trips.
const unbounded = 1 << 20

func (p *planner) result(action level.Action) form {
	if action.IsProduct() {
		p.refreshIfSpent(action.A)
		p.refreshIfSpent(action.B)
	}
	a, b := p.offered(action.A), p.offered(action.B)
	switch r := max(a.rank, b.rank); {
	case action.IsProduct():
		return form{r.settled() + 1, action.Kind == lwe.Mul}
	case action.Kind == lwe.Rotate:
		return form{rank: r}
	default:
		return form{r, r.due() && (a.wide || b.wide)}
	}
}

// A demand is the form and level in which an operand is read.
type demand struct {
	bare.Place
	due, wide bool
	level     int
}

// demands lists what an op needs of its operands, given the levels of its results.
func (p *planner) demands(op *ir.Op) (list []demand) {
	if op.Def == fn.Return {
		for i, v := range op.Operands() {
			// A result is decrypted as it is: a last rescale or relinearization would buy nothing.
			if f := p.offered(v); p.isSecret(v) || secret.Is(fn.Type(p.function).Results()[i]) {
				lazy := !p.options.SettleResults && len(p.refreshed) == 0
				list = append(list, demand{bare.Place{Op: op, Index: i}, lazy && f.rank.due(), lazy && f.wide, 0})
			}
		}
		return list
	}
	for i, result := range op.Results {
		n := p.nodes.Of(result)
		if n == nil {
			continue
		}
		if bare.Chooses(op) {
			for _, at := range bare.Choices(op, i) {
				list = append(list, demand{at, n.rank.due(), false, n.level})
			}
			continue
		}
		action := p.action(op)
		for k, v := range op.Operands() {
			if v == action.A || v == action.B {
				due := n.rank.due() && !action.IsProduct()
				list = append(list, demand{bare.Place{Op: op, Index: k}, due, due && n.wide && p.offered(v).wide, n.level})
			}
		}
	}
	return list
}

func (p *planner) need(d demand) {
	if n := p.nodes.Of(d.Value()); n != nil {
		if p.offered(d.Value()).rank.due() && !d.due {
			d.level++
		}
		n.needed = max(n.needed, d.level)
	}
}

// settle fixes a value's level once all its users have been seen.
func (p *planner) settle(v *ir.Value) {
	n := p.nodes.Of(v)
	if n == nil {
		return
	}
	own := n.needed
	if p.refreshed[v] {
		own = 0
	}
	if n.rank.due() && !p.offered(v).rank.due() {
		own++
	}
	n.level = max(n.level, own)
}

func (p *planner) backward(block *ir.Block) {
	for op := block.Last(); op != nil; op = op.Prev() {
		for _, result := range op.Results {
			p.settle(result)
		}
		for again := true; again; {
			for _, d := range p.demands(op) {
				p.need(d)
			}
			for _, region := range op.Regions {
				p.backward(region)
			}
			again = false
			if loop, ok := loops.Of(op); ok {
				again = p.agree(loop)
			}
		}
	}
	for _, arg := range block.Args {
		p.settle(arg)
	}
}

// agree gives each carried value one level at the entry, the yield and the exit, and reports a change.
func (p *planner) agree(l loops.Loop) (changed bool) {
	for i, arg := range l.Carried() {
		if carried, result := p.nodes.Of(arg), p.nodes.Of(l.Results[i]); carried != nil {
			changed = changed || carried.level > result.level
			carried.level = max(carried.level, result.level)
			result.level = carried.level
		}
	}
	return changed
}
