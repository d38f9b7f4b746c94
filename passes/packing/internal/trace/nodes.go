package trace

import (
	"math"
	"slices"

	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/passes/internal/chebyshev"
	"fhelab/passes/packing/internal/graph"
)

// summary describes what some forms read.
type summary struct {
	// stage is the one at which they can be computed.
	stage int
	// read is the depth of the deepest node that they read, and depth their own.
	read, depth int
	// terms counts the secret terms, and widest those of one form.
	terms, widest int
	// atoms counts the elements of the sources.
	atoms, sources int
	// common is the factor of all terms if there is one and all are secret, or else NaN.
	common float64
	elem   *ir.Type
}

func (t *tracer) summarize(forms []*graph.Form) summary {
	s := summary{common: math.NaN()}
	type source struct {
		node *graph.Node
		coef float64 // of all its terms, or NaN
	}
	var few [4]source
	sources, at, uniform := few[:0], -1, true
	var index map[*graph.Node]int
	for _, f := range forms {
		width := 0
		for _, term := range f.All() {
			node := t.g.Atoms[term.Atom].Node
			if node == nil {
				uniform = false
				continue
			}
			if width++; at < 0 || sources[at].node != node {
				if at = index[node] - 1; len(sources) <= len(few) {
					at = slices.IndexFunc(sources, func(s source) bool { return s.node == node })
				}
				if at < 0 {
					if at, sources = len(sources), append(sources, source{node, term.Coef}); len(sources) > len(few) {
						if index == nil {
							index = map[*graph.Node]int{}
						}
						for k := len(index); k < len(sources); k++ {
							index[sources[k].node] = k + 1
						}
					}
				}
			}
			if term.Symbol != 0 || term.Coef != sources[at].coef {
				sources[at].coef = math.NaN()
			}
		}
		s.terms, s.widest = s.terms+width, max(s.widest, width)
	}
	for _, source := range sources {
		n := source.node
		s.stage, s.read, s.depth, s.atoms, s.elem = max(s.stage, n.Stage+1), max(s.read, n.Depth), max(s.depth, n.Depth), s.atoms+n.Len(), n.Elem
		if !graph.Whole(source.coef) {
			s.depth = max(s.depth, n.Depth+1)
		}
		uniform = uniform && source.coef == sources[0].coef
	}
	if s.sources = len(sources); uniform && s.sources > 0 && sources[0].coef != 0 {
		s.common = sources[0].coef
	}
	return s
}

// nodeKey tells which executions of ops share a node. Nodes of one stage cannot read each other.
type nodeKey struct {
	kind        graph.Kind
	op          *ir.Op
	stage, size int
	role        int
	elem        *ir.Type
	left, right *graph.Node
	within      *graph.Loop
	square      bool
}

// join gives the node to which the elements of v are added. All executions of an op in a loop share
// one, and so do scalar ops that read the same nodes: that is what vectorizes scalar code.
func (t *tracer) join(key nodeKey, v vector, depth int) *graph.Node {
	key.size, key.within = len(v.forms), t.within
	shared := t.repeats > 0 || !v.shaped
	if t.repeats > 0 || key.kind == graph.Cast || isMarked(t.op) {
		key.op, key.role = t.op, t.role
	}
	n := t.open[key]
	if n == nil || !shared {
		n = &graph.Node{Kind: key.kind, Elem: key.elem, Shape: v.shape, From: t.op, Stage: key.stage, Within: t.within}
		if shared {
			t.open[key] = n
		}
	} else {
		if !n.Joined {
			n.Joined, n.Shape = true, append([]int{1}, n.Shape...)
		}
		n.Shape[0]++
	}
	n.Depth = max(n.Depth, depth)
	if len(t.g.Atoms) > mostAtoms {
		panic(t.op.Errorf("brings the program to over %d secret elements", mostAtoms).WithHint("work on smaller tensors, or in fewer trips"))
	}
	return n
}

const mostAtoms = 1 << 26

// addRows appends forms to a linear node, and gives their atoms.
func (t *tracer) addRows(n *graph.Node, forms []*graph.Form) []int32 {
	ring := graph.RingOf(n.Elem)
	n.Rows = slices.Grow(n.Rows, len(forms))
	for _, f := range forms {
		t.g.Merge(ring, f)
		n.Rows = append(n.Rows, f.All())
	}
	return t.g.Grow(n, len(forms))
}

// linear makes a node of its own for all of a vector.
func (t *tracer) linear(v vector, elem *ir.Type) *graph.Node {
	s := t.summarize(v.forms)
	n := &graph.Node{Kind: graph.Linear, Elem: elem, Shape: v.shape, From: t.op, Stage: s.stage, Depth: s.depth, Within: t.within}
	if len(v.forms) > 0 {
		t.attribute(n, v.forms[0])
	}
	t.addRows(n, v.forms)
	return n
}

// attribute credits a new linear node to the op that made most of its first row, rather than to the
// one that happens to read it.
func (t *tracer) attribute(n *graph.Node, first *graph.Form) {
	if source, ok := t.sources[first]; ok && n.Len() == 0 {
		n.From, n.Name = source.op, source.name
	}
}

// source is where a form comes from.
type source struct {
	op   *ir.Op
	name string
}

// credit notes the source of the first element of what an op on tensors gives.
func (t *tracer) credit(op *ir.Op, in []interp.Value, out interp.Value) {
	first := firstForm(out)
	if _, known := t.sources[first]; known || first.Len() == 0 {
		return
	}
	s := source{op, op.Result().Name}
	for _, v := range in {
		if earlier, ok := t.sources[firstForm(v)]; ok && firstForm(v).Len() > 1 && 2*firstForm(v).Len() >= first.Len() {
			s.op = earlier.op
		}
	}
	t.sources[first] = s
}

func firstForm(v interp.Value) (f *graph.Form) {
	if tensor, ok := v.(*num.Tensor); ok && tensor.Len() > 0 {
		v = tensor.At(0)
	}
	f, _ = v.(*graph.Form)
	return f
}

// alias makes a form, wherever it is held, read the element that now has its value.
func (t *tracer) alias(f, element *graph.Form) {
	if t.within == nil || slices.ContainsFunc(f.Terms, func(term graph.Term) bool { return term.Atom != 0 && t.g.Atoms[term.Atom].Node.Within == t.within }) {
		*f = *element
		delete(t.sources, f)
	}
}

// distinct lists the secret forms of a vector once each, and says where in that list each element is.
func distinct(v vector) (once vector, places []int32) {
	once.forms, places = graph.Distinct(v.forms)
	if once.shape, once.shaped = v.shape, v.shaped; len(once.forms) != len(v.forms) {
		once.shape = []int{len(once.forms)}
	}
	return once, places
}

// cut computes a vector's secret elements here, rather than within the maps that read them.
// Without marks, a factor that they share is left to those maps, where it costs nothing.
func (t *tracer) cut(v vector, marks ir.DictAttr) vector {
	once, places := distinct(v)
	if len(once.forms) == 0 {
		return v
	}
	s := t.summarize(once.forms)
	rows, factor := once.forms, 1.0
	if marks == nil && !math.IsNaN(s.common) && s.common != 1 {
		rows, factor, s.depth = make([]*graph.Form, len(rows)), s.common, s.read
		for i, f := range once.forms {
			rows[i] = t.g.NewForm(slices.Clone(f.Terms))
			for k := range rows[i].Terms {
				rows[i].Terms[k].Coef = 1
			}
		}
	}
	n := t.join(nodeKey{kind: graph.Linear, stage: s.stage, elem: s.elem, left: t.firstSource(rows[0])}, once, s.depth)
	if t.attribute(n, once.forms[0]); marks != nil {
		n.Exact, n.Marks, n.Marker = true, marks, t.op
	}
	elements := make([]*graph.Form, len(rows))
	for i, atom := range t.addRows(n, rows) {
		elements[i] = t.g.Single(graph.Term{Atom: atom, Coef: factor})
		t.alias(once.forms[i], elements[i])
	}
	out := v.like()
	for i, place := range places {
		if out.forms[i] = v.forms[i]; place >= 0 {
			out.forms[i] = elements[place]
		}
	}
	return out
}

func (t *tracer) firstSource(f *graph.Form) *graph.Node {
	for _, term := range f.All() {
		if term.Atom != 0 {
			return t.g.Atoms[term.Atom].Node
		}
	}
	return nil
}

// isMarked reports whether op gives the argument or a term of an approximation.
func isMarked(op *ir.Op) bool {
	return len(op.Attrs) > 0 && len(op.Results) == 1 && (op.Attr(lwe.DomainAttr) != nil || op.Attr(chebyshev.TermAttr) != nil)
}

func (t *tracer) markResult(c *interp.Call) {
	if domain := c.Op.Attr(lwe.DomainAttr); isSecret(c.Out[0]) {
		v := t.vectorOf(c.Out[0])
		for i, f := range v.forms { // the operand may be the same form, and must stay as it is
			v.forms[i] = t.g.NewForm(slices.Clip(f.All()))
		}
		for _, in := range c.In { // a layer that is fused into the argument of an approximation is still the layer's work
			if from, ok := t.sources[firstForm(in)]; ok && domain != nil && firstForm(in).Len() > 1 {
				t.sources[v.forms[0]] = source{op: from.op}
			}
		}
		c.Out[0] = t.cut(v, append(ir.DictAttr{}, ir.Dict(ir.Named(lwe.DomainAttr, domain))...)).value()
	}
}

func widest(forms []*graph.Form) (terms int) {
	for _, f := range forms {
		terms = max(terms, f.Len())
	}
	return terms
}

// Two linear maps are fused, which saves a level, unless the one map has this many times the terms
// of the two, or finding it takes too long.
const (
	fusedGrowth = 1.5
	smallMap    = 1 << 12
	fusingWork  = 1 << 26
)

// relieve prepares a vector for a map that reads elements of it so many times, to make so many rows.
func (t *tracer) relieve(v vector, reads, rows int) vector {
	if widest(v.forms) < 2 {
		return v
	}
	once, _ := distinct(v)
	s := t.summarize(once.forms)
	if s.widest < 2 {
		return v
	}
	work := float64(reads) * float64(s.terms) / float64(len(once.forms))
	fused := min(work, float64(rows)*float64(s.atoms))
	if s.spendsNoLevel() || work > fusingWork || fused > fusedGrowth*float64(s.terms+reads)+smallMap {
		return t.cut(v, nil)
	}
	return v
}

func (s summary) spendsNoLevel() bool { return s.depth == s.read || !math.IsNaN(s.common) }

// longForm is the most terms that are copied, rather than computed once, where a value may be read often.
const longForm = 8

func (t *tracer) shorten(v interp.Value) interp.Value {
	switch v = t.force(v); v := v.(type) {
	case *graph.Form:
		if v.Len() <= longForm {
			return v
		}
	case *num.Tensor:
		if v.Kind() != num.Objects || !slices.ContainsFunc(v.Objects(), func(e any) bool { f, _ := e.(*graph.Form); return f.Len() > longForm }) {
			return v
		}
	default:
		return v
	}
	return t.cut(t.vectorOf(v), nil).value()
}
