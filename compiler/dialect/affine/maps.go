// Package affine is upstream MLIR's loops, conditions and accesses whose indices are affine maps of
// their operands. Unlike upstream, it takes any index value as a dimension or symbol.
package affine

import (
	"fmt"
	"slices"

	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/rewrite"
	"fhelab/compiler/syntax"
)

// The ops that compute an index from the map in their attribute "map".
var (
	Apply = defineMapOp("apply", "Computes an index by an affine map.", slices.Min, "(d0)[s0] -> (d0 floordiv 2 + s0 * 3)", "8")
	Min   = defineMapOp("min", "The least of an affine map's results.", slices.Min, "(d0)[s0] -> (d0 mod 5, s0)", "3")
	Max   = defineMapOp("max", "The greatest of an affine map's results.", slices.Max, "(d0)[s0] -> (d0 ceildiv 2, -s0)", "-3")
)

func defineMapOp(name, doc string, pick func([]int64) int64, example, want string) *ir.Def {
	return ir.Define("affine."+name, ir.Spec{
		Doc: doc, Sig: "(operands...: index) -> (result: index)", Attrs: "map: map", Traits: ir.Pure,
		Verify: func(op *ir.Op) error {
			m := mapOf(op, "map")
			if len(m.Results) == 0 || name == "apply" && len(m.Results) > 1 {
				return fmt.Errorf("cannot have a map with %d results", len(m.Results))
			}
			return checkOperands(m, op.NumOperands())
		},
	},
		syntax.Custom(func(p *syntax.Parser, s *ir.State) {
			s.Attrs, s.Results = s.Attrs.With("map", parseApplied(p, s)), []*ir.Type{ir.Index}
			p.AttrDict(s)
		}, func(p *syntax.Printer, op *ir.Op) {
			p.Print(" ", op.Attr("map"))
			printOperands(p, mapOf(op, "map"), op.Operands())
			p.AttrDict(op, "map")
		}),
		interp.Means(func(c *interp.Call) { c.Out[0] = pick(evaluate(mapOf(c.Op, "map"), c.In)) }),
		rewrite.Simplify("trivial-map", trivialMap),
		interp.Example("affine."+name+" affine_map<"+example+">($(-7 : index))[$(4 : index)]", want))
}

func trivialMap(r *rewrite.Rewriter, op *ir.Op) bool {
	m := mapOf(op, "map")
	e := m.Results[0]
	return len(m.Results) == 1 && e.Kind < ir.AffineAdd && r.Replace(op, Expand(r.Builder, m, op.Operands())[0])
}

func mapOf(op *ir.Op, name string) *ir.AffineMap { return op.Attr(name).(*ir.AffineMap) }

func checkOperands(m *ir.AffineMap, count int) error {
	if m.Dims+m.Symbols != count {
		return fmt.Errorf("needs %d operands for %s, not %d", m.Dims+m.Symbols, ir.Text(m), count)
	}
	return nil
}

func evaluate(m *ir.AffineMap, in []interp.Value) []int64 {
	operands := make([]int64, len(in))
	for i, v := range in {
		operands[i] = v.(int64)
	}
	results, err := m.Eval(operands)
	if err != nil {
		panic(err)
	}
	return results
}

// constants applies a map whose operands are all constant.
func constants(m *ir.AffineMap, operands []*ir.Value) ([]int64, bool) {
	numbers := make([]int64, len(operands))
	for i, v := range operands {
		var known bool
		if numbers[i], known = arith.IntOf(v); !known {
			return nil, false
		}
	}
	results, err := m.Eval(numbers)
	return results, err == nil
}

// parseApplied reads #map(dimensions)[symbols], and adds the operands.
func parseApplied(p *syntax.Parser, s *ir.State) *ir.AffineMap {
	pos := p.Pos()
	m, ok := p.Attr().(*ir.AffineMap)
	if !ok {
		p.Fail(diag.Errorf(pos, "expected an affine map"))
	}
	parseOperands(p, s, m)
	return m
}

func parseOperands(p *syntax.Parser, s *ir.State, m *ir.AffineMap) {
	pos, dims := p.Pos(), p.OperandsIn("(", ")")
	var symbols []*ir.Value
	if p.Peek("[") {
		symbols = p.OperandsIn("[", "]")
	}
	if len(dims) != m.Dims || len(symbols) != m.Symbols {
		p.Fail(diag.Errorf(pos, "expected %d dimensions in (...) and %d symbols in [...]", m.Dims, m.Symbols))
	}
	s.Operands = slices.Concat(s.Operands, dims, symbols)
}

func printOperands(p *syntax.Printer, m *ir.AffineMap, operands []*ir.Value) {
	if p.Print("(", operands[:m.Dims], ")"); m.Symbols > 0 {
		p.Print("[", operands[m.Dims:], "]")
	}
}

// NewApply gives each result of a map on operands: an operand itself, a constant, or else an Apply.
func NewApply(b *ir.Builder, m *ir.AffineMap, operands []*ir.Value) []*ir.Value {
	values := make([]*ir.Value, len(m.Results))
	for i, e := range m.Results {
		one, used := spread(&ir.AffineMap{Dims: m.Dims, Symbols: m.Symbols, Results: []*ir.AffineExpr{e}}, operands)
		if e.Kind < ir.AffineAdd {
			values[i] = Expand(b, one, used)[0]
		} else {
			values[i] = b.Op(Apply, used, []*ir.Type{ir.Index}, ir.Named("map", one)).Result()
		}
	}
	return values
}

// Expand computes each result of a map on operands with arith ops.
func Expand(b *ir.Builder, m *ir.AffineMap, operands []*ir.Value) []*ir.Value {
	var expand func(e *ir.AffineExpr) *ir.Value
	expand = func(e *ir.AffineExpr) *ir.Value {
		switch e.Kind {
		case ir.AffineConst:
			return arith.Number(b, ir.Index, e.Value)
		case ir.AffineDim:
			return operands[e.Value]
		case ir.AffineSymbol:
			return operands[m.Dims+int(e.Value)]
		}
		x, y := expand(e.LHS), expand(e.RHS)
		switch e.Kind {
		case ir.AffineAdd:
			return arith.Add(b, x, y)
		case ir.AffineMul:
			return arith.Mul(b, x, y)
		case ir.AffineCeilDiv:
			return b.Value(arith.CeilDivSI, ir.Index, x, y)
		case ir.AffineFloorDiv:
			return b.Value(arith.FloorDivSI, ir.Index, x, y)
		}
		return arith.Sub(b, x, arith.Mul(b, b.Value(arith.FloorDivSI, ir.Index, x, y), y))
	}
	values := make([]*ir.Value, len(m.Results))
	for i, e := range m.Results {
		values[i] = expand(e)
	}
	return values
}

// spread gives each mention of an operand a dimension or symbol of its own, in the order of the text.
// That is the form in which [%i, %i + 1] is read, and it stays so whatever replaces the operands.
func spread(m *ir.AffineMap, operands []*ir.Value) (*ir.AffineMap, []*ir.Value) {
	var dims, symbols []*ir.Value
	var rename func(e *ir.AffineExpr) *ir.AffineExpr
	rename = func(e *ir.AffineExpr) *ir.AffineExpr {
		switch e.Kind {
		case ir.AffineConst:
			return e
		case ir.AffineDim:
			dims = append(dims, operands[e.Value])
			return ir.DimExpr(len(dims) - 1)
		case ir.AffineSymbol:
			symbols = append(symbols, operands[m.Dims+int(e.Value)])
			return &ir.AffineExpr{Kind: ir.AffineSymbol, Value: int64(len(symbols) - 1)}
		}
		return &ir.AffineExpr{Kind: e.Kind, LHS: rename(e.LHS), RHS: rename(e.RHS)}
	}
	renamed := &ir.AffineMap{}
	for _, e := range m.Results {
		renamed.Results = append(renamed.Results, rename(e))
	}
	renamed.Dims, renamed.Symbols = len(dims), len(symbols)
	return renamed, append(dims, symbols...)
}
