package rlwekit

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/tuneinsight/lattigo/v6/core/rlwe"
	"github.com/tuneinsight/lattigo/v6/ring"
)

// MetaData returns the labels that Lattigo expects on a packed plaintext or ciphertext.
func (c *Client) MetaData(scale Scale) *rlwe.MetaData {
	m := &rlwe.MetaData{}
	m.IsNTT, m.IsBatched = true, true
	if c.Params.Scheme == CKKS {
		m.Scale = rlwe.NewScale(scale.Real)
		m.LogDimensions = ring.Dimensions{Cols: log2(c.Params.Slots)}
	} else {
		m.Scale = rlwe.NewScaleModT(scale.Residue, c.Params.T)
		m.LogDimensions = ring.Dimensions{Rows: 1, Cols: log2(c.slotRing) - 1}
	}
	return m
}

// Encode returns the plaintext to encrypt, or to add to a ciphertext of that level and scale.
func (c *Client) Encode(v Vector, level int, scale Scale) (*rlwe.Plaintext, error) {
	if err := c.Params.CheckFits(v, level, scale); err != nil {
		return nil, err
	}
	pt := rlwe.NewPlaintext(c.RLWE, level)
	pt.MetaData = c.MetaData(scale)
	if c.Params.Scheme == CKKS {
		return pt, c.reals.Encode(v.Reals, pt)
	}
	return pt, c.integers.Encode(c.tile(v.Ints), pt)
}

// CheckFits reports why a vector cannot be encoded at a level and scale, if it cannot.
func (p Params) CheckFits(v Vector, level int, scale Scale) error {
	if level < 0 || level > p.MaxLevel() {
		return fmt.Errorf("level %d is outside the modulus chain, which has levels 0 to %d", level, p.MaxLevel())
	}
	length := len(v.Ints)
	if p.Scheme == CKKS {
		length = len(v.Reals)
	}
	if length != p.Slots {
		return fmt.Errorf("a vector of %d values does not fill the %d slots of this %v module", length, p.Slots, p.Scheme)
	}
	largest := 0.0
	for i, x := range v.Reals {
		if math.IsNaN(x) || math.IsInf(x, 0) {
			return fmt.Errorf("slot %d is %v, which CKKS cannot encode", i, x)
		}
		largest = max(largest, math.Abs(x))
	}
	if largest > 0 {
		if room := p.LogQ(level) - 1 - math.Log2(scale.Real); math.Log2(largest) >= room {
			return fmt.Errorf("the value %.4g does not fit: level %d at scale 2^%.0f holds values below %.4g",
				largest, level, math.Log2(scale.Real), math.Exp2(room))
		}
	}
	return nil
}

// Polynomial returns the 2*Slots integer coefficients, nearest zero, of the
// polynomial in Y = X^(N/(2*Slots)) whose slots hold v times the scale. It is
// its own conjugate: coefficient 2*Slots-k is minus coefficient k. CKKS
// coefficients come as Reals, since they can pass 2^63.
func (c *Client) Polynomial(v Vector, scale Scale) (Vector, error) {
	n := c.Params.Slots
	if c.Params.Scheme == CKKS {
		values := make([]complex128, n)
		for i, x := range v.Reals {
			values[i] = complex(x, 0)
		}
		if err := c.reals.IFFT(values, log2(n)); err != nil {
			return Vector{}, err
		}
		out := make([]float64, 2*n)
		out[0] = math.Round(real(values[0]) * scale.Real)
		for k := 1; k < n; k++ {
			out[k] = math.Round(real(values[k]) * scale.Real)
			out[2*n-k] = -out[k]
		}
		return Vector{Reals: out}, nil
	}
	poly := ring.NewPoly(c.slotRing, 0)
	if err := c.integers.EncodeRingT(c.tile(v.Ints), rlwe.NewScaleModT(scale.Residue, c.Params.T), poly); err != nil {
		return Vector{}, err
	}
	out := make([]int64, 2*n)
	for k := range out {
		out[k] = Centre(poly.Coeffs[0][k*(c.slotRing/len(out))], c.Params.T)
	}
	return Vector{Ints: out}, nil
}

func (c *Client) tile(values []int64) []uint64 {
	tiled := make([]uint64, c.slotRing)
	for i, x := range values {
		tiled[i] = Residue(x, c.Params.T)
	}
	for filled := len(values); filled < len(tiled); filled *= 2 {
		copy(tiled[filled:], tiled[:filled])
	}
	return tiled
}

func log2(n int) int { return bits.Len(uint(n)) - 1 }
