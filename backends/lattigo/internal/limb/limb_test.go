package limb

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tuneinsight/lattigo/v6/ring"

	"fhelab/internal/rlwekit"
	"fhelab/internal/rlweparams"
)

func newModulus(t testing.TB, logN, width int, portable bool) *Modulus {
	q, _ := rlweparams.NewPrimes(logN).Below(width)
	r, err := ring.NewRing(1<<logN, []uint64{q})
	if err != nil {
		t.Fatal(err)
	}
	return NewRing(logN, portable).NewModulus(r.SubRings[0])
}

// bothForms runs a check on the vector and the portable form of primes of many
// widths, with random residues and with the extremes that stress the bounds.
func bothForms(t *testing.T, logNs []int, check func(t *testing.T, m *Modulus, draw func() []uint64)) {
	for _, logN := range logNs {
		for _, width := range []int{22, 35, 44, 45, 48, 49, 50, 51, 61} {
			for _, portable := range []bool{false, true} {
				t.Run(fmt.Sprintf("logN=%d/bits=%d/portable=%v", logN, width, portable), func(t *testing.T) {
					m, random := newModulus(t, logN, width, portable), rand.New(rand.NewPCG(1, 2))
					for _, residue := range []func() uint64{
						func() uint64 { return random.Uint64N(m.Q) },
						func() uint64 { return m.Q/2 - 2 + random.Uint64N(6) },
						func() uint64 { return m.Q/2 - random.Uint64N(1000) },
						func() uint64 { return m.Q - 1 },
					} {
						check(t, m, func() []uint64 {
							x := make([]uint64, m.ring.N)
							for i := range x {
								x[i] = residue()
							}
							return x
						})
					}
				})
			}
		}
	}
}

func imported(m *Modulus, x []uint64) Limb {
	out := make(Limb, len(x))
	m.Import(out, x)
	return out
}

func expect(t *testing.T, what string, m *Modulus, got Limb, want []uint64) {
	t.Helper()
	exported := make([]uint64, len(want))
	m.Export(exported, got)
	if !slices.Equal(exported, want) {
		t.Fatalf("%s differs from Lattigo's", what)
	}
	for _, w := range got {
		if x := m.signed(w); max(x, -x) > int64(m.Q/2)+2 {
			t.Fatalf("%s left %d, which is not reduced modulo %d", what, x, m.Q)
		}
	}
}

func TestTransformsEqualLattigo(t *testing.T) {
	bothForms(t, []int{5, 6, 10, 11, 12, 13}, checkTransforms)
}

func TestLargestTransformsStayExact(t *testing.T) {
	for _, logN := range []int{16, 17} {
		m := newModulus(t, logN, rlweparams.FastPrimeBits, false)
		checkTransforms(t, m, func() []uint64 { return slices.Repeat([]uint64{m.Q / 2, m.Q/2 - 7}, m.ring.N/2) })
	}
}

func checkTransforms(t *testing.T, m *Modulus, draw func() []uint64) {
	n, x := m.ring.N, draw()
	got, want := make(Limb, n), make([]uint64, n)
	for k, c := range x {
		got[reverse(k, n)] = m.word(c)
	}
	m.Forward(got, got)
	m.sub.NTT(x, want)
	expect(t, "Forward", m, got, want)

	m.Inverse(got, imported(m, x), m.Q/3)
	m.sub.INTT(x, want)
	for k, c := range want {
		if w := m.signed(got[reverse(k, n)]); m.residue(w) != m.Mul(c, m.Q/3) || max(w, -w) > int64(m.Q/2)+2 {
			t.Fatalf("Inverse gives %d for coefficient %d", w, k)
		}
	}
}

func TestRotateEqualsLattigo(t *testing.T) {
	bothForms(t, []int{6}, func(t *testing.T, m *Modulus, draw func() []uint64) {
		x, got, want := draw(), make(Limb, 64), make([]uint64, 64)
		for step := range 32 {
			index, _ := ring.AutomorphismNTTIndex(64, 128, ring.ModExp(ring.GaloisGen, uint64(step), 128))
			for i, from := range index {
				want[i] = x[from]
			}
			Rotate(got, imported(m, x), step)
			expect(t, "Rotate", m, got, want)
		}
	})
}

func TestDotEqualsLattigo(t *testing.T) {
	bothForms(t, []int{6}, func(t *testing.T, m *Modulus, draw func() []uint64) {
		var terms []Term
		got, want := imported(m, draw()), make([]uint64, 64)
		for i := range 70 {
			m.Dot(got, terms)
			expect(t, "Dot", m, got, want)
			x, y := draw(), draw()
			term := Term{imported(m, x), imported(m, y)}
			if i%3 == 0 {
				term.Y, y = m.Constant(y[0]), slices.Repeat(y[:1], 64)
			}
			terms = append(terms, term)
			m.sub.MulCoeffsBarrettThenAdd(x, y, want)
		}
	})
}

func TestWeighEqualsDot(t *testing.T) {
	bothForms(t, []int{9}, func(t *testing.T, m *Modulus, draw func() []uint64) {
		n := m.ring.N
		for slots, count := range map[int]int{1: 2, 4: 3, 8: 70, 128: 9, 256: 1} {
			row := Row{Out: Pair{make(Limb, n), make(Limb, n)}, Weights: NewWeights(count, slots)}
			var terms [2][]Term
			for i := range count {
				values, plaintext := draw(), make(Limb, max(2*slots, block))
				for p := range plaintext {
					plaintext[p] = m.word(values[p/2%slots])
				}
				row.Weights.Set(i, plaintext)
				row.In = append(row.In, imported(m, draw()), imported(m, draw()))
				for k := range terms {
					terms[k] = append(terms[k], Term{row.In[2*i+k], plaintext})
				}
			}
			m.Weigh([]Row{row})
			for k := range terms {
				sum, want := make(Limb, n), make([]uint64, n)
				m.Dot(sum, terms[k])
				m.Export(want, sum)
				expect(t, "Weigh", m, row.Out[k], want)
			}
		}
	})
}

func TestPlaintextIsTheTransformOfASparsePolynomial(t *testing.T) {
	bothForms(t, []int{6}, func(t *testing.T, m *Modulus, _ func() []uint64) {
		for count, size := range map[int]float64{2: 1e6, 4: 1e-1, 8: 1e12, 16: 4.5e10, 32: 1e25, 64: 4.5e10} {
			reals, want := make([]float64, count), make([]uint64, 64)
			for k := range reals {
				reals[k] = math.Round(float64(1-k%2*2) * float64(12345-k) * size)
				exact, _ := big.NewFloat(reals[k]).Int(nil)
				want[k*64/count] = m.Reduce(exact)
			}
			m.sub.NTT(want, want)
			got := NewPlaintext(rlwekit.Vector{Reals: reals}).Transform(m, nil)
			expect(t, "Plaintext", m, slices.Repeat(got, 64/len(got)), want)
		}
	})
}

func TestNarrowPrimeReadsTheWidestCoefficients(t *testing.T) {
	wide := newModulus(t, 11, rlweparams.FastPrimeBits, false)
	bothForms(t, []int{11}, func(t *testing.T, m *Modulus, _ func() []uint64) {
		n := m.ring.N
		x, recast, got, want := make(Limb, n), make(Limb, n), make(Limb, n), make([]uint64, n)
		for k := range n {
			c := wide.Q/2 - 500 + uint64(k*k%1000)
			x[reverse(k, n)], want[k] = wide.word(c), rlwekit.Residue(rlwekit.Centre(c, wide.Q), m.Q)
		}
		m.sub.NTT(want, want)
		m.Recast(recast, x, wide)
		m.Forward(got, recast)
		expect(t, "Forward after Recast", m, got, want)
		if m.Reads(wide) {
			m.Forward(got, x)
			expect(t, "Forward", m, got, want)
			m.Dot(got, slices.Repeat([]Term{{recast, m.Constant(m.Q / 2)}}, 64))
			m.Export(want, got)
			m.Dot(got, slices.Repeat([]Term{{x, m.Constant(m.Q / 2)}}, 64))
			expect(t, "Dot", m, got, want)
		}
	})
}

func BenchmarkTransform(b *testing.B) {
	for _, logN := range []int{12, 13, 16} {
		fast, slow := newModulus(b, logN, 45, false), newModulus(b, logN, 45, true)
		in, out := make(Limb, 1<<logN), make(Limb, 1<<logN)
		for _, c := range []struct {
			name string
			run  func()
		}{
			{"lattigo", func() { fast.sub.NTT(in, out) }},
			{"portable", func() { slow.Forward(out, in) }},
			{"vector", func() { fast.Forward(out, in) }},
			{"vector-inverse", func() { fast.Inverse(out, in, 1) }},
		} {
			b.Run(fmt.Sprintf("logN=%d/%s", logN, c.name), func(b *testing.B) {
				for b.Loop() {
					c.run()
				}
			})
		}
	}
}

func BenchmarkProducts(b *testing.B) {
	const n, count = 4096, 32
	m, slab := newModulus(b, 12, 37, false), make(Limb, 128*(n+72))
	next := func() Limb {
		slab = slab[n+72:]
		return slab[:n]
	}
	var in []Limb
	for range 2 * count {
		in = append(in, next())
	}
	rows := make([]Row, 8)
	for i := range rows {
		rows[i] = Row{Out: Pair{next(), next()}, In: in, Weights: NewWeights(count, n/4)}
	}
	b.Run("weigh-8x32", func(b *testing.B) {
		for b.Loop() {
			m.Weigh(rows)
		}
	})
	b.Run("dot-2", func(b *testing.B) {
		for b.Loop() {
			m.Dot(in[0], []Term{{in[1], in[2]}, {in[3], in[4]}})
		}
	})
}
