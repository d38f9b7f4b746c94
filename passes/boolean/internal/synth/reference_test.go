package synth

import (
	"math/big"
	"math/bits"
	"math/rand/v2"
	"testing"

	"fhelab/internal/circuit"
	"fhelab/internal/word"
)

// An operation is built as a graph and, independently, computed on unbounded integers. nil means undefined.
type operation struct {
	name  string
	build func(g *word.Graph, a, b word.Word) word.Word
	exact func(a, b *big.Int, width int) *big.Int
	// signed says how exact reads its operands.
	signed bool
}

func truth(holds bool) *big.Int { return big.NewInt(int64(indicator(holds))) }

func operations() (all []operation) {
	type G = *word.Graph
	type W = word.Word
	type Z = *big.Int
	ring := func(name string, build func(G, W, W) W, exact func(z, a, b Z) Z) {
		all = append(all, operation{name, build, func(a, b Z, _ int) Z { return exact(new(big.Int), a, b) }, false})
	}
	ring("add", G.Add, Z.Add)
	ring("sub", G.Sub, Z.Sub)
	ring("mul", G.Mul, Z.Mul)
	ring("and", G.And, Z.And)
	ring("or", G.Or, Z.Or)
	ring("xor", G.Xor, Z.Xor)
	widen := func(g G, bit, like W) W { return g.Resize(bit, like.Width, false) }
	count := func(name string, build func(G, W) W, exact func(v uint64, width int) int) {
		all = append(all, operation{name, func(g G, a, _ W) W { return build(g, a) },
			func(a, _ Z, width int) Z { return big.NewInt(int64(exact(a.Uint64(), width))) }, false})
	}
	count("ones", G.CountOnes, func(v uint64, _ int) int { return bits.OnesCount64(v) })
	count("leading", func(g G, a W) W { return g.CountZeros(a, true) }, func(v uint64, w int) int { return w - bits.Len64(v) })
	count("trailing", func(g G, a W) W { return g.CountZeros(a, false) }, func(v uint64, w int) int { return min(w, bits.TrailingZeros64(v)) })
	amount := func(b Z, width int) uint { return uint(min(uint64(width), wrap(b, width))) }
	all = append(all,
		operation{"abs", func(g G, a, _ W) W { return g.Abs(a) }, func(a, _ Z, _ int) Z { return new(big.Int).Abs(a) }, true},
		operation{"shl", G.Shl, func(a, b Z, w int) Z { return new(big.Int).Lsh(a, amount(b, w)) }, false},
		operation{"equal", func(g G, a, b W) W { return widen(g, g.Equal(a, b), a) }, func(a, b Z, _ int) Z { return truth(a.Cmp(b) == 0) }, false},
	)
	for _, s := range []bool{false, true} {
		add := func(name string, build func(G, W, W) W, exact func(a, b Z, width int) Z) {
			all = append(all, operation{name + map[bool]string{true: " signed"}[s], build, exact, s})
		}
		divide := func(name string, build func(G, W, W) W, exact func(q, r, b Z) Z) {
			add(name, build, func(a, b Z, _ int) Z {
				if b.Sign() == 0 {
					return nil
				}
				q, r := new(big.Int).QuoRem(a, b, new(big.Int))
				return exact(q, r, b)
			})
		}
		smaller := func(a, b Z, _ int) Z { return map[bool]Z{true: a, false: b}[a.Cmp(b) < 0] }
		add("less", func(g G, a, b W) W { return widen(g, g.Less(a, b, s), a) }, func(a, b Z, _ int) Z { return truth(a.Cmp(b) < 0) })
		add("min", func(g G, a, b W) W { return g.Min(a, b, s) }, smaller)
		add("select", func(g G, a, b W) W { return g.Select(g.Not(g.Less(a, b, s)), b, a) }, smaller)
		add("max", func(g G, a, b W) W { return g.Max(a, b, s) }, func(a, b Z, _ int) Z { return map[bool]Z{true: a, false: b}[a.Cmp(b) > 0] })
		add("shr", func(g G, a, b W) W { return g.Shr(a, b, s) }, func(a, b Z, w int) Z { return new(big.Int).Rsh(a, amount(b, w)) })
		add("high", func(g G, a, b W) W { return g.MulHigh(a, b, s) }, func(a, b Z, w int) Z { return new(big.Int).Rsh(new(big.Int).Mul(a, b), uint(w)) })
		divide("div", func(g G, a, b W) W { q, _ := g.DivRem(a, b, s); return q }, func(q, _, _ Z) Z { return q })
		divide("rem", func(g G, a, b W) W { _, r := g.DivRem(a, b, s); return r }, func(_, r, _ Z) Z { return r })
		divide("ceil", func(g G, a, b W) W { return g.DivRounded(a, b, s, true) }, func(q, r, b Z) Z { return q.Add(q, truth(r.Sign() == b.Sign())) })
		divide("floor", func(g G, a, b W) W { return g.DivRounded(a, b, s, false) }, func(q, r, b Z) Z { return q.Sub(q, truth(r.Sign() == -b.Sign())) })
	}
	return all
}

func wrap(z *big.Int, width int) uint64 {
	return new(big.Int).And(z, new(big.Int).SetUint64(word.LowBits(width))).Uint64()
}

func read(v uint64, width int, signed bool) *big.Int {
	if signed {
		return big.NewInt(int64(v) << (64 - width) >> (64 - width))
	}
	return new(big.Int).SetUint64(v & word.LowBits(width))
}

func (op operation) apply(a, b uint64, width int) (uint64, bool) {
	z := op.exact(read(a, width, op.signed), read(b, width, op.signed), width)
	if z == nil {
		return 0, false
	}
	return wrap(z, width), true
}

// interesting favours the values at which arithmetic goes wrong.
func interesting(r *rand.Rand, width int) uint64 {
	v := r.Uint64()
	switch r.IntN(6) {
	case 0:
		v = uint64(r.IntN(9) - 4)
	case 1:
		v = 1<<r.IntN(width) - uint64(r.IntN(2))
	case 2:
		v = 1<<(width-1) - uint64(r.IntN(2))
	case 3:
		v = uint64(int64(v) >> r.IntN(64))
	}
	return v & word.LowBits(width)
}

// proven synthesizes a circuit and fails unless every bootstrap and result is within its limits.
func proven(t testing.TB, g *word.Graph, noisy bool, words ...word.Word) *circuit.Circuit {
	t.Helper()
	var results []Result
	for _, w := range words {
		results = append(results, Result{w, noisy})
	}
	c, err := Synthesize(t.Context(), g, results)
	if err != nil {
		t.Fatal(err)
	}
	facts, err := circuit.Prove(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	for i, gate := range c.Gates {
		if gate.Kind != circuit.Bootstrap {
			continue
		}
		if f := facts[gate.In]; gate.Validate() != nil || f.Values.Max() >= gate.Domain() || f.Noise > circuit.MaxNoise {
			t.Fatalf("gate %d, %+v, is not proven: %+v, %v", i, gate, f, gate.Validate())
		}
	}
	for _, w := range c.Outputs {
		if f := facts[w]; f.Values.Max() > 1 || f.Noise > circuit.MaxNoise || f.Noise > 1 && !noisy {
			t.Fatalf("a result is %+v", f)
		}
	}
	return c
}

func run(t testing.TB, g *word.Graph, c *circuit.Circuit, args []uint64, results ...word.Word) []uint64 {
	t.Helper()
	var in []uint8
	for i, w := range g.Inputs {
		for j := range w.Width {
			in = append(in, uint8(args[i]>>j&1))
		}
	}
	out, err := c.Run(in)
	if err != nil {
		t.Fatal(err)
	}
	values := make([]uint64, len(results))
	for i, w := range results {
		for j := range w.Width {
			values[i] |= uint64(out[j]) << j
		}
		out = out[w.Width:]
	}
	return values
}
