package trace

import (
	"cmp"
	"slices"

	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/passes/packing/internal/graph"
)

// chain is a product of secrets that waits for more factors, so that it can be computed as a balanced tree.
type chain struct {
	pending
	factors []vector
}

// extend multiplies, but leaves a chain where only another product can come next.
func (t *tracer) extend(op *ir.Op, elem *ir.Type, x, y interp.Value) interp.Value {
	if !isSecret(x) || !isSecret(y) {
		if scaled := t.scale(op, elem, x, y); scaled != nil {
			return scaled
		}
		return t.mul(elem, x, y)
	}
	if longer := t.step(op, [2]interp.Value{x, y}); longer != nil {
		return longer
	}
	product := &chain{pending: t.waiting(op, elem)}
	for i, v := range []interp.Value{x, y} {
		if c, ok := v.(*chain); ok && c.mayGoOn(op.Operand(i)) {
			if c.taken = true; product.factors == nil {
				product.factors = c.factors
			} else {
				product.factors = append(product.factors, c.factors...)
			}
		} else {
			product.factors = append(product.factors, t.vectorOf(v))
		}
	}
	return t.hold(op, product, func(user *ir.Op) bool { return isProduct(user) || isSum(user) })
}

// balance multiplies the shallowest factors first.
func (t *tracer) balance(c *chain) interp.Value {
	type factor struct {
		value interp.Value
		depth int
	}
	var given, made []factor
	for _, v := range c.factors {
		given = append(given, factor{v.value(), t.summarize(v.forms).depth})
	}
	slices.SortStableFunc(given, func(a, b factor) int { return cmp.Compare(a.depth, b.depth) })
	next := func() (f factor) {
		if len(made) == 0 || len(given) > 0 && given[0].depth <= made[0].depth {
			f, given = given[0], given[1:]
		} else {
			f, made = made[0], made[1:]
		}
		return f
	}
	for len(given)+len(made) > 1 {
		a, b := next(), next()
		made = append(made, factor{t.mul(c.elem, a.value, b.value), max(a.depth, b.depth) + 1})
	}
	return next().value
}

// mul multiplies two values, element by element.
func (t *tracer) mul(elem *ir.Type, x, y interp.Value) interp.Value {
	x, y = t.force(x), t.force(y)
	if !isTraced(x) || isTraced(y) && !isSecret(x) {
		x, y = y, x
	}
	ring := graph.RingOf(elem)
	if numbers := numbersOf(y); numbers != nil {
		if f, ok := x.(*graph.Form); ok && len(numbers) == 1 {
			if _, shaped := y.(*num.Tensor); !shaped {
				return t.g.Times(ring, f, numbers[0])
			}
		}
		v := t.vectorOf(x)
		if known, ok := y.(*num.Tensor); ok && !v.shaped {
			v = vector{slices.Repeat(t.relieve(v, len(numbers), len(numbers)).forms, len(numbers)), known.Shape(), true}
		}
		for i, f := range v.forms {
			v.forms[i] = t.g.Times(ring, f, numbers[min(i, len(numbers)-1)])
		}
		return v.value()
	}
	if !isSecret(y) {
		x, y = t.plainFactors(elem, x, y)
	}
	v := t.alike(x, y)
	out, left, right := v[0].like(), vector{shaped: v[0].shaped}, vector{shaped: v[0].shaped}
	var places []int
	for i, a := range v[0].forms {
		b := v[1].forms[i]
		if isFactor(a, b) {
			a, b = b, a
		}
		switch {
		case a.Len() == 0 || b.Len() == 0:
		case isFactor(b, a):
			out.forms[i] = t.g.NewForm(graph.AppendScaled(nil, ring, a, b.Terms[0]))
		default:
			left.forms, right.forms, places = append(left.forms, a), append(right.forms, b), append(places, i)
		}
	}
	if left.shape = out.shape; len(places) != len(out.forms) {
		left.shape = []int{len(places)}
	}
	if len(places) > 0 {
		for i, f := range t.product(elem, left, right) {
			out.forms[places[i]] = f
		}
	}
	return out.value()
}

// isFactor reports whether f is one public term that can go into each term of another form.
func isFactor(f, of *graph.Form) bool {
	return f.Len() == 1 && f.Terms[0].Atom == 0 && (f.Terms[0].Symbol == 0 || !of.Symbolic())
}

// plainFactors makes every element of a public value a factor of those of another value.
func (t *tracer) plainFactors(elem *ir.Type, x, public interp.Value) (interp.Value, interp.Value) {
	factors := t.vectorOf(public).forms
	if widest(factors) > 1 {
		public = t.wrap(t.materialize(public, typeOf(public, elem)))
	}
	if v := t.vectorOf(x); slices.ContainsFunc(factors, (*graph.Form).Symbolic) && slices.ContainsFunc(v.forms, (*graph.Form).Symbolic) {
		x = t.cut(v, nil).value()
	}
	return x, public
}

type remembered struct {
	left, right, product []*graph.Form
	within               *graph.Loop
}

// recall gives a product that has been made, or nil.
func (t *tracer) recall(left, right []*graph.Form) []*graph.Form {
	for _, pair := range [][2][]*graph.Form{{left, right}, {right, left}} {
		known := t.products[[2]*graph.Form{pair[0][0], pair[1][0]}]
		if known.within == t.within && slices.Equal(known.left, pair[0]) && slices.Equal(known.right, pair[1]) {
			return known.product
		}
	}
	return nil
}

// product multiplies secrets, once for the same operands.
func (t *tracer) product(elem *ir.Type, left, right vector) []*graph.Form {
	out := t.recall(left.forms, right.forms)
	if out != nil {
		return out
	}
	if a, b := t.regroup(left.forms, right.forms); a != nil {
		out = t.multiply(elem, vector{a, left.shape, left.shaped}, vector{forms: b})
	} else {
		out = t.multiply(elem, left, right)
	}
	made := remembered{left.forms, right.forms, out, t.within}
	t.products[[2]*graph.Form{left.forms[0], right.forms[0]}], t.products[[2]*graph.Form{out[0]}] = made, made
	return out
}

// regroup turns x*(a*b) into (x*a)*b where x*a is at hand and that saves a level, as it does in each
// step of Newton's iteration for a reciprocal. It gives nil otherwise.
func (t *tracer) regroup(left, right []*graph.Form) (xa, b []*graph.Form) {
	for _, pair := range [][2][]*graph.Form{{left, right}, {right, left}} {
		ab := t.products[[2]*graph.Form{pair[1][0]}]
		if ab.within != t.within || !slices.Equal(ab.product, pair[1]) {
			continue
		}
		for _, factors := range [][2][]*graph.Form{{ab.left, ab.right}, {ab.right, ab.left}} {
			xa, b = t.recall(pair[0], factors[0]), factors[1]
			if xa != nil && max(t.summarize(xa).depth, t.summarize(b).depth) < t.summarize(pair[1]).depth {
				return xa, b
			}
		}
	}
	return nil, nil
}

func (t *tracer) multiply(elem *ir.Type, left, right vector) []*graph.Form {
	out := make([]*graph.Form, len(left.forms))
	ring, square := graph.RingOf(elem), slices.Equal(left.forms, right.forms)
	sides := [2][]*graph.Form{left.forms, right.forms}
	sums := [2]summary{t.summarize(sides[0]), t.summarize(sides[1])}
	factors := t.pullFactors(ring, &sides, &sums)
	n := t.join(nodeKey{kind: graph.Product, stage: max(sums[0].stage, sums[1].stage) + 1, elem: elem, square: square,
		left: t.firstSource(sides[0][0]), right: t.firstSource(sides[1][0])}, left, max(sums[0].depth, sums[1].depth)+1)
	if n.Left = t.side(n, n.Left, sums[0]); square {
		n.Right = n.Left
	} else {
		n.Right = t.side(n, n.Right, sums[1])
	}
	if t.repeats == 0 && isProduct(t.op) {
		n.Name = t.op.Result().Name
	}
	t.attribute(n.Right, right.forms[0])
	t.attribute(n.Left, left.forms[0])
	var atoms [2][]int32
	for k, side := range slices.Compact([]*graph.Node{n.Left, n.Right}) {
		side.Elem, side.Feeds = elem, n
		atoms[k] = t.addRows(side, sides[k])
	}
	for k, side := range atoms {
		for i, atom := range side {
			if f := sides[k][i]; f.Len() > 1 && f.Secret() {
				t.alias(f, t.g.Single(graph.Term{Atom: atom, Coef: 1}))
			}
		}
	}
	for i, atom := range t.g.Grow(n, len(out)) {
		out[i] = t.g.Single(graph.Term{Atom: atom, Coef: factors[i]})
	}
	return out
}

// pullFactors moves constant factors behind a product where they would make it deeper, since a later
// map may take them in. It gives the factor of each element.
func (t *tracer) pullFactors(ring graph.Ring, sides *[2][]*graph.Form, sums *[2]summary) []float64 {
	factors := slices.Repeat([]float64{1}, len(sides[0]))
	without := [2]int{sums[0].depth, sums[1].depth}
	for k, side := range sides {
		if !slices.ContainsFunc(side, func(f *graph.Form) bool { return f.Len() != 1 || f.Terms[0].Symbol != 0 }) {
			without[k] = sums[k].read
		}
	}
	deepest := max(sums[0].depth, sums[1].depth)
	for k, side := range *sides {
		if max(without[0], without[1]) == deepest || sums[k].depth < deepest {
			continue
		}
		sides[k], sums[k].depth = make([]*graph.Form, len(side)), without[k]
		for i, f := range side {
			factors[i] = ring.Mul(factors[i], f.Terms[0].Coef)
			sides[k][i] = t.g.Single(graph.Term{Atom: f.Terms[0].Atom, Coef: 1})
		}
	}
	return factors
}

// side gives the linear node that holds an operand of n, given the one that it has so far.
func (t *tracer) side(n, side *graph.Node, s summary) *graph.Node {
	if side == nil {
		side = &graph.Node{Kind: graph.Linear, Elem: s.elem, From: n.From, Stage: n.Stage - 1, Within: n.Within}
	}
	side.Shape, side.Joined, side.Depth = n.Shape, n.Joined, max(side.Depth, s.depth)
	return side
}
