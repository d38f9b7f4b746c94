package limb

// block is the number of words that Dot takes at a time, and so the shortest period.
const block = 16

// Term is one product of a Dot. Y may be shorter than X, and then repeats.
type Term struct{ X, Y Limb }

// product is a Term as the assembly reads it.
type product struct {
	x, y *uint64
	mask int // on byte offsets into y
}

// Constant returns the repeating limb whose every word is the residue x.
func (m *Modulus) Constant(x uint64) Limb {
	out := make(Limb, block)
	for i := range out {
		out[i] = m.word(x)
	}
	return out
}

// Dot sets out to the sum of the products, word by word. It must overlap no term.
func (m *Modulus) Dot(out Limb, terms []Term) {
	if len(terms) == 0 {
		clear(out)
		return
	}
	if !m.vector {
		m.dotPortable(out, terms)
		return
	}
	var batch [16]product // more streams than this defeat the prefetcher
	size := min(len(batch), m.maxTerms)
	for at := 0; at < len(terms); at += size {
		part := terms[at:min(at+size, len(terms))]
		for i, t := range part {
			batch[i] = product{&t.X[:len(out)][0], &t.Y[0], 8*len(t.Y) - 1}
		}
		dot(&out[0], len(out), &batch[0], len(part), &m.floats, at > 0)
	}
}
