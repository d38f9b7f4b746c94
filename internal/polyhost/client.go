package polyhost

import (
	"slices"
	"time"

	"github.com/tuneinsight/lattigo/v6/core/rlwe"

	"fhelab/internal/polyring"
	"fhelab/internal/rlwekit"
)

// Client turns vectors into polynomials, held by their coefficients, and back. It keeps its keys.
type Client struct {
	// KeyTime is what making keys has taken.
	KeyTime time.Duration

	kit     *rlwekit.Client
	exposed bool // see exposed.go
	masks   uint64
	keys    map[Port][][]polyring.Poly
}

// NewClient draws a secret key.
func NewClient(p rlwekit.Params) (*Client, error) {
	start := time.Now()
	kit, err := rlwekit.NewClient(p)
	return &Client{KeyTime: time.Since(start), kit: kit, keys: map[Port][][]polyring.Poly{}}, err
}

func (c *Client) ring(level int) polyring.Ring {
	return polyring.New(c.kit.Params.N(), c.kit.Params.Q[:level+1])
}

func (c *Client) keyRing(level int) polyring.Ring {
	return slices.Concat(polyring.New(c.kit.Params.N(), c.kit.Params.P), c.ring(level))
}

func (c *Client) zeros() rlwekit.Vector {
	if c.kit.Params.Scheme == rlwekit.CKKS {
		return rlwekit.Vector{Reals: make([]float64, c.kit.Params.Slots)}
	}
	return rlwekit.Vector{Ints: make([]int64, c.kit.Params.Slots)}
}

// coefficients undoes the transform in place.
func coefficients(r polyring.Ring, p polyring.Poly) polyring.Poly {
	r.INTT(p, p)
	return p
}

func (c *Client) encode(v rlwekit.Vector, p Port) (polyring.Poly, error) {
	r := c.ring(p.Level)
	if p.Role != Multiplier || c.kit.Params.Scheme == rlwekit.CKKS {
		plaintext, err := c.kit.Encode(v, p.Level, p.Scale)
		if err != nil {
			return nil, err
		}
		return coefficients(r, polyring.Poly(plaintext.Value.Coeffs)), nil
	}
	sparse, err := c.kit.Polynomial(v, p.Scale)
	out := r.Zero()
	for k, coefficient := range sparse.Ints {
		for i, s := range r {
			out[i][k*(r.Degree()/len(sparse.Ints))] = rlwekit.Residue(coefficient, s.Modulus)
		}
	}
	return out, err
}

func (c *Client) encrypt(v rlwekit.Vector, p Port) ([]polyring.Poly, error) {
	r := c.ring(p.Level)
	if c.exposed {
		message, err := c.encode(v, p)
		if err != nil {
			return nil, err
		}
		return c.mask(r, message, 1), nil
	}
	ct, err := c.kit.Encrypt(v, p.Level, p.Scale)
	if err != nil {
		return nil, err
	}
	return []polyring.Poly{coefficients(r, polyring.Poly(ct.Value[0].Coeffs)), coefficients(r, polyring.Poly(ct.Value[1].Coeffs))}, nil
}

// decrypt reads a ciphertext's polynomials, or a message alone.
func (c *Client) decrypt(parts []any, p Port) (rlwekit.Vector, error) {
	if p.Level < 0 || p.Level > c.kit.Params.MaxLevel() {
		return rlwekit.Vector{}, errDamaged
	}
	r, ct := c.ring(p.Level), rlwe.NewCiphertext(c.kit.RLWE, max(len(parts)-1, 1), p.Level)
	for k, part := range parts {
		polynomial, ok := part.(polyring.Poly)
		switch {
		case part == nil:
		case !ok || len(polynomial) != len(r):
			return rlwekit.Vector{}, errDamaged
		case c.exposed:
			term := monomial(r, k)
			r.NTT(term, term)
			product := r.Zero()
			r.NTT(product, polynomial)
			r.Mul(product, product, term)
			r.Add(polyring.Poly(ct.Value[0].Coeffs), polyring.Poly(ct.Value[0].Coeffs), product)
		default:
			r.NTT(polyring.Poly(ct.Value[k].Coeffs), polynomial)
		}
	}
	return c.kit.Decrypt(ct, p.Scale)
}

// fromKey takes rows of one of Lattigo's keys out of Montgomery and evaluation form, in place.
func fromKey(r polyring.Ring, rows polyring.Poly) polyring.Poly {
	for i, s := range r {
		s.IMForm(rows[i], rows[i])
	}
	return coefficients(r, rows)
}

func (c *Client) secretKey(level int) []polyring.Poly {
	if c.exposed {
		return []polyring.Poly{monomial(c.ring(level), 1)}
	}
	return []polyring.Poly{fromKey(c.ring(level), polyring.Poly(c.kit.SecretKey().Value.Q.CopyNew().Coeffs[:level+1]))}
}

// switchingKey gives two polynomials for each digit.
func (c *Client) switchingKey(p Port) [][]polyring.Poly {
	if p.Digit = 0; c.keys[p] != nil || len(c.kit.Params.P) == 0 {
		return c.keys[p]
	}
	defer func(start time.Time) { c.KeyTime += time.Since(start) }(time.Now())
	var key rlwe.GadgetCiphertext
	switch {
	case c.exposed:
		c.keys[p] = c.exposedKey(p)
	case p.Role == RotationKey:
		key = c.kit.RotationKey(p.Source, p.Level).GadgetCiphertext
	default:
		key = c.kit.RelinearizationKey(p.Level).GadgetCiphertext
	}
	for _, digit := range key.Value {
		var pair []polyring.Poly
		for _, half := range digit[0] {
			pair = append(pair, fromKey(c.keyRing(p.Level), polyring.Poly(slices.Concat(half.P.Coeffs, half.Q.Coeffs))))
		}
		c.keys[p] = append(c.keys[p], pair)
	}
	return c.keys[p]
}
