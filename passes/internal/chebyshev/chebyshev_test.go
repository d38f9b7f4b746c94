package chebyshev

import (
	"math"
	"math/rand/v2"
	"testing"

	"fhelab/compiler/dialect/arith"
	_ "fhelab/compiler/dialect/builtin"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
)

// depthOf counts the products, also those with a constant, on the longest path to v.
func depthOf(v *ir.Value, known map[*ir.Value]int) int {
	if _, done := known[v]; !done && v.Op() != nil && v.Constant() == nil {
		known[v] = max(depthOf(v.Op().Operand(0), known), depthOf(v.Op().Operand(1), known))
		if v.Op().Def == arith.MulF {
			known[v]++
		}
	}
	return known[v]
}

func TestBuildGivesTheSeriesAtTheLeastDepth(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for degree := 1; degree <= 130; degree++ {
		s, want := make(Series, degree+1), 0.0
		const angle = 0.7
		for k := range s {
			s[k] = random.Float64() + 0.5
			want += s[k] * math.Cos(float64(k)*angle)
		}
		m := ir.NewModule()
		f := fn.New(ir.AtEnd(m.Body()), "f", []*ir.Type{ir.F64}, []*ir.Type{ir.F64})
		b := ir.AtEnd(f.Body())
		value := s.Build(b, f.Body().Args[0])
		b.Op(fn.Return, []*ir.Value{value}, nil)
		got, err := interp.New(t.Context(), m).Invoke(f, []interp.Value{math.Cos(angle)})
		if err != nil || math.Abs(got[0].(float64)-want) > 1e-9 || math.Abs(s.At(math.Cos(angle))-want) > 1e-9 {
			t.Fatalf("degree %d gives %v, %v; want %v", degree, got, err, want)
		}
		if got, want := depthOf(value, map[*ir.Value]int{}), int(math.Ceil(math.Log2(float64(degree+1)))); got != want || s.Depth() != want {
			t.Errorf("degree %d takes %d levels and claims %d; want %d", degree, got, s.Depth(), want)
		}
	}
}

// Bernstein's constant: the best fit of |x| errs by 0.2802 over the degree.
func TestLevellingComesNearTheBestFit(t *testing.T) {
	nodes := Nodes(1025)
	values := make([]float64, len(nodes))
	for i, x := range nodes {
		values[i] = math.Abs(x)
	}
	if got, best := Fit(nodes, values, 32).Levelled(nodes, values).Error(nodes, values), 0.2802/32; got < 0.98*best || got > 1.2*best {
		t.Errorf("the error is %.4g, and the best possible %.4g", got, best)
	}
}
