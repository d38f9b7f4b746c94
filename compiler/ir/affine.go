package ir

import (
	"errors"
	"strconv"
)

// AffineKind is the operator of an affine expression.
type AffineKind uint8

// The operators; Value holds the number of a constant and the position of a dimension or symbol.
const (
	AffineConst AffineKind = iota
	AffineDim
	AffineSymbol
	AffineAdd
	AffineMul
	AffineMod
	AffineFloorDiv
	AffineCeilDiv
)

// AffineExpr is an immutable expression tree.
type AffineExpr struct {
	Kind     AffineKind
	Value    int64
	LHS, RHS *AffineExpr
}

// ConstExpr is a number.
func ConstExpr(v int64) *AffineExpr { return &AffineExpr{Kind: AffineConst, Value: v} }

// DimExpr is the dimension at a position.
func DimExpr(position int) *AffineExpr { return &AffineExpr{Kind: AffineDim, Value: int64(position)} }

// BinaryExpr combines two expressions, folding constants and moving them to the right.
func BinaryExpr(kind AffineKind, lhs, rhs *AffineExpr) *AffineExpr {
	if lhs.Kind == AffineConst && kind <= AffineMul {
		lhs, rhs = rhs, lhs
	}
	e := &AffineExpr{Kind: kind, LHS: lhs, RHS: rhs}
	switch {
	case rhs.Kind != AffineConst:
	case lhs.Kind == AffineConst:
		if v, err := e.Eval(nil, nil); err == nil {
			return ConstExpr(v)
		}
	case kind == AffineAdd && rhs.Value == 0, kind == AffineMul && rhs.Value == 1:
		return lhs
	case kind <= AffineMul && lhs.Kind == kind && lhs.RHS.Kind == AffineConst:
		return BinaryExpr(kind, lhs.LHS, BinaryExpr(kind, lhs.RHS, rhs))
	}
	return e
}

var errAffineDivisor = errors.New("an affine expression divides by a number that is not positive")

// Eval computes the expression.
func (e *AffineExpr) Eval(dims, symbols []int64) (int64, error) {
	switch e.Kind {
	case AffineConst:
		return e.Value, nil
	case AffineDim:
		return dims[e.Value], nil
	case AffineSymbol:
		return symbols[e.Value], nil
	}
	a, err := e.LHS.Eval(dims, symbols)
	if err != nil {
		return 0, err
	}
	b, err := e.RHS.Eval(dims, symbols)
	switch {
	case err != nil:
		return 0, err
	case e.Kind == AffineAdd:
		return a + b, nil
	case e.Kind == AffineMul:
		return a * b, nil
	case b <= 0:
		return 0, errAffineDivisor
	}
	quotient, rest := a/b, a%b
	if rest < 0 {
		quotient, rest = quotient-1, rest+b
	}
	switch {
	case e.Kind == AffineMod:
		return rest, nil
	case e.Kind == AffineCeilDiv && rest > 0:
		return quotient + 1, nil
	}
	return quotient, nil
}

// Write prints the expression; leaf prints its dimensions and symbols.
func (e *AffineExpr) Write(w *Writer, leaf func(*AffineExpr)) {
	operand := func(x *AffineExpr, loosest AffineKind) {
		if x.Kind < AffineAdd || x.Kind > loosest {
			x.Write(w, leaf)
			return
		}
		w.Text("(")
		x.Write(w, leaf)
		w.Text(")")
	}
	switch e.Kind {
	case AffineConst:
		w.Int(e.Value)
	case AffineDim, AffineSymbol:
		leaf(e)
	case AffineAdd:
		e.LHS.Write(w, leaf)
		if negated := BinaryExpr(AffineMul, e.RHS, ConstExpr(-1)); e.RHS.isNegative() {
			w.Text(" - ")
			operand(negated, AffineAdd)
		} else {
			w.Text(" + ")
			operand(e.RHS, AffineAdd)
		}
	default:
		operand(e.LHS, AffineCeilDiv)
		w.Text([...]string{" * ", " mod ", " floordiv ", " ceildiv "}[e.Kind-AffineMul])
		operand(e.RHS, AffineCeilDiv)
	}
}

func (e *AffineExpr) isNegative() bool {
	if e.Kind == AffineMul {
		e = e.RHS
	}
	return e.Kind == AffineConst && -e.Value > 0
}

// AffineMap is affine_map<(d0)[s0] -> (d0 + s0)>.
type AffineMap struct {
	Dims, Symbols int
	Results       []*AffineExpr
}

// IdentityMap maps each of rank dimensions to itself.
func IdentityMap(rank int) *AffineMap {
	m := &AffineMap{Dims: rank}
	for i := range rank {
		m.Results = append(m.Results, DimExpr(i))
	}
	return m
}

// Eval applies the map to its dimensions followed by its symbols.
func (m *AffineMap) Eval(operands []int64) ([]int64, error) {
	results := make([]int64, len(m.Results))
	for i, e := range m.Results {
		var err error
		if results[i], err = e.Eval(operands[:m.Dims], operands[m.Dims:]); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// WriteText implements Attr.
func (m *AffineMap) WriteText(w *Writer) { m.write(w, "affine_map", " -> (", func(int) {}) }

func (m *AffineMap) write(w *Writer, keyword, arrow string, afterResult func(i int)) {
	leaf := func(e *AffineExpr) { w.Text("ds"[e.Kind-AffineDim:][:1] + strconv.FormatInt(e.Value, 10)) }
	list := func(open string, kind AffineKind, count int, end string) {
		w.Text(open)
		for i := range count {
			w.Separator(i)
			leaf(&AffineExpr{Kind: kind, Value: int64(i)})
		}
		w.Text(end)
	}
	list(keyword+"<(", AffineDim, m.Dims, ")")
	if m.Symbols > 0 {
		list("[", AffineSymbol, m.Symbols, "]")
	}
	w.Text(arrow)
	for i, e := range m.Results {
		w.Separator(i)
		e.Write(w, leaf)
		afterResult(i)
	}
	w.Text(")>")
}

// IntegerSet is affine_set<...>: the points where each result of Map is zero if its Equality is
// set, and otherwise at least zero.
type IntegerSet struct {
	Map      AffineMap
	Equality []bool
}

// WriteText implements Attr.
func (s *IntegerSet) WriteText(w *Writer) {
	s.Map.write(w, "affine_set", " : (", func(i int) {
		if s.Equality[i] {
			w.Text(" == 0")
		} else {
			w.Text(" >= 0")
		}
	})
}
