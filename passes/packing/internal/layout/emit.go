package layout

import (
	"slices"

	"fhelab/compiler/dialect/tensorext"
	"fhelab/compiler/ir"
	"fhelab/passes/internal/diagonals"
	"fhelab/passes/packing/internal/graph"
)

// Ciphertext is one vector of slots at the function's boundary.
type Ciphertext struct {
	Type *ir.Type
	// Elements gives the element of the argument or result that each slot holds, or -1.
	Elements []int
	// Unsigned says that the argument's integers are read as unsigned ones.
	Unsigned bool
	Value    *ir.Value
}

// Emit writes the planned graph. It asks bind for the values of the ciphertexts that each argument is
// packed into, and gives those of each result that is a node.
func (p *Plan) Emit(args int, bind func(arg int, packed []*Ciphertext)) (results [][]*Ciphertext) {
	byArg, values := make([][]*Ciphertext, args), map[*vector]*Ciphertext{}
	for _, input := range p.inputs {
		for i, c := range p.ciphertexts(input) {
			same := func(d *Ciphertext) bool {
				return c.Type == d.Type && c.Unsigned == d.Unsigned && slices.Equal(c.Elements, d.Elements)
			}
			if k := slices.IndexFunc(byArg[input.Arg], same); k >= 0 {
				c = byArg[input.Arg][k]
			} else {
				byArg[input.Arg] = append(byArg[input.Arg], c)
			}
			values[p.packed[input].vectors[i]] = c
		}
	}
	for arg, packed := range byArg {
		bind(arg, packed)
	}
	for v, c := range values {
		v.value = c.Value
	}
	for _, n := range p.order {
		p.poll()
		p.emit(n)
	}
	for _, result := range p.g.Results {
		if results = append(results, nil); result.Node != nil {
			results[len(results)-1] = p.ciphertexts(result.Node)
		}
	}
	return results
}

func (p *Plan) ciphertexts(n *graph.Node) (list []*Ciphertext) {
	at := p.packed[n]
	for _, v := range at.vectors {
		list = append(list, &Ciphertext{p.vectorType(n), slices.Repeat([]int{-1}, p.Slots), n.Unsigned, v.value})
	}
	for i, pos := range at.pos {
		if pos < 0 {
			continue
		}
		if n.Picks != nil {
			i = int(n.Picks[i])
		}
		ciphertext, slot := p.split(pos)
		for v, elements := at.vectors[ciphertext], list[ciphertext].Elements; slot < p.Slots; slot += v.period {
			for k := range v.stretch {
				elements[slot+k] = i
			}
		}
	}
	return list
}

func (p *Plan) emit(n *graph.Node) {
	g, at, t := p.g, p.packed[n], p.vectorType(n)
	g.From = n.From
	switch n.Kind {
	case graph.Input:
	case graph.Linear:
		p.emitLinear(n)
	case graph.Product:
		for i, v := range at.vectors {
			v.value = g.Mul(p.packed[n.Left].vectors[i].value, p.packed[n.Right].vectors[i].value)
		}
	case graph.Cast:
		for i, v := range at.vectors {
			v.value = g.Op(n.Cast, t, p.packed[n.Left].vectors[i].value, nil)
		}
	case graph.Turn:
		at.vectors[0].value = g.Op(tensorext.Rotate, t, p.packed[n.Left].vectors[0].value, n.Amount)
	case graph.Carried:
		if at.vectors[0].value == nil {
			for _, arg := range n.Loop.Args {
				for _, v := range p.packed[arg].vectors {
					v.value = n.Loop.Body.AddArg(p.vectorType(arg))
				}
			}
		}
	case graph.Outcome:
		if at.vectors[0].value == nil {
			p.emitLoop(n.Loop)
		}
	}
	if n.Name != "" && at.vectors[0].value.Name == "" && at.vectors[0].value.Constant() == nil {
		at.vectors[0].value.Name = n.Name
	}
}

func (p *Plan) emitLoop(loop *graph.Loop) {
	values := func(nodes []*graph.Node) (list []*ir.Value) {
		for _, n := range nodes {
			for _, v := range p.packed[n].vectors {
				list = append(list, v.value)
			}
		}
		return list
	}
	old, inits := loop.From, values(loop.Inits)
	ir.AtEnd(loop.Body).From(old).Op(old.Body().Last().Def, values(loop.Yields), nil)
	attrs := old.Attrs
	if sizes := slices.Clone(old.IntsAttr(ir.SegmentsAttr)); sizes != nil {
		sizes[len(sizes)-1] = len(inits)
		attrs = attrs.With(ir.SegmentsAttr, ir.Segments(sizes...).Value)
	}
	results := ir.AtEnd(loop.Block).From(old).Create(ir.State{Def: old.Def, Operands: slices.Concat(loop.Bounds, inits),
		Results: ir.TypesOf(inits), Attrs: attrs, Regions: []*ir.Block{loop.Body}}).Results
	for _, n := range loop.Results {
		for _, v := range p.packed[n].vectors {
			v.value, results = results[0], results[1:]
		}
	}
}

// rotator builds on vectors of one period.
type rotator struct {
	*graph.Code
	period int
}

func (r rotator) Rotate(v *ir.Value, shift int) *ir.Value {
	if shift &= r.period - 1; shift == 0 {
		return v
	}
	return r.Op(tensorext.Rotate, v.Type, v, r.Number(ir.Index, float64(shift)))
}

// slide sums a window of rotations by doubling. While there are rotations to spare it quadruples
// instead, since the three of one ciphertext cost little more than one.
func (r rotator) slide(v *ir.Value, w window, spare *int) *ir.Value {
	switch {
	case w.count == 1:
		return v
	case w.count%2 == 1:
		return r.Add(r.slide(v, window{w.step, w.count - 1}, spare), r.Rotate(v, (w.count-1)*w.step))
	case w.count%4 == 0 && *spare > 0:
		*spare--
		four := r.Add(r.Add(r.Add(v, r.Rotate(v, w.step)), r.Rotate(v, 2*w.step)), r.Rotate(v, 3*w.step))
		return r.slide(four, window{4 * w.step, w.count / 4}, spare)
	}
	return r.slide(r.Add(v, r.Rotate(v, w.step)), window{2 * w.step, w.count / 2}, spare)
}

func (p *Plan) emitLinear(n *graph.Node) {
	at, t := p.packed[n], p.vectorType(n)
	m := at.mapping
	p.fill(n, m)
	byOut, constants := make([][]*part, len(at.vectors)), make([][]graph.Entry, len(at.vectors))
	r := rotator{p.g.Code, 1}
	for _, part := range m.parts {
		byOut[part.out], r.period = append(byOut[part.out], part), max(r.period, part.source.period)
	}
	for i, row := range n.Rows {
		for _, term := range row {
			if term.Atom == 0 && term.Coef != 0 {
				out, slot := p.split(at.pos[i])
				constants[out] = p.appendTiled(constants[out], slot, m.outPeriod(), term)
			}
		}
	}
	for out, v := range at.vectors {
		p.poll()
		spare := m.spare
		p.g.From = n.From
		early, late := splitLate(byOut[out])
		terms, common := p.terms(r, early, t, &spare)
		sum := m.split.Sum(r, terms)
		if sum != nil {
			sum = rotator{r.Code, m.period}.slide(r.Scale(sum, common), window{m.stride, m.lanes}, &spare)
		}
		for _, part := range late {
			sum = r.Add(sum, r.Scale(part.source.value, part.diagonals[0].coef))
		}
		if n.Marker != nil {
			p.g.From = n.Marker
		}
		if sum == nil || len(constants[out]) > 0 {
			sum = r.Add(sum, r.Public(t, constants[out]))
		}
		v.value = p.mark(sum, n)
	}
	if !n.Result && !p.options.InOrder && m.moves() {
		p.label(n)
	}
}

func splitLate(parts []*part) (early, late []*part) {
	for _, part := range parts {
		if part.late {
			late = append(late, part)
		} else {
			early = append(early, part)
		}
	}
	return early, late
}

// Attr, on the last op of a linear map that moves elements, is a table of slots whose entry "of" is
// the shape of the tensor that they hold.
const Attr = "fhelab.layout"

func (p *Plan) label(n *graph.Node) {
	for _, c := range p.ciphertexts(n) {
		if op := c.Value.Op(); op != nil && op.Def.Has(ir.Elementwise) {
			table := (&tensorext.Layout{Shape: c.Type.Shape(), Elements: c.Elements}).Attr().(ir.DictAttr)
			op.SetAttr(Attr, table.With("of", ir.IntArray(ir.I64, n.Shape)))
		}
	}
}

func (m *mapping) moves() bool {
	return m.lanes > 1 || slices.ContainsFunc(m.parts, func(part *part) bool { return len(part.diagonals) > 1 || part.diagonals[0].offset != 0 })
}

// terms gives the diagonals of one ciphertext, and a factor that they all share and leave out.
func (p *Plan) terms(r rotator, parts []*part, t *ir.Type, spare *int) (terms []diagonals.Term, common float64) {
	common = 1
	if len(parts) > 0 && !slices.ContainsFunc(parts, func(part *part) bool {
		return slices.ContainsFunc(part.starts, func(d *diagonal) bool { return !d.bare || d.coef != parts[0].starts[0].coef })
	}) {
		common = parts[0].starts[0].coef
	}
	for _, part := range parts {
		source := part.source.value
		for _, w := range part.windows {
			source = rotator{r.Code, part.source.period}.slide(source, w, spare)
		}
		for _, d := range slices.SortedFunc(slices.Values(part.starts), func(a, b *diagonal) int { return a.offset - b.offset }) {
			terms = append(terms, diagonals.Term{Of: source, Offset: d.offset, Scale: func(v *ir.Value, _ int) *ir.Value {
				switch {
				case d.bare:
					return r.Scale(v, d.coef/common)
				case d.entries == nil:
					return r.Mul(v, r.Numbers(t, d.factors))
				}
				for slot, factor := range d.factors {
					if factor != 0 {
						d.entries = append(d.entries, graph.Entry{At: int32(slot), Coef: factor})
					}
				}
				return r.Mul(v, r.Public(t, d.entries))
			}})
		}
	}
	return terms, common
}

// fill gives each diagonal that needs them its factors, turned back by its giant step.
func (p *Plan) fill(n *graph.Node, m *mapping) {
	needed := false
	for _, part := range m.parts {
		for _, d := range part.diagonals {
			_, d.giant = m.split.Steps(d.offset)
			needed = needed || !d.bare
		}
	}
	if !needed {
		return
	}
	p.each(n, m, 1, func(d *diagonal, slot int, t graph.Term) {
		if d.bare {
			return
		}
		if slot = (slot + d.giant) & (m.period - 1); t.Symbol != 0 {
			d.entries = p.appendTiled(d.entries, slot, m.period, t)
			return
		}
		if d.factors == nil {
			d.factors = make([]float64, p.Slots)
		}
		for ; slot < p.Slots; slot += m.period {
			d.factors[slot] = t.Coef
		}
	})
}

func (p *Plan) appendTiled(entries []graph.Entry, slot, period int, t graph.Term) []graph.Entry {
	for ; slot < p.Slots; slot += period {
		entries = append(entries, graph.Entry{At: int32(slot), Symbol: t.Symbol, Coef: t.Coef})
	}
	return entries
}

// mark puts a node's attributes on the op that gives it, which must be the node's alone.
func (p *Plan) mark(v *ir.Value, n *graph.Node) *ir.Value {
	if len(n.Marks) == 0 {
		return v
	}
	if op := v.Op(); op == nil || op.Def.Dialect() != "arith" || len(op.Attrs) > 0 || v.Used() || op.Pos != n.Marker.Pos {
		v = p.g.Add(v, p.g.Number(v.Type, 0))
	}
	for _, mark := range n.Marks {
		v.Op().SetAttr(mark.Name, mark.Value)
	}
	return v
}

// Unused is the ciphertext of an argument that nothing reads.
func (p *Plan) Unused(elem *ir.Type) *Ciphertext {
	if len(p.inputs) > 0 { // the scheme may not hold its own type
		elem = p.inputs[0].Elem
	}
	return &Ciphertext{Type: ir.TensorType([]int{p.Slots}, elem), Elements: slices.Repeat([]int{-1}, p.Slots)}
}
