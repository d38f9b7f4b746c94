package syntax

import (
	"slices"

	"fhelab/compiler/diag"
	"fhelab/compiler/ir"
)

// affineParser reads expressions over whatever leaf recognizes.
type affineParser struct {
	*Parser
	leaf  func() *ir.AffineExpr
	terms int
}

func (p *affineParser) sum() *ir.AffineExpr {
	for e := p.product(); ; {
		switch {
		case p.Accept("+"):
			e = ir.BinaryExpr(ir.AffineAdd, e, p.product())
		case !p.Peek("->") && p.Accept("-"):
			e = ir.BinaryExpr(ir.AffineAdd, e, negate(p.product()))
		default:
			return e
		}
	}
}

func negate(e *ir.AffineExpr) *ir.AffineExpr { return ir.BinaryExpr(ir.AffineMul, e, ir.ConstExpr(-1)) }

func (p *affineParser) product() *ir.AffineExpr {
	for e := p.factor(); ; {
		i := slices.IndexFunc([]string{"*", "mod", "floordiv", "ceildiv"}, p.Accept)
		if i < 0 {
			return e
		}
		e = ir.BinaryExpr(ir.AffineMul+ir.AffineKind(i), e, p.factor())
	}
}

func (p *affineParser) factor() *ir.AffineExpr {
	p.enter()
	defer p.leave()
	if p.terms++; p.terms > 20*MaxDepth {
		p.Failf("an affine map has at most %d terms", 20*MaxDepth)
	}
	switch {
	case isDigit(p.peekByte()) || p.Peek("-") && isDigit(p.byteAt(p.at+1)):
		return ir.ConstExpr(p.Int())
	case p.Accept("-"):
		return negate(p.factor())
	case p.Accept("("):
		e := p.sum()
		p.Expect(")")
		return e
	}
	return p.leaf()
}

// affineHeader reads (dims)[symbols] and gives a parser for expressions over those names.
func (p *Parser) affineHeader(m *ir.AffineMap) *affineParser {
	names := map[string]*ir.AffineExpr{}
	declare := func(kind ir.AffineKind, count *int) func() {
		return func() {
			names[p.Word()] = &ir.AffineExpr{Kind: kind, Value: int64(*count)}
			*count++
		}
	}
	if p.List("(", ")", declare(ir.AffineDim, &m.Dims)); p.Peek("[") {
		p.List("[", "]", declare(ir.AffineSymbol, &m.Symbols))
	}
	return &affineParser{Parser: p, leaf: func() *ir.AffineExpr {
		pos, name := p.Pos(), p.Word()
		if names[name] == nil {
			p.Fail(diag.Errorf(pos, "'%s' is no dimension or symbol of this map", name))
		}
		return names[name]
	}}
}

func (p *Parser) affineMap() *ir.AffineMap {
	p.Expect("<")
	m := p.BareAffineMap()
	p.Expect(">")
	return m
}

// BareAffineMap reads (d0)[s0] -> (d0 + s0).
func (p *Parser) BareAffineMap() *ir.AffineMap {
	m := &ir.AffineMap{}
	exprs := p.affineHeader(m)
	p.Expect("->")
	p.List("(", ")", func() { m.Results = append(m.Results, exprs.sum()) })
	return m
}

func (p *Parser) affineSet() *ir.IntegerSet {
	s := &ir.IntegerSet{}
	p.Expect("<")
	exprs := p.affineHeader(&s.Map)
	p.Expect(":")
	p.List("(", ")", func() {
		lhs := exprs.sum()
		relation := slices.IndexFunc([]string{"==", ">=", "<="}, p.Accept)
		if relation < 0 {
			p.expected("'==', '>=' or '<='")
		}
		rhs := exprs.sum()
		if relation == 2 {
			lhs, rhs = rhs, lhs
		}
		s.Map.Results = append(s.Map.Results, ir.BinaryExpr(ir.AffineAdd, lhs, negate(rhs)))
		s.Equality = append(s.Equality, relation == 0)
	})
	p.Expect(">")
	return s
}

// AffineOfValues reads expressions such as %i + symbol(%n), one each time that list calls expr. It
// gives their map, in which each mention has a dimension or symbol of its own, and its operands.
func (p *Parser) AffineOfValues(list func(expr func())) (*ir.AffineMap, []*ir.Value) {
	var dims, symbols []*ir.Value
	exprs := &affineParser{Parser: p, leaf: func() *ir.AffineExpr {
		if !p.Accept("symbol") {
			dims = append(dims, p.Operand())
			return ir.DimExpr(len(dims) - 1)
		}
		p.Expect("(")
		symbols = append(symbols, p.Operand())
		p.Expect(")")
		return &ir.AffineExpr{Kind: ir.AffineSymbol, Value: int64(len(symbols) - 1)}
	}}
	m := &ir.AffineMap{}
	list(func() { m.Results = append(m.Results, exprs.sum()) })
	m.Dims, m.Symbols = len(dims), len(symbols)
	return m, append(dims, symbols...)
}

// AffineOfValues prints expressions, separated by commas, over operands of which the first are dimensions.
func (p *Printer) AffineOfValues(exprs []*ir.AffineExpr, dims int, operands []*ir.Value) {
	for i, e := range exprs {
		p.Separator(i)
		e.Write(&p.Writer, func(leaf *ir.AffineExpr) {
			if leaf.Kind == ir.AffineDim {
				p.Print(operands[leaf.Value])
			} else {
				p.Print("symbol(", operands[dims+int(leaf.Value)], ")")
			}
		})
	}
}
