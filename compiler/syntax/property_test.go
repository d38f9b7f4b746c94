package syntax_test

import (
	"math"
	"math/big"
	"testing"

	"pgregory.net/rapid"

	"fhelab/compiler/dialect/affine"
	"fhelab/compiler/dialect/arith"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/linalg"
	"fhelab/compiler/dialect/scf"
	"fhelab/compiler/dialect/tensor"
	"fhelab/compiler/ir"
	"fhelab/compiler/num"
	"fhelab/internal/golden"
)

// generator draws the parts of a module.
type generator struct{ *rapid.T }

func (g generator) below(n int) int { return rapid.IntRange(0, n-1).Draw(g.T, "choice") }

func (g generator) scalarType() *ir.Type {
	types := []*ir.Type{ir.I1, ir.I8, ir.IntType(13), ir.Integer("ui", 8), ir.I64, ir.IntType(100), ir.Index, ir.F16, ir.BF16, ir.F32, ir.F64}
	return types[g.below(len(types))]
}

func (g generator) tensorType() *ir.Type {
	return ir.TensorType(rapid.SliceOfN(rapid.SampledFrom([]int{1, 2, 0, 11}), 0, 2).Draw(g.T, "shape"), g.scalarType())
}

func (g generator) value(t *ir.Type) any {
	if t.IsShaped() {
		values := num.New(t.Kind(), t.Shape())
		for i := range values.Len() {
			values.Set(i, g.value(t.Elem()))
		}
		return values
	}
	bits := rapid.Uint64().Draw(g.T, "bits") * 0x9E3779B97F4A7C15
	if t.IsFloat() {
		special := []float64{math.Inf(-1), math.NaN(), math.Copysign(0, -1), 0.1}
		return t.Format().Round(append(special, t.Format().FromBits(bits))[min(g.below(12), len(special))])
	}
	return num.WrapBig(new(big.Int).Mul(big.NewInt(int64(bits)), big.NewInt(int64(bits|1))), t.Width())
}

func (g generator) expr(depth int) *ir.AffineExpr {
	kind := ir.AffineKind(g.below(int(ir.AffineCeilDiv) + 1))
	switch {
	case kind == ir.AffineConst:
		return ir.ConstExpr(int64(g.below(9) - 4))
	case kind < ir.AffineAdd || depth == 0:
		return &ir.AffineExpr{Kind: min(kind, ir.AffineSymbol)}
	}
	return ir.BinaryExpr(kind, g.expr(depth-1), g.expr(depth-1))
}

func (g generator) affineMap() *ir.AffineMap {
	return &ir.AffineMap{Dims: 1, Symbols: 1, Results: []*ir.AffineExpr{g.expr(3)}}
}

func (g generator) attr() ir.Attr {
	switch t := g.scalarType(); g.below(9) {
	case 0:
		return ir.Constant(g.value(t), t)
	case 1:
		return ir.StringAttr(rapid.String().Draw(g.T, "string"))
	case 2:
		return ir.SymbolAttr(rapid.String().Draw(g.T, "symbol"))
	case 3:
		return ir.IntArray(ir.I64, rapid.SliceOf(rapid.Int64()).Draw(g.T, "ints"))
	case 4:
		return ir.FunctionType([]*ir.Type{t}, []*ir.Type{g.tensorType()})
	case 5:
		return g.affineMap()
	case 6:
		return ir.ArrayAttr{g.attr(), g.attr()}
	case 7:
		return ir.Dict(ir.Named(rapid.String().Draw(g.T, "key"), g.attr()))
	}
	return ir.UnitAttr{}
}

// ops builds some ops on v, and gives a value of its type.
func (g generator) ops(b *ir.Builder, v, index *ir.Value, depth int) *ir.Value {
	trip := func(b *ir.Builder, i *ir.Value, carried []*ir.Value) []*ir.Value {
		return []*ir.Value{g.ops(b, carried[1], i, depth-1), carried[0]}
	}
	branch := func(b *ir.Builder) []*ir.Value { return []*ir.Value{g.ops(b, v, index, depth-1)} }
	for range g.below(2 + depth) {
		switch t := v.Type; g.below(4 + 3*min(depth, 1)) {
		case 0:
			v = arith.Add(b, v, arith.Const(b, t, g.value(t)))
		case 1:
			index = affine.NewApply(b, g.affineMap(), []*ir.Value{index, index})[0]
		case 2:
			v = linalg.NewFill(b, arith.Const(b, t.Elem(), g.value(t.Elem())), v)
		case 3:
			offsets := make([]tensor.Mixed, t.Rank())
			for axis := range offsets {
				offsets[axis].Value = index
			}
			v = tensor.NewInsertSlice(b, v, v, tensor.Block(offsets, t.Shape()...))
		case 4:
			v = affine.NewFor(b, g.below(5)-2, g.below(9), 1+g.below(3), []*ir.Value{v, v}, trip).Results[1]
		case 5:
			v = scf.NewFor(b, index, index, index, []*ir.Value{v, v}, trip).Result()
		default:
			v = scf.NewIf(b, arith.Compare(b, "slt", index, index), []*ir.Type{t}, branch, branch).Result()
		}
		if op := v.Op(); op != nil && g.below(2) == 0 {
			op.SetAttr("note", g.attr())
			v.Name = []string{"x", "x_1", "arg0", "a-b", ""}[g.below(5)]
		}
	}
	return v
}

func TestRandomModulesReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g, m := generator{t}, ir.NewModule()
		carried := g.tensorType()
		body := fn.New(ir.AtEnd(m.Body()), "f", []*ir.Type{carried, ir.Index}, []*ir.Type{carried}).Body()
		b := ir.AtEnd(body)
		b.Op(fn.Return, []*ir.Value{g.ops(b, body.Args[0], body.Args[1], 2)}, nil)
		golden.RoundTrip(t, m)
	})
}
