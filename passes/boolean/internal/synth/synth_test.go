package synth

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"

	"fhelab/internal/word"
)

var graphs = flag.Int("graphs", 300, "the number of random graphs to check")

func TestEachOperation(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, op := range operations() {
		for _, width := range []int{1, 2, 3, 5, 12, 33, 64} {
			t.Run(fmt.Sprint(op.name, "/", width), func(t *testing.T) {
				var g word.Graph
				out := op.build(&g, g.Input(width), g.Input(width))
				c := proven(t, &g, width%2 == 0, out)
				for i := range uint64(map[bool]int{true: 1 << (2 * min(width, 6)), false: 25}[width <= 6]) {
					a, b := i&word.LowBits(width), i>>width
					if width > 6 {
						a, b = interesting(r, width), interesting(r, width)
					}
					if want, ok := op.apply(a, b, width); ok {
						if got := run(t, &g, c, []uint64{a, b}, out)[0]; got != want {
							t.Fatalf("%d, %d: got %d, want %d", a, b, got, want)
						}
					}
				}
			})
		}
	}
}

// A value of a random program is a word, and a way to compute it from the earlier values.
type value struct {
	word.Word
	compute func(earlier []uint64) (uint64, bool)
}

func randomProgram(r *rand.Rand, g *word.Graph, ops []operation) (values []value) {
	widths := []int{1, 2, 3, 4, 5, 8, 8, 8, 11, 16, 32, 64}
	for range 1 + r.IntN(3) {
		values = append(values, value{Word: g.Input(widths[r.IntN(len(widths)-2*min(1, r.IntN(8)))])})
	}
	constant := func(width int) int {
		k := interesting(r, width)
		values = append(values, value{g.Const(int64(k), width), func([]uint64) (uint64, bool) { return k, true }})
		return len(values) - 1
	}
	resized := func(from, width int) int {
		w, signed := values[from].Word, r.IntN(2) == 0
		values = append(values, value{g.Resize(w, width, signed), func(v []uint64) (uint64, bool) {
			return wrap(read(v[from], w.Width, signed), width), true
		}})
		return len(values) - 1
	}
	for range 1 + r.IntN(12) {
		a := max(0, len(values)-1-r.IntN(3)*r.IntN(3))
		if r.IntN(3) == 0 {
			a = resized(a, widths[r.IntN(len(widths))])
		}
		width := values[a].Width
		b := resized(r.IntN(len(values)), width)
		if r.IntN(2) == 0 {
			b = constant(width)
		}
		if r.IntN(4) == 0 {
			a, b = b, a
		}
		switch op := ops[r.IntN([]int{3, 6, len(ops), len(ops)}[r.IntN(4)])]; r.IntN(12) {
		case 0:
			c := resized(r.IntN(len(values)), 1)
			values = append(values, value{g.Select(values[c].Word, values[a].Word, values[b].Word), func(v []uint64) (uint64, bool) {
				return v[[]int{b, a}[v[c]]], true
			}})
		case 1:
			size := 1 + r.IntN(7)
			at, from, choices := resized(a, size), []int{}, []word.Word{}
			for range 1<<size - r.IntN(2) {
				if from = append(from, constant(width)); size < 4 && r.IntN(4) == 0 {
					from[len(from)-1] = b
				}
				choices = append(choices, values[from[len(from)-1]].Word)
			}
			values = append(values, value{g.Pick(values[at].Word, choices), func(v []uint64) (uint64, bool) {
				return v[from[int(v[at])%len(from)]], int(v[at]) < len(from)
			}})
		default:
			values = append(values, value{op.build(g, values[a].Word, values[b].Word), func(v []uint64) (uint64, bool) {
				return op.apply(v[a], v[b], width)
			}})
		}
	}
	return values
}

func TestRandomGraphs(t *testing.T) {
	ops := operations()
	for seed := range uint64(*graphs) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 7))
			var g word.Graph
			values := randomProgram(r, &g, ops)
			shown := []int{len(values) - 1, len(values) - 1 - r.IntN(2)*r.IntN(len(values))}
			first, second := values[shown[0]].Word, values[shown[1]].Word
			c := proven(t, &g, seed%2 == 0, first, second)
			for range 40 {
				want, defined := make([]uint64, len(values)), true
				for i := 0; defined && i < len(values); i++ {
					if values[i].compute == nil {
						want[i] = interesting(r, values[i].Width)
					} else {
						want[i], defined = values[i].compute(want)
					}
				}
				if got := run(t, &g, c, want, first, second); defined && (got[0] != want[shown[0]] || got[1] != want[shown[1]]) {
					t.Fatalf("%d: got %d, want %d and %d", want[:len(g.Inputs)], got, want[shown[0]], want[shown[1]])
				}
			}
		})
	}
}

func TestTables(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for size := 1; size <= 11; size++ {
		var g word.Graph
		entries, choices := make([]uint64, 1<<size), []word.Word{}
		for i := range entries {
			entries[i] = r.Uint64N(16)
			choices = append(choices, g.Const(int64(entries[i]), 4))
		}
		out := g.Pick(g.Input(size), choices)
		c := proven(t, &g, false, out)
		for i, want := range entries {
			if got := run(t, &g, c, []uint64{uint64(i)}, out)[0]; got != want {
				t.Fatalf("entry %d of %d: got %d, want %d", i, len(entries), got, want)
			}
		}
	}
}

// layer is a quantized dense layer with its rescaling, as a graph and in plain arithmetic.
func layer(g *word.Graph, r *rand.Rand, in []word.Word, neurons int) ([]word.Word, func(x []uint64) []uint64) {
	k := func(v int64) word.Word { return g.Const(v, 64) }
	var out []word.Word
	var plain []func(x []uint64) uint64
	for range neurons {
		bias, scale, weights := r.Int64N(4000)-2000, 1<<30+r.Int64N(1<<30), []int64{}
		total := k(bias)
		for _, x := range in {
			weights = append(weights, r.Int64N(255)-127)
			total = g.Add(total, g.Mul(g.Add(g.Resize(x, 64, true), k(3)), k(weights[len(weights)-1])))
		}
		nudge := g.Select(g.Less(total, k(0), true), k(-1<<30), k(1<<30))
		scaled := g.Add(g.Shr(g.Add(g.Add(g.Mul(total, k(scale)), k(1<<37)), nudge), k(38), true), k(-10))
		out = append(out, g.Resize(g.Min(g.Max(scaled, k(-128), true), k(127), true), 8, true))
		plain = append(plain, func(x []uint64) uint64 {
			total := bias
			for i, w := range weights {
				total += (int64(int8(x[i])) + 3) * w
			}
			return uint64(uint8(min(max((total*scale+1<<37+(total>>63|1)<<30)>>38-10, -128), 127)))
		})
	}
	return out, func(x []uint64) (y []uint64) {
		for _, f := range plain {
			y = append(y, f(x))
		}
		return y
	}
}

func inputs(g *word.Graph, count, width int) (words []word.Word) {
	for range count {
		words = append(words, g.Input(width))
	}
	return words
}

func TestLayers(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for _, shape := range [][2]int{{1, 2}, {2, 3}, {4, 3}, {3, 40}, {60, 1}} {
		var g word.Graph
		out, plain := layer(&g, r, inputs(&g, shape[0], 8), shape[1])
		c := proven(t, &g, false, out...)
		for range 300 {
			var x []uint64
			for range shape[0] {
				x = append(x, interesting(r, 8))
			}
			if got, want := run(t, &g, c, x, out...), plain(x); fmt.Sprint(got) != fmt.Sprint(want) {
				t.Fatalf("layer %v on %v: got %v, want %v", shape, x, got, want)
			}
		}
	}
}

var budgets = []struct {
	name  string
	most  int
	build func(g *word.Graph) []word.Word
}{
	{"add8", 4, binaryOf(8, (*word.Graph).Add)},
	{"sub8", 4, binaryOf(8, (*word.Graph).Sub)},
	{"add32", 16, binaryOf(32, (*word.Graph).Add)},
	{"mul8", 22, binaryOf(8, (*word.Graph).Mul)},
	{"mul16", 82, binaryOf(16, (*word.Graph).Mul)},
	{"max16", 22, binaryOf(16, func(g *word.Graph, a, b word.Word) word.Word { return g.Max(a, b, true) })},
	{"and8", 8, binaryOf(8, (*word.Graph).And)},
	{"dense 4 to 8", 600, dense(4, 8)},
	{"dense 16 to 4", 550, dense(16, 4)},
	{"dense 8 to 64", 5600, dense(8, 64)},
	{"a network of one byte is a table", 72, dense(1, 8, 8, 1)},
}

func binaryOf(width int, op func(g *word.Graph, a, b word.Word) word.Word) func(*word.Graph) []word.Word {
	return func(g *word.Graph) []word.Word { return []word.Word{op(g, g.Input(width), g.Input(width))} }
}

func dense(sizes ...int) func(*word.Graph) []word.Word {
	return func(g *word.Graph) []word.Word {
		x, r := inputs(g, sizes[0], 8), rand.New(rand.NewPCG(8, 9))
		for _, size := range sizes[1:] {
			x, _ = layer(g, r, x, size)
		}
		return x
	}
}

func TestBootstrapCounts(t *testing.T) {
	for _, b := range budgets {
		var g word.Graph
		c := proven(t, &g, true, b.build(&g)...)
		if t.Logf("%s: %d bootstraps", b.name, c.Bootstraps()); c.Bootstraps() > b.most {
			t.Errorf("%s takes over %d bootstraps", b.name, b.most)
		}
	}
}

func TestAnInterruptIsAnError(t *testing.T) {
	var g word.Graph
	out := dense(4, 1)(&g)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Synthesize(ctx, &g, []Result{{Word: out[0]}}); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}
