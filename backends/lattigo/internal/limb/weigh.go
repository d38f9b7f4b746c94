package limb

// A column is 8 words of a ciphertext limb: 4 slots in both rows.
const (
	columnSlots = 4
	columnWords = 2 * columnSlots
)

// tileWords is the stretch of the inputs that all the rows of a Weigh read before
// moving on, so that they find it in the cache.
const tileWords = 128

// Weights is a list of plaintexts whose two rows of slots agree. It holds each
// distinct slot once, in the order in which Weigh reads them: N/Slots times
// smaller than Lattigo's plaintexts, and a single stream from memory.
type Weights struct {
	words   []uint64 // by column, then plaintext, then slots 0, 2, 1, 3
	columns int
	count   int
}

// NewWeights returns room for count plaintexts of that many slots.
func NewWeights(count, slots int) *Weights {
	columns := max(slots/columnSlots, 1)
	// The assembly reads one word past the last.
	return &Weights{words: make([]uint64, columns*count*columnSlots+1), columns: columns, count: count}
}

// Set stores plaintext i, a result of Plaintext.Transform.
func (w *Weights) Set(i int, plaintext Limb) {
	for c := range w.columns {
		from, to := plaintext[c*columnWords:][:columnWords], w.column(c, i)
		to[0], to[1], to[2], to[3] = from[0], from[4], from[2], from[6]
	}
}

func (w *Weights) column(c, i int) []uint64 {
	return w.words[(c*w.count+i)*columnSlots:][:columnSlots]
}

// Pair is the same limb of two polynomials of a ciphertext.
type Pair [2]Limb

// Row is one sum of plaintext products: Out[k] is the sum of In[2i+k] times plaintext i.
type Row struct {
	Out     Pair
	In      []Limb
	Weights *Weights
}

// weighing is part of a Row as the assembly reads it.
type weighing struct {
	out        [2]*uint64
	in         *[2]*uint64
	terms      int
	weights    *uint64
	stride     int // bytes from one column of weights to the next
	columnMask int
	accumulate bool
}

// Weigh computes rows that have most of their inputs, and their slot count, in common.
func (m *Modulus) Weigh(rows []Row) {
	if !m.vector {
		for _, row := range rows {
			m.weighPortable(row)
		}
		return
	}
	var parts []weighing
	for _, row := range rows {
		in := make([][2]*uint64, len(row.In)/2)
		for i := range in {
			in[i] = [2]*uint64{&row.In[2*i][0], &row.In[2*i+1][0]}
		}
		w := row.Weights
		for at := 0; at < len(in); at += m.maxTerms {
			parts = append(parts, weighing{
				out: [2]*uint64{&row.Out[0][0], &row.Out[1][0]}, in: &in[at], terms: min(m.maxTerms, len(in)-at),
				weights: &w.column(0, at)[0], stride: 8 * columnSlots * w.count, columnMask: w.columns - 1, accumulate: at > 0,
			})
		}
	}
	// Tiles that meet the same weights follow each other.
	n := m.ring.N
	tile := min(tileWords, n)
	period := max(rows[0].Weights.columns*columnWords, tile)
	for phase := 0; phase < period; phase += tile {
		for at := phase; at < n; at += period {
			for i := range parts {
				weigh(&parts[i], at/columnWords, (at+tile)/columnWords, &m.floats)
			}
		}
	}
}
